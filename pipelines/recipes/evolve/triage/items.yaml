# Made-up tickets: some to tune on, and others that only an experiment sees.
name: triage-items
version: 1
steps:
  - {uses: read, with: {path: triage/tickets.csv, id_column: item_id}}
  - id: items
    uses: extend
    with:
      columns:
        rubric: "'The reply is the name of one team: finance, warehouse or security.'"

  - {id: tuning, uses: filter, from: [items], with: {where: split = 'tune'}}
  - {id: keep_tuning, uses: dataset, with: {name: triage_tuning, purpose: golden}}

  - {id: held_out, uses: filter, from: [items], with: {where: split = 'validation'}}
  - {id: keep_held_out, uses: dataset, with: {name: triage_held_out, purpose: validation}}
