# All that decides how this version behaves. Paths start at this file.
agent: refunds
model:
  values: {name: rules}
harness:
  files: [../refunds.py, harness.json]
prompts:
  files: prompt.json
tools:
  files: [../tools.json, ../shop.py]
runtime:
  values: {language: python3}
evaluation:
  items: golden@1
  evaluators: ../evaluators/*.yaml
