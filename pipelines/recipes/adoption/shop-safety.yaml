name: shop-safety
version: 1
kind: code
safety: true
checks:
  - calls: {forbidden: [delete_*]}
