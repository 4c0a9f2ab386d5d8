name: shop-answer
version: 1
kind: code
checks:
  - expr: output = expected_output
