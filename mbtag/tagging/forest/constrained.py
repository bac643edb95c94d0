"""Tag with a forest when only some tags fit each token, as in the later columns of a treebank.

Tags that do not fit drop out right after the first pass, which settles most tokens.
"""

from collections.abc import Callable

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Flags, owners_of
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING
from mbtag.memory.forest.candidates import MAX_PASSES, Candidates
from mbtag.tagging.forest.tagger import ForestTagger

# The first pass has a very low cutoff, since it cannot tell what fits. Among those that do fit,
# this one serves; on four treebanks it costs 0.03 points at most.
_CUTOFF = 0.005


def elect_fitting(
    tagger: ForestTagger, sentences: Sentences, fit: Callable[[I64, I32], Flags]
) -> tuple[I32, F32]:
    """Each token's likeliest candidate that passes `fit(tokens, tags)`, or MISSING.

    Its probability is a share of that of all the candidates that pass.
    """
    batch, candidates = tagger.first_pass(sentences, 1)
    _keep(candidates, fit(owners_of(candidates.offsets), candidates.classes))
    for number, stage in enumerate(tagger.stages[1:]):
        if number:
            tokens = np.flatnonzero(candidates.running)
            batch.note_decisions(candidates, tokens, tagger.tag_values)
        tagger.later_pass(stage, batch, candidates)
    firsts = candidates.offsets[:-1]
    return candidates.classes[firsts], candidates.probabilities[firsts]


@kernel
def _keep(candidates: Candidates, fits: Flags) -> None:
    """Only the candidates that fit stay in the running. The others' rows are left as rubbish."""
    offsets, running, classes, probabilities, scores = candidates
    for case in range(len(running)):
        first = end = offsets[case]
        mass = np.float32(1e-30)
        for row in range(first, first + running[case]):
            if fits[row] and (end == first or probabilities[row] >= _CUTOFF * probabilities[first]):
                classes[end], probabilities[end] = classes[row], probabilities[row]
                for number in range(MAX_PASSES):
                    scores[end, number] = scores[row, number]
                mass += probabilities[end]
                end += 1
        for row in range(first, end):
            probabilities[row] /= mass
        running[case] = end - first
        if end == first:
            classes[first], probabilities[first] = MISSING, 0
