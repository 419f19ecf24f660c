PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test test-long lint bench docs

demo: $(INSTALLED)
	$(BIN)/scenario-ledger demo

test: $(INSTALLED)
	$(BIN)/pytest

test-long: $(INSTALLED)
	$(BIN)/pytest --long tests/reliability

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(INSTALLED)
	$(BIN)/python tests/benchmarks/run.py

docs: $(INSTALLED)
	$(BIN)/python tests/docs/command_reference.py

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
