PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
MODELS := .venv/.models
CHAT_MODEL := .venv/.chat-model
LLAMA_VERSION := 9222
LLAMA := .venv/.llama-$(LLAMA_VERSION)

.PHONY: install demo lint test test-quick test-cluster docs starter benchmark

install: $(MODELS) $(CHAT_MODEL)
ifeq ($(shell command -v llama-server),)
install: $(if $(shell command -v micromamba),$(LLAMA))
endif

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(MODELS): $(INSTALLED) tests/hub.py
	$(BIN)/python -m tests.hub
	touch $@

$(CHAT_MODEL): $(INSTALLED) tests/llm_server.py
	$(BIN)/python -m tests.llm_server
	touch $@

# Not every platform has this build. Without it, only one test can't run.
$(LLAMA): | $(INSTALLED)
	rm -rf .venv/llama .venv/.llama-*
	-micromamba create --yes --prefix ./.venv/llama --override-channels \
		--channel conda-forge 'llama.cpp=$(LLAMA_VERSION)=cpu*' >/dev/null && touch $@

demo: $(INSTALLED)
	$(BIN)/python -m jobmtl.demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

test: lint
	$(BIN)/python -m tests.browser
	$(BIN)/pytest -m 'not cluster'

# Only the tests that need no Ray.
test-quick: install
	$(BIN)/pytest -m 'not ray and not cluster'

test-cluster: install
	$(BIN)/pytest -m cluster

docs: $(INSTALLED)
	$(BIN)/python -m docs.settings

starter: $(INSTALLED)
	$(BIN)/python -m starter.build

# The peer has an environment of its own. Its pins on torch are too old, hence --no-deps.
PEER := .venv-peer
$(PEER)/.installed: benchmarks/peer-requirements.txt constraints.txt
	$(PYTHON) -m venv $(PEER)
	$(PEER)/bin/pip install --quiet --constraint constraints.txt --requirement $<
	$(PEER)/bin/pip install --quiet --no-deps OpenNMT-py==3.5.1
	touch $@

# make benchmark DATA=postings.jsonl [CORES=2] [MODEL=runs/first]
benchmark: install $(PEER)/.installed
	$(BIN)/python -m benchmarks.against_peer '$(DATA)' $(PEER)/bin/python \
		--cores $(or $(CORES),1) $(if $(MODEL),--model '$(MODEL)')
