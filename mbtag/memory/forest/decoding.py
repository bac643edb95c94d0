"""Count a forest's votes, in passes that narrow each case's candidates until one class is left.

The first pass nominates a few of all the classes. A tree is walked in one pass only, but its votes
count in that pass and in each later one, with a weight for each, so a candidate carries a score
per pass.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import (
    F32,
    I32,
    I64,
    F32x2,
    I32x2,
    I64x2,
)
from mbtag.base.jit.intrinsics import prefetch, unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.memory.forest.candidates import MAX_PASSES, Candidates
from mbtag.memory.forest.fitting import Weights
from mbtag.memory.forest.smoothing import VOTE_UNIT
from mbtag.memory.forest.vote_table import N_BUCKETS, VoteTable, unpack
from mbtag.memory.trie import ROOT, Trie

_UNIT = 2.0**-18  # of the integer weights, per stored unit of a vote

_NEGLIGIBLE = 3.0  # how far below the cutoff, in log probability, a class stops counting
ALLOWED_BONUS = 30.0  # enough to put any other class out of the running


class PassWeights(NamedTuple):
    """How the votes of one pass's forest count."""

    number: int
    # By (group x levels + level) x N_BUCKETS + bucket:
    first_weights: F32  # in the first pass, per stored unit of a vote
    later_weights: I64  # in the second and third, as two halves, so one product serves for both
    biases: F32x2  # [group x MAX_PASSES + pass, class]
    cutoff: float  # a class drops out when its probability falls below this share of the best's

    @staticmethod
    def of(
        fitted: Sequence[Weights], number: int, start: int, end: int, cutoff: float
    ) -> "PassWeights":
        """For pass `number`, whose levels are `start:end` among those of all passes."""
        n_groups, n_classes = fitted[0].biases.shape
        weights = np.zeros((n_groups, (end - start) * N_BUCKETS, MAX_PASSES), np.float32)
        biases = np.zeros((n_groups, MAX_PASSES, n_classes), np.float32)
        for later, (votes, biases[:, later]) in enumerate(fitted[number:], number):
            weights[:, :, later] = votes[:, start * N_BUCKETS : end * N_BUCKETS] * VOTE_UNIT
        first, second, third = weights.reshape(-1, MAX_PASSES).T
        halves = np.rint(np.array([second, third]) / _UNIT).astype(np.int64)
        packed = halves[0] + (halves[1] << 32)
        return PassWeights(number, first.copy(), packed, biases.reshape(-1, n_classes), cutoff)


def top_candidates(
    vote_table: VoteTable,
    pass_weights: PassWeights,
    nodes: I32x2,
    groups: I32,
    max_running: int,
    min_listed: int,
    allowed: tuple[Trie, I32] | None = None,
) -> Candidates:
    """Score all classes. Keep up to `max_running` running, and list `min_listed` or more.

    `allowed` gives each case a node in some trie. Unless that is the root, only its classes run.
    """
    n_cases, n_classes = len(groups), pass_weights.biases.shape[1]
    width = min(max(max_running, min_listed), n_classes)
    candidates = Candidates.allocate(np.arange(n_cases + 1) * width)
    limits, places = allowed or (vote_table.trie, np.zeros(n_cases, np.int32))
    totals = np.empty(n_classes, np.float32)
    top_candidates_into(
        vote_table,
        pass_weights,
        nodes,
        groups,
        max_running,
        min_listed,
        limits,
        places,
        totals,
        candidates,
    )
    return candidates


@kernel
def top_candidates_into(
    vote_table: VoteTable,
    pass_weights: PassWeights,
    nodes: I32x2,
    groups: I32,
    max_running: int,
    min_listed: int,
    limits: Trie,
    places: I32,
    totals: F32,
    candidates: Candidates,
) -> None:
    offsets, running, classes, probabilities, scores = candidates
    width, margin = (
        min(max(max_running, min_listed), len(totals)),
        _NEGLIGIBLE - math.log(pass_weights.cutoff),
    )
    for case in range(len(groups)):
        group, first = groups[case], offsets[case]
        _total_votes(vote_table, pass_weights, nodes, case, group, totals)
        if places[case] != ROOT:
            for entry in range(limits.entries[places[case]], limits.entries[places[case] + 1]):
                totals[limits.classes[entry]] += ALLOWED_BONUS
        shortlist = classes[first : first + width], probabilities[first : first + width]
        n_listed = _shortlist(totals, margin, min_listed > 1, *shortlist)
        n_running, least = 1, pass_weights.cutoff * probabilities[first]
        while n_running < min(max_running, n_listed) and probabilities[first + n_running] >= least:
            n_running += 1
        running[case] = n_running
        offsets[case + 1] = first + max(n_running, min(min_listed, n_listed))
        for row in range(first, offsets[case + 1]):
            for number in range(MAX_PASSES):
                scores[row, number] = pass_weights.biases[group * MAX_PASSES + number, classes[row]]


def _total_votes(
    vote_table: VoteTable,
    pass_weights: PassWeights,
    nodes: I32x2,
    case: int,
    group: int,
    totals: F32,
) -> None:
    trie, n_levels, biases = vote_table.trie, len(nodes), pass_weights.biases[group * MAX_PASSES]
    for label in range(len(totals)):
        totals[label] = biases[label]
    for level in range(n_levels):
        is_wide, first, width, bucket = unpack(vote_table.nodes[unsigned(nodes[level, case])])
        weight = pass_weights.first_weights[(group * n_levels + level) * N_BUCKETS + bucket]
        if is_wide and weight != 0:
            row = vote_table.rows[first]
            for label in range(len(totals)):
                totals[label] += weight * np.float32(row[label])
        elif not is_wide:
            for entry in range(first, first + width):
                i = unsigned(entry)
                totals[trie.classes[i]] += weight * np.float32(vote_table.votes[i])


def _shortlist(totals: F32, margin: float, fill: bool, classes: I32, shares: F32) -> int:
    """List the best classes with their probabilities, and return how many there are.

    Those more than `margin` behind are too unlikely to matter, and are listed only to `fill` up.
    """
    top = totals[0]
    for total in totals:
        top = max(top, total)
    n_listed, mass = 0, 0.0
    for label in range(len(totals)):
        matters = not totals[label] < top - margin
        if matters:
            mass += math.exp(totals[label] - top)
        if (matters or fill) and (n_listed < len(classes) or shares[n_listed - 1] < totals[label]):
            n_listed = min(n_listed + 1, len(classes))
            place = n_listed - 1
            while place > 0 and shares[place - 1] < totals[label]:
                classes[place], shares[place] = classes[place - 1], shares[place - 1]
                place -= 1
            classes[place], shares[place] = label, totals[label]
    for place in range(n_listed):
        shares[place] = math.exp(shares[place] - top) / mass
    return n_listed


def add_votes(
    vote_table: VoteTable,
    pass_weights: PassWeights,
    nodes: I32x2,
    cases: I64,
    groups: I32,
    candidates: Candidates,
) -> None:
    """Add the votes of `nodes[level, i]` to the candidates of `cases[i]`, of `groups[i]`."""
    add_votes_into(
        vote_table,
        pass_weights,
        nodes,
        cases,
        groups,
        vote_scratch(vote_table, len(nodes)),
        candidates,
    )


def vote_scratch(vote_table: VoteTable, n_levels: int) -> I64x2:
    """Scratch for a case's wide voters, its narrow voters and its totals by class."""
    return np.empty((3, max(n_levels + 1, vote_table.rows.shape[1])), np.int64)


@kernel
def add_votes_into(
    vote_table: VoteTable,
    pass_weights: PassWeights,
    nodes: I32x2,
    cases: I64,
    groups: I32,
    room: I64x2,
    candidates: Candidates,
) -> None:
    n_levels, votes, classes, rows = (
        len(nodes),
        vote_table.votes,
        vote_table.trie.classes,
        vote_table.rows,
    )
    wide, narrow, totals = room[0], room[1], room[2]
    for i in range(len(cases)):
        own, coming = nodes[:, i], nodes[:, min(i + 1, len(cases) - 1)]
        weights = pass_weights.later_weights[groups[i] * n_levels * N_BUCKETS :]
        # Sorting the voters without a branch saves a misprediction for each.
        n_wide = n_narrow = 0
        for level in range(n_levels):
            prefetch(vote_table.nodes, coming[level])
            code = vote_table.nodes[unsigned(own[level])] + level * N_BUCKETS
            wide[unsigned(n_wide)] = narrow[unsigned(n_narrow)] = code
            is_wide, place, width, _ = unpack(code)
            prefetch(rows, place if is_wide else 0)
            prefetch(votes, place)
            prefetch(classes, place)
            n_wide += is_wide
            n_narrow += width > 0
        start = candidates.offsets[cases[i]]
        end = start + candidates.running[cases[i]]
        for row in range(start, end, 2):  # most cases have two candidates
            one, other = candidates.classes[row], candidates.classes[min(row + 1, end - 1)]
            total = other_total = 0
            for j in range(n_wide):
                _, place, _, bucket = unpack(wide[j])
                weight = weights[unsigned(bucket)]
                total += weight * widen(rows[unsigned(place), unsigned(one)])
                other_total += weight * widen(rows[unsigned(place), unsigned(other)])
            totals[one], totals[other] = total, other_total
        # The totals of classes that are no candidates are never read.
        for j in range(n_narrow):
            _, entry, width, bucket = unpack(narrow[j])
            weight, last = weights[unsigned(bucket)], entry + width
            while entry < last:
                totals[unsigned(classes[unsigned(entry)])] += weight * widen(votes[unsigned(entry)])
                entry += 1
        for row in range(start, end):
            # Weights and votes are never negative, so the halves do not borrow from each other.
            total = totals[candidates.classes[row]]
            candidates.scores[row, 1] += (total & 0xFFFFFFFF) * _UNIT
            candidates.scores[row, 2] += (total >> 32) * _UNIT
