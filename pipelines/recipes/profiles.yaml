# Each user's preferences, from what they say, set and keep doing.
#
#   rowmill run profiles.yaml
#   rowmill run profiles.yaml --set chats=bookings/tuesday.jsonl
#   rowmill profile conflicts
#   rowmill profile confirm u-1 seat aisle --tenant acme
name: profiles
version: 1
params:
  chats: bookings/monday.jsonl # made-up examples; each night needs only its own runs
  settings: bookings/settings.csv

# To have a model infer preferences too, give `profile` the option `model: reader`, and:
#
# models:
#   reader: {base_url: "http://localhost:11434/v1", model: "qwen3:8b", max_calls: 1000}

steps:
  - id: earlier
    uses: read_profiles
    with: {dataset: profiles}
  - id: settings
    uses: read
    with: {path: "${settings}", as_text: [tenant_id, user_id]} # also where the ids are numbers

  # For traces, use read_traces and assemble, which find the times by themselves.
  - uses: read_chats
    with: {path: "${chats}", id_column: id}
  - id: runs
    uses: extend
    with:
      columns: {started_at: "booked_at::TIMESTAMPTZ"}

  - uses: profile
    from: [earlier, settings, runs]
    with:
      settings: {key: setting, value: choice, at: "changed_at::TIMESTAMPTZ"}
      min_runs: 3
      min_share: 0.6
      preferences:
        seat:
          description: Where on the plane the user likes to sit.
          values: [window, aisle]
          said:
            - pattern: '(?i)\bI (?:prefer|always want) (?:an? |the )?(window|aisle)\b'
          habit: "[json_extract_string(c.arguments, 'seat') for c in tool_calls if c.name = 'book' AND c.status = 'ok']"
        meal:
          description: What the user eats on board.
          values: [vegan, vegetarian, standard]
          said:
            - pattern: '(?i)\bI(?: am|''m) (?:a )?(vegan|vegetarian)\b'

  - uses: dataset
    with: {name: profiles, mode: replace} # the rows include those of all earlier nights
