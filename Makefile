VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test test-slow lint

demo: $(INSTALLED)
	@$(BIN)/relpipe run -c examples/geography/relpipe.yaml
	@printf '\nFirst put relpipe on your path:  . .venv/bin/activate\n\n'
	@$(BIN)/relpipe report -c examples/geography/relpipe.yaml

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder -m "not slow"

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt .python-version
	@$(PYTHON) -V | grep -qF ' $(VERSION).' || { echo 'relpipe needs Python $(VERSION), the newest that Ray supports'; exit 1; }
	test -d .venv/lib/python$(VERSION) || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[train,connect,s3,dev]'
	touch $@
