PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/uv pip install --system-certs --python .venv

.PHONY: run test test-integration check install translations

run: .venv/run-installed
	$(BIN)/civi serve $(ARGS)

test: .venv/test-installed
	$(BIN)/pytest -n 3 --dist worksteal -m "not integration" $(ARGS)

test-integration: .venv/test-installed
	$(BIN)/pytest -n 4 --dist worksteal -m integration $(ARGS)

check: .venv/test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/djlint templates --check --lint
	@# djLint limits no line's length, and may break a line inside text that keeps its white space.
	! grep -rnE '.{161}|as-typed[^<>]*>$$' templates
	$(BIN)/python manage.py makemigrations --check --dry-run

install: .venv/test-installed

# Needs gettext. The compiled catalogues are committed, so that running CIVI does not.
EXTRACT := $(BIN)/python manage.py makemessages --all --no-location --no-obsolete --ignore tests
translations: .venv/run-installed
	$(EXTRACT) --domain django
	$(EXTRACT) --domain djangojs
	cd civi && ../$(BIN)/python ../manage.py compilemessages

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv==0.13.15

.venv/run-installed: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --quiet --constraint requirements.txt --editable .
	touch $@

.venv/test-installed: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --quiet --constraint requirements.txt --editable ".[dev]"
	touch $@ .venv/run-installed
