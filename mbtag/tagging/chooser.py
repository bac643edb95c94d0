"""Labellers that go down a tagger's ranking until a tag passes a test of their own."""

from typing import Protocol, runtime_checkable

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Flags
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column
from mbtag.tagging.protocol import Fit, Ranking

N_TRIED = 16  # how far down a ranking to look for a tag that fits


@runtime_checkable
class Chooser(Labeller, Protocol):
    def choose(self, sentences: Sentences) -> tuple[Column, F32]:
        """The labels, and the probabilities of the tags behind them."""

    def knows(self, words: Column) -> Flags:
        """For each token, whether its word is in the training corpus."""


def first_fitting_in(ranking: Ranking, tokens: I64, fit: Fit) -> tuple[I32, F32]:
    """The first tag that fits in the ranking of each of `tokens`, or MISSING; its probability."""
    fitting = ranking.tags != MISSING
    fitting[fitting] = fit(tokens.repeat(fitting.sum(axis=1)), ranking.tags[fitting])
    rows = np.flatnonzero(fitting.any(axis=1))
    ranks = fitting[rows].argmax(axis=1)
    tags, probabilities = np.full(len(tokens), MISSING, np.int32), np.zeros(len(tokens), np.float32)
    tags[rows] = ranking.tags[rows, ranks]
    probabilities[rows] = ranking.probabilities[rows, ranks]
    return tags, probabilities
