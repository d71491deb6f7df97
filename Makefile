PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install

.PHONY: run test check install

run: .venv/run-installed
	$(BIN)/civi serve $(ARGS)

test: .venv/test-installed
	$(BIN)/pytest -n 3 --dist worksteal $(ARGS)

check: .venv/test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

install: .venv/test-installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run-installed: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) --quiet --constraint requirements.txt --editable .
	touch $@

.venv/test-installed: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) --quiet --constraint requirements.txt --editable ".[dev]"
	touch $@ .venv/run-installed
