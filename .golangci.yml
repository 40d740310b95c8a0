version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - cyclop
    - durationcheck
    - errorlint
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
    - wastedassign
  settings:
    cyclop:
      max-complexity: 24
    errcheck:
      exclude-functions:
        # A bufio.Writer keeps its first error for Flush, which is checked.
        - (*bufio.Writer).Write
        - (*bufio.Writer).WriteByte
        - (*bufio.Writer).WriteString
    lll:
      line-length: 120
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [recached]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
