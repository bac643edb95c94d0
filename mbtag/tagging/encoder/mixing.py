"""Put the forest's and the heads' probabilities together, and say where the forest will do."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array, F32x2, Flags, I32x2
from mbtag.base.errors import require
from mbtag.base.symbols import MISSING
from mbtag.tagging.protocol import Ranking

N_CANDIDATES = 10  # from the forest, and as many from the heads

_N_THRESHOLDS = 50
_MARGIN = 2  # new text may lose more than held-out text did


class VoterShares(NamedTuple):
    """By token and candidate. A tag is listed once, and the other places are MISSING."""

    tags: I32x2
    forest: F32x2  # probabilities
    heads: F32x2

    @staticmethod
    def of(ranking: Ranking, log_probabilities: F32x2, n_tags: int) -> "VoterShares":
        """The forest's ranking, and then the likeliest classes of the heads that it lacks."""
        last = log_probabilities.shape[1] - 1
        of_own_tags = log_probabilities[:, : last + 1 if n_tags == last + 1 else last]
        n_best = min(N_CANDIDATES, of_own_tags.shape[1])
        best = np.argpartition(-of_own_tags, n_best - 1, axis=1)[:, :n_best].astype(np.int32)
        best[(best[:, :, np.newaxis] == ranking.tags[:, np.newaxis]).any(axis=2)] = MISSING
        tags = np.hstack([ranking.tags, best])
        heads = np.exp(np.take_along_axis(log_probabilities, np.minimum(tags, last), axis=1))
        heads[tags >= last] /= n_tags - last
        forest = np.hstack([ranking.probabilities, np.zeros(best.shape, np.float32)])
        return VoterShares(tags=tags, forest=forest, heads=heads)

    def take(self, tokens: Array) -> "VoterShares":
        return VoterShares(*(array[tokens] for array in self))


class VoterMixture(NamedTuple):
    """A tag's score is the sum of `weight * log(probability + floor)` over the two voters.

    The floor limits how firmly a voter can rule a tag out.
    """

    forest_weight: float
    heads_weight: float
    forest_floor: float
    heads_floor: float

    @staticmethod
    def fitted(evidence: VoterShares, answers: I32) -> "VoterMixture":
        """The one under which the answers are likeliest. `evidence` must be held out."""
        from scipy.optimize import minimize

        is_answer = (evidence.tags == answers[:, np.newaxis]) & (evidence.tags != MISSING)
        tokens = np.flatnonzero(is_answer.any(axis=1))
        evidence, is_answer = evidence.take(tokens), is_answer[tokens]
        start = np.array([1.0, 0.0, -7.0, -7.0])  # the forest alone; floors are logarithms here

        def mixture(settings: Array) -> VoterMixture:
            return VoterMixture(*settings[:2].tolist(), *np.exp(settings[2:]).tolist())

        def loss(settings: Array) -> tuple[float, Array]:
            tried = mixture(settings)
            probabilities = tried.probabilities(evidence)
            errors = probabilities - is_answer
            gradient = settings - start  # a slight pull, which matters only in a tiny corpus
            for i, voter in enumerate((evidence.forest, evidence.heads)):
                weight, floor = tried[i], tried[i + 2]
                gradient[i] += (errors * np.log(voter + floor)).sum(dtype=float)
                gradient[i + 2] += weight * floor * (errors / (voter + floor)).sum(dtype=float)
            surprise = -np.log(probabilities[is_answer] + 1e-30).sum(dtype=float)
            return surprise + np.square(settings - start).sum() / 2, gradient

        bounds = [(0, 3), (0, 3), (-12, 0), (-12, 0)]
        return mixture(minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x)

    def points(self, evidence: VoterShares) -> tuple[F32x2, F32x2]:
        """What the forest and what the heads add to each candidate's score."""
        return (
            self.forest_weight * np.log(evidence.forest + self.forest_floor),
            self.heads_weight * np.log(evidence.heads + self.heads_floor),
        )

    def probabilities(self, evidence: VoterShares) -> F32x2:
        scores = np.where(evidence.tags == MISSING, -1e9, np.add(*self.points(evidence)))
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def rank(self, evidence: VoterShares) -> Ranking:
        probabilities = self.probabilities(evidence)
        order = np.argsort(np.where(evidence.tags == MISSING, 1, -probabilities), kind="stable")
        return Ranking(*(np.take_along_axis(a, order, 1) for a in (evidence.tags, probabilities)))

    def check(self) -> None:
        require(all(0 <= weight <= 10 for weight in self[:2]), "weights")
        require(all(1e-9 <= floor <= 1 for floor in self[2:]), "weights")


def doubts_of(forest: Ranking, offsets: I64) -> Array:
    """For each sentence, the errors that the forest expects to make per token."""
    return np.add.reduceat(1 - forest.probabilities[:, 0], offsets[:-1]) / np.diff(offsets)


class Skipping(NamedTuple):
    """What held-out text lost if sentences up to some doubt were left to the forest."""

    doubts: F32  # rising
    losses: F32  # in percentage points; never falling

    @staticmethod
    def measured(
        forest: Ranking, mixed: Ranking, answers: I32, offsets: I64, n_scored: int
    ) -> "Skipping":
        """A loss is the errors that it adds, or is expected to add, for each of `n_scored`."""
        own, best = forest.tags[:, 0], mixed.tags[:, 0]
        of_own = mixed.probabilities.sum(axis=1, where=mixed.tags == own[:, np.newaxis])
        expected = np.where(answers == MISSING, 0, mixed.probabilities[:, 0] - of_own)
        found = (best == answers).astype(float) - (own == answers)
        if found.sum() <= 0:  # the encoder is of no use here
            return Skipping(np.ones(1, np.float32), np.zeros(1, np.float32))
        doubts = doubts_of(forest, offsets)
        order = np.argsort(doubts, kind="stable")
        sums = [np.add.reduceat(lost, offsets[:-1])[order].cumsum() for lost in (expected, found)]
        losses = np.maximum.accumulate(np.maximum(*sums)) * 100 / n_scored
        places = np.linspace(0, len(order) - 1, _N_THRESHOLDS).astype(int)
        return Skipping(doubts[order][places].astype(np.float32), losses[places].astype(np.float32))

    @property
    def is_always(self) -> bool:
        return bool(self.doubts[0] >= 1)

    def encoded(self, doubts: Array, max_loss: float) -> Flags:
        """Which sentences need the encoder, if accuracy may drop by `max_loss` points."""
        if self.is_always:
            return np.zeros(len(doubts), bool)
        affordable = self.doubts[self.losses < max_loss / _MARGIN]
        return doubts > affordable.max(initial=-1)

    def check(self) -> None:
        require(0 < len(self.doubts) == len(self.losses), "thresholds")
