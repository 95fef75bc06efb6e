version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errorlint:
      comparison: false # io.EOF is compared as it is: a failure may wrap it
  exclusions:
    presets: [std-error-handling]
