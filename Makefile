# The interpreter of .python-version where it runs: onnxruntime, which the sentence model needs, has no later build.
PREFERRED_PYTHON := python$(shell cat .python-version)
PYTHON ?= $(shell $(PREFERRED_PYTHON) -c '' 2> /dev/null && echo $(PREFERRED_PYTHON) || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin
# Without cached bytecode, each process that a test starts would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint

run: $(VENV)/has-demo
	$(BIN)/recsite start $(ARGS)

test: $(VENV)/has-demo $(VENV)/has-test $(VENV)/has-postgres $(VENV)/has-cluster
	$(BIN)/pytest --numprocesses auto --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: $(VENV)/has-lint $(VENV)/has-postgres $(VENV)/has-cluster
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# An environment that was made for another .python-version is replaced.
$(VENV)/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear $(VENV)

# One stamp for each extra, so that a target installs only what it needs, and only once.
$(VENV)/has-%: pyproject.toml constraints.txt $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
