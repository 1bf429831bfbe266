PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo check wheel

# Names the functions of Python's own `json` package, which the model was not trained on.
demo: .venv/installed
	$(BIN)/heedful name "$$($(BIN)/python -c 'import json; print(json.__path__[0])')"

# The two test processes share the cores, so torch's idle threads must sleep and not spin.
check: .venv/installed-dev wheel
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	OMP_WAIT_POLICY=passive $(BIN)/pytest -q --numprocesses 2 --dist loadfile

# What a user gets from `pip install`, without PyTorch. tests/test_light_install.py runs it.
wheel: .venv/installed
	rm -rf build .venv/wheel .venv/*.whl
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir .venv .
	$(PYTHON) -m venv .venv/wheel
	.venv/wheel/bin/pip install --quiet .venv/*.whl
	rm -rf build

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	@echo "Installing PyTorch. On Linux, pip's usual build brings gigabytes of CUDA. To avoid that,"
	@echo "stop and run 'make check TORCH_INDEX=URL', with the CPU index from PyTorch's install page."
	$(BIN)/pip install --quiet $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX)) torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
