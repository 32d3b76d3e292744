# Each target gets what it needs; see test/setup/need. `make help` lists them.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -s -w -X github.com/pqpipe/pqpipe/lib/cli.Version=$(VERSION)
# Quicker to compile, for a build that is never run.
UNOPTIMIZED := -gcflags='all=-N -l -dwarf=false'

NEED := test/setup/need
PYTHON_BIN := .cache/python/bin
LINT_BIN := $(CURDIR)/.cache/lint/bin
# What setup had to put in .cache, for want of the system's own.
export PATH := $(CURDIR)/.cache/compiler/bin:$(CURDIR)/.cache/ssh/bin:$(PATH)
# Tracked and new files, but not ignored ones.
FILES := git ls-files --cached --others --exclude-standard

# The benchmark's settings; the defaults are in `make bench BENCHFLAGS=--help`.
PEER_PYTHON ?= $(wildcard $(CURDIR)/$(PYTHON_BIN)/python)
BENCH_ARGS = $(if $(SCALE),--scale=$(SCALE)) $(if $(RUNS),--runs=$(RUNS)) \
	$(if $(SUITES),--suites=$(SUITES)) $(if $(TABLES),--tables=$(TABLES)) \
	$(if $(SERVER),--server='$(SERVER)') $(if $(PEER_PYTHON),--python='$(PEER_PYTHON)') $(BENCHFLAGS)

.PHONY: build test interop lint cross demo demo-shell bench postgres clean help
.NOTPARALLEL:

build: ## Build the stages and copy the scripts into bin/
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...
	cp scripts/* bin/

test: ## Run the Go tests, against a throwaway PostgreSQL
	@$(NEED) postgres compiler ssh
	go test ./...
	CGO_ENABLED=1 go -C test test -count=1 -timeout=20m ./...

interop: ## Exchange files and streams with pyarrow and Polars
	@$(NEED) postgres python
	go -C test/interop test -count=1 -tags=interop

lint: ## Check the Go, shell and Python source
	@$(NEED) compiler python linters
	go vet ./...
	go -C test vet -tags=interop ./...
	"$(LINT_BIN)/golangci-lint" run
	cd test && "$(LINT_BIN)/golangci-lint" run
	"$(LINT_BIN)/shellcheck" --external-sources --source-path=SCRIPTDIR \
		$$($(FILES) | xargs grep -lIE '^(#!.*[/ ](ba)?sh$$|# shellcheck shell=)' | grep -vE '\.(go|md|txtar)$$')
	$(PYTHON_BIN)/ruff check
	$(PYTHON_BIN)/ruff format --check $$($(FILES) '*.py')
	$(PYTHON_BIN)/mypy --strict --ignore-missing-imports --allow-untyped-calls $$($(FILES) '*.py' ':!test/interop')

cross: ## Check that the stages build for macOS and Windows
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build $(UNOPTIMIZED) ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build $(UNOPTIMIZED) ./...

demo: build postgres ## Show the main jobs on sample tables, and leave the files in demo/
	@go -C test run ./demo

demo-shell: build postgres ## Open a shell with the sample tables served and bin/ on PATH
	@go -C test run ./demo --shell

bench: postgres ## Time pqpipe, the floor and the peers: SCALE, RUNS, SUITES, TABLES, SERVER, PEER_PYTHON
	@go -C test run ./bench $(BENCH_ARGS)

postgres: ## Get PostgreSQL's server programs, if the machine has none
	@$(NEED) postgres

clean: ## Remove what was built; downloaded tools stay in .cache/
	rm -rf bin dist demo .cache/stages .mypy_cache .ruff_cache

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' Makefile
