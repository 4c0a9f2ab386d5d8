name: agreeing
items: held@1
evaluators: [agrees.yaml, polite.yaml]
arms:
  baseline: {model: m1, harness: h, command: [sh, agent.sh, "no"], tools: tools.json, release: release1.yaml}
  candidate: {model: m2, harness: h, command: [sh, agent.sh, "yes"], tools: tools.json, release: release2.yaml}
description: The larger model agrees.
max_uses: 5
gates:
  gain: {min: 0.1}
  regression: {margin: 0.1, where: "item_id <> 'q1'"}
  budget: {max_cost_per_success: 5}
