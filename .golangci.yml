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
    - importas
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
    # These packages have the name of a common variable, or of another package.
    importas:
      no-unaliased: true
      alias:
        - {pkg: terraform-provider-farrier/internal/engine/path, alias: objectpath}
        - {pkg: "terraform-provider-farrier/internal/tf/(value|schema|patch)", alias: "tf$1"}
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        everything:
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-sdk
              desc: use internal/tf/server, or the framework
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
        # Each layer is denied those above it: top level, tf, task, typed, engine, run, client, base.
        internal:
          files: ["**/internal/**"]
          deny:
            - {pkg: terraform-provider-farrier/provider, desc: imports go down}
            - {pkg: terraform-provider-farrier/resources, desc: imports go down}
            - {pkg: terraform-provider-farrier/datasources, desc: imports go down}
            - {pkg: terraform-provider-farrier/ephemeral, desc: imports go down}
            - {pkg: terraform-provider-farrier/functions, desc: imports go down}
        below-tf:
          files: ["**/internal/task/**", "**/internal/typed/**", "**/internal/engine/**", "**/internal/run/**", "**/internal/client/**", "**/internal/base/**"]
          deny:
            - {pkg: terraform-provider-farrier/internal/tf, desc: imports go down}
            - {pkg: github.com/hashicorp/terraform-plugin, desc: the layers below tf are plain Go}
        below-task:
          files: ["**/internal/typed/**", "**/internal/engine/**", "**/internal/run/**", "**/internal/client/**", "**/internal/base/**"]
          deny:
            - {pkg: terraform-provider-farrier/internal/task, desc: imports go down}
        below-typed:
          files: ["**/internal/engine/**", "**/internal/run/**", "**/internal/client/**", "**/internal/base/**"]
          deny:
            - {pkg: terraform-provider-farrier/internal/typed, desc: imports go down}
        below-engine:
          files: ["**/internal/run/**", "**/internal/client/**", "**/internal/base/**"]
          deny:
            - {pkg: terraform-provider-farrier/internal/engine, desc: imports go down}
        below-run:
          files: ["**/internal/client/**", "**/internal/base/**"]
          deny:
            - {pkg: terraform-provider-farrier/internal/run, desc: imports go down}
        below-client:
          files: ["**/internal/base/**"]
          deny:
            - {pkg: terraform-provider-farrier/internal/client, desc: imports go down}
        types:
          files: ["**/resources/**", "**/datasources/**", "**/ephemeral/**", "**/functions/**"]
          deny:
            - {pkg: terraform-provider-farrier/provider, desc: imports go down}
            - {pkg: terraform-provider-farrier/resources, desc: what types share belongs under internal}
            - {pkg: terraform-provider-farrier/datasources, desc: what types share belongs under internal}
            - {pkg: terraform-provider-farrier/ephemeral, desc: what types share belongs under internal}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [terraform-provider-farrier]
