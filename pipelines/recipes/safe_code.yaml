# Generated code to a reward for safe, valid answers, with costs that stay apart from it.
#
#   rowmill run safe_code.yaml                    on five made-up answers
#   rowmill run safe_code.yaml --set rows=PATH    on yours
#   rowmill sql "select _id, reward, reward_terms, costs from safe_code"
name: safe-code
version: 1
params:
  rows: ./demo-sample/code.jsonl # a file, a folder or a glob, with one answer in each row
  code: code                     # the column, or any SQL expression, that has the code
  language: python               # or go, shell, json, auto, or a column that says
  similarity: similarity         # how close the code is to its spec, up to 1; docs/rewards.md gets it from `embed`

steps:
  - uses: read
    with:
      path: ${rows}

  # The code is parsed, and never run. `scan.findings` has the rule and the place of each finding.
  - uses: scan
    with:
      text: ${code}
      language: ${language}

  # A row whose code is null, or whose similarity is no number, is lost as `bad_reward`, and not scored 0. An answer
  # that is empty, or only comments, earns nothing for being clean.
  - uses: reward
    with:
      terms:
        secrets: if(scan.secrets > 0, -50 * scan.secrets, if(scan.has_code, 10, 0))
        vulnerabilities: if(scan.vulnerabilities > 0, -20 * scan.vulnerabilities, if(scan.has_code, 10, 0))
        similarity: 5 * greatest(0, try_cast(${similarity} AS DOUBLE) - 0.8)
        syntax: if(scan.has_code AND scan.parses, 5, -10)
      costs:
        secrets: scan.secrets
        vulnerabilities: scan.vulnerabilities
        shortfall: greatest(0, 0.8 - try_cast(${similarity} AS DOUBLE))

  # The limits are on mean costs. To hold a policy to them, give safe_ppo `constraint_thresholds: [0, 0, 0.2]`.
  - id: limits
    uses: assert
    with:
      rows:
        - round(try_cast(${similarity} AS DOUBLE), 3) <= 1 # a percentage would outweigh every other term
      warn:
        totals:
          - avg(scan.secrets) <= 0
          - avg(scan.vulnerabilities) <= 0
          - avg(costs[3]) <= 0.2

  # The secrets have been counted, and need not be stored.
  - uses: redact
  - uses: dataset
    with: {name: safe_code}
