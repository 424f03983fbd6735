PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test system-packages

lab: .venv/lab-installed
	$(BIN)/jupyter lab --allow-root --notebook-dir=. notebooks/01-tour.ipynb

test: .venv/dev-installed system-packages
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest -n auto --dist worksteal

EXTRAS_lab := lab,cluster,toolboxes
EXTRAS_dev := dev

.venv/%-installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS_$*)]"
	touch $@

system-packages: .venv/dev-installed
	sh tools/system_packages.sh $(BIN)/python
