PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
# The release that the project is tested with. pyproject.toml accepts 2.11 and later.
TORCH ?= torch==2.13.0
CPU_WHEELS := https://download.pytorch.org/whl/cpu

.PHONY: demo test lint bench

demo: $(VENV)/installed
	$(BIN)/retinaseg demo --overwrite

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/installed
	$(BIN)/python benchmarks/predict.py
	$(BIN)/python benchmarks/cas_forms.py
	$(BIN)/python benchmarks/robustness.py

# On Linux, PyPI's torch brings gigabytes of CUDA. Without a GPU, try a CPU build first: from
# pip's own sources, then from PyTorch's index.
$(VENV)/torch:
	$(PYTHON) -m venv $(VENV)
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(PIP) install "$(TORCH)+cpu" 2>/dev/null \
		|| $(PIP) install "$(TORCH)" --retries 1 --index-url $(CPU_WHEELS) \
		|| $(PIP) install "$(TORCH)"; \
	else $(PIP) install "$(TORCH)"; fi
	touch $@

$(VENV)/installed: pyproject.toml | $(VENV)/torch
	$(PIP) install --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(VENV)/torch
	$(PIP) install --editable ".[dev]"
	touch $@ $(VENV)/installed
