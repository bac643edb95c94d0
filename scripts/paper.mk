# `make paper` reruns the experiments of docs/paper.md, in a few minutes. It needs ../shared, and
# Debian's timbl package for the diminutives. Each part is a file, so a stopped run goes on.

PAPER_PARTS := $(addprefix $(BUILD)/paper/,taggers.md learners.md exceptions.md igtree.md)

.PHONY: paper

paper: $(PAPER_PARTS)
	@cat $^

$(BUILD)/paper/%.md: scripts/paper.py scripts/paper_tasks.py $(READY)-sklearn
	@mkdir -p $(@D)
	$(PYTHON) scripts/paper.py $* > $@
