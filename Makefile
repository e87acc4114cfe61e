# Every target sets up what it needs: uv, the Python of .python-version, and the pinned libraries.
UV := $(or $(shell command -v uv),$(CURDIR)/.tools/bin/uv)
BIN := .venv/bin
INSTALL := $(UV) pip install --quiet --python $(BIN)/python
# The oldest DuckDB that must answer from a store.
DUCKDB_LTS := 1.4.5
DATA ?= data

# `make test` omits these markers, for its running time. `make test-all` runs them too.
MARKERS := not (slow or dask or wheel)

.PHONY: demo test test-all lint bench docs constraints browser

demo: .venv/installed
	$(BIN)/simstore demo --store demo-store --replace

test: lint .venv/duckdb-lts browser
	$(BIN)/python -m compileall -q simstore
	UV=$(UV) $(BIN)/pytest -q -n auto --dist worksteal -m "$(MARKERS)"

test-all: MARKERS :=
test-all: test

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-test .venv/installed-bench
	$(BIN)/python -m tests.benchmarks $(DATA) $(ONLY)

# Writes the CLI, Python and measure references from the code.
docs: .venv/installed
	$(BIN)/python -m tests.support.doc_reference

# Pins the latest release of every library.
constraints: | $(UV)
	$(UV) pip compile --quiet pyproject.toml --all-extras --group test --group bench --universal \
		--python-version 3.14 --upgrade --no-header --no-annotate --output-file constraints.txt

browser:
	@{ command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null || { \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$sudo apt-get update -qq && $$sudo apt-get install -y -qq --no-install-recommends chromium fonts-noto-cjk; }

$(CURDIR)/.tools/bin/uv:
	python3 -m pip install --quiet --target .tools uv

.venv/installed: pyproject.toml constraints.txt .python-version | $(UV)
	$(UV) venv --quiet --allow-existing .venv
	$(INSTALL) --compile-bytecode --constraints constraints.txt --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) --compile-bytecode --constraints constraints.txt --group $*
	touch $@

.venv/duckdb-lts: | .venv/installed
	$(INSTALL) --target $@ duckdb==$(DUCKDB_LTS)
