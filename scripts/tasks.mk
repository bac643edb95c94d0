# `make tasks`: what are induced word classes worth to tagging, chunking and name recognition?
# It reads the corpora in ../shared, and leaves build/tasks/curves.png and a table for each task.

TASKS := $(BUILD)/tasks
TASK_DATA ?= ../shared
TASK_CORPORA := $(TASK_DATA)/corpora

.PHONY: tasks
tasks: $(TASKS)/curves.png $(TASKS)/tagging-kinds.tsv $(TASKS)/chunking-kinds.tsv

$(TASKS)/curves.png: $(TASKS)/tagging.tsv $(TASKS)/chunking.tsv $(TASKS)/names.tsv $(READY)-plot
	$(PYTHON) scripts/tasks.py plot $@ $(filter %.tsv,$^)

$(TASKS)/english.mbt: $(TASK_DATA)/discovery/raw_en.txt.gz $(TASK_CORPORA)/en_ewt-train.conllu.gz \
		$(TASK_CORPORA)/conll2000-train.txt.gz $(READY)
	@mkdir -p $(@D)
	$(MBTAG) discover pos $(filter %.gz,$^) -o $@

# There is no other Dutch text at hand.
$(TASKS)/dutch.mbt: $(TASK_CORPORA)/conll2002_nl-train.txt.gz \
		$(TASK_CORPORA)/conll2002_nl-dev.txt.gz $(READY)
	@mkdir -p $(@D)
	$(MBTAG) discover pos $(filter %.gz,$^) -o $@

# For tagging, the supervised classes are another corpus's tags.
$(TASKS)/brown.mbt: $(TASK_CORPORA)/brown-train.txt.gz $(READY)
	@mkdir -p $(@D)
	$(MBTAG) train $< -o $@

TASK_CURVE = $(PYTHON) scripts/tasks.py curve $(filter %.gz,$^) --induced $< -o $@

$(TASKS)/tagging.tsv: $(TASKS)/english.mbt $(TASKS)/brown.mbt scripts/tasks.py \
		$(TASK_CORPORA)/en_ewt-train.conllu.gz $(TASK_CORPORA)/en_ewt-test.conllu.gz
	$(TASK_CURVE) --tagger $(TASKS)/brown.mbt

$(TASKS)/chunking.tsv: $(TASKS)/english.mbt scripts/tasks.py \
		$(TASK_CORPORA)/conll2000-train.txt.gz $(TASK_CORPORA)/conll2000-test.txt.gz
	$(TASK_CURVE) --supervised 2

$(TASKS)/names.tsv: $(TASKS)/dutch.mbt scripts/tasks.py \
		$(TASK_CORPORA)/conll2002_nl-train.txt.gz $(TASK_CORPORA)/conll2002_nl-test.txt.gz
	$(TASK_CURVE) --supervised 2

# Every kind of discovered label as a feature. The model of topics is the last to be written.
$(TASKS)/all/topics.mbt: $(TASK_DATA)/discovery/raw_en.txt.gz $(READY)
	$(MBTAG) discover all $< -o $(@D)

TASK_KINDS = $(PYTHON) scripts/tasks.py kinds $(filter %.gz,$^) --models $(<D) -o $@

$(TASKS)/tagging-kinds.tsv: $(TASKS)/all/topics.mbt scripts/tasks.py \
		$(TASK_CORPORA)/en_ewt-train.conllu.gz $(TASK_CORPORA)/en_ewt-test.conllu.gz
	$(TASK_KINDS)

$(TASKS)/chunking-kinds.tsv: $(TASKS)/all/topics.mbt scripts/tasks.py \
		$(TASK_CORPORA)/conll2000-train.txt.gz $(TASK_CORPORA)/conll2000-test.txt.gz
	$(TASK_KINDS)
