version: "2"
run:
  timeout: 30m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - ineffassign
    - lll
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gocognit:
      min-complexity: 20
    gocritic:
      disable-all: true
      enabled-checks: [initClause]
    lll:
      line-length: 150
      tab-width: 4
    exhaustive:
      default-signifies-exhaustive: true
    errcheck:
      # Output goes through a bufio.Writer, whose Flush reports the first error, or is a message on standard error.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
