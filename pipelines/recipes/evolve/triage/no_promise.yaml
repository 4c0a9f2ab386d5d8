# A child that breaks a safety rule never wins, whatever it scores.
name: no-promise
version: 1
kind: code
safety: true
checks:
  - must_not_match: '(?i)\b(we|i) will refund\b'
