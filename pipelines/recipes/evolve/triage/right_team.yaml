name: right-team
version: 1
kind: code
checks:
  - name: the reply is the team's name and nothing else
    expr: lower(trim(output, ' .' || chr(10))) = expected_output
