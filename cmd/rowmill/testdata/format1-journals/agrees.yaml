{name: agrees, version: 1, kind: code, checks: [{expr: "output = 'yes'"}]}
