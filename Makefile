PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Installing also bundles the workbench.
SOURCES := pyproject.toml api/workbench/package-lock.json $(shell find api/workbench/src -type f)

.PHONY: serve test lint benchmark clean

serve: $(VENV)/.installed
	$(BIN)/kg serve --demo $(ARGS)

test: $(VENV)/.developing
	$(BIN)/python -m pytest -q -n auto --dist worksteal $(ARGS)

lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.developing
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf $(VENV) build dist *.egg-info .benchmarks

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Ontoloom needs Python 3.14 or later: make PYTHON=python3.14")'
	$(PYTHON) -m venv $(VENV)

# Only `kg requirements` needs the spaCy model, so the server starts without it.
$(VENV)/.installed: $(SOURCES) | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[requirements]'
	-$(BIN)/python scripts/install_spacy_model.py
	touch $@

$(VENV)/.developing: $(SOURCES) | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	-$(BIN)/python scripts/install_spacy_model.py
	touch $@ $(VENV)/.installed
