name: simulation
items: sandbox@1
evaluators: [agrees.yaml, polite.yaml]
arms:
  baseline: {model: m1, harness: h, command: [sh, agent.sh, "no"], tools: tools.json, release: release1.yaml}
  candidate: {model: m2, harness: h, command: [sh, agent.sh, "yes"], tools: tools.json, release: release2.yaml}
