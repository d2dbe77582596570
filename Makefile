PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
MODELS := .venv/.models

.PHONY: install demo lint test test-quick test-cluster docs starter benchmark

install: $(MODELS)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(MODELS): $(INSTALLED) tests/hub.py
	$(BIN)/python -m tests.hub
	touch $@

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
