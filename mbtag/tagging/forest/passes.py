"""The loop over a forest's passes. Tagging, explaining and training all run this one.

The first pass gives each token a few candidate tags. Each later pass votes on the tokens that are
still open, which are those with several candidates, and sees what the earlier passes decided.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mbtag.base.arrays import I64, I32x2
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.features.vocabulary import NOTHING
from mbtag.features.window import WORDS, Window
from mbtag.memory.forest.candidates import Candidates, rerank
from mbtag.tagging.forest.layout import groups_in
from mbtag.tagging.forest.recipe import Pass

_TAG, _RIVAL, _COARSE = 1, 2, 3  # the window's rows for the recipe's DECISIONS


class TokenBatch:
    """Sentences on their way through the passes."""

    candidates: Candidates  # by token; the first pass sets them
    tokens: I64  # those on which the current pass votes

    def __init__(self, window: Window) -> None:
        self.window = window
        self.types = window.padded[WORDS].take(window.positions)  # [token] its word type
        self.groups = groups_in(window.table).take(self.types)  # [token] its frequency group


def run_passes(
    passes: Iterable[Pass],
    batches: Sequence[TokenBatch],
    tag_values: I32x2,
    score: Callable[[int], None],
    after_pass: Callable[[int], None] | None = None,
) -> None:
    """Take the batches through the passes together. Both hooks get the number of the pass.

    `score` sets each batch's `candidates` in pass 0, and later scores those of its `tokens`.
    `after_pass` may read or narrow the ranked candidates, before the next pass picks its tokens.
    """
    for number, settings in enumerate(passes):
        for batch in batches:
            if number == 0:
                batch.tokens = np.arange(len(batch.types))
            else:
                batch.tokens = batch.candidates.open_cases()
        score(number)
        for batch in batches:
            finish_pass(
                batch.window, batch.candidates, batch.tokens, number, settings.cutoff, tag_values
            )
        if after_pass:
            after_pass(number)


@kernel
def finish_pass(
    window: Window,
    candidates: Candidates,
    tokens: I64,
    number: int,
    cutoff: float,
    tag_values: I32x2,
) -> None:
    """Rank the scored candidates of these tokens, drop the weak, and write down the decisions."""
    if number > 0:  # the first pass ranks its candidates as it picks them
        rerank(candidates, tokens, number, cutoff)
    write_decisions(window, candidates, tokens, tag_values)


@kernel
def write_decisions(window: Window, candidates: Candidates, tokens: I64, tag_values: I32x2) -> None:
    """Write the two best tags of these tokens into the window, where later passes read them.

    `tag_values[tag]` holds the vocabulary's ids for the tag, for its first part, and for any
    features of agreement, whose rows follow.
    """
    rows = window.padded
    for i in range(len(tokens)):
        token = unsigned(tokens[i])
        position, first = unsigned(window.positions[token]), candidates.offsets[token]
        is_open = candidates.running[token] > 1
        best = unsigned(candidates.classes[unsigned(first)])
        second = unsigned(candidates.classes[unsigned(first + 1 if is_open else first)])
        rival = tag_values[second, 0]
        rows[_TAG, position] = tag_values[best, 0]
        rows[_RIVAL, position] = rival if is_open else NOTHING
        for column in range(1, tag_values.shape[1]):
            rows[_COARSE + column - 1, position] = tag_values[best, column]
