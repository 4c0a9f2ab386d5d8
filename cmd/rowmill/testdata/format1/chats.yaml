name: chats
steps:
  - {uses: read_chats, with: {path: chats.jsonl, id_column: id}}
  - {uses: dataset, with: {name: chats}}
  - {uses: sft, with: {name: lines, format: openai, verified: true, shuffle: true}}
  - {uses: sft, with: {name: tokens, format: tokens, verified: true, tokenizer: model}}
