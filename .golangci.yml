version: "2"

run:
  build-tags: [e2e, nightly]

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - gocognit
    - gocritic
    - godox
    - lll
    - modernize
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    lll:
      line-length: 140
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - pattern: ^time\.Sleep$
          msg: wait on a condition, or requeue
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.ReadCloser).Close
    # The direction of imports, as docs/architecture.md describes it.
    depguard:
      rules:
        storage-is-plain-data:
          files: ["**/internal/storage/*.go", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/ballast-storage/ballast
              desc: storage imports nothing of Ballast
        policy-is-pure:
          files: ["**/internal/policy/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/ballast-storage/ballast/internal/storage
            - github.com/ballast-storage/ballast/internal/policy
            - github.com/ballast-storage/ballast/internal/prose
            - github.com/ballast-storage/ballast/internal/bytesize
          deny:
            - pkg: github.com/ballast-storage/ballast
              desc: policy imports only storage, and the two packages that word its messages
            - pkg: sigs.k8s.io
              desc: policy does no I/O
            - pkg: k8s.io/client-go
              desc: policy does no I/O
        controllers-stand-alone:
          files: ["**/internal/controller/*/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/ballast-storage/ballast/internal/controller/internal
            - github.com/ballast-storage/ballast/internal/controller/volume/rebalance/load
          deny:
            - pkg: github.com/ballast-storage/ballast/internal/controller
              desc: controllers do not import each other
        only-the-operator-links-controllers:
          files: ["**/internal/**", "!**/internal/controller/**", "!**/internal/operator/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/ballast-storage/ballast/internal/controller
              desc: shared code lives outside internal/controller
        the-registry-imports-only-the-api:
          files: ["**/internal/operation/kinds/*.go", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/ballast-storage/ballast/internal
              desc: the plugin, the metrics and the budget all use the registry
        # The plugin and what it links. A test in cmd/kubectl-ballast covers indirect imports.
        the-plugin-reaches-no-backend:
          files: ["**/internal/{cli,disruption,manifest,status,topology}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/ballast-storage/ballast/internal/simplyblock
              desc: the plugin asks the operator, with a StorageReview
            - pkg: github.com/ballast-storage/ballast/internal/observer
              desc: the plugin asks the operator, with a StorageReview
            - pkg: github.com/ballast-storage/ballast/internal/deps
              desc: deps links the observer
        the-ledger-is-pure:
          files: ["**/internal/disruption/{ledger,queue}/*.go", "!$test"]
          list-mode: lax
          deny:
            - pkg: sigs.k8s.io
              desc: the ledger does no I/O
            - pkg: k8s.io/client-go
              desc: the ledger does no I/O
        only-the-client-speaks-rest:
          files:
            - "**/internal/{controller,disruption,observer,operation,policy,status,storage,manifest,topology,volumes}/**"
            # The rebalancer asks Prometheus, with a transport that the list of controllers hands it.
            - "!**/rebalance/load/**"
            - "!**/controller/controllers.go"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: net/http
              desc: only internal/simplyblock talks to the backend
        the-operator-has-no-sandbox:
          files: ["**/internal/**", "**/cmd/ballast/**", "**/api/**", "!**/internal/sandbox/**"]
          list-mode: lax
          deny:
            - pkg: github.com/ballast-storage/ballast/internal/sandbox
              desc: the operator never imports the sandbox
        the-sandbox-shares-no-logic:
          files: ["**/internal/sandbox/**"]
          list-mode: lax
          allow:
            - github.com/ballast-storage/ballast/internal/sandbox
            # A worker runs this program in its own process, since it cannot mount a volume for another. No stand-in uses its logic.
            - github.com/ballast-storage/ballast/internal/agent/canary
          deny:
            - pkg: github.com/ballast-storage/ballast/internal
              desc: one mistake must not pass on both sides
  exclusions:
    rules:
      # A marker cannot be broken across lines.
      - linters: [lll]
        source: '^\s*// \+kubebuilder:'

formatters:
  enable: [gofmt, goimports, golines]
  settings:
    golines:
      max-len: 140
      tab-len: 1
      reformat-tags: false
    goimports:
      local-prefixes: [github.com/ballast-storage/ballast]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
