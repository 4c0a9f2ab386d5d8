# Each day's traces added to a dataset and an SFT export, without repeats.
#
#   rowmill backfill nightly.yaml --window 2026-03-01..2026-04-01    runs the days of March that it has not completed
#   rowmill pipeline promote nightly.yaml --to online                hands this version to the scheduler
#   rowmill schedule                                                 runs each day as it ends; under cron, add --once
name: nightly
version: 1
schedule:
  cron: "0 0 * * *" # one window ends, and the next starts, at each midnight
  timezone: UTC
  lookback: 3d      # recent days run again, for late spans and late outcomes
params:
  # If files are named by date, each night can read just its own and its neighbours. Write, as the step's path:
  #   ./traces/${window.dates margin=1d}/*
  traces: ./traces

steps:
  - uses: read_traces
    with: {path: "${traces}"}
  - uses: assemble

  # To join outcomes from a ledger whose rows look like
  # {"task_id": "T-1", "outcome": "accepted", "outcome_source": "business_system"}:
  #
  # - id: tickets
  #   uses: read
  #   with: {path: tickets.jsonl}
  # - uses: outcomes
  #   from: assemble
  #   with: {ledger: tickets}

  # A task lands whole in the window in which it started, even if it ends after midnight.
  - uses: window

  # A broken condition keeps the day from being published, unless it is under `warn`.
  - uses: assert
    with:
      totals: count(DISTINCT trajectory_id) = count(*)
      warn:
        totals: count(*) FILTER (outcome <> 'unknown') > 0

  - id: for_analysts
    uses: dataset
    with: {name: nightly_trajectories, mode: append}

  # Earlier days win over later ones, so failures go first: one of Monday would keep out Tuesday's success.
  - id: verified
    uses: filter
    with:
      where: outcome IN ('root_complete', 'accepted') AND outcome_source IN ('business_system', 'verifier', 'human')

  - uses: dedup_minhash
    with: {seen: nightly_unique}
  - id: unique
    uses: dataset
    with: {name: nightly_unique, mode: append}

  # To get the files: rowmill dataset pull nightly_sft ./sft
  - id: for_trainers
    uses: sft
    with: {name: nightly_sft, format: openai, mode: append}
