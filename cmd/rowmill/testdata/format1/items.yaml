name: items
params: {least: 1}
steps:
  - {uses: read, with: {path: items.jsonl}}
  - {uses: filter, with: {where: "item_id >= ${least}"}}
  - {uses: dataset, with: {name: gold, purpose: golden}}
