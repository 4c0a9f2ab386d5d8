# What recurs in an agent's runs, as candidate notes, skills, SQL templates, scripts and workflows.
#
#   rowmill run mine.yaml
#   rowmill sql "SELECT kind, name, tasks, successes, failures FROM candidates"
#
# It asks no model. No agent gets a candidate until a person adopts it.
name: mine
version: 1
params:
  chats: ./demo-sample/desk.jsonl # a file, a folder or a glob; for traces, use read_traces and assemble

steps:
  - uses: read_chats
    with:
      path: ${chats}

  # The candidates name their trajectories, and `erase` finds a person's candidates through them.
  - uses: dataset
    with: {name: mined_runs}

  - uses: mine
    with:
      min_tasks: 3 # trials of one task count once
      min_users: 2 # 1 if all the runs are your own

  - id: for_review
    uses: dataset
    with: {name: candidates}
