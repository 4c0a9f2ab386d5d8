agent: support
model: {values: {name: m2}}
harness: {files: agent.sh}
prompts: {datasets: sandbox@1}
tools: {files: tools.json}
runtime: {}
evaluation: {items: held@1, evaluators: [agrees.yaml, polite.yaml]}
