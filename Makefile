# make run ARGS='--listen :8470'         start the service
# make test TEST='-run Claim ./pkg/...'  run some of the tests
# make test MYSQL=8.0 POSTGRES=14        choose the servers' versions

SQLC_VERSION := v1.31.1
LINT_VERSION := v2.15.0

# Tools are built once, outside go.mod, into a folder named for their version.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/waybill-tools
SQLC := $(TOOLS)/sqlc-$(SQLC_VERSION)/sqlc
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint

MODULES := . bench examples/gorm tools/testdb

# The race detector leaves out SQLite's own code, which it would make many times slower. lint and vet take the same flags, so that
# they reuse what the tests have compiled.
RACE := GOFLAGS='$(shell go env GOFLAGS) -race -gcflags=modernc.org/...=-race=false'
GO_TEST := go test -count=1 -parallel 6 -vet=off
WITH_SERVERS = bin/testdb -mysql='$(MYSQL)' -postgres='$(POSTGRES)'

.PHONY: build run test test-matrix bench lint vet generate check-generated testdb tools

build:
	CGO_ENABLED=0 go build -o bin/waybill ./cmd/waybill

run: build
	@exec bin/waybill serve $(ARGS)

test: testdb
	$(RACE) $(WITH_SERVERS) $(if $(TEST),$(GO_TEST) $(TEST),sh -c '$(GO_TEST) ./... && cd examples/gorm && $(GO_TEST) ./...')

# MySQL and PostgreSQL versions, in pairs. Races do not depend on a server's version, so this leaves the detector to make test.
MATRIX ?= 8.0/14 8.4/18 9/18

test-matrix:
	for pair in $(MATRIX); do $(MAKE) test MYSQL=$${pair%/*} POSTGRES=$${pair#*/} RACE= || exit; done

bench: testdb
	$(WITH_SERVERS) -stock go -C bench run . $(ARGS)

lint: $(LINT)
	for module in $(MODULES); do (cd $$module && $(RACE) $(LINT) run ./...) || exit; done

vet:
	for module in $(MODULES); do $(RACE) go -C $$module vet ./... || exit; done

generate: $(SQLC)
	$(SQLC) generate
	go run ./pkg/storage/internal/adaptgen pkg/storage/internal
	go test ./pkg/schema -run 'FilesAreThose|ManualLists' -update
	go test . -run 'EachRelease/sqlite' -update

check-generated: $(SQLC)
	$(SQLC) diff
	for module in $(MODULES); do go -C $$module mod tidy -diff || exit; done

tools: $(LINT) $(SQLC)

testdb:
	go -C tools/testdb build -o ../../bin/testdb .

$(SQLC):
	CGO_ENABLED=0 GOBIN=$(@D) go install -ldflags=-s github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION)

$(LINT):
	CGO_ENABLED=0 GOBIN=$(@D) go install -ldflags=-s github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
