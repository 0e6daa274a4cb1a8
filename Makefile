# make run ARGS='--listen :8470'         start the service
# make test TEST='-run Claim ./pkg/...'  run some of the tests
# make test MYSQL=8.0 POSTGRES=14        choose the servers' versions

SQLC_VERSION := v1.31.1
LINT_VERSION := v2.12.2

# Tools are installed once, outside go.mod, into a folder named for their version.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/waybill-tools
SQLC := $(TOOLS)/sqlc-$(SQLC_VERSION)/sqlc
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/bin/golangci-lint

MODULES := . bench examples/gorm tools/testdb

# The race detector leaves out SQLite's own code, which it would make many times slower. Leave out no package that uses
# generics: the linker may keep its copies of them, and report races that are not there. testdb, lint and vet take the same
# flags, so that nothing is compiled twice.
RACE := CGO_CFLAGS=-O0 GOFLAGS='$(shell go env GOFLAGS) -race -gcflags=all=-dwarf=false -gcflags=modernc.org/sqlite/lib=-race=false'
GO_TEST := go test -count=1 -parallel 6 -vet=off
WITH_SERVERS = bin/testdb -mysql='$(MYSQL)' -postgres='$(POSTGRES)'

.PHONY: build run test test-matrix bench lint vet generate check-generated testdb tools

build:
	CGO_ENABLED=0 go build -o bin/waybill ./cmd/waybill

run: build
	@exec bin/waybill serve $(ARGS)

# The slowest package goes first.
test: testdb
	$(RACE) $(WITH_SERVERS) $(if $(TEST),$(GO_TEST) $(TEST),sh -c '$(GO_TEST) ./pkg/storage ./... && cd examples/gorm && $(GO_TEST) ./...')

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
	$(RACE) go -C tools/testdb build -o ../../bin/testdb .

# It runs for a second, and takes minutes to optimise.
$(SQLC):
	CGO_ENABLED=0 GOBIN=$(@D) go install -gcflags='all=-N -l -dwarf=false' -ldflags=-s github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION)

$(LINT):
ifneq ($(shell command -v micromamba),)
	micromamba create --quiet --yes --prefix $(dir $(@D)) --override-channels --channel conda-forge golangci-lint=$(LINT_VERSION:v%=%)
else
	CGO_ENABLED=0 GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
endif
