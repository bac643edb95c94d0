"""Fit the weights of a forest's votes: logistic regression over each case's candidates.

A candidate's score is a bias for its class plus its weighted votes. Cases come in a few groups,
each with weights of its own. The search is AdaGrad, for a bounded number of steps.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import (
    F32,
    I32,
    I64,
    Array,
    F32x2,
    I32x2,
    U8x2,
    offsets_of,
    ranges,
)
from mbtag.base.errors import require
from mbtag.base.jit.intrinsics import loose_sum, prefetch, unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.parallel import parallel_map
from mbtag.memory.forest.smoothing import VOTE_UNIT
from mbtag.memory.forest.vote_table import N_BUCKETS, VoteTable, unpack

_START = 0.05  # the weight of a vote before fitting, to which the penalties draw it back
# For a bucket's departure from its level, for a level's weight, and for a bias:
_PENALTIES = (300.0, 15.0, 4.0)
_RATES = (0.01, 0.015, 0.2)
_MAX_STEPS = 100_000
_MAX_EPOCHS = 20
_BATCH = 16


class CandidateVotes(NamedTuple):
    """Every vote for the candidates of some cases, as fitting and explaining need them."""

    offsets: I64  # [case + 1] its range of candidates
    classes: I32  # [candidate]
    votes: U8x2  # [candidate, level]
    buckets: U8x2  # [case, level]

    @staticmethod
    def gather(vote_table: VoteTable, nodes: I32x2, offsets: I64, classes: I32) -> "CandidateVotes":
        n_levels, n_cases = nodes.shape
        votes = np.zeros((len(classes), n_levels), np.uint8)
        buckets = np.empty((n_cases, n_levels), np.uint8)
        evidence = CandidateVotes(offsets=offsets, classes=classes, votes=votes, buckets=buckets)
        _gather(vote_table, nodes, evidence, np.full(vote_table.rows.shape[1], -1, np.int32))
        return evidence

    @staticmethod
    def concatenate(parts: Sequence["CandidateVotes"]) -> "CandidateVotes":
        offsets, *arrays = zip(*parts, strict=True)
        sizes = np.concatenate([np.diff(one) for one in offsets])
        return CandidateVotes(offsets_of(sizes), *map(np.concatenate, arrays))

    def take(
        self, cases: Array, rows: I64 | None = None, sizes: Array | None = None
    ) -> "CandidateVotes":
        """Some cases, with all their candidates, or with `sizes` of them, which are `rows`."""
        if rows is None or sizes is None:
            sizes = np.diff(self.offsets)[cases]
            rows = ranges(self.offsets[cases], sizes)
        votes, buckets = self.votes.take(rows, axis=0), self.buckets.take(cases, axis=0)
        return CandidateVotes(
            offsets=offsets_of(sizes), classes=self.classes[rows], votes=votes, buckets=buckets
        )


@kernel
def _gather(vote_table: VoteTable, nodes: I32x2, evidence: CandidateVotes, places: I32) -> None:
    """Fill in the evidence's zeroed `votes` and its `buckets`, from `nodes[level, case]`.

    `places` is scratch by class, all -1.
    """
    offsets, classes, votes, buckets = evidence
    for case in range(len(buckets)):
        start, end = offsets[case], offsets[case + 1]
        for row in range(start, end):
            places[classes[row]] = row - start
        for level in range(len(nodes)):
            prefetch(vote_table.codes, nodes[level, min(case + 1, len(buckets) - 1)])
            code = vote_table.codes[unsigned(nodes[level, case])]
            is_wide, first, width, buckets[case, level] = unpack(code)
            if is_wide:
                for row in range(start, end):
                    votes[row, level] = vote_table.rows[first, classes[row]]
            else:
                for entry in range(first, first + width):
                    place = places[vote_table.trie.classes[entry]]
                    if place >= 0:
                        votes[start + place, level] = vote_table.votes[entry]
        for row in range(start, end):
            places[classes[row]] = -1


class Weights(NamedTuple):
    votes: F32x2  # [group, level x N_BUCKETS + bucket]
    biases: F32x2  # [group, class]

    @staticmethod
    def initial(n_levels: int, log_priors: F32x2) -> "Weights":
        votes = np.full((len(log_priors), n_levels * N_BUCKETS), _START, np.float32)
        return Weights(votes=votes, biases=log_priors.copy())

    def scores(self, evidence: CandidateVotes, groups: I32) -> F32:
        scores = np.empty(len(evidence.classes), np.float32)
        _score_all(self, evidence, groups, np.empty(evidence.votes.shape[1], np.float32), scores)
        return scores

    def check(self) -> None:
        require(all(np.abs(array).max(initial=0) < 1e6 for array in self), "weights")


class _Descent(NamedTuple):
    """Each array is by level and bucket, then by level, then by class."""

    departures: F32  # from the initial weights
    squares: F32  # the sum of the squared slopes so far
    slopes: F32
    penalties: F32
    rates: F32


def fit(
    evidence: CandidateVotes, cases: I64, groups: I32, answers: I32, log_priors: F32x2
) -> Weights:
    """The weights under which `answers[i]` is likeliest for `cases[i]`. A case may come again."""
    n_levels = evidence.votes.shape[1]
    weights = Weights.initial(n_levels, log_priors)
    sizes = [n_levels * N_BUCKETS, n_levels, log_priors.shape[1]]
    longest = max(int(np.diff(evidence.offsets).max(initial=0)), n_levels)

    def fit_group(group: int) -> None:
        own = np.flatnonzero(groups == group)
        random = np.random.RandomState(group)  # unlike default_rng, the same in every numpy
        n_epochs = min(math.ceil(_MAX_STEPS / len(own)), _MAX_EPOCHS)
        order = np.concatenate([random.permutation(own) for _ in range(n_epochs)])[:_MAX_STEPS]
        descent = _Descent(
            departures=np.zeros(sum(sizes), np.float32),
            squares=np.zeros(sum(sizes), np.float32),
            slopes=np.zeros(sum(sizes), np.float32),
            penalties=(np.repeat(_PENALTIES, sizes) * _BATCH / len(own)).astype(np.float32),
            rates=np.repeat(_RATES, sizes).astype(np.float32),
        )
        steps, scratch = (cases[order], answers[order]), np.empty((3, longest), np.float32)
        _descend(weights, group, log_priors[group], evidence, *steps, descent, scratch)

    parallel_map(fit_group, np.flatnonzero(np.bincount(groups)).tolist())
    return weights


def softmax(scores: F32) -> None:
    """Turn scores into probabilities, in place. For use in kernels."""
    top, total = scores[0], np.float32(0)
    for score in scores:
        top = max(top, score)
    for i in range(len(scores)):
        scores[i] = math.exp(scores[i] - top)
        total += scores[i]
    for i in range(len(scores)):
        scores[i] /= total


def _score(
    weights: Weights, group: int, evidence: CandidateVotes, case: int, chosen: F32, scores: F32
) -> None:
    """Fill in `scores[candidate]` for one case. `chosen` is scratch by level."""
    buckets, table, first = evidence.buckets[case], weights.votes[group], evidence.offsets[case]
    for level in range(len(buckets)):
        chosen[level] = table[unsigned(level * N_BUCKETS + buckets[level])] * np.float32(VOTE_UNIT)
    for i in range(evidence.offsets[case + 1] - first):
        votes, total = evidence.votes[first + i], np.float32(0)
        for level in range(len(votes)):
            total = loose_sum(total, chosen[level] * np.float32(votes[level]))
        scores[i] = weights.biases[group, evidence.classes[first + i]] + total


@kernel
def _score_all(
    weights: Weights, evidence: CandidateVotes, groups: I32, chosen: F32, scores: F32
) -> None:
    """Fill in `scores[candidate]`, by the weights of `groups[case]`. `chosen` is scratch."""
    for case in range(len(groups)):
        _score(weights, groups[case], evidence, case, chosen, scores[evidence.offsets[case] :])


@kernel
def _descend(
    weights: Weights,
    group: int,
    log_priors: F32,
    evidence: CandidateVotes,
    cases: I64,
    answers: I32,
    descent: _Descent,
    scratch: F32x2,
) -> None:
    """Fit one group's weights in place, with a step for each of `cases` and its answer.

    The three rows of `scratch` are as long as the levels, and as any case's candidates.
    """
    n_levels, offsets, slopes = evidence.votes.shape[1], evidence.offsets, descent.slopes
    chosen, scores, by_level = scratch[0], scratch[1], scratch[2]
    shared, biases = slopes[n_levels * N_BUCKETS :], slopes[n_levels * (N_BUCKETS + 1) :]
    for step in range(len(cases)):
        case, coming = cases[step], cases[min(step + 1, len(cases) - 1)]
        prefetch(offsets, cases[min(step + 2, len(cases) - 1)])
        prefetch(evidence.buckets, coming)
        for row in range(offsets[coming], offsets[coming + 1]):
            prefetch(evidence.votes, row)
        first, width = offsets[case], offsets[case + 1] - offsets[case]
        _score(weights, group, evidence, case, chosen, scores)
        softmax(scores[:width])
        by_level[:n_levels] = 0
        for i in range(width):
            label, votes = evidence.classes[first + i], evidence.votes[first + i]
            error = np.float32(scores[i] - (label == answers[step]))
            biases[label] += error
            if abs(error) > 1e-4:
                error *= np.float32(VOTE_UNIT)
                for level in range(n_levels):
                    by_level[level] += error * np.float32(votes[level])
        for level in range(n_levels):
            slopes[unsigned(level * N_BUCKETS + evidence.buckets[case, level])] += by_level[level]
            shared[level] += by_level[level]
        if step % _BATCH == _BATCH - 1:
            _step(descent, min(1.0, 2 - 2 * step / len(cases)))
            _apply(descent.departures, log_priors, weights.votes[group], weights.biases[group])


def _step(descent: _Descent, pace: float) -> None:
    """One update of AdaGrad, at `pace` times the rates. It clears the slopes."""
    departures, squares, slopes, penalties, rates = descent
    for i in range(len(departures)):
        slope = slopes[i] + penalties[i] * departures[i]
        squares[i] += slope * slope
        departures[i] -= np.float32(pace) * rates[i] * slope / (np.sqrt(squares[i]) + np.float32(1))
        slopes[i] = 0


def _apply(departures: F32, log_priors: F32, votes: F32, biases: F32) -> None:
    """Set a group's `votes` and `biases` to the initial weights plus their departures."""
    n_levels = len(votes) // N_BUCKETS
    for level in range(n_levels):
        shared = np.float32(_START) + departures[unsigned(len(votes) + level)]
        for bucket in range(N_BUCKETS):
            i = unsigned(level * N_BUCKETS + bucket)
            # Left free, a weight below zero would favour the classes that no node has seen.
            departures[i] = max(departures[i], -shared)
            votes[i] = shared + departures[i]
    shifts = departures[len(votes) + n_levels :]
    for label in range(len(biases)):
        biases[label] = log_priors[label] + shifts[label]
