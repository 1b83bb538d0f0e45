# `make demo` and `make test` need only Python 3.11 and make.
PYTHON ?= $(shell command -v python3.11 || echo python3)
BIN := .venv/bin
BASE ?= HEAD

.PHONY: demo test quick lint environments benchmarks

# The examples are faulty on purpose, so exit status 1 is success.
demo: .venv/.installed
	$(BIN)/python examples/make_checkpoints.py
	$(BIN)/shapelint examples --python $(BIN)/python --require-trace; test $$? -eq 1

# Many tests start shapelint, which would compile itself each time where Python keeps no bytecode.
test: .venv/.installed
	$(BIN)/python -m compileall -q shapelint rules
	$(BIN)/pytest --numprocesses=auto --dist=loadfile

# Lint, types, and the tests nearest to what differs from BASE. It names what it left out.
quick: lint
	$(BIN)/python tests/affected.py '$(BASE)'

lint: .venv/.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Old and new JAX, real editors and CI tools. Tests that need one are skipped without it.
environments: .venv/.installed
	bash tests/environments/install.sh
	PYTHON=$(BIN)/python bash tests/report/install.sh
	bash tests/editors/install.sh

benchmarks: .venv/.installed
	$(BIN)/python -m compileall -q shapelint rules
	$(BIN)/python benchmarks/all.py

.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
