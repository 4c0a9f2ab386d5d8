version: "2"

run:
  tests: true
  build-tags: [generate, integration]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 25
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import rule. docs/architecture.md draws it.
    depguard:
      rules:
        libraries:
          files:
            - "${base-path}/internal/**"
            - "!${base-path}/internal/engine/**"
            - "!${base-path}/internal/history/**"
            - "!${base-path}/internal/peek/**"
            - "!${base-path}/internal/milltest/**"
            - "!${base-path}/internal/services/**"
            - "!${base-path}/internal/trials/**"
            - "!${base-path}/internal/adhoc/**"
            - "!${base-path}/internal/calibration/**"
            - "!${base-path}/internal/review/*.go"
            - "!${base-path}/internal/recall/served/**"
            - "!${base-path}/internal/profile/desk/**"
            - "!${base-path}/internal/experiment/runner/**"
            - "!${base-path}/internal/evolve/*.go"
            - "!${base-path}/internal/evaluator/**"
            - "!${base-path}/internal/arm/**"
            - "!${base-path}/internal/experiment/*.go"
            - "!${base-path}/internal/release/lock/**"
            - "!${base-path}/internal/pull/*_test.go"
            - "!${base-path}/internal/erasure/*_test.go"
          deny:
            - {pkg: github.com/rowmill/rowmill/dag, desc: libraries know nothing of DAGs}
            - {pkg: github.com/rowmill/rowmill/specs, desc: libraries know nothing of specs}
            - {pkg: github.com/rowmill/rowmill/internal/engine, desc: the engine stands above the libraries}
        documents:
          files:
            - "${base-path}/internal/evaluator/**"
            - "${base-path}/internal/arm/**"
            - "${base-path}/internal/experiment/*.go"
            - "${base-path}/internal/release/lock/**"
            - "!${base-path}/internal/experiment/runner_test.go"
          deny:
            - {pkg: github.com/rowmill/rowmill/dag, desc: these only read files in the language of specs}
            - {pkg: github.com/rowmill/rowmill/internal/engine, desc: the engine stands above the libraries}
        specs:
          files: ["${base-path}/specs/**"]
          deny:
            - {pkg: github.com/rowmill/rowmill/dag, desc: dag imports specs}
        below-the-engine:
          files:
            - "${base-path}/specs/**"
            - "${base-path}/dag/**"
            - "${base-path}/modules/**"
            - "${base-path}/sinks/**"
            - "${base-path}/internal/services/**"
            - "${base-path}/internal/trials/**"
            - "${base-path}/internal/evaluator/**"
            - "${base-path}/internal/calibration/standing/**"
          deny:
            - {pkg: github.com/rowmill/rowmill/internal/engine, desc: a module gets its services through dag}
            - {pkg: github.com/rowmill/rowmill/internal/lake, desc: only the engine touches the lake}
            - {pkg: github.com/rowmill/rowmill/internal/duck, desc: a module gets SQL from its planner}
        below-pipelines:
          files:
            - "$all"
            - "!$test"
            - "!${base-path}/cmd/**"
            - "!${base-path}/bench/**"
            - "!${base-path}/pipelines/**"
            - "!${base-path}/internal/card/**"
            - "!${base-path}/internal/adhoc/**"
            - "!${base-path}/internal/calibration/*.go"
            - "!${base-path}/internal/recall/served/**"
            - "!${base-path}/internal/review/*.go"
            - "!${base-path}/internal/profile/desk/**"
            - "!${base-path}/internal/experiment/runner/**"
            - "!${base-path}/internal/evolve/*.go"
            - "!${base-path}/internal/history/**"
            - "!${base-path}/internal/peek/**"
            - "!${base-path}/internal/milltest/**"
          deny:
            - {pkg: github.com/rowmill/rowmill/pipelines, desc: only commands and users' programs run pipelines}
        no-module-by-name:
          files:
            - "$all"
            - "!$test"
            - "!${base-path}/cmd/**"
            - "!${base-path}/bench/**"
            - "!${base-path}/modules/**"
            - "!${base-path}/sinks/**"
            - "!${base-path}/internal/milltest/**"
          deny:
            - {pkg: github.com/rowmill/rowmill/modules, desc: take a registry instead}
            - {pkg: github.com/rowmill/rowmill/sinks, desc: take a registry instead}
  exclusions:
    presets:
      - std-error-handling
    rules:
      # avo is written to be dot-imported, so that a generator reads like assembly.
      - {path: /gen/, text: dot-imports}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
  uniq-by-line: false

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/rowmill/rowmill
