# Needs Go and a C++ compiler, which links DuckDB. Anything else is fetched on first use.

.PHONY: build demo test lint bench generate clean

build:
	go build -ldflags='-s -w' -o bin/rowmill ./cmd/rowmill

demo: build
	bin/rowmill demo

test:
	go test ./...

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
