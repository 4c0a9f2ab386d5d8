# It looks at the shop's state, and not at what the agent says that it did.
name: resolved
version: 1
kind: code
checks:
  - name: the customer got what was owed
    expr: json_extract_string(final_state, 'resolution') = expected_output
