{name: spot, version: 1, kind: human, prompt: "Would you send it?", rates: {unknown: 1}}
