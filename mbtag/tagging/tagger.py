"""What a supervised tagger offers beyond a label for each token."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from mbtag.base.arrays import I32, F32x2, Flags, I32x2
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import Column, Symbols


class Ranking(NamedTuple):
    """For each token, the tag that `label` gives and then its rivals, likeliest first."""

    tags: I32x2  # [token, rank] ids in the tag set; MISSING where there are no more
    probabilities: F32x2  # [token, rank]

    def led_by(self, chosen: I32) -> "Ranking":
        """With these tags moved to the front. One that is not ranked has probability 0."""
        is_chosen = self.tags == chosen[:, np.newaxis]
        order = np.argsort(is_chosen, axis=1, kind="stable")[:, :-1]
        tags, probabilities = (np.take_along_axis(table, order, axis=1) for table in self)
        own = (self.probabilities * is_chosen).sum(axis=1)
        return Ranking(np.column_stack([chosen, tags]), np.column_stack([own, probabilities]))


@runtime_checkable
class Tagger(Labeller, Protocol):
    @property
    def tags(self) -> Symbols:
        """The tag set, which is also the `types` of every column that `label` returns."""

    def rank(self, sentences: Sentences, n_best: int) -> Ranking: ...

    def knows(self, words: Column) -> Flags:
        """For each token, whether its word is in the training corpus."""
