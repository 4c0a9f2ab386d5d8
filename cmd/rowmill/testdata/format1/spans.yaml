name: spans
params: {file: spans.jsonl}
steps:
  - {uses: read_traces, with: {path: "${file}"}}
  - {uses: assemble}
  - {uses: project, with: {columns: [user_id, parent_id, trace_ids, input]}}
  - {uses: dataset, with: {name: tasks, mode: append}}
  - {uses: sql, with: {query: "SELECT user_id, count(*) AS n FROM dataset GROUP BY ALL"}}
  - {uses: dataset, with: {name: counts}}
