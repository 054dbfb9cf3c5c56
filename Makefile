PYTHON ?= python3
unexport PYTHONDONTWRITEBYTECODE # or every process of the tests would compile its modules anew
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
FOLDERS := inference broker projections workers server agents files cli
LINKS := $(addprefix minutebook/,$(FOLDERS))
NODE_TOOLS := node_modules/.package-lock.json

.PHONY: setup demo test quick bench judge lint types format bytecode

demo: $(VENV)/.product
	@$(BIN)/minutebook demo

setup: $(VENV)/.tools $(NODE_TOOLS)

# Many tests wait for a server or a timer, so there are more workers than a small machine has cores.
test: lint types bytecode
	$(BIN)/pytest -n 3 --dist worksteal $(ARGS)

quick: bytecode
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow and not nats" $(ARGS)

bench: bytecode
	@$(BIN)/python benchmarks/bench.py $(ARGS)

# Only this needs PyTorch, so it has an environment of its own.
judge: .tools/judge/.installed
	cd benchmarks && ../$(<D)/bin/python -m judge $(ARGS)

.tools/judge/.installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --editable . torch==2.13.0
	@touch $@

# Some tests start processes with an environment of their own, which may not write bytecode.
bytecode: $(VENV)/.tools
	@$(BIN)/python -m compileall -q minutebook $(FOLDERS) tests/support

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	npm run --silent lint

types: $(VENV)/.tools
	$(BIN)/mypy -p minutebook
	for platform in win32 darwin; do $(BIN)/mypy --platform $$platform --cache-dir .mypy_cache/$$platform --follow-imports silent minutebook/util/system.py || exit; done
	$(BIN)/lint-imports --no-cache --no-logo

format: setup
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	npm run --silent format

$(NODE_TOOLS): package.json
	npm install --loglevel=error
	@touch $@

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Minutebook needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

# Editors, mypy and import-linter look for minutebook.broker in minutebook/broker, so that is a link to ../broker.
$(LINKS):
	ln -s ../$(@F) $@

$(VENV)/.tools: pyproject.toml | $(VENV)/pyvenv.cfg $(LINKS)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@ $(VENV)/.product
