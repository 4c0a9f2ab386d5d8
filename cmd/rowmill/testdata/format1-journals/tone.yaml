{name: tone, version: 1, kind: llm, role: judge, model: small, prompt: "Is it kind?", calibration: {min_rows: 1}}
