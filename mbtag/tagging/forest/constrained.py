"""Tag with a forest when only some tags fit each token, as in the later columns of a treebank.

Tags that do not fit drop out right after the first pass, which settles most tokens.
"""

import numpy as np

from mbtag.base.arrays import Flags, I32x2, owners_of
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import MISSING
from mbtag.memory.forest.candidates import MAX_PASSES, Candidates
from mbtag.tagging.chooser import Fit
from mbtag.tagging.forest.passes import TokenBatch, write_decisions

# The first pass has a very low cutoff, since it cannot tell what fits. Among those that do fit,
# this one serves; on four treebanks it costs 0.03 points at most.
_CUTOFF = 0.005


def keep_fitting(
    fit: Fit, tag_values: I32x2, shown_after: int, number: int, batch: TokenBatch
) -> None:
    """The step after each pass. A token that no candidate fits is left with MISSING.

    The passes after `shown_after` read the decisions that fit, in place of the first pass's own.
    """
    candidates = batch.candidates
    if number == 0:
        _keep(candidates, fit(owners_of(candidates.offsets), candidates.classes))
    if number == shown_after:
        write_decisions(batch.window, candidates, np.flatnonzero(candidates.running), tag_values)


@kernel
def _keep(candidates: Candidates, fits: Flags) -> None:
    """Move each case's candidates with `fits[candidate]` to its front, and drop the others.

    Their probabilities become shares of their sum. The rows after them are no longer valid.
    """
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
