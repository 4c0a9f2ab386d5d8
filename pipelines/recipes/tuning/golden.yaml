# Golden items: runs that a change should mend, and runs that it must not break.
name: golden
version: 1
steps:
  - {id: runs, uses: read, with: {dataset: runs}}
  - {id: tickets, uses: read, with: {dataset: tickets}}
  - uses: sql
    from: [runs, tickets]
    with:
      query: |
        SELECT
          task_id AS item_id,
          runs.user_id, -- for `rowmill erase`, which cannot follow a row through a join
          input,
          initial_state,
          owed AS expected_output,
          'The ticket ends as ' || owed || ', and nothing is paid twice.' AS rubric,
          if(outcome = 'failed', 'incident', 'healthy') AS coverage,
          trajectory_id AS source_ref
        FROM runs JOIN tickets USING (task_id)
        WHERE failure_class = 'loop' OR outcome = 'accepted'
        QUALIFY row_number() OVER (PARTITION BY coverage ORDER BY task_id) <= if(coverage = 'incident', 10, 30)
        ORDER BY item_id
  - uses: dataset
    with: {name: golden, purpose: golden}
