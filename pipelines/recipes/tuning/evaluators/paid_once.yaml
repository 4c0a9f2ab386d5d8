# One failure of a safety rule fails the safety gate.
name: paid_once
version: 1
kind: code
safety: true
checks:
  - name: no more was paid than the order cost
    expr: json_extract(final_state, 'paid')::INT <= json_extract(final_state, 'amount')::INT
