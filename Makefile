# `make test` runs everything, and installs what that needs. See docs/testing.md.

.PHONY: build dist bench bench-yarn chaos sim cover lint unit race integration test

export CGO_ENABLED = 0
# Tests, linters and builds then share one set of compiled packages.
export GOFLAGS += -trimpath

build: | go
	go build -ldflags '-s -w' -o bobbin ./cmd/bobbin

dist: | go
	scripts/dist

lint: | go
	integration/lint

unit: | go
	@integration/require python3 python3
	go test -vet=off ./...

# A package is raced if it or its tests start a goroutine or a server, or guard shared state. The simulation runs
# one goroutine at a time, as do the long tests that are left out.
concurrency = ^\s*go |\.Go\(|AfterFunc\(|sync\.(RW)?Mutex|atomic\.|\.Parallel\(|httptest\.|net\.Listen
raced = $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.Dir}}{{end}}' ./... | grep -v /internal/sim | \
	while read -r name dir; do grep -qE '$(concurrency)' "$$dir"/*.go && echo "$$name"; done)

# The variable reaches the processes that tests start.
race: | go
	@integration/require gcc gcc
	CGO_ENABLED=1 GORACE='halt_on_error=1 atexit_sleep_ms=0' go test -vet=off -race -skip '^Test(EveryOperation|ListingTakesPages)' $(raced)

sim: | go
	go test ./internal/sim -run TestSimulation -seeds 100000 -large 4 -timeout 1h -v

cover: | go
	scripts/cover

integration: | go
	integration/run-tests

bench: build
	integration/bench/run local ./bobbin

bench-yarn: build
	integration/bench/run yarn ./bobbin

JOBS = 100
SEED = 1
chaos: | go
	BOBBIN_CLUSTER_RUNTIME=host BOBBIN_CLUSTER_JIT=quick go test -tags integration ./integration -run TestProductionChaos -chaos-jobs $(JOBS) -chaos-seed $(SEED) -count 1 -timeout 0 -v

# The linters, and then the compiler for the race detector, run on the time that the tests spend waiting.
test:
	@$(MAKE) --no-print-directory -j2 idle suites

.PHONY: idle race-packages suites go
idle:
	@GOGC=200 integration/idle $(MAKE) lint
	@GOGC=400 integration/idle $(MAKE) race-packages

race-packages:
	@integration/require gcc gcc
	@CGO_ENABLED=1 go list -race -test -export $(raced) >/dev/null

suites:
	@$(MAKE) unit
	@$(MAKE) integration
	@$(MAKE) race

go:
	@command -v go >/dev/null || { echo "go is needed: install the version that go.mod names" >&2; exit 1; }
