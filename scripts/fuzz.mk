# Altered files and models, with bounds checks on. Another FIRST gives other inputs.

FIRST ?= 0

.PHONY: fuzz
fuzz: $(READY)-test
	$(PYTHON) scripts/fuzz.py --inputs 100000 --first $(FIRST)
