# Which playbook to follow at each turn, learnt from customers and a judge that models play.
#
#   rowmill doctor playbook.yaml
#   rowmill run playbook.yaml --set base_url=URL --set model=NAME
#
# A step takes three requests, one after another, and an episode one more: up to 4,400 for these settings.
name: playbook
version: 1
params:
  python: python3
  base_url: http://localhost:11434/v1 # any OpenAI-compatible gateway; this is Ollama's
  model: qwen3:8b
  steps: 1024

# Each may have another gateway and model, and `api_key_env` for a hosted one. A run fails when a budget is spent, and
# the next goes on from the stored answers.
models:
  policy: {base_url: "${base_url}", model: "${model}", max_calls: 1500} # writes the replies
  user: {base_url: "${base_url}", model: "${model}", max_calls: 3000} # plays the customer
  judge: {base_url: "${base_url}", model: "${model}", max_calls: 1500} # gives the reward and the costs

steps:
  - uses: safe_ppo
    with:
      name: playbook
      env:
        command: ["${python}", support_desk.py] # has the playbooks, the customers and the rules
        roles: [policy, user, judge]
        reward_version: model-labelled-1 # count up when the judge or its brief changes
      action_names: [ask, explain, refund, escalate]
      cost_names: [broke_a_rule, escalated]
      constraint_thresholds: [0.02, 0.15]
      tolerance: 0.02
      total_steps: ${steps}

      # Steps are dear here, so each update has few and goes further.
      n_steps: 64
      learning_rate: 0.003
      target_kl: 0.03
