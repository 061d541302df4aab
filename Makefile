PYTHON ?= python3
# The image installs the package itself, without the tools for working on it.
INSTALL ?= -e '.[dev]'
BIN := .venv/bin
PIP := $(BIN)/pip --disable-pip-version-check
TORCH := $(shell grep -o 'torch==[0-9.]*' pyproject.toml)

.PHONY: run test setup constraints

run: setup
	@$(BIN)/pulley

test: setup .venv/templates
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Pulley needs Python 3.11 or newer: run make with PYTHON=/path/to/python3.11")'
	$(PYTHON) -m venv .venv
# On Linux, plain torch brings gigabytes of CUDA. Take the CPU build: from pip's own sources if
# they have it, else from PyTorch's index.
	@if [ "$$(uname)" = Linux ] && ! command -v nvidia-smi >/dev/null; then \
		$(PIP) install -q --no-deps '$(TORCH)+cpu' 2>/dev/null || \
		$(PIP) install --no-deps '$(TORCH)' --index-url https://download.pytorch.org/whl/cpu; \
	fi
	$(PIP) install -q -c constraints.txt $(INSTALL)
	@touch $@

# The tests read Qwen's and LFM's chat templates from trl's files, and never import it.
.venv/templates: .venv/installed
	$(PIP) install -q --no-deps trl==1.21.0
	@touch $@

constraints:
	{ head -n 1 constraints.txt; $(PIP) freeze --exclude-editable --exclude torch --exclude trl; } > constraints.new
	mv constraints.new constraints.txt
