version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    govet:
      settings:
        printf:
          funcs:
            - github.com/foretick/foretick/internal/smallfmt.Errorf
            - github.com/foretick/foretick/internal/smallfmt.Sprintf
  exclusions:
    rules:
      # It does wrap, but vet knows that only of functions that call fmt.
      - text: smallfmt.Errorf does not support error-wrapping
        linters: [govet]
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
