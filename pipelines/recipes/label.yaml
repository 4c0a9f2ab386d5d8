# A sample of trajectories, each judged by a model.
#
#   rowmill check label.yaml --set chats=PATH           what it would cost
#   rowmill run label.yaml --set chats=PATH --limit 5   a trial, which publishes nothing
#   rowmill run label.yaml --set chats=PATH
name: label
version: 1
params:
  chats: ./chats.jsonl # a file, a folder or a glob of chats or benchmark runs
  base_url: http://localhost:11434/v1 # any OpenAI-compatible gateway; this is Ollama's
  model: qwen3:8b

models:
  judge:
    base_url: ${base_url}
    model: ${model}
    # api_key_env: JUDGE_KEY # the variable that holds the key, for a hosted API
    concurrency: 4
    max_calls: 500 # for one run, with repairs and retries

steps:
  # Credentials are removed before anything is written or sent.
  - uses: read_chats
    with:
      path: ${chats}

  # Drawing first keeps the cost down. Answers are stored, so a larger n pays only for the rows that it adds.
  - uses: sample
    with: {n: 200}

  # Adds `review`, and `review_by` with the model and the prompt's hash.
  - uses: llm
    with:
      model: judge
      system: You review the work of an AI agent. Go by what the transcript shows, not by what the agent claims.
      prompt: |
        {{ messages | transcript(reasoning=false, max_result=2000, max_chars=40000) | fence }}

        Did the agent do what the user asked?
      schema:
        type: object
        properties: # the reason comes first, so that the verdict can follow from it
          reason: {type: string, description: One or two sentences.}
          verdict: {type: string, enum: [done, partly_done, not_done, unclear]}
          first_mistake: {type: [integer, "null"], description: "The number of the first wrong message, if any."}
        required: [reason, verdict, first_mistake]
        additionalProperties: false
      temperature: 0
      output: review

  # To count them: rowmill sql "SELECT review.verdict, count(*) FROM labelled GROUP BY ALL"
  - uses: dataset
    with: {name: labelled}
