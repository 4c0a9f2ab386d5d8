# Learns which model or playbook to use for a task, under limits on cost and violations.
#
#   rowmill run router.yaml                                     on made-up runs
#   rowmill run router.yaml --set runs=PATH --set tasks=PATH    on yours
#   rowmill sql "SELECT name, estimate, low, high, verdict, reason FROM router_estimates"
#   rowmill sql "SELECT task_id, route, logprob FROM routes"
name: router
version: 1
params:
  runs: ./demo-sample/routing/runs.jsonl   # task_id, input, route, logprob, success, cost, violations
  tasks: ./demo-sample/routing/tasks.jsonl # new tasks to route: task_id, input
  logprob: logprob # ln of the chance with which the route was picked; or estimate, which can never pass

steps:
  # For traces or chats, use read_traces and assemble, or read_chats, and `action: model_version` below.
  - id: runs
    uses: read
    with:
      path: ${runs}

  # Scale each cost so that its limit is not far below 1: the penalty is on the square of the excess.
  - uses: reward
    with:
      terms:
        success: success
      costs:
        cost: cost
        violations: violations

  # All runs of one task land in the same split, today and as the logs grow.
  - uses: split
    with:
      group: task_id
      fractions: {tune: 0.7, holdout: 0.3}

  # One step for each run. It sees the words of the task, and its action is the route.
  - uses: rollouts
    with:
      per: trajectory
      action: route
      logprob: ${logprob}
      # keep: [probs] # once the runs have the router's own, which show what it never tried

  - id: tune
    uses: filter
    with: {where: split = 'tune'}

  # The best policy sits right on its limits, where no sample can show that it keeps them. So it aims lower.
  - uses: safe_ppo
    with:
      name: router
      constraint_thresholds: [0.4, 0.02]
      tolerance: 0.01
      penalty_coef: 500 # an episode of one step needs far more than the default
      rounds: 20
      log_interval: 0

  - id: holdout
    uses: filter
    from: rollouts
    with: {where: split = 'holdout'}

  # Publishes router_estimates: pass, fail or inconclusive for the reward and for each cost.
  - uses: off_policy
    with:
      policy: router
      constraint_thresholds: [0.5, 0.06]
      # must_pass: true # publish nothing unless every verdict is pass

  # A run that changes only the tasks does not train again.
  - id: tasks
    uses: read
    with:
      path: ${tasks}
      id_column: task_id

  - uses: features
    with: {text: input}

  # A trained router all but stops trying other routes, and then its logs could judge no later one.
  - uses: act
    with: {policy: router, explore: 0.1}

  # Run each task by its route, add success, cost and violations, and these rows are the next round's runs.
  - uses: project
    with:
      columns: {task_id: task_id, input: input, route: action_name, logprob: logprob, probs: probs}

  - uses: dataset
    with: {name: routes}
