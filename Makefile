PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs benchmark

demo: .venv/base
	$(BIN)/tealeaves noise examples/simulated-results.csv
	$(BIN)/python examples/python_docs_corpus.py .venv/python-docs.txt
	$(BIN)/tealeaves coherence examples/python-topics.txt examples/shuffled-topics.txt --corpus .venv/python-docs.txt

test: .venv/test
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The pages keep their places, so that the same links work on GitHub and on the site.
docs: .venv/docs
	rm -rf build/pages && mkdir -p build/pages
	cp -R *.md CITATION.cff LICENSE docs build/pages
	$(BIN)/zensical build --strict --clean

benchmark: .venv/benchmark
	$(BIN)/python -m benchmarks $(JOBS)

# Dependency groups need pip 25.1.
.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/test .venv/lint .venv/docs .venv/benchmark: .venv/base
	$(BIN)/python -m pip install --quiet --editable ".[all]" --group $(@F)
	touch $@
