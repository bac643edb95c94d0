# `make demo`, `make test` and `make bench` need only Python 3.11 or later: they set up .venv.

SYSTEM_PYTHON ?= python3
VENV ?= .venv
BUILD ?= build
PYTHON := $(VENV)/bin/python
MBTAG := $(PYTHON) -m mbtag
READY := $(VENV)/.installed

# uv, where there is one, installs many times as fast as pip.
UV ?= $(shell command -v uv)
INSTALL = $(if $(UV),$(UV) pip install --python $(PYTHON),$(PYTHON) -m pip install) --quiet

.PHONY: demo test test-encoder platforms lint bench clean
.DELETE_ON_ERROR:

demo: $(BUILD)/demo.mbt
	$(MBTAG) tag $< data/sample.txt
	$(MBTAG) eval $< data/test.conllu --top 5

test: $(READY)-test
	$(PYTHON) -m pytest -n 2 $(PYTEST_FLAGS)

# Apart from the rest, since it installs torch and downloads an encoder of 90 MB.
test-encoder: $(READY)-test $(READY)-encoder
	$(PYTHON) -m pytest tests/encoder $(PYTEST_FLAGS)

platforms: $(READY)-test
	PYTHON=$(PYTHON) UV=$(UV) sh scripts/check_platforms.sh

lint: $(READY)-dev
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	$(VENV)/bin/lint-imports --no-cache

# One at a time, even under -j, since they are timed.
bench: $(READY)-bench
	@status=0; for script in scripts/bench_*.py; do \
	    echo "== $$script"; $(PYTHON) $$script || status=1; \
	done; exit $$status

clean:
	rm -rf $(BUILD)

$(BUILD)/demo.mbt: data/train.conllu $(READY)
	@mkdir -p $(@D)
	$(MBTAG) train $< -o $@

$(READY): pyproject.toml
	test -x $(PYTHON) || $(SYSTEM_PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	@touch $@

# The extra of that name in pyproject.toml.
$(READY)-%: $(READY)
	$(INSTALL) --editable '.[$*]'
	@touch $@

-include scripts/*.mk
