# Your agent's past runs as a memory of cases, which `rowmill recall` and `rowmill mcp` answer from.
#
#   rowmill run memory.yaml                        on the sample; for your own, --set traces=PATH --set tickets=PATH
#   rowmill recall "The helmet does not fit my frame. I would like my money back." --cases memory
name: memory
version: 1
params:
  traces: ./demo-sample/traces # a file, a folder or a glob
  tickets: ./demo-sample/tickets.jsonl

steps:
  - uses: read_traces
    with:
      path: ${traces}
      redact: {pii: [email, phone]} # a case is read by later runs
  - uses: assemble

  # Only a verified success makes a preferred path. If your spans carry `outcome` and `outcome_source`, leave these two
  # steps out. A ledger's rows look like {"task_id": "T-1", "outcome": "accepted", "outcome_source": "business_system"}.
  - id: tickets
    uses: read
    with:
      path: ${tickets}
  - uses: outcomes
    from: assemble
    with: {ledger: tickets}

  # Failures stay: an action's advantage needs the runs that went wrong. Their class joins the fingerprint.
  - uses: attribute
  - uses: cases
    # with:
    #   critique: critic # a role in `models`, which writes what each run teaches

  # To find tasks that are put in other words too:
  #
  # - uses: embed
  #   with: {model: embed, text: task_text}

  - uses: dataset
    with: {name: memory}
