# Needs Go and a C++ compiler, which links DuckDB. lint-python, integration, interop, bench and bench-peers also need
# Python 3.11 or later, the last three npm, and integration micromamba. Anything else is fetched on first use.

LINTER_VERSION := v2.12.2
UV_VERSION := 0.13.15
FAISS_VERSION := 1.16.1
SB3_VERSION := 2.9.2
SERVERS := minio-server=2025.01.20.14.49.07 postgresql=18 llama.cpp=9222=cpu_*

# Its name changes with the list, which is then installed anew.
SERVERS_INSTALLED := .tools/servers/has-$(firstword $(shell echo '$(SERVERS)' | cksum))

VENV := .tools/python
PINS := interop/requirements.txt
UV := $(VENV)/bin/uv --quiet

# Many test programs link DuckDB, which takes gold half as long as the default linker. CI runs vet on its own.
GO_TEST := go test -vet=off $(if $(shell command -v ld.gold),-ldflags=-extldflags=-fuse-ld=gold)

.PHONY: build demo test test-full lint lint-python ruff mypy integration interop bench bench-peers generate pins clean

build:
	go build -ldflags='-s -w' -o bin/rowmill ./cmd/rowmill

demo: build
	@bin/rowmill demo

# Plays a part of each long sweep and random test. ARGS='-run Erase' goes to go test.
test:
	$(GO_TEST) -short ./... $(ARGS)

test-full:
	$(GO_TEST) ./... $(ARGS)

# Runs the lake against a real MinIO, the sink against a real PostgreSQL, and models in a real llama.cpp, all of which
# the tests start on loopback. ARGS='-run Bucket' goes to go test.
integration: $(SERVERS_INSTALLED) .tools/models/converted
	PATH='$(CURDIR)/.tools/servers/bin':"$$PATH" go test -tags integration -count 1 ./integration $(ARGS)

.tools/models/converted: interop/to_gguf.py | $(VENV)/has-gguf
	$(VENV)/bin/python interop/to_gguf.py $(@D)
	@touch $@

$(SERVERS_INSTALLED):
	@command -v micromamba > /dev/null || { \
		echo 'make integration installs its servers with micromamba, which is not on the PATH. Get it from your' \
			'package manager (such as "brew install micromamba"), or as the Mamba manual says under Installation.' >&2; \
		exit 1; }
	micromamba create --yes --quiet --prefix '$(CURDIR)/.tools/servers' --override-channels --channel conda-forge \
		$(SERVERS:%='%')
	@touch $@

lint: .tools/golangci-lint
	.tools/golangci-lint run

.tools/golangci-lint:
	GOBIN='$(CURDIR)/.tools' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)

lint-python: ruff mypy

ruff: $(VENV)/has-linters
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check interop bench internal/trainers pipelines

mypy: $(VENV)/has-linters
	$(VENV)/bin/mypy

# Holds tokenizers, templates and exports against the Hugging Face libraries, and trains on the exports.
# Also assembles fresh traces of real instrumentations.
# INTEROP_SEED=7 draws other random input; ARGS='-k gemma' goes to pytest.
interop: build $(VENV)/has-everything
	$(VENV)/bin/python -m pytest $(ARGS)

# One environment, filled only as far as a target needs: torch alone takes gigabytes.
$(VENV)/bin/uv:
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet uv==$(UV_VERSION)

$(VENV)/has-linters: PACKAGES := ruff mypy
$(VENV)/has-gguf: PACKAGES := gguf huggingface-hub safetensors
$(VENV)/has-faiss: PACKAGES := faiss-cpu==$(FAISS_VERSION) pyarrow
$(VENV)/has-sb3: PACKAGES := stable-baselines3==$(SB3_VERSION) gymnasium safetensors
$(VENV)/has-everything: PACKAGES := -r $(PINS)
$(VENV)/has-%: $(PINS) | $(VENV)/bin/uv
	$(UV) pip install --native-tls --python $(VENV) --constraint $(PINS) $(PACKAGES)
	@touch $@

# Prints ratios measured in one run; see docs/performance.md. ARGS='-only tokens' goes to the program.
bench: build $(VENV)/has-faiss $(VENV)/has-sb3
	go run ./bench -tokenizer "$$($(VENV)/bin/python interop/stock.py qwen2_5)" $(ARGS)

# Measures Rowmill beside its peers, which it installs into .tools/peers. ARGS='-only dedup' goes to the program.
bench-peers: build $(VENV)/bin/uv
	go run ./bench/peers -tokenizer "$$(python3 interop/stock.py qwen2_5)" $(ARGS)

# Rewrites the assembly, the module reference and the JSON Schema from their sources.
generate:
	go generate ./...
	$(MAKE) build
	bin/rowmill modules --markdown > docs/modules.md
	bin/rowmill modules --schema > docs/spec.schema.json

# Keeps the versions that are pinned; ARGS=--upgrade takes the newest.
pins: | $(VENV)/bin/uv
	for wanted in interop/requirements.in bench/peers/requirements/*.in; do \
		$(UV) pip compile --native-tls --universal --python-version 3.11 --no-annotate \
			--custom-compile-command 'make pins' --output-file "$${wanted%.in}.txt" "$$wanted" $(ARGS) || exit; \
	done

clean:
	rm -rf bin .tools
