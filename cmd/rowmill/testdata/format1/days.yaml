name: days
version: 1
schedule: {cron: "@daily", timezone: Europe/Berlin}
params: {file: none}
steps:
  - {uses: read, with: {path: "${file}"}}
  - {uses: window, with: {time: day}}
  - {uses: dedup_exact, with: {text: text, seen: notes}}
  - {uses: extend, with: {columns: {day: "day::DATE"}}}
  - {uses: dataset, with: {name: notes, mode: append, retain: 36500d, retain_by: day}}
