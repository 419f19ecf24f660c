PYTHON ?= python3
BIN := .venv/bin
PRODUCT := .venv/.product
INSTALLED := .venv/.installed

.PHONY: demo test test-long test-peers lint bench docs

demo: $(PRODUCT)
	$(BIN)/scenario-ledger demo

test: $(INSTALLED)
	$(BIN)/pytest -n auto

test-long: $(INSTALLED)
	$(BIN)/pytest -n auto --long tests/reliability

test-peers: $(patsubst tests/peers/%/requirements.txt,test-peers-%,$(wildcard tests/peers/*/requirements.txt))

# Other people's programs, each group in a venv of its own because their requirements clash.
test-peers-%:
	$(PYTHON) -m venv .peers/$*
	.peers/$*/bin/pip install --quiet --editable . pytest --requirement tests/peers/$*/requirements.txt
	.peers/$*/bin/pytest tests/peers/$*

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/python tests/benchmarks/run.py

docs: $(INSTALLED)
	$(BIN)/python tests/docs/command_reference.py

$(PRODUCT): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $(PRODUCT) $@
