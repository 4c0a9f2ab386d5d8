name: items
steps:
  - {id: questions, uses: read, with: {path: questions.jsonl, id_column: item_id}}
  - {id: held, uses: dataset, with: {name: held, purpose: validation}}
  - {id: scenarios, uses: read, with: {path: scenarios.jsonl, id_column: item_id}}
  - {id: sandbox, uses: dataset, with: {name: sandbox, purpose: golden}}
  - {id: replies, uses: read, with: {path: replies.jsonl, id_column: k}}
  - {id: labelled, uses: dataset, with: {name: labelled}}
  - id: served
    uses: sql
    from: replies
    with:
      query: |
        SELECT 'support@' || (1 + i % 2) AS agent_release, 'accepted' AS outcome, 'verifier' AS outcome_source, 1 AS cost,
          10 AS duration_ms, [{status: 'ok'}] AS tool_calls, false AS human_takeover, 0 AS violations
        FROM replies, range(200) t(i) WHERE k = 'a' ORDER BY i
  - {id: production, uses: dataset, with: {name: production}}
