# Needs Go and a C++ compiler, which links DuckDB. Anything else is fetched on first use.

LINTER_VERSION := v2.12.2

.PHONY: build demo test lint bench generate clean

build:
	go build -ldflags='-s -w' -o bin/rowmill ./cmd/rowmill

demo: build
	@bin/rowmill demo

test:
	go test ./...

lint: .tools/golangci-lint
	.tools/golangci-lint run

.tools/golangci-lint:
	GOBIN='$(CURDIR)/.tools' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)

# Prints ratios measured in one run; see docs/performance.md.
bench: build
	go run ./bench -rowmill bin/rowmill

# Rewrites the assembly, the module reference and the JSON Schema from their sources.
generate:
	go generate ./...
	$(MAKE) build
	bin/rowmill modules --markdown > docs/modules.md
	bin/rowmill modules --schema > docs/spec.schema.json

clean:
	rm -rf bin .tools
