SHELL := bash
.SHELLFLAGS := -o pipefail -c

# For make bench: the folder of problem files, and the JAX script to run beside us.
PROBLEMS ?= ../shared/problems
PEER ?=

.PHONY: build demo test test-go test-portable test-arm64 test-race lint generate bench clean

build:
	go build -o bin/ ./cmd/...

demo: build
	@mkdir -p build
	bin/spf-train logistic -o build/model.arrow
	bin/spf-gen logistic --seed 2 | bin/spf-sim -m build/model.arrow | bin/spf-malliavin -m build/model.arrow | bin/spf-loss
	bin/spf-gen logistic --seed 2 | bin/spf-sim -m build/model.arrow | bin/spf-eval

test: test-go test-python

test-go:
	go test ./...

# The kernels that other processors run: AVX2, then plain Go.
test-portable:
	GODEBUG=cpu.avx512f=off go test -count=1 ./pkg/... ./internal/kernel
	GODEBUG=cpu.all=off go test -count=1 ./...

# The NEON kernels, under qemu-user.
test-arm64:
	GOOS=linux GOARCH=arm64 go test -exec qemu-aarch64 ./internal/kernel ./pkg/graph

test-race:
	go test -race ./...

lint:
	@test -z "$$(gofmt -l . | tee /dev/stderr)"
	go vet ./...
	GOOS=windows go vet ./...
	GOOS=darwin GOARCH=arm64 go vet ./...
	golangci-lint run

generate:
	go generate ./...

bench: build
	go run ./pipelines/bench -bin bin -problems '$(PROBLEMS)' -peer '$(PEER)' -python '$(PYTHON)' -only '$(ONLY)'

clean:
	rm -rf bin build dist

include pipelines/dist.mk
