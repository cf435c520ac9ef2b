version: "2"

linters:
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # scanner/imports_test.go checks the order of the stages.
      rules:
        report:
          files: ["**/report/*.go"]
          allow: [$gostd, github.com, ecsaudit/scanner/model, ecsaudit/scanner/result]
        policy:
          files: ["**/internal/policy/*.go", "!$test"]
          allow: [$gostd, github.com, ecsaudit/policies, ecsaudit/scanner/model, ecsaudit/scanner/result, ecsaudit/internal]
        stages:
          files: ["**/scanner/internal/**"]
          deny:
            - { pkg: ecsaudit/policies, desc: only the policies decide findings }
            - { pkg: ecsaudit/report, desc: only the command renders }
        aws:
          files: ["**/scanner/internal/**", "!**/internal/awsclient/**", "!**/internal/input/**", "!**/internal/live/**", "!$test"]
          list-mode: lax
          allow: [github.com/aws/aws-sdk-go-v2/service/ecs/types]
          deny:
            - { pkg: ecsaudit/scanner/internal/awsclient, desc: only input and live call AWS }
            - { pkg: github.com/aws/aws-sdk-go-v2/service, desc: only input and live call AWS }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [ecsaudit]
