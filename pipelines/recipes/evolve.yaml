# A model improves a prompt from its failures, for `rowmill evolve`. With a local model it needs no key.
#
#   rowmill run triage/items.yaml             publishes the tickets as two sets of items
#   rowmill dataset freeze triage_tuning
#   rowmill dataset freeze triage_held_out
#   rowmill evolve evolve.yaml
#
# If a child beats the prompt, it prints the commands of an experiment on the held-out items.
name: triage
items: triage_tuning@1
held_out: triage_held_out@1 # only for the winner's plan
evaluators: [triage/right_team.yaml, triage/no_promise.yaml]

# Any OpenAI-compatible gateway; this is Ollama's. A hosted one takes `api_key_env`.
models:
  agent: {base_url: "http://localhost:11434/v1", model: "qwen3:1.7b"}
  rewriter: {base_url: "http://localhost:11434/v1", model: "qwen3:8b"}

arm: {role: agent, prompt_file: triage/prompt.txt, temperature: 0}
evolve: [prompt]
rewriter: {role: rewriter, temperature: 0.8}

max_calls: 150 # of both roles and all runs together. Raise it to go on
selection: pareto # or ucb
