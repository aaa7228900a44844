VERSION  ?= 0.1.0
PLATFORM := $(shell go env GOOS)_$(shell go env GOARCH)
BINARY   := terraform-provider-farrier

# Terraform and OpenTofu both look here without any CLI configuration.
PLUGIN_DIR ?= $(HOME)/.terraform.d/plugins
INSTALL_DIR := $(PLUGIN_DIR)/terraform.local/farrier/farrier/$(VERSION)/$(PLATFORM)

# A cache that checkouts share holds their absolute paths, and reports another one's findings.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.cache/golangci-lint

# Each test package may run a control plane, and each test a CLI with its providers.
PACKAGES  ?= ./...
TESTFLAGS ?= -p 2 -parallel 2

.PHONY: build install tools test vet lint sandbox

build:
	go build -ldflags '-X main.version=$(VERSION)' -o bin/$(BINARY) .

install: build
	mkdir -p '$(INSTALL_DIR)'
	install bin/$(BINARY) '$(INSTALL_DIR)/$(BINARY)_v$(VERSION)'

tools:
	@scripts/tools >/dev/null

test: build tools
	FARRIER_PROVIDER_DIR='$(CURDIR)/bin' go test -count=1 -timeout 30m $(TESTFLAGS) $(PACKAGES)

vet:
	go vet $(PACKAGES)

lint:
	@lint=$$(scripts/tools golangci-lint) && "$$lint" run --allow-parallel-runners $(PACKAGES)

sandbox: tools
	@go build -o bin/sandbox ./acctest/cmd/sandbox
	@exec bin/sandbox
