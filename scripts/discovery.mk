# `make -j2 discovery` scores four kinds of discovery on the gold sets in ../shared; see
# docs/annotate.md. Models learn from the unlabelled text and word lists alone.

GOLD ?= ../shared/discovery
FOUND := $(BUILD)/discovery
FOUND_CODE := $(wildcard mbtag/graphs/*.py mbtag/discovery/*.py mbtag/discovery/*/*.py)
FOUND_MODELS := $(addprefix $(FOUND)/,$(addsuffix .mbt, \
    phrases-raw \
    compounds-nl morphs-en morphs-cs brackets-own brackets-both brackets-raw pos supervised))
FOUND_GOLD := $(addprefix $(FOUND)/,$(addsuffix .tsv, \
    senses_en mwe_en compounds_nl morph_en morph_cs brackets_en))
found_kind = $(firstword $(subst -, ,$(notdir $@)))
found_inputs = $(filter $(FOUND)/%,$^)

.PHONY: discovery
.SECONDARY: $(FOUND)/senses.txt $(FOUND)/brackets.txt

discovery: $(FOUND)/table.md
	@cat $<

$(FOUND)/table.md: scripts/discovery_table.py $(FOUND_MODELS) $(FOUND_GOLD) | $(READY)-bench
	$(PYTHON) $< $(FOUND) > $@.part && mv $@.part $@

$(FOUND_MODELS): $(FOUND_CODE) | $(READY)

$(FOUND)/%-raw.mbt: $(FOUND)/raw_en.txt
	$(MBTAG) discover $(found_kind) $(found_inputs) -o $@

$(FOUND)/%-own.mbt: $(FOUND)/%.txt
	$(MBTAG) discover $(found_kind) $(found_inputs) -o $@

$(FOUND)/%-both.mbt: $(FOUND)/raw_en.txt $(FOUND)/%.txt
	$(MBTAG) discover $(found_kind) $(found_inputs) -o $@

$(FOUND)/morphs-%.mbt: $(GOLD)/freq_%.tsv.gz | $(FOUND)
	$(MBTAG) discover morphs --counts $< -o $@

$(FOUND)/compounds-%.mbt: $(GOLD)/freq_%.tsv.gz | $(FOUND)
	$(MBTAG) discover compounds --counts $< -o $@

$(FOUND)/pos.mbt: $(FOUND)/raw_en.txt $(FOUND)/senses.txt
	$(MBTAG) discover pos $(found_inputs) -o $@

$(FOUND)/supervised.mbt: $(GOLD)/../corpora/en_ewt-train.conllu.gz | $(FOUND)
	$(MBTAG) train $< --column xpos -o $@

$(FOUND)/senses.txt: $(FOUND)/senses_en.tsv
	cut -f 4 $< > $@

$(FOUND)/brackets.txt: $(FOUND)/brackets_en.tsv
	cut -f 2 $< > $@

$(FOUND_GOLD) $(FOUND)/raw_en.txt: $(FOUND)/%: $(GOLD)/%.gz | $(FOUND)
	gzip -dc $< > $@

$(FOUND):
	mkdir -p $@
