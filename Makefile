# docs/development.md describes each target. For example:
#
#   make run ARGS='--listen :8470'         start the service
#   make test TEST='-run Claim ./pkg/...'  run some of the tests
#   make test MYSQL=8.0 POSTGRES=14        choose the servers' versions
#   make chaos ARGS='-faults 20 -seed 7'   repeat a run of the fault suite
#   make dist PLATFORMS=linux/arm64        build one of the archives

# Every target but test-race compiles as a release is compiled, so that they all share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

MODULES := . bench e2e e2e/compat e2e/deploy examples/gorm tools/testdb

.PHONY: build install dist run demo testdb test test-race test-browser test-vendors test-brokers test-faults test-compat \
	test-deploy test-image test-vtcombo test-vitess test-matrix chaos bench tools tools-deploy lint vet generate check-generated \
	test-sdks lint-sdks generate-sdks node-tools python-tools

# Building

# The nearest tag, or else the commit. Without .git here, git would describe whatever repository this folder is in.
VERSION := $(or $(shell test -e .git && git describe --tags --match 'v[0-9]*' --always --dirty 2>/dev/null),dev)
STAMP = -X github.com/waybillhq/waybill/internal/base/version.stamped=$(VERSION)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST := dist

build:
	go build -ldflags='$(STAMP)' -o bin/waybill ./cmd/waybill

install:
	go install -ldflags='$(STAMP)' ./cmd/waybill

# COPYFILE_DISABLE keeps macOS from adding its ._ files. deploy is not copied whole, since it may hold an .env with secrets.
dist:
	mkdir -p '$(DIST)'
	rm -f '$(DIST)'/waybill_*.tar.gz '$(DIST)/SHA256SUMS'
	set -e; stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=waybill_$(VERSION)_$${os}_$$arch; \
		GOOS=$$os GOARCH=$$arch go build -ldflags='-s -w $(STAMP)' -o "$$stage/$$name/" ./cmd/waybill; \
		cp -R LICENSE README.md docs "$$stage/$$name"; \
		mkdir "$$stage/$$name/deploy"; cp -R deploy/*.yaml deploy/*.json deploy/helm "$$stage/$$name/deploy"; \
		COPYFILE_DISABLE=1 tar -czf - -C "$$stage" "$$name" > '$(DIST)'/"$$name.tar.gz"; \
	done
	cd '$(DIST)' && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) waybill_*.tar.gz > SHA256SUMS

run: build
	@exec bin/waybill serve $(ARGS)

demo: build
	@exec bin/waybill demo $(ARGS)

# Testing

WITH_SERVERS = '$(CURDIR)/bin/testdb' -mysql='$(MYSQL)' -postgres='$(POSTGRES)'

# The tests spend much of their time waiting, so more of them run at once than a small machine has cores.
GO_TEST := go test -count=1 -parallel 6 -vet=off -timeout 30m

# At Go's default, the compiler, the linker and the tests keep collecting their small heaps. The modules under e2e go without
# this, since the binary that they test would inherit it.
LESS_GC := GOGC=400

testdb:
	go -C tools/testdb build -o ../../bin/testdb .

# The slowest package is named first, so that it starts first.
test: testdb
ifdef TEST
	$(LESS_GC) $(WITH_SERVERS) $(GO_TEST) $(TEST)
else
	$(WITH_SERVERS) sh -ec '$(LESS_GC) $(GO_TEST) ./pkg/storage ./...; \
		cd examples/gorm; $(LESS_GC) $(GO_TEST) ./...; \
		cd ../../e2e; $(GO_TEST) -short . ./chaos/...; \
		cd compat; $(GO_TEST) -run ^TestS .'
endif

# These are the packages whose goroutines share memory. That code is the same on every dialect, so one is enough.
RACE_TESTS := -skip '/^(mysql|sqlite)$$' ./pkg/storage/... ./internal/sender/... ./internal/worker/... \
	./internal/telemetry/... ./internal/systemtest/... ./pkg/broker/internal/batch

# The detector leaves out SQLite's own code, which it would make many times slower. Leave out no package that uses
# generics: the linker may keep its copies of them, and report races that are not there.
test-race: testdb
	CGO_ENABLED=1 $(LESS_GC) $(WITH_SERVERS) $(GO_TEST) -race -gcflags=modernc.org/sqlite/lib=-race=false \
		$(or $(TEST),$(RACE_TESTS))

test-browser: testdb
	test -e '$(AXE)' || npm install --silent --ignore-scripts --prefix '$(AXE_FOLDER)' axe-core@$(AXE_VERSION)
	cd e2e && WAYBILL_TEST_AXE='$(AXE)' $(WITH_SERVERS) $(GO_TEST) -tags browser -run '^TestBrowser' .

test-vendors: testdb
	cd e2e && $(WITH_SERVERS) $(GO_TEST) ./vendors

test-sdks: testdb node-tools python-tools
	cd e2e && WAYBILL_TEST_PYTHON='$(PYTHON)' $(WITH_SERVERS) $(GO_TEST) -parallel 16 ./sdks

test-brokers: testdb
	cd e2e && $(WITH_SERVERS) $(GO_TEST) ./brokers

test-faults: testdb
	cd e2e && $(WITH_SERVERS) $(GO_TEST) -run AFewFaults ./chaos

test-compat: testdb
	cd e2e/compat && $(WITH_SERVERS) $(GO_TEST) ./...

test-deploy: testdb build tools-deploy
	cd e2e/deploy && PATH='$(CURDIR)/bin:$(dir $(HELM)):$(dir $(PROMETHEUS))':"$$PATH" $(WITH_SERVERS) $(GO_TEST) .

test-image:
	cd e2e/deploy && $(GO_TEST) -run Image . -image

# The store's parity suite through a vtgate, and the scenarios on two shards. They need only vtcombo.
VTCOMBO_TESTS := ./pkg/storage ./internal/shardtest

test-vtcombo: testdb
	$(WITH_SERVERS) -vitess $(GO_TEST) $(VTCOMBO_TESTS)

# Some of these start whole clusters, so one package runs at a time.
VITESS_TESTS := $(VTCOMBO_TESTS) ./pkg/outbox ./pkg/job ./examples/controlplane ./internal/testkit/vitess \
	./internal/systemtest/... ./internal/move

test-vitess: testdb
ifdef TEST
	$(WITH_SERVERS) -vitess $(GO_TEST) -timeout 1h $(TEST)
else
	$(WITH_SERVERS) -vitess $(GO_TEST) -timeout 1h -p 1 $(VITESS_TESTS)
	cd e2e && WAYBILL_TEST_VITESS=true $(GO_TEST) -timeout 1h -v -run Sharded ./chaos $(ARGS)
endif

# MySQL and PostgreSQL versions, in pairs.
MATRIX ?= 8.0/14 8.4/18 9/18

test-matrix:
	for pair in $(MATRIX); do $(MAKE) test MYSQL=$${pair%/*} POSTGRES=$${pair#*/} || exit; done

# The long fault suite starts servers of its own, since it kills them.
chaos:
	cd e2e && MYSQL='$(MYSQL)' POSTGRES='$(POSTGRES)' \
		go test -count=1 -v -timeout 2h ./chaos -run 'ManyFaults|CheckerCatches' -long $(ARGS)

bench: testdb
	$(WITH_SERVERS) -stock go -C bench run . $(ARGS)

# Checking and generating

SQLC_VERSION := v1.31.1
LINT_VERSION := v2.12.2
AXE_VERSION := 4.14.1
HELM_VERSION := 4.2.0
PROMETHEUS_VERSION := 2.34.0

# Tools are installed once, outside go.mod, into a folder named for their version.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/waybill-tools
SQLC := $(TOOLS)/sqlc-$(SQLC_VERSION)/sqlc
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/bin/golangci-lint
AXE_FOLDER := $(TOOLS)/axe-core-$(AXE_VERSION)
AXE := $(AXE_FOLDER)/node_modules/axe-core/axe.min.js
HELM := $(TOOLS)/helm-$(HELM_VERSION)/bin/helm
PROMETHEUS := $(TOOLS)/prometheus-$(PROMETHEUS_VERSION)/bin/prometheus

# The folders of the SDKs' tools are named for a checksum of the files that list them.
NODE_TOOLS = $(TOOLS)/sdk-node-$(firstword $(shell cksum sdk/typescript/package-lock.json))
PYTHON_TOOLS = $(TOOLS)/sdk-python-$(firstword $(shell cksum sdk/python/tools.txt))
PYTHON = $(PYTHON_TOOLS)/bin/python

tools: $(SQLC) $(LINT) node-tools python-tools

# The checkout gets a link to the packages, unless somebody has installed them there.
node-tools:
	@test -e '$(NODE_TOOLS)/node_modules/.package-lock.json' || { mkdir -p '$(NODE_TOOLS)' && \
		cp sdk/typescript/package*.json '$(NODE_TOOLS)' && npm ci --silent --ignore-scripts --no-audit --prefix '$(NODE_TOOLS)'; }
	@cd sdk/typescript && { test -d node_modules -a ! -L node_modules || ln -sfn '$(NODE_TOOLS)/node_modules' node_modules; }

python-tools:
	@test -e '$(PYTHON)' || \
		micromamba create --quiet --yes --prefix '$(PYTHON_TOOLS)' --override-channels --channel conda-forge --file sdk/python/tools.txt

# Without micromamba, test-deploy uses those on PATH.
tools-deploy: $(if $(shell command -v micromamba),$(HELM) $(PROMETHEUS))

# Each checkout has a cache of its own. The linter's results name files by their full paths, and it reads those files again
# to see which results to leave out, so another checkout's would be reported wrongly once that has changed or gone.
lint: export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache$(CURDIR)
lint: $(LINT)
	for module in $(filter-out e2e/deploy,$(MODULES)); do (cd $$module && $(LESS_GC) $(LINT) run ./...) || exit; done
	cd e2e/deploy && $(LINT) run --fast-only ./... # The others would analyse Kubernetes' types for minutes. vet covers it.

lint-sdks: node-tools python-tools
	cd sdk/typescript && npm run --silent lint
	cd sdk/python && '$(PYTHON)' -m ruff check --no-cache && '$(PYTHON)' -m ruff format --no-cache --diff && \
		'$(PYTHON)' -m mypy --cache-dir '$(PYTHON_TOOLS)/mypy-cache'

vet:
	for module in $(MODULES); do $(LESS_GC) go -C $$module vet -tags browser ./... || exit; done

generate: $(SQLC)
	$(SQLC) generate
	go run ./pkg/storage/internal/adaptgen pkg/storage/internal
	go test ./pkg/schema -run 'FilesAreThose|ManualLists' -update
	go test ./internal/systemtest -run 'EachRelease/sqlite' -update
	go test ./pkg/api . -run IsCurrent -update
	$(MAKE) generate-sdks

generate-sdks: node-tools
	cd sdk/typescript && npm run --silent generate
	python3 sdk/python/scripts/generate.py

# This generates in a copy, so it changes nothing and needs no git. sqlc's files are deleted from the copy first, so
# that one whose queries have gone shows up too.
check-generated: $(SQLC)
	set -e; copy=$$(mktemp -d); trap 'rm -rf "$$copy"' EXIT; \
	tar -cf - --exclude=.git --exclude=bin --exclude=dist --exclude=waybill-data --exclude=node_modules . | tar -xf - -C "$$copy"; \
	grep -rl --include='*.go' '^// Code generated by sqlc' "$$copy" | xargs rm; \
	$(LESS_GC) $(MAKE) -C "$$copy" generate; \
	diff -ru -x .git -x bin -x dist -x waybill-data -x node_modules . "$$copy" || { echo 'run make generate'; exit 1; }
	for module in $(MODULES); do go -C $$module mod tidy -diff || exit; done

# sqlc runs for a second, and would take minutes to optimise.
$(SQLC):
	GOBIN=$(@D) go install -gcflags='all=-N -l -dwarf=false' -ldflags=-s github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION)

$(HELM):
	micromamba create --quiet --yes --prefix $(dir $(@D)) --override-channels --channel conda-forge kubernetes-helm=$(HELM_VERSION)

$(PROMETHEUS):
	micromamba create --quiet --yes --prefix $(dir $(@D)) --override-channels --channel conda-forge prometheus=$(PROMETHEUS_VERSION)

$(LINT):
ifneq ($(shell command -v micromamba),)
	micromamba create --quiet --yes --prefix $(dir $(@D)) --override-channels --channel conda-forge golangci-lint=$(LINT_VERSION:v%=%)
else
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
endif
