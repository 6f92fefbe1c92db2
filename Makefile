PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
unexport PYTHONDONTWRITEBYTECODE # Tests start many interpreters.

.PHONY: samples benchmark demo test quick lint format newest

demo: .venv/product
	$(BIN)/lextrace demo $(ARGS)

samples: .venv/tools
	$(BIN)/python -m sample_traces.reference.record

benchmark: .venv/tools
	$(BIN)/python benchmarks/peer.py $(ARGS)

test: lint
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

# The folders whose tests start no server or browser, and build no environment.
QUICK := $(addprefix tests/collectors/,analysis checks diagrams dialects ingest/otlp reports) \
	$(addprefix tests/sdk/,envelope legal streams tools)

quick: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/pytest -q -n 2 --dist loadfile -k "not postgresql" $(QUICK) $(ARGS)

# The tests against the newest release of each library, whatever the dev group pins.
newest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/newest
	sed -n '/^dev = \[/,/^]/s/^ *"\([^=]*\)==.*/\1/p' pyproject.toml \
		| $(BIN)/uv pip install --quiet --python .venv/newest --editable . uv --requirements -
	.venv/newest/bin/pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/tools
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv==0.13.15

.venv/product: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/tools: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable . --group dev
	touch $@
