PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: crawl test pytest lint bench cluster egg clean

# make crawl URL=https://site.test/ ARGS="--max-depth 2". With no URL it crawls the bundled demo site.
crawl: $(VENV)/.installed
	@$(BIN)/spidey $(if $(value URL),crawl '$(subst ','\'',$(value URL))',demo) $(ARGS)

test: lint pytest

pytest: $(VENV)/.installed-dev
	$(BIN)/pytest -n 4 --dist loadgroup $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: $(VENV)/.installed-dev
	$(BIN)/pip install -q -e ".[bench]"
	$(BIN)/python -m benchmarks $(ARGS)

cluster: $(VENV)/.installed
	@$(BIN)/pip install -q -e ".[mongo]"
	@$(BIN)/python scripts/local_cluster.py

# For scrapyd.
egg: $(VENV)/.installed-dev
	$(BIN)/python setup.py -q bdist_egg

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Spidey needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev,mongo,manticore,pdf]"
	@touch $@ $(VENV)/.installed
