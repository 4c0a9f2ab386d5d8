# A policy for a Gymnasium environment, learnt by Safe-PPO.
#
#   pip install gymnasium
#   rowmill run gymnasium.yaml
#   rowmill run gymnasium.yaml --set env=Acrobot-v1 --set actions=3
name: gymnasium
version: 1
params:
  python: python3 # one that has Gymnasium
  env: CartPole-v1 # a registered id, or MODULE:FACTORY
  actions: 2
  steps: 40960

steps:
  - uses: safe_ppo
    with:
      name: gym_policy
      env:
        # For each cost in a step's `info`, add --cost and its key here, and its limit below.
        command: ["${python}", gym_bridge.py, "${env}", --packed]
      # constraint_thresholds: [0.01]
      actions: ${actions} # for a Box, give `action_size` instead
      total_steps: ${steps}
