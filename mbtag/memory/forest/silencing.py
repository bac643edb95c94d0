"""Take the weight from the levels that hardly move a score, so that tagging can skip them."""

from collections.abc import Sequence

import numpy as np

from mbtag.base.arrays import F64x2
from mbtag.memory.forest.corrections import Trials
from mbtag.memory.forest.fitting import Weights
from mbtag.memory.forest.smoothing import VOTE_UNIT
from mbtag.memory.forest.vote_table import N_BUCKETS

_SAMPLE = 1500  # cases from each set of trials
_MIN_CASES = 500  # with fewer in a group, too many levels would seem idle by chance


def silenced(weights: Sequence[Weights], trials: Sequence[Trials], least: float) -> list[Weights]:
    """Each pass's weights, less those of the levels whose effect is under `least` in every pass.

    A level's effect on a group of cases is the root mean square of the points by which it parts
    their first two candidates.
    """
    effects = np.zeros((len(weights[-1].votes), weights[-1].votes.shape[1] // N_BUCKETS))
    for number, own in enumerate(weights):
        found = _effects(own, [one for one in trials if one.number == number])
        if number == 0:
            # It also chooses the candidates, which counts even if the best two always tie.
            found[found.max(axis=1, initial=0) < least] = np.inf
        effects[:, : found.shape[1]] = np.maximum(effects[:, : found.shape[1]], found)
    is_kept = (effects >= least).repeat(N_BUCKETS, axis=1)
    return [
        own._replace(votes=np.where(is_kept[:, : own.votes.shape[1]], own.votes, np.float32(0)))
        for own in weights
    ]


def _effects(weights: Weights, trials: Sequence[Trials]) -> F64x2:
    """By group and level, in one pass. Without enough cases to tell, they are infinite."""
    n_groups, n_levels = len(weights.votes), weights.votes.shape[1] // N_BUCKETS
    squares, n_cases = np.zeros((n_groups, n_levels)), np.zeros((n_groups, 1))
    for one in trials:
        offsets, _, votes, buckets = one.evidence
        cases = np.flatnonzero(np.diff(offsets) > 1)
        cases = cases[:: len(cases) // _SAMPLE + 1]
        firsts, groups = offsets[cases], one.groups[cases]
        own = weights.votes[groups[:, np.newaxis], np.arange(n_levels) * N_BUCKETS + buckets[cases]]
        points = own * VOTE_UNIT * (votes[firsts].astype(np.float32) - votes[firsts + 1])
        for group in range(n_groups):
            squares[group] += np.square(points[groups == group]).sum(axis=0)
            n_cases[group] += np.count_nonzero(groups == group)
    return np.where(n_cases < _MIN_CASES, np.inf, np.sqrt(squares / np.maximum(n_cases, 1)))
