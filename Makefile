PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-tools test-agents test-container test-windows lint benchmark

demo: .venv/installed
	@$(BIN)/python examples/demo.py

test: .venv/installed
	$(BIN)/pytest -q -n auto

# `.ci/install-tools` provides what these three need.
test-tools: .venv/installed
	$(BIN)/pytest -q -n auto -m tools

test-container: .venv/installed
	$(BIN)/pytest -q -m container

test-windows:
	.ci/wine-python -m pytest -q -p no:cacheprovider tests/windows

test-agents: .venv/installed
	.ci/install-tools agents
	@# An agent's own sandbox puts sockets in its temporary directory, whose path must be short.
	$(BIN)/pytest -q -n auto -m agents --basetemp "$$(mktemp -d /tmp/XXXX)"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --follow-imports silent --exclude 'child.py|confine/'

benchmark: .venv/installed
	$(BIN)/python -m benchmarks

.venv/installed: pyproject.toml requirements.txt requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements-dev.txt -e .
	$(BIN)/python -m compileall -q scopegate
	@touch $@
