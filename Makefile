PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
# The release that the project is tested with. pyproject.toml accepts 2.15 and later.
TORCH ?= torch==2.16.0
CPU_WHEELS := https://download.pytorch.org/whl/cpu

DATA := $(or $(RETINASEG_DATA),data)
EXPERIMENTS := dnet-tables dnet-ablation paper-recipes cas-tables cas-classes cross-dataset records left-out peer
# Peers for `make bench`, each as: --peer NAME "COMMAND {photos} {out}"
PEERS ?=
HRF_PEERS ?=
DNET_PEERS ?=
TIME_PREDICT := $(BIN)/python benchmarks/predict.py
DRIVE := $(DATA)/DRIVE/test/images
# The libraries then keep to the instructions of an older CPU, which has no bf16.
AVX2 := ONEDNN_MAX_CPU_ISA=AVX2 ATEN_CPU_CAPABILITY=avx2 MKL_ENABLE_INSTRUCTIONS=AVX2

.PHONY: demo test lint bench gpu-check results robustness anatomy anatomy_left_out steadiness integers signatures $(EXPERIMENTS)

demo: $(VENV)/installed
	$(BIN)/retinaseg demo --overwrite

# Threads that spin while they wait would starve the other process.
test: $(VENV)/installed-dev
	OMP_WAIT_POLICY=PASSIVE $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/installed
	$(BIN)/python benchmarks/startup.py
	$(TIME_PREDICT) $(DRIVE) --ways masks --counts 1000 $(PEERS)
	$(TIME_PREDICT) $(DRIVE) --counts 100
	$(TIME_PREDICT) $(DATA)/CHASE_DB1/*.jpg --ways masks --counts 100
	$(TIME_PREDICT) $(DATA)/HRF/images --counts 30 --peer_count 6 $(HRF_PEERS)
	$(TIME_PREDICT) --megapixels 50 --ways all api --counts 8
	$(TIME_PREDICT) $(DRIVE) --ways masks --counts 20 --weights dnet-drive cas-drive compact-drive \
		--peer_count 10 $(DNET_PEERS)
	$(TIME_PREDICT) $(DRIVE) --ways masks fp32 --counts 100 --peer_count 12 $(PEERS)
	$(AVX2) $(TIME_PREDICT) $(DRIVE) --ways masks --counts 100 --peer_count 12 $(PEERS)
	$(BIN)/python benchmarks/fit.py
	$(AVX2) $(BIN)/python benchmarks/fit.py compact_quick
	$(BIN)/python benchmarks/scoring.py
	$(BIN)/python benchmarks/cas_forms.py --timed_images 1

gpu-check: $(VENV)/installed
	$(BIN)/python benchmarks/gpu_check.py

$(EXPERIMENTS): $(VENV)/installed
	$(BIN)/python -m experiments.run $@

robustness anatomy anatomy_left_out steadiness integers: $(VENV)/installed-dev
	$(BIN)/python -m experiments.$@

signatures: $(VENV)/installed
	$(BIN)/python -m experiments.signatures

results: $(VENV)/installed
	$(BIN)/python -m experiments.report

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
