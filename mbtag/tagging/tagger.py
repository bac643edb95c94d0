"""What a supervised tagger offers beyond a label for each token."""

from typing import NamedTuple, Protocol, runtime_checkable

from mbtag.base.arrays import F32x2, Flags, I32x2
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import Column, Symbols


class Ranking(NamedTuple):
    """For each token, the tag that `label` gives and then its rivals, likeliest first."""

    tags: I32x2  # [token, rank] ids in the tag set; MISSING where there are no more
    probabilities: F32x2  # [token, rank]


@runtime_checkable
class Tagger(Labeller, Protocol):
    @property
    def tags(self) -> Symbols:
        """The tag set, which is also the `types` of every column that `label` returns."""

    def rank(self, sentences: Sentences, n_best: int) -> Ranking: ...

    def knows(self, words: Column) -> Flags:
        """For each token, whether its word is in the training corpus."""
