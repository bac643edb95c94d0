"""Labellers that go down a tagger's ranking until a tag passes a test of their own."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Flags
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column
from mbtag.tagging.forest.constrained import elect_fitting
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tagging.protocol import SupervisedTagger

_N_TRIED = 16


@runtime_checkable
class Chooser(Labeller, Protocol):
    def choose(self, sentences: Sentences) -> tuple[Column, F32]:
        """The labels, and the probabilities of the tags behind them."""

    def knows(self, words: Column) -> Flags:
        """For each token, whether its word is in the training corpus."""


def first_fitting(
    tagger: SupervisedTagger, sentences: Sentences, fit: Callable[[I64, I32], Flags]
) -> tuple[I32, F32]:
    """Each token's likeliest tag that passes `fit(tokens, tags)`, or MISSING; its probability."""
    if isinstance(tagger, ForestTagger) and tagger.scheme == "none":
        tags, probabilities = elect_fitting(tagger, sentences, fit)
        if not len(tokens := np.flatnonzero(tags == MISSING)):
            return tags, probabilities
        rivals, shares = tagger.rank_words(sentences.words.take(tokens), _N_TRIED)
    else:
        rivals, shares = tagger.rank(sentences, _N_TRIED)
        tokens = np.arange(len(rivals))
        tags, probabilities = np.full(len(tokens), MISSING, np.int32), np.zeros_like(shares[:, 0])
    fitting = rivals != MISSING
    fitting[fitting] = fit(tokens.repeat(fitting.sum(axis=1)), rivals[fitting])
    rows = np.flatnonzero(fitting.any(axis=1))
    best = rows, fitting[rows].argmax(axis=1)
    tags[tokens[rows]], probabilities[tokens[rows]] = rivals[best], shares[best]
    return tags, probabilities
