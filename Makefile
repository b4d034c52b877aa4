PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: report test bounds lint validate benchmark

report: $(VENV)/.product
	$(BIN)/python examples/mend_a_model.py out

# Subprocesses need the bytecode, even where Python is told to write none. Each worker starts on its
# own share of the tests, so that two seldom make the same kernel or fixture.
test: $(VENV)/.test
	$(BIN)/python -m compileall -q gofreport
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal $(PYTEST_OPTIONS)

# The tests that reach kernels, compiled afresh with every index checked.
bounds: $(VENV)/.test
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/build/bounds $(BIN)/python -m pytest $(PYTEST_OPTIONS) \
		tests/core/test_network.py tests/statistics tests/models/families \
		tests/models/test_conditional.py tests/models/test_count_draws.py tests/prediction/test_calibration.py

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

validate: $(VENV)/.peers
	$(BIN)/python -m validation $(STUDIES)

benchmark: $(VENV)/.peers
	$(BIN)/python -m benchmarks $(PARTS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[test]"
	touch $@

# These are under the GPL, so the project compares itself with them and never depends on them.
$(VENV)/.peers: $(VENV)/.test
	$(BIN)/python -m pip install --quiet "ergmx>=0.5,<0.6" "NEMtropy>=4,<5"
	touch $@
