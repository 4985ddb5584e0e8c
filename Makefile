PYTHON ?= python3
VENV ?= .venv
OUT ?= runs/X-smollm2-$(shell date +%F)
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: reproduce test lint docs test-live bench

reproduce: $(VENV)/.installed  ## Rehearse study X; needs no key
	$(BIN)/graftbench reproduce X

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses auto

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-live: $(VENV)/.installed  ## A pilot of X on a small real model, on this machine's CPU
	$(BIN)/python tests/live/pilot.py --out $(OUT)

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(PIP) --editable ".[dev]"
	touch $@
