# `make test` runs everything, and installs what that needs. See docs/testing.md.

.PHONY: build dist bench chaos lint unit conformance integration test

export CGO_ENABLED = 0
# Tests, linters and builds then share one set of compiled packages.
export GOFLAGS += -trimpath

build: | go
	go build -o bobbin ./cmd/bobbin

dist: | go
	scripts/dist

lint: | go
	integration/lint

unit: | go
	go test -vet=off ./...

conformance: build
	@integration/require python3 python3
	integration/conformance/run -- ./bobbin streaming

integration: | go
	integration/run-tests

bench: build
	integration/bench/run ./bobbin

chaos: | go
	BOBBIN_CLUSTER_RUNTIME=host go test -tags integration ./integration -run TestSimpleChaos -chaos-jobs 100 -parallel 3 -timeout 1h -v

# The linters run on the time that the tests spend waiting.
test:
	@$(MAKE) --no-print-directory -j2 idle-lint suites

.PHONY: idle-lint suites go
idle-lint:
	@nice -n 19 $(MAKE) lint

suites:
	@$(MAKE) unit
	@$(MAKE) conformance
	@$(MAKE) integration

go:
	@command -v go >/dev/null || { echo "go is needed: install the version that go.mod names" >&2; exit 1; }
