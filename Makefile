PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint demo bench

run: $(VENV)/server.installed
	@$(BIN)/upheld serve --login

test: $(VENV)/tools.installed
	$(BIN)/pytest -n auto --dist worksteal

lint: $(VENV)/tools.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: $(VENV)/server.installed
	@$(BIN)/python -m bench.demo

bench: $(VENV)/tools.installed
	$(BIN)/python -m bench.speed $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Upheld needs Python 3.11 or later: make PYTHON=python3.12")'
	@$(PYTHON) -m venv $(VENV)

$(VENV)/server.installed: pyproject.toml | $(BIN)/python
	@echo "Installing Upheld into $(VENV), once. Its command will be $(BIN)/upheld." >&2
	@$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/tools.installed: pyproject.toml sdk/pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test,lint]' --editable ./sdk
	@touch $@ $(VENV)/server.installed
