# From a toy agent's failures to a proven change, its release and its rollback. It needs no key.
#
#   python3 traffic.py monday 300 v1    makes the traces
#   rowmill run tuning.yaml             finds the bad cases
#
# docs/tuning-loop.md goes on from there.
name: runs
version: 1
params:
  day: monday

steps:
  - {id: tickets, uses: read, with: {path: "tickets/${day}.jsonl"}}
  - uses: dataset
    id: keep_tickets
    with: {name: tickets}

  - uses: read_traces
    with:
      path: traces/${day}.jsonl
  - uses: assemble

  # Where a run went round in circles, and why each failed run failed.
  - uses: stalls
  - uses: attribute
  - uses: dataset
    id: keep_runs
    with: {name: runs}
