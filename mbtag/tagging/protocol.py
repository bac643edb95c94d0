"""What a supervised tagger offers beyond a label for each token."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

import numpy as np

from mbtag.base.arrays import F32, I32, I64, F32x2, Flags, I32x2
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.tagging.reminders import Reminders

if TYPE_CHECKING:
    from mbtag.tagging.recipes import Recipe

Fit = Callable[[I64, I32], Flags]  # for pairs of a token and a tag, whether the tag is acceptable


class Ranking(NamedTuple):
    """For each token, the tag that `label` gives and then its rivals, likeliest first."""

    tags: I32x2  # [token, rank] ids in the tag set; MISSING where there are no more
    probabilities: F32x2  # [token, rank]

    def led_by(self, chosen: I32, n_best: int) -> "Ranking":
        """These tags, with probability 0 if they are not here, and then the likeliest others."""
        shape = len(chosen), n_best
        led = Ranking(np.full(shape, MISSING, np.int32), np.zeros(shape, np.float32))
        _lead(self, chosen, led)
        return led


@kernel
def _lead(ranking: Ranking, chosen: I32, led: Ranking) -> None:
    """Fill `led`, which starts empty: `chosen[token]`, then the rest of `ranking` by insertion."""
    (tags, probabilities), n_best = led, led.tags.shape[1]
    for token in range(len(chosen)):
        tags[token, 0], n_listed = chosen[token], 1
        for rank in range(ranking.tags.shape[1]):
            tag, probability = ranking.tags[token, rank], ranking.probabilities[token, rank]
            if tag == chosen[token]:
                probabilities[token, 0] += probability
            elif tag != MISSING:
                place, n_listed = n_listed, min(n_listed + 1, n_best)
                while place > 1 and probabilities[token, place - 1] < probability:
                    if place < n_best:
                        tags[token, place] = tags[token, place - 1]
                        probabilities[token, place] = probabilities[token, place - 1]
                    place -= 1
                if place < n_best:
                    tags[token, place], probabilities[token, place] = tag, probability


class HeldOut(NamedTuple):
    """For each token of a training corpus, the ranking by a tagger that has not seen it."""

    tags: Symbols  # what the ids in the ranking stand for
    ranking: Ranking


class Silver(NamedTuple):
    """Text that another model has tagged, to learn from beside a gold corpus."""

    sentences: Sentences
    tags: Column


@runtime_checkable
class SupervisedTagger(Labeller, Protocol):
    """All that other packages may ask of a tagger. The rest is reached through its recipe."""

    @property
    def recipe(self) -> "Recipe": ...

    @property
    def tags(self) -> Symbols:
        """The tag set, which is also the `types` of every column that `label` returns."""

    @property
    def reminders(self) -> Reminders:
        """What overrules the votes. It is a field, which training fills in last."""

    def rank(self, sentences: Sentences, n_best: int) -> Ranking: ...

    def first_fitting(self, sentences: Sentences, fit: Fit) -> tuple[I32, F32]:
        """Each token's likeliest tag that passes `fit`, or MISSING, and its probability."""

    def knows(self, words: Column) -> Flags:
        """For each token, whether its word is in the training corpus."""
