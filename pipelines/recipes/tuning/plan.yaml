name: refunds-v2
items: golden@1
trials: 1 # this agent always does the same; give one with a model 3 or more
evaluators: [evaluators/resolved.yaml, evaluators/paid_once.yaml]
arms:
  baseline:
    model: rules
    harness: v1
    command: [python3, refunds.py, v1]
    tools: tools.json
    release: v1/release.yaml
  candidate:
    model: rules
    harness: v2
    command: [python3, refunds.py, v2]
    tools: tools.json
    release: v2/release.yaml
gates:
  gain: {min: 0.2, where: "coverage = 'incident'"}
  regression: {margin: 0.1, where: "coverage = 'healthy'"}
  budget: {max_cost_per_success: 0.01}
