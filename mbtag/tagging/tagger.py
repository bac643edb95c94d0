"""What a supervised tagger offers beyond a label for each token."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from mbtag.base.arrays import I32, F32x2, Flags, I32x2
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column, Symbols


class Ranking(NamedTuple):
    """For each token, the tag that `label` gives and then its rivals, likeliest first."""

    tags: I32x2  # [token, rank] ids in the tag set; MISSING where there are no more
    probabilities: F32x2  # [token, rank]

    def led_by(self, chosen: I32, n_best: int) -> "Ranking":
        """These tags, with probability 0 if they are not here, and then the likeliest others."""
        is_chosen = self.tags == chosen[:, np.newaxis]
        tags = np.full((len(chosen), n_best), MISSING, np.int32)
        probabilities = np.zeros(tags.shape, np.float32)
        tags[:, 0], probabilities[:, 0] = chosen, (self.probabilities * is_chosen).sum(axis=1)
        if n_best > 1:
            others = np.where(is_chosen, MISSING, self.tags), self.probabilities * ~is_chosen
            keys = np.where(others[0] == MISSING, 1, -others[1])
            order = np.argsort(keys, axis=1, kind="stable")[:, : n_best - 1]
            for table, values in zip((tags, probabilities), others, strict=True):
                table[:, 1 : 1 + order.shape[1]] = np.take_along_axis(values, order, axis=1)
        return Ranking(tags, probabilities)


@runtime_checkable
class Tagger(Labeller, Protocol):
    @property
    def tags(self) -> Symbols:
        """The tag set, which is also the `types` of every column that `label` returns."""

    def rank(self, sentences: Sentences, n_best: int) -> Ranking: ...

    def knows(self, words: Column) -> Flags:
        """For each token, whether its word is in the training corpus."""
