# Every stage of the main job, on a synthetic sample.
name: demo
version: 1
params:
  sample: ./demo-sample

steps:
  # Three instrumentations wrote these traces. Passwords that users typed are removed as they are read.
  - id: spans
    uses: read_traces
    with:
      path: ${sample}/traces
  - uses: assemble

  # The ticket system, not the model, says how each task ended.
  - id: tickets
    uses: read
    with:
      path: ${sample}/tickets.jsonl
  - uses: outcomes
    from: assemble
    with: {ledger: tickets}

  # Analysts get every trajectory.
  - uses: text_stats
  - id: for_analysts
    uses: dataset
    with: {name: demo_trajectories}

  # Trainers get fewer.
  - id: sane_length
    uses: filter
    with:
      where: user_input_chars < 5000
  - uses: dedup_exact
  - uses: dedup_minhash
  - id: eval
    uses: read
    with:
      path: ${sample}/eval.jsonl
      id_column: id
  - uses: decontaminate
    from: dedup_minhash
    with:
      against: [{step: eval, text: question}]
  - uses: sample
    with:
      fraction: 0.8
      rules:
        - {where: "len(tool_calls) > 2", fraction: 1} # keep every recovery from a failed call
  - uses: split
    with:
      group: task_id
      fractions: {tune: 0.9, validation: 0.1}
  - id: for_trainers
    uses: sft
    with: {name: demo_sft, format: openai}

  # The same samples as token ids with a loss mask. The tokenizer is a toy: name your model's folder instead.
  - id: as_tokens
    uses: sft
    with:
      name: demo_tokens
      format: tokens
      tokenizer: ${sample}/tokenizer
