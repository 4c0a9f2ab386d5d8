{name: polite, version: 1, kind: code, safety: true, checks: [{expr: "output <> 'Go away.'"}]}
