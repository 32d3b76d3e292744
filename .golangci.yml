version: "2"

run:
  build-tags: [interop, stress, dist, slurm, engines, dbt]
  allow-parallel-runners: true

linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    depguard:
      rules:
        light-binaries:
          files: ["$all", "!$test", "!${config-path}/test/**"]
          deny:
            - pkg: github.com/apache/arrow-go/v18/parquet/pqarrow
              desc: it links in gRPC; use lib/pqread and lib/pqwrite
    gocritic:
      disabled-checks: [ifElseChain, singleCaseSwitch]
    staticcheck:
      # Without matters of taste. An error may start with a name, such as Arrow.
      checks: [all, "-QF*", -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022]
    revive:
      rules:
        - name: package-comments
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-return
        - name: error-naming
        - name: indent-error-flow
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
