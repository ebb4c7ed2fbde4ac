SHELL := bash
PYTHON := $(shell source tools/environment.sh && echo "$$python")
BIN := $(dir $(PYTHON))
# Each environment remembers what was installed in it, and is built again when these files change.
SOURCES := pyproject.toml setup.py $(shell find csrc -type f)
INSTALLED := $(BIN)../.ppsuite-installed
TESTABLE := $(BIN)../.ppsuite-testable

.PHONY: demo test lint wheel

demo: $(INSTALLED)
	$(PYTHON) -m ppsuite ocr docs/sample.jpg --out outputs/demo
	@echo "Open outputs/demo/sample.overlay.jpg"

test: $(TESTABLE)
	$(PYTHON) -m pytest --numprocesses 2 --dist loadgroup

lint: $(TESTABLE)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	$(BIN)lint-imports

wheel: $(INSTALLED)
	$(PYTHON) -m pip wheel --no-deps --wheel-dir dist .

$(INSTALLED): $(SOURCES)
	./compile.sh
	touch $@

$(TESTABLE): $(SOURCES) tests/requirements-no-deps.txt
	./compile.sh --test
	touch $@ $(INSTALLED)
