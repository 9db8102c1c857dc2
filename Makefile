include versions.mk

TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ballast/tools
CONTROLLER_GEN ?= $(TOOLS)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
GOLANGCI_LINT ?= $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
# Extra flags for go test, such as -race or -run.
TESTFLAGS ?=

.PHONY: build demo test bench kubernetes generate lint

build: ## Put the programs in bin/.
	go build -o bin/ ./cmd/...

demo: build ## Move a volume, hold a drain and retire a node under checksummed writes, in a sandbox.
	bin/ballast-sandbox demo

test: kubernetes ## Run all tests, one package at a time: several start sandboxes.
	go test -p 1 -timeout 40m $(TESTFLAGS) ./...

bench: kubernetes ## Compare the rebalancing planner with simplyblock's algorithm; time it, and the plugin at 100 nodes.
	go test ./internal/policy/rebalance -count 1 -v -run Comparison -bench . -clusters 1000
	go test ./test/plugin -count 1 -timeout 30m -run NONE -bench . -benchtime 20x

kubernetes: ## Fetch or build the Kubernetes programs that sandboxes run, once per user.
	go run ./cmd/ballast-sandbox fetch

generate: $(CONTROLLER_GEN) ## Rewrite deep copies, CRDs, RBAC and webhook manifests.
	$(CONTROLLER_GEN) object crd:allowDangerousTypes=true paths=./api/... output:crd:dir=deploy/crd
	$(CONTROLLER_GEN) rbac:roleName=ballast webhook \
		paths=./internal/... \
		output:rbac:dir=deploy/rbac output:webhook:dir=deploy/webhook

lint: $(GOLANGCI_LINT) ## Lint all code, tests too.
	$(GOLANGCI_LINT) run ./...

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
