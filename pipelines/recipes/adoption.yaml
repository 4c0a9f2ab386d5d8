# From a toy agent's runs to a mined skill, its four proofs, its adoption and its withdrawal. It needs no key.
#
#   sh shop-week.sh               makes last week's runs, and items to test with
#   rowmill run adoption.yaml
#
# docs/adoption.md goes on from there.
name: adoption
version: 1

steps:
  - {id: runs, uses: read_chats, with: {path: shop-runs.jsonl}}
  - {id: keep_runs, uses: dataset, with: {name: shop_runs}}

  - {uses: mine, from: runs}
  - {id: keep_candidates, uses: dataset, with: {name: shop_candidates}}

  - {uses: cases, from: runs}
  - {id: keep_cases, uses: dataset, with: {name: shop_memory}}

  # Tasks that nothing was mined from: refunds, which should improve, and questions, which must not get worse.
  - {id: items, uses: read, with: {path: shop-items.jsonl}}
  - {id: keep_items, uses: dataset, with: {name: shop_items, purpose: golden}}
