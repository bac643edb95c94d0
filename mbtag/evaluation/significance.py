"""Is one tagger better than another? The paired bootstrap over sentences (Koehn 2004)."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, Array
from mbtag.base.errors import DataError
from mbtag.evaluation.spans import match_spans
from mbtag.evaluation.tags import Aligned, per_sentence

CONFIDENCE = 0.95
RESAMPLES = 2000

_CELLS_AT_ONCE = 1 << 20


class Tally(NamedTuple):
    """A score that is a ratio of two sums over sentences."""

    gained: I64  # [sentence]
    possible: I64  # [sentence]

    @staticmethod
    def of_accuracy(aligned: Aligned, offsets: I64) -> "Tally":
        return Tally(per_sentence(aligned.correct, offsets), per_sentence(aligned.scored, offsets))

    @staticmethod
    def of_span_f1(aligned: Aligned, offsets: I64) -> "Tally":
        gold, found, correct = (
            np.diff(np.searchsorted(spans.firsts, offsets))
            for spans in match_spans(aligned, offsets)[1:]
        )
        return Tally(2 * correct, gold + found)

    def score(self, sentences: Array | slice = slice(None)) -> Array:
        """Over some sentences, or over each row of a matrix of them."""
        possible = self.possible[sentences].sum(axis=-1)
        return self.gained[sentences].sum(axis=-1) / np.maximum(possible, 1)


class Difference(NamedTuple):
    difference: float
    low: float
    high: float
    p_value: float  # two-sided
    significant: bool


def paired_bootstrap(
    baseline: Tally, other: Tally, resamples: int = RESAMPLES, seed: int = 0
) -> Difference:
    """How much better `other` scores, with a percentile interval."""
    from scipy.stats import bootstrap

    sentences = np.flatnonzero(baseline.possible + other.possible)
    if len(sentences) < 2:
        raise DataError("an interval needs two sentences or more; are sentence ends marked?")
    result = bootstrap(
        (sentences,),
        lambda drawn, axis: other.score(drawn) - baseline.score(drawn),
        n_resamples=resamples,
        batch=_CELLS_AT_ONCE // len(sentences) + 1,
        confidence_level=CONFIDENCE,
        method="percentile",
        random_state=np.random.default_rng(seed),
    )
    low, high = map(float, result.confidence_interval)
    drawn = result.bootstrap_distribution
    tail = min(int((drawn <= 0).sum()), int((drawn >= 0).sum()))
    p_value = 2 * (tail + 1) / (resamples + 1)
    # The bootstrap is too bold when few sentences differ: k of them agree by chance this often.
    n_differing = int((np.array(baseline) != np.array(other)).any(axis=0).sum())
    p_value = min(max(p_value, 0.5 ** (n_differing - 1)), 1.0)
    difference = float(other.score() - baseline.score())
    return Difference(difference, low, high, p_value, p_value < 1 - CONFIDENCE)
