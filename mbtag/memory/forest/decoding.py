"""Count a forest's votes, in passes that narrow each case's candidates until one class is left.

The first pass picks the top few of all the classes. A tree is walked in one pass only, but its
votes count in that pass and in each later one, with a weight for each, so a candidate carries a
score per pass.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, F32x2, I32x2, I64x2
from mbtag.base.jit.intrinsics import prefetch, unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.memory.forest.candidates import MAX_PASSES, Candidates
from mbtag.memory.forest.fitting import Weights
from mbtag.memory.forest.smoothing import VOTE_UNIT
from mbtag.memory.forest.vote_table import N_BUCKETS, NEXT_ENTRY, VoteTable, unpack
from mbtag.memory.trie import ROOT, Trie

# A vote's weights in the second and third passes are whole numbers of _UNITs, packed in the low and
# high halves of one 64-bit integer. One product and one sum then serve both passes. Weights and
# votes are never negative, so the halves do not borrow from each other.
_UNIT = 2.0**-18
_HALF_BITS = 32
_LOW_HALF = (1 << _HALF_BITS) - 1

_NEGLIGIBLE = 3.0  # how far below the cutoff, in log probability, a class stops counting
ALLOWED_BONUS = 30.0  # enough to put any other class out of the running


class PassWeights(NamedTuple):
    """How the votes of one pass's forest count."""

    # By (group x levels + level) x N_BUCKETS + bucket:
    first_weights: F32  # in the first pass, per stored unit of a vote
    later_weights: I64  # in the second and third, packed as said above
    biases: F32x2  # [group x MAX_PASSES + pass, class]
    voting: I32x2  # [group] first the levels that have any weight in the second or third pass
    n_voting: I64  # [group] how many those are
    cutoff: float  # a class drops out when its probability falls below this share of the best's

    @staticmethod
    def of(
        fitted: Sequence[Weights], number: int, start: int, end: int, cutoff: float
    ) -> "PassWeights":
        """For pass `number`, whose levels are `start:end` among those of all passes."""
        n_groups, n_classes = fitted[0].biases.shape
        weights = np.zeros((n_groups, (end - start) * N_BUCKETS, MAX_PASSES), np.float32)
        biases = np.zeros((n_groups, MAX_PASSES, n_classes), np.float32)
        for later in range(number, len(fitted)):
            own = fitted[later].votes[:, start * N_BUCKETS : end * N_BUCKETS]
            weights[:, :, later] = own * VOTE_UNIT
            biases[:, later] = fitted[later].biases
        first, second, third = weights.reshape(-1, MAX_PASSES).T
        low, high = np.rint(np.array([second, third]) / _UNIT).astype(np.int64)
        is_silent = ~(low + high).reshape(n_groups, -1, N_BUCKETS).any(axis=2)
        return PassWeights(
            first_weights=first.copy(),
            later_weights=low + (high << _HALF_BITS),
            biases=biases.reshape(-1, n_classes),
            voting=np.argsort(is_silent, axis=1, kind="stable").astype(np.int32),
            n_voting=(~is_silent).sum(axis=1, dtype=np.int64),
            cutoff=cutoff,
        )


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
    allowed_trie, allowed_nodes = allowed or (vote_table.trie, np.full(n_cases, ROOT, np.int32))
    totals = np.empty(n_classes, np.float32)
    top_candidates_into(
        vote_table,
        pass_weights,
        nodes,
        groups,
        max_running,
        min_listed,
        allowed_trie,
        allowed_nodes,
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
    allowed: Trie,
    allowed_nodes: I32,
    totals: F32,
    candidates: Candidates,
) -> None:
    """`top_candidates` for `nodes[level, case]`, `groups[case]` and `allowed_nodes[case]`.

    It fills in `candidates`, whose arrays must hold the longest list for each case, and moves their
    offsets together. `totals` is scratch by class.
    """
    offsets, running, classes, probabilities, scores = candidates
    width = min(max(max_running, min_listed), len(totals))
    margin = _NEGLIGIBLE - math.log(pass_weights.cutoff)
    for case in range(len(groups)):
        group, first = groups[case], offsets[case]
        _total_votes(vote_table, pass_weights, nodes, case, group, totals)
        node = allowed_nodes[case]
        if node != ROOT:
            for entry in range(allowed.entries[node], allowed.entries[node + 1]):
                totals[allowed.classes[entry]] += ALLOWED_BONUS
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
    """Set `totals[class]` to the first pass's score for one case."""
    trie, n_levels, biases = vote_table.trie, len(nodes), pass_weights.biases[group * MAX_PASSES]
    for label in range(len(totals)):
        totals[label] = biases[label]
    for level in range(n_levels):
        is_wide, first, width, bucket = unpack(vote_table.codes[unsigned(nodes[level, case])])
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
    scratch = vote_scratch(vote_table, len(nodes))
    add_votes_into(vote_table, pass_weights, nodes, cases, groups, scratch, candidates)


def vote_scratch(vote_table: VoteTable, n_levels: int) -> I64x2:
    """Scratch for the codes of a case's wide nodes, those of its narrow ones, and its totals."""
    return np.empty((3, max(n_levels + 1, vote_table.rows.shape[1])), np.int64)


@kernel
def add_votes_into(
    vote_table: VoteTable,
    pass_weights: PassWeights,
    nodes: I32x2,
    cases: I64,
    groups: I32,
    scratch: I64x2,
    candidates: Candidates,
) -> None:
    """Add the weighted votes of `nodes[level, i]` to the running candidates of `cases[i]`.

    Their scores for the second and third passes grow. `groups[i]` selects the weights, and
    `scratch` is from `vote_scratch`.
    """
    wide, narrow, totals = scratch[0], scratch[1], scratch[2]
    for i in range(len(cases)):
        weights = pass_weights.later_weights[groups[i] * len(nodes) * N_BUCKETS :]
        coming = nodes[:, min(i + 1, len(cases) - 1)]
        levels = pass_weights.voting[groups[i]][: pass_weights.n_voting[groups[i]]]
        n_wide, n_narrow = _sort_nodes(vote_table, levels, nodes[:, i], coming, wide, narrow)
        start = candidates.offsets[cases[i]]
        end = start + candidates.running[cases[i]]
        _sum_wide(vote_table, weights, wide[:n_wide], candidates.classes[start:end], totals)
        _add_narrow(vote_table, weights, narrow[:n_narrow], totals)
        for row in range(start, end):
            total = totals[candidates.classes[row]]
            candidates.scores[row, 1] += (total & _LOW_HALF) * _UNIT
            candidates.scores[row, 2] += (total >> _HALF_BITS) * _UNIT


def _sort_nodes(
    vote_table: VoteTable, levels: I32, nodes: I32, coming: I32, wide: I64, narrow: I64
) -> tuple[int, int]:
    """List the codes of one case's `nodes` at `levels` as wide or narrow, and count both kinds.

    In each listed code, the bucket becomes the index of the node's weight. The votes are fetched
    into the cache, as are the codes for the `coming` case.
    """
    n_wide = n_narrow = 0
    for i in range(len(levels)):
        level = widen(levels[i])
        prefetch(vote_table.codes, coming[unsigned(level)])
        code = vote_table.codes[unsigned(nodes[unsigned(level)])] + level * N_BUCKETS
        is_wide, place, width, _ = unpack(code)
        prefetch(vote_table.rows, place if is_wide else 0)
        prefetch(vote_table.votes, place)
        prefetch(vote_table.trie.classes, place)
        # Write to both lists and let one grow, since a branch here would often be mispredicted.
        # An unmatched level has the root's code, which has no entries and stays in neither.
        wide[unsigned(n_wide)] = narrow[unsigned(n_narrow)] = code
        n_wide += is_wide
        n_narrow += width > 0
    return n_wide, n_narrow


def _sum_wide(vote_table: VoteTable, weights: I64, codes: I64, classes: I32, totals: I64) -> None:
    """Set `totals[class]` for these classes to the weighted votes of some wide nodes."""
    rows = vote_table.rows
    for i in range(0, len(classes), 2):  # two at a time, since most cases have two candidates
        one, other = classes[i], classes[min(i + 1, len(classes) - 1)]
        total = other_total = 0
        for j in range(len(codes)):
            _, row, _, weight_index = unpack(codes[j])
            weight = weights[unsigned(weight_index)]
            total += weight * widen(rows[unsigned(row), unsigned(one)])
            other_total += weight * widen(rows[unsigned(row), unsigned(other)])
        totals[one], totals[other] = total, other_total


def _add_narrow(vote_table: VoteTable, weights: I64, codes: I64, totals: I64) -> None:
    """Add the weighted votes of some narrow nodes to `totals[class]`. It uses up `codes`.

    Each round takes one entry from every node that has any left, since the end of a loop over one
    node's entries would often be mispredicted. Classes that are no candidates get votes too, but
    nothing reads their totals.
    """
    votes, classes, n_left = vote_table.votes, vote_table.trie.classes, len(codes)
    while n_left:
        n_codes, n_left = n_left, 0
        for j in range(n_codes):
            code = codes[unsigned(j)]
            _, entry, width, weight_index = unpack(code)
            weight = weights[unsigned(weight_index)]
            totals[unsigned(classes[unsigned(entry)])] += weight * widen(votes[unsigned(entry)])
            codes[unsigned(n_left)] = code + NEXT_ENTRY
            n_left += width > 1
