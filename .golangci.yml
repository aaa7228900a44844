version: "2"

run:
  timeout: 15m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - predeclared
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        everything:
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-sdk
              desc: use the framework or internal/tfraw
            - pkg: k8s.io/client-go/kubernetes/fake
              desc: test against the sandbox's real API server
            - pkg: k8s.io/client-go/dynamic/fake
              desc: test against the sandbox's real API server
            - pkg: k8s.io/kubectl
              desc: it brings hundreds of packages that every run would have to start
        shipped:
          files: ["!$test", "!**/acctest/**"]
          deny:
            - pkg: terraform-provider-farrier/acctest
              desc: the sandbox and the stand-in never ship
        domain:
          files: ["**/internal/**", "!**/internal/tf*/**"]
          deny:
            - pkg: github.com/hashicorp/terraform-plugin
              desc: domain packages are plain Go
            - pkg: terraform-provider-farrier/internal/tf
              desc: imports go from glue to domain
        internal:
          files: ["**/internal/**"]
          deny:
            - pkg: terraform-provider-farrier/provider
              desc: imports go one way
            - pkg: terraform-provider-farrier/resources
              desc: imports go one way
            - pkg: terraform-provider-farrier/datasources
              desc: imports go one way
            - pkg: terraform-provider-farrier/ephemeral
              desc: imports go one way

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [terraform-provider-farrier]
