PYTHON ?= python3
VENV ?= .venv
STUDY ?= granite --limit 5 --out .live/runs/$(SERVER)
SERVER ?= llama.cpp
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt $(PIP_FLAGS)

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

docs: $(VENV)/.installed  ## The command reference, the table of studies and the JSON Schema
	$(BIN)/python docs/generate.py

test-live: $(VENV)/.installed-live  ## A study on a small real model, on this machine's CPU
	$(BIN)/python -m tests.live --server $(SERVER) $(STUDY)

bench: $(VENV)/.installed .venv-inspect/.installed  ## Beside inspect-ai, and at scale; PARTS picks some
	$(BIN)/python -m benchmarks $(PARTS)

$(VENV)/.installed-live: $(VENV)/.installed
	$(PIP) --editable ".[live]"
	touch $@

.venv-inspect/.installed: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-inspect
	.venv-inspect/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable ".[dev]"
	touch $(VENV)/.installed $@
