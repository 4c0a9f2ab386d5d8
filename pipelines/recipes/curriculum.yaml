# Ranks an agent's skills by how much they help, and exports runs with fewer of them at each stage.
#
#   rowmill run curriculum.yaml                                    on made-up runs
#   rowmill sql "SELECT stage, skill, status, helpfulness, low, high FROM curriculum"
#   rowmill run curriculum.yaml --set stage=3                      with no skill left
name: curriculum
version: 1
params:
  chats: ./demo-sample/curriculum/runs.jsonl # runs with and without each skill, and their verified outcomes
  skills: ./demo-sample/curriculum/skills    # a folder of folders with a SKILL.md
  stage: 2

steps:
  # For OTLP traces, put read_traces and assemble here, as `rowmill init traces` does.
  - uses: read_chats
    with:
      path: ${chats}

  # Finds each skill's text in the runs. If a column names each run's skills, give it as `had`.
  - uses: skill_curriculum
    with:
      name: curriculum
      skills: ["${skills}"]
      stages: 3
      # random: true # only if chance alone gave out the skills; otherwise helpfulness is an association

      # The sample's own kinds of task. Without these, a skill is measured on the tasks on which some run had it.
      kind: topic
      kinds:
        addresses: [addresses]
        cancellations: [cancellations]
        exchanges: [exchanges]
        invoices: [invoices]
        refunds: [refunds]
        tracking: [tracking]

  # A run that would keep part of a withdrawn skill is dropped, and meta.drops says why.
  - uses: withdraw_skills
    with:
      skills: ["${skills}"]
      curriculum: curriculum
      stage: ${stage}

  # Each sample, and the card, names the skills that were taken out.
  - uses: sft
    with:
      name: stage_${stage}
