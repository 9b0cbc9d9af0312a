PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# nbgrader switches on JupyterLab extensions, so it is kept out of .venv.
GRADING := .venv-grading
# The versions that made the records. pip takes a CPU build of torch if it can find one.
MODEL_PINS := torch==2.13.0 transformers==5.27.1 captum==0.9.0
# Jupyter must find this environment's kernel before any other called python3.
export PATH := $(CURDIR)/$(BIN):$(PATH)
export JUPYTER_PREFER_ENV_PATH := 1
TWO_AT_ONCE := OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

.PHONY: book pdf figures test lab fresh refresh lint models assignment grade
.PHONY: test-models test-install test-reruns test-peers test-grading test-lab test-live

book: $(READY)
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going
	@echo "Open file://$(CURDIR)/_build/html/index.html"

pdf: book
	$(BIN)/python book/publishing/pdf.py --paper $(or $(PAPER),A4)

figures: $(READY)
	$(BIN)/python book/publishing/figures.py $(PAGES)

test: book
	FAITHLAB_BOOK=_build/html $(TWO_AT_ONCE) --dist loadfile

lab: $(READY)
	$(BIN)/python book/publishing/lab.py

fresh: $(READY)
	@$(BIN)/python book/publishing/lab.py --fresh $(or $(PAGES),$(error Name a page: make fresh PAGES=metrics))

refresh: $(READY)
	$(BIN)/python book/publishing/refresh.py $(PAGES)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

models: $(READY)
	$(BIN)/pip install --quiet -r requirements.txt -e ".[models]" $(MODEL_PINS)

test-models: models
	$(BIN)/pytest tests/hf -m models

test-peers: models
	$(BIN)/pip install --quiet -r requirements.txt -e ".[peers]"
	$(BIN)/pytest tests -m peers

test-lab: $(READY)
	$(TWO_AT_ONCE) tests -m lab

test-live: book
	FAITHLAB_BOOK=_build/html $(TWO_AT_ONCE) tests/live -m live

test-install: $(READY)
	$(BIN)/pytest tests/test_install.py -m install

test-reruns: $(READY)
	$(TWO_AT_ONCE) tests/book/test_reruns.py -m reruns

assignment grade test-grading: export PATH := $(CURDIR)/$(GRADING)/bin:$(PATH)

# The shell reads these variables from its environment, so an id such as o'dair needs no escaping.
assignment: $(GRADING)/.ready
	@set -f; $(GRADING)/bin/python book/assignment/course.py release $$STUDENTS \
		$${COURSE:+--course="$$COURSE"} $${SEED:+--seed="$$SEED"} \
		$${LIST:+--list="$$LIST"} $${COLUMN:+--column="$$COLUMN"}

grade: $(GRADING)/.ready
	@$(GRADING)/bin/python book/assignment/course.py grade $${NOTEBOOKS:+"$$NOTEBOOKS"} \
		$${COURSE:+--course="$$COURSE"} $${TIMEOUT:+--timeout="$$TIMEOUT"} \
		$${REPLACE:+--replace="$$REPLACE"} $(if $(filter off,$(SANDBOX)),--no-sandbox)

test-grading: $(GRADING)/.ready
	$(GRADING)/bin/pytest tests/book/test_grading.py tests/book/test_sandbox.py -m grading

$(GRADING)/.ready: requirements.txt pyproject.toml
	test -x $(GRADING)/bin/pip || $(PYTHON) -m venv $(GRADING)
	$(GRADING)/bin/pip install --quiet -r requirements.txt -e ".[grading]"
	touch $@

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e ".[dev]"
	touch $@
