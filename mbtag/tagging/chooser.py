"""Labellers that go down a tagger's ranking until a tag passes a test of their own."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Flags
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column
from mbtag.tagging.tagger import Tagger

_N_TRIED = 16


@runtime_checkable
class Chooser(Labeller, Protocol):
    def choose(self, sentences: Sentences) -> tuple[Column, F32]:
        """The labels, and the probabilities of the tags behind them."""

    def knows(self, words: Column) -> Flags:
        """For each token, whether its word is in the training corpus."""


def first_fitting(
    tagger: Tagger, sentences: Sentences, fit: Callable[[I64, I32], Flags]
) -> tuple[I32, F32]:
    """Each token's likeliest tag that passes `fit(tokens, tags)`, or MISSING; its probability."""
    tags, probabilities = (table[:, 0].copy() for table in tagger.rank(sentences, 1))
    tokens = np.flatnonzero(~fit(np.arange(len(tags)), tags))
    if not len(tokens):
        return tags, probabilities
    tags[tokens], probabilities[tokens] = MISSING, 0
    # A long ranking is costly, so only the few sentences that need one get it.
    again = np.flatnonzero(np.diff(tokens.searchsorted(sentences.offsets)))
    ranking = tagger.rank(sentences.take(again), _N_TRIED)
    rows = sentences.tokens_of(again).searchsorted(tokens)
    rivals, shares = ranking.tags[rows], ranking.probabilities[rows]
    fitting = rivals != MISSING
    fitting[fitting] = fit(tokens.repeat(fitting.sum(axis=1)), rivals[fitting])
    rows = np.flatnonzero(fitting.any(axis=1))
    best = rows, fitting[rows].argmax(axis=1)
    tags[tokens[rows]], probabilities[tokens[rows]] = rivals[best], shares[best]
    return tags, probabilities
