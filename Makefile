include versions.mk

TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ballast/tools
CONTROLLER_GEN ?= $(TOOLS)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
CRD_REF_DOCS ?= $(TOOLS)/crd-ref-docs-$(CRD_REF_DOCS_VERSION)/crd-ref-docs
GOLANGCI_LINT ?= $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
HELM ?= $(TOOLS)/helm-$(HELM_VERSION)/bin/helm
NODE_TOOLS := $(TOOLS)/node-$(KUBELET_VERSION)
NVME_TOOLS := $(TOOLS)/guest-vm
MACHINE_TOOLS := $(TOOLS)/machines-$(CLUSTER_API_VERSION)-$(KARPENTER_VERSION)

# The latest tag of the form v1.2.3, with what has happened since.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-devel)
# The image's repository, which the packaged chart and manifests then name.
IMAGE ?= ballast
ARCH ?= $(shell go env GOARCH)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
STAMP = -X github.com/ballast-storage/ballast/internal/version.release=$(VERSION)
RELEASE_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w $(STAMP)'

# Extra flags for go test, such as -race or -run.
TESTFLAGS ?=
# LONG=1 adds the tests that need a sandbox for minutes, such as those of the manual's commands, and more seeds and layouts. CI sets it.
LONG ?=
SHORT = $(if $(LONG),,-short)
# These packages start sandboxes.
SANDBOX_TESTS = ./test/integration ./test/manual ./test/sandbox
# Packages that make test runs without the race detector, even if TESTFLAGS has -race.
WITHOUT_RACE ?=
# How long make soak runs each fuzzer, as in 5m. Without it, each gets a fixed number of inputs.
FUZZTIME ?=

.PHONY: build demo test test-in-process test-in-sandboxes e2e soak bench image dist kubernetes helm generate lint

build: ## Put the programs in bin/.
	go build -ldflags '$(STAMP)' -o bin/ ./cmd/...

demo: build ## Move a volume, hold a drain and retire a node under checksummed writes, in a sandbox.
	bin/ballast-sandbox demo

test: kubernetes ## Run the unit tests, the simulation and the short layer on real Kubernetes.
	@$(MAKE) --no-print-directory -j $(if $(LONG),1,2) test-in-process test-in-sandboxes

# A simulation does one thing at a time, so it is quickest on one core. Packages still run side by side.
# It keeps virtual time, so it can leave the processor to the sandboxes, whose timers are real.
test-in-process:
	nice -n 19 go test -timeout 40m -cpu 1 $(SHORT) $(TESTFLAGS) $$(go list ./... | grep -v -x -F "$$(go list $(SANDBOX_TESTS) $(WITHOUT_RACE))")
	$(if $(WITHOUT_RACE),go test -timeout 20m -cpu 1 $(SHORT) $(filter-out -race,$(TESTFLAGS)) $(WITHOUT_RACE))

test-in-sandboxes:
	go test -timeout 20m -parallel 4 $(SHORT) $(TESTFLAGS) $(SANDBOX_TESTS)

e2e: kubernetes $(HELM) $(NODE_TOOLS) $(NVME_TOOLS) $(MACHINE_TOOLS) ## Test the packages, real kubelets, NVMe/TCP, a database, Cluster API and Karpenter. Needs root.
	PATH="$(dir $(HELM)):$(NODE_TOOLS):$(NVME_TOOLS):$(MACHINE_TOOLS):$$PATH" BALLAST_TEST_NO_SKIP=1 \
		go test -tags e2e -p 1 -count 1 -timeout 40m $(TESTFLAGS) ./test/e2e/...

soak: kubernetes ## Try every fault at every point, 200 random seeds, broken safeguards and the fuzzers. SEED=7 replays one seed, and SEEDS=100 goes on from it.
ifdef SEED
	go test ./test/sim/soak -count 1 -v $(TESTFLAGS) -run TestSoak $(if $(SEEDS),-timeout 0 -seeds $(SEEDS),-sim.log) -seed $(SEED) -steps '$(STEPS)'
else
	go test ./test/sim/soak -count 1 -v -timeout 1h $(TESTFLAGS) -all
	go test ./test/sim/backup -count 1 -timeout 20m $(TESTFLAGS) -run DocumentedSchedule -all
	go test ./test/sim/maintenance -count 1 -timeout 20m $(TESTFLAGS) -run UpgradeOfEveryWorker -all
	go test ./test/sim/stored -count 1 -timeout 20m $(TESTFLAGS) -all
	go test -tags nightly ./test/nightly -count 1 -v -timeout 1h
	hack/fuzz $(FUZZTIME)
endif

image: ## Put the operator's image in dist/, without a Docker daemon.
	GOOS=linux GOARCH=$(ARCH) $(RELEASE_BUILD) -o $(DIST)/.image/ballast ./cmd/ballast
	go run ./hack/image -binary $(DIST)/.image/ballast -arch $(ARCH) -tag $(IMAGE):$(VERSION) \
		-output $(DIST)/ballast-image_$(VERSION)_linux_$(ARCH).tar
	rm -r $(DIST)/.image

dist: $(HELM) ## Put the programs' archives, the chart, the manifests and their checksums in dist/.
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(RELEASE_BUILD) \
			-o $(DIST)/.programs/ballast_$(VERSION)_$${platform%/*}_$${platform#*/}/ ./cmd/... || exit; \
	done
	HELM=$(HELM) hack/pack $(DIST) $(VERSION) $(IMAGE)

bench: kubernetes ## Measure the time and the cost of operations, also at 100 nodes, and the rebalancing planner.
	go test ./internal/policy/rebalance -count 1 -v -run Comparison -bench . -clusters 1000
	go test ./test/bench -count 1 -timeout 45m -run NONE -bench . -benchtime 1x

kubernetes: ## Fetch or build the Kubernetes programs that sandboxes run, once per user.
	go run ./cmd/ballast-sandbox fetch

helm: $(HELM) ## Fetch Helm, once per user, and print its path.
	@echo $(HELM)

generate: $(CONTROLLER_GEN) $(CRD_REF_DOCS) ## Rewrite deep copies, CRDs, RBAC and webhook manifests, the chart's copies of them, and docs/reference.
	$(CONTROLLER_GEN) object crd:allowDangerousTypes=true paths=./api/... output:crd:dir=deploy/crd
	go run ./hack/crdlimits deploy/crd/*.yaml
	$(CONTROLLER_GEN) rbac:roleName=ballast webhook \
		paths=./internal/... \
		output:rbac:dir=deploy/rbac output:webhook:dir=deploy/webhook
	rm -rf charts/ballast/generated
	mkdir charts/ballast/generated
	tar -C deploy -c --exclude operator.yaml crd rbac webhook monitoring/rules.yaml monitoring/dashboard.json | tar -C charts/ballast/generated -x
	$(CRD_REF_DOCS) --log-level error --source-path api --config hack/reference/api.yaml \
		--renderer markdown --templates-dir hack/reference/templates --max-depth 20 --output-path docs/reference/api.md
	go run ./hack/reference -output docs/reference

lint: $(GOLANGCI_LINT) ## Lint all code, tests too.
	$(GOLANGCI_LINT) run ./...

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(CRD_REF_DOCS):
	GOBIN=$(@D) go install github.com/elastic/crd-ref-docs@$(CRD_REF_DOCS_VERSION)

$(HELM):
	if command -v micromamba >/dev/null; then \
		micromamba create -y -q -p $(dir $(@D)) --override-channels -c conda-forge kubernetes-helm=$(HELM_VERSION) >&2; \
	else \
		GOBIN=$(@D) go install helm.sh/helm/v4/cmd/helm@v$(HELM_VERSION); \
	fi

$(NODE_TOOLS):
	hack/fetch-node-tools $@ $(KUBELET_VERSION)

$(NVME_TOOLS):
	hack/fetch-nvme-tools $@

$(MACHINE_TOOLS):
	hack/build-machine-tools $@ $(CLUSTER_API_VERSION) $(KARPENTER_VERSION)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
