# `make test` runs everything, and installs what that needs. See docs/testing.md.

.PHONY: build dist bench chaos lint unit conformance integration test
.NOTPARALLEL:

export CGO_ENABLED = 0

build: | go
	go build -trimpath -o bobbin ./cmd/bobbin

dist: | go
	scripts/dist

lint: | go
	integration/lint

unit: | go
	go test ./...

conformance: build
	@integration/require python3 python3
	integration/conformance/run -- ./bobbin streaming

integration: | go
	integration/run-tests

bench: build
	integration/bench/run ./bobbin

chaos: | go
	BOBBIN_CLUSTER_RUNTIME=host go test -tags integration ./integration -run TestSimpleChaos -chaos-jobs 100 -parallel 3 -timeout 1h -v

test: lint unit conformance integration

.PHONY: go
go:
	@command -v go >/dev/null || { echo "go is needed: install the version that go.mod names" >&2; exit 1; }
