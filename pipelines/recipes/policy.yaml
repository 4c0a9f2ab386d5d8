# Your agent's runs to a small policy that chooses its next tool, under a limit on failed calls.
#
#   rowmill run policy.yaml                    on the built-in sample
#   rowmill run policy.yaml --set runs=PATH    on your transcripts, or a benchmark's runs
#   rowmill dataset show tool_policy
#
# It needs no model and no key. What it trains is a small network, and not a language model's weights.
name: tool-policy
version: 1
params:
  runs: ./demo-sample/runs.jsonl # a file, a folder or a glob; `rowmill peek PATH` says what it holds
  failed_calls: 0.06             # the limit, as a mean for each step
  rounds: 40

steps:
  - uses: read_chats
    with:
      path: ${runs}

  # For spans, put these in place of that step. The last two are for spans that do not say how a task ended.
  #
  # - uses: read_traces
  #   with: {path: ./demo-sample/traces}
  # - uses: assemble
  # - id: tickets
  #   uses: read
  #   with: {path: ./demo-sample/tickets.jsonl}
  # - uses: outcomes
  #   from: assemble
  #   with: {ledger: tickets}

  # A run that nobody has judged is no failure, so it is left out.
  - id: judged
    uses: filter
    with:
      where: |
        outcome IN ('root_complete', 'accepted', 'failed')
        AND outcome_source IN ('business_system', 'verifier', 'human')

  # Terms say what to learn, and costs what to keep below a limit.
  - uses: reward
    with:
      terms:
        solved: outcome != 'failed'
        effort: -0.01 * len(tool_calls)
      costs:
        failed_calls: len([c FOR c IN tool_calls IF c.status IN ('error', 'timeout')])

  # The split comes before the rollouts, so that both parts give each tool the same number.
  - uses: split
    with:
      group: task_id
      fractions: {tune: 0.8, validation: 0.2}

  # One row for each message that the model wrote. These runs do not say how likely each choice was.
  - uses: rollouts
    with: {logprob: estimate}
  - uses: dataset
    with: {name: tool_rollouts}

  - id: to_train_on
    uses: filter
    with:
      where: split = 'tune'
  - uses: safe_ppo
    with:
      name: tool_policy
      constraint_thresholds: ["${failed_calls}"]
      rounds: ${rounds}
