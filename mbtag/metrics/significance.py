"""Is one tagger better than another? The paired bootstrap over sentences (Koehn 2004)."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F64, I64, I64x2
from mbtag.base.errors import DataError
from mbtag.metrics.spans import match_spans
from mbtag.metrics.tags import Aligned, Verdicts, per_sentence

CONFIDENCE = 0.95
RESAMPLES = 2000


class Tally(NamedTuple):
    """A score that is a ratio of two sums over sentences."""

    gained: I64  # [sentence]
    possible: I64  # [sentence]

    @staticmethod
    def of_accuracy(tokens: Aligned | Verdicts, offsets: I64) -> "Tally":
        return Tally(per_sentence(tokens.correct, offsets), per_sentence(tokens.scored, offsets))

    @staticmethod
    def of_span_f1(aligned: Aligned, offsets: I64) -> "Tally":
        gold, found, correct = (
            np.diff(np.searchsorted(spans.firsts, offsets))
            for spans in match_spans(aligned, offsets)[1:]
        )
        return Tally(2 * correct, gold + found)

    def score(self) -> float:
        return float(self.gained.sum() / max(self.possible.sum(), 1))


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
    sentences = np.flatnonzero(baseline.possible + other.possible)
    if len(sentences) < 2:
        raise DataError("an interval needs two sentences or more; are sentence ends marked?")
    drawn = _resampled(np.array([*baseline, *other]).T[sentences], resamples, seed)
    low, high = np.quantile(drawn, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    tail = min(int((drawn <= 0).sum()), int((drawn >= 0).sum()))
    p_value = 2 * (tail + 1) / (resamples + 1)
    # The bootstrap is too bold when few sentences differ: k of them agree by chance this often.
    n_differing = int((np.array(baseline) != np.array(other)).any(axis=0).sum())
    p_value = min(max(p_value, 0.5 ** (n_differing - 1)), 1.0)
    difference = other.score() - baseline.score()
    return Difference(difference, low, high, p_value, p_value < 1 - CONFIDENCE)


def _resampled(rows: I64x2, resamples: int, seed: int) -> F64:
    """The difference in each resample. A row is a sentence's two tallies.

    Most rows are alike, so it is much quicker to draw how often each distinct one occurs.
    """
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    random, shares = np.random.default_rng(seed), counts / len(rows)
    sums = np.array([random.multinomial(len(rows), shares) @ distinct for _ in range(resamples)])
    scores = sums[:, ::2] / np.maximum(sums[:, 1::2], 1)
    return scores[:, 1] - scores[:, 0]
