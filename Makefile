PYTHON ?= python3
INSTALL = .venv/bin/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run test lint

run: .venv/.run
	.venv/bin/routerd up topologies/grid36.yaml --duration 30s

test: .venv/.dev
	.venv/bin/pytest --numprocesses 2

lint: .venv/.dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit("routerd needs Python 3.11 or newer. Try: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | .venv/bin/pip
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | .venv/bin/pip
	$(INSTALL) '.[dev,ray]'
	@touch $@ .venv/.run
