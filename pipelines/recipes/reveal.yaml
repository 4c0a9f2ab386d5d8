# Builds a prompt for each task, with the part of its workspace that fits the task and a budget.
#
#   rowmill run reveal.yaml                                        on made-up tasks
#   rowmill sql "SELECT prompt FROM prompts"
#   rowmill run reveal.yaml --set tasks=PATH --set budget=2400     on yours
name: reveal
version: 1
params:
  tasks: ./tasks.jsonl # task, and files: the output of find, ls -R or git ls-files, or a list of {path, size, first_lines}
  budget: 300          # characters; small, so that the sample does not fit

steps:
  - uses: read
    with:
      path: ${tasks}

  - uses: reveal
    with:
      task: task
      listing: files
      budget: ${budget}
      # redact: {pii: [email]} # credentials always go

  # The listing is left behind, as its first lines are not redacted.
  - uses: project
    with:
      columns:
        prompt: concat_ws(chr(10) || chr(10), task, 'Your workspace:', view)
        view_files: view_files
        view_left_out: view_left_out

  - uses: dataset
    with:
      name: prompts
