PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo check

# Names the functions of Python's own `json` package, which the model was not trained on.
demo: .venv/installed
	$(BIN)/heedful name "$$($(BIN)/python -c 'import json; print(json.__path__[0])')"

# The two test processes share the cores, so torch's idle threads must sleep and not spin.
check: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	OMP_WAIT_POLICY=passive $(BIN)/pytest -q --numprocesses 2 --dist loadfile

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
