# Run `make help` for the targets.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help

ifeq ($(shell command -v go),)
$(error go is not installed; get Go 1.26.3 or later from go.dev)
endif

# One setting for every build lets them all share Go's build cache.
export CGO_ENABLED := 0

CACHE := $(or $(FLOTILLA_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/flotilla)
LINT_VERSION := 2.12.2
LINT := $(CACHE)/golangci-lint-$(LINT_VERSION)/bin/golangci-lint
# golangci-lint caches findings by content but with absolute paths, so a second
# checkout would get the first one's findings, unfiltered if that checkout is gone.
export GOLANGCI_LINT_CACHE := $(CACHE)/golangci-lint-findings$(CURDIR)
ACTIONLINT_VERSION := 1.7.12
ACTIONLINT := $(CACHE)/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint
FUNCTION := compositions/function
BUILT_IN := definitions/kubevela/webservice.yaml
PLATFORMS ?= linux/$(shell go env GOARCH)
CLI_PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64
IMAGE_PLATFORMS ?= linux/amd64,linux/arm64

.PHONY: help build addon images release generate demo test lint unit integration main-job e2e bench lab-prerequisites

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-12s %s\n", $$1, $$2}' Makefile

build: $(BUILT_IN) ## Build the CLI, the servers and the lab into bin/
	go build -ldflags='-s -w' -o bin/ ./cmd/... ./e2e/cmd/...
	go build -C $(FUNCTION) -ldflags='-s -w' -o ../../bin/flotilla-function .

addon: ## Assemble the addon in dist/flotilla
	go run ./tools/dist addon dist/flotilla

images: ## Push our images, Crossplane package and charts: make images REGISTRY=example.com/team
	@test -n '$(REGISTRY)' || { echo 'REGISTRY is not set; run make images REGISTRY=example.com/team' >&2; exit 2; }
	go run ./tools/dist images '$(REGISTRY)' '$(PLATFORMS)'

release: $(BUILT_IN) ## Build the CLI's archives, the addon's package, the images and checksums into dist/release
	go run ./tools/dist release dist/release '$(CLI_PLATFORMS)' '$(IMAGE_PLATFORMS)'

demo: lab-prerequisites build ## Start the lab, create two vClusters and deploy a Service to both (needs root)
	bin/lab demo

test: lab-prerequisites lint unit integration main-job ## Run all that CI runs (needs root)

lint: $(LINT) $(ACTIONLINT) $(BUILT_IN) ## Run golangci-lint, go vet and actionlint, and check generated files
	PATH=$(dir $(ACTIONLINT)):$$PATH actionlint examples/pipelines/github-preview.yaml
	go vet ./...
	go vet -C $(FUNCTION) ./...
	$(LINT) run ./...
	cd $(FUNCTION) && $(LINT) run ./...
	@before=$$(cat $(GENERATED) | cksum); $(MAKE) --no-print-directory generate; \
		test "$$before" = "$$(cat $(GENERATED) | cksum)" || { echo 'generated files were stale; commit what make generate wrote' >&2; exit 1; }

unit: $(BUILT_IN) ## Run the tests that need no lab
	go test $$(go list ./... | grep -v /e2e/suites/)
	go test -C $(FUNCTION) ./...

integration: lab-prerequisites build ## Run the tests on a hub-only lab (needs root)
	go test -count=1 -timeout=60m -p=1 -parallel=4 ./e2e/suites/charts ./e2e/suites/hub ./e2e/suites/lifecycle ./e2e/suites/rights ./e2e/suites/traffic ./e2e/suites/ui

main-job: lab-prerequisites build ## Run the tutorial on a real node (needs root)
	go test -count=1 -timeout=60m -v -run '^TestMainJob$$' ./e2e/suites/node

e2e: lab-prerequisites build release ## Run the long suites: faults, chaos, operations, rights on a node, scenarios, a private registry, upgrading and installing (needs root)
	go test -count=1 -timeout=3h -p=1 -v -skip '^TestMainJob$$' $(addprefix ./e2e/suites/,faults operations rights/node chaos node registry upgrade/... release)

bench: lab-prerequisites build ## Measure render, rollouts, checks, large fleets, the web view, overcommit, previews, joins and the tutorial (needs root)
	missed=0; go run ./e2e/renderbench || missed=1; for part in rollouts checks fleet objects growth ui overcommit previews slowdown ''; do bin/lab bench $$part || missed=1; done; exit $$missed

GENERATED := api/crds/*.yaml api/v1alpha1/zz_*.go $(addprefix docs/reference/,api.md commands.md definitions.md parameters.md)

generate: ## Regenerate CRDs, deep-copy methods and the reference
	go tool -modfile=tools/controller-gen/go.mod controller-gen object paths=./api/...
	go tool -modfile=tools/controller-gen/go.mod controller-gen crd paths=./api/... output:crd:dir=api/crds
	rm api/crds/_.yaml # The empty CRD of VClusterEnvironment, which Crossplane defines.
	go run ./tools/reference docs/reference

$(BUILT_IN): go.mod
	go run ./tools/dist built-in-definitions $(@D)

need-micromamba = $(if $(shell command -v micromamba),,$(error micromamba is not installed; see mamba.readthedocs.io))

# The lab checks these too, but only after minutes of building.
lab-prerequisites:
	@: $(need-micromamba) $(if $(filter 0,$(shell id -u)),,$(error the lab needs root; run make with sudo --preserve-env=PATH))

$(LINT):
	@: $(need-micromamba)
	micromamba create --yes --quiet --override-channels --channel conda-forge --prefix $(CACHE)/golangci-lint-$(LINT_VERSION) golangci-lint=$(LINT_VERSION)

# actionlint checks the scripts of a workflow only if it finds shellcheck.
$(ACTIONLINT):
	@: $(need-micromamba)
	micromamba create --yes --quiet --override-channels --channel conda-forge --prefix $(CACHE)/actionlint-$(ACTIONLINT_VERSION) actionlint=$(ACTIONLINT_VERSION) shellcheck
