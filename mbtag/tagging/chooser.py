"""Labellers that go down a tagger's ranking until a tag passes a test of their own."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from mbtag.base.arrays import F32, I32, Flags
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import Column
from mbtag.tagging.tagger import Ranking


class Choice(NamedTuple):
    labels: Column
    ranking: Ranking
    chosen: I32  # [token] the tag behind its label

    def confidence(self) -> F32:
        """The tagger's probability for each chosen tag."""
        tags, probabilities = self.ranking
        return (probabilities * (tags == self.chosen[:, np.newaxis])).sum(axis=1)


@runtime_checkable
class Chooser(Labeller, Protocol):
    def choose(self, sentences: Sentences) -> Choice: ...

    def knows(self, words: Column) -> Flags:
        """For each token, whether its word is in the training corpus."""
