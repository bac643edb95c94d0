# Experiments on a corpus of your own; see docs/workbench.md.
#
#     make -j experiments CORPUS=train.conllu TEST=dev.conllu COLUMN=xpos

CORPUS ?= data/train.conllu
TEST ?=
COLUMN ?=
FEATURES ?=
RECIPES ?= mbt forest
FOLDS ?= 10
TUNE_SECONDS ?= 60

# Make cannot see a change of settings, so each combination has a folder of its own.
checksum = $(firstword $(shell echo '$(1)' | cksum))
STUDY_FLAGS := $(COLUMN:%=--column %) $(FEATURES:%=--features %)
STUDY_NAME := $(basename $(notdir $(firstword $(CORPUS))))
STUDY := $(BUILD)/$(STUDY_NAME)-$(call checksum,$(abspath $(CORPUS)) $(STUDY_FLAGS))
TESTED := $(STUDY)/on-$(basename $(notdir $(firstword $(TEST))))-$(call checksum,$(abspath $(TEST)))
TUNED := tuned-$(TUNE_SECONDS)s
CV_PAGES := $(RECIPES:%=$(STUDY)/cv$(FOLDS)-%.html)
STUDY_MODELS := $(RECIPES:%=$(STUDY)/%.mbt) $(STUDY)/$(TUNED).mbt
EVAL_PAGES := $(STUDY_MODELS:$(STUDY)/%.mbt=$(TESTED)/%.html)
COMPARISON := $(TESTED)/compare-$(call checksum,$(STUDY_MODELS)).txt

.PHONY: experiments cv audit tune compare

experiments: cv audit tune $(if $(TEST),compare)
	@echo "The results are in $(STUDY)"

cv: $(CV_PAGES) $(CV_PAGES:.html=.json)
audit: $(STUDY)/audit.html $(STUDY)/audit.txt
tune: $(STUDY)/$(TUNED).toml

ifeq ($(TEST),)
compare:
	$(error name held-out data to compare on, as in TEST=dev.conllu)
else
compare: $(COMPARISON) $(EVAL_PAGES) $(EVAL_PAGES:.html=.json)
	@cat $<
endif

# Output is renamed into place, so that a killed run leaves nothing that looks finished.
print_to = > $(1).part && mv $(1).part $(1)

# One run makes both files. Only a pattern rule says so in every version of make.
$(STUDY)/cv$(FOLDS)-%.html $(STUDY)/cv$(FOLDS)-%.json: $(CORPUS) $(READY) | $(STUDY)
	$(MBTAG) cv $(CORPUS) $(STUDY_FLAGS) --recipe $* --folds $(FOLDS) --json \
	    --report $(basename $@).html $(call print_to,$(basename $@).json)

$(STUDY)/audi%.html $(STUDY)/audi%.txt: $(CORPUS) $(READY) | $(STUDY)
	$(MBTAG) audit $(CORPUS) $(STUDY_FLAGS) --top 500 \
	    --report $(basename $@).html $(call print_to,$(basename $@).txt)

$(TESTED)/%.html $(TESTED)/%.json: $(STUDY)/%.mbt $(TEST) | $(TESTED)
	$(MBTAG) eval $< $(TEST) --json \
	    --report $(basename $@).html $(call print_to,$(basename $@).json)

$(STUDY)/$(TUNED).toml: $(CORPUS) $(READY) | $(STUDY)
	$(MBTAG) tune $(CORPUS) $(STUDY_FLAGS) --seconds $(TUNE_SECONDS) -o $@

$(STUDY)/$(TUNED).mbt: $(STUDY)/$(TUNED).toml $(CORPUS)
	$(MBTAG) train $(CORPUS) $(STUDY_FLAGS) --recipe $< -o $@

$(RECIPES:%=$(STUDY)/%.mbt): $(STUDY)/%.mbt: $(CORPUS) $(READY) | $(STUDY)
	$(MBTAG) train $(CORPUS) $(STUDY_FLAGS) --recipe $* -o $@

$(COMPARISON): $(STUDY_MODELS) $(TEST) | $(TESTED)
	$(MBTAG) compare $(STUDY_MODELS) $(TEST:%=--gold %) $(call print_to,$@)

$(STUDY) $(TESTED):
	mkdir -p $@
