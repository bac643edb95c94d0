"""Classify one case: choose where to search, let the neighbours vote, settle ties. For kernels."""

import math
from typing import NamedTuple

from mbtag.base.arrays import I64
from mbtag.base.jit.intrinsics import widen
from mbtag.memory.neighbours.metrics import Texts
from mbtag.memory.neighbours.search import EPSILON, place_of, prepare, search
from mbtag.memory.neighbours.space import (
    ALWAYS,
    AUTO,
    END_CHILD,
    EXPONENTIAL,
    FIRST_CHILD,
    IGTREE,
    INVERSE,
    INVERSE_LINEAR,
    NO_DECAY,
    TRIBL,
    TRIBL2,
    Ballot,
    Nearest,
    Rule,
    SearchSpace,
    Work,
)
from mbtag.memory.trie import ROOT, Trie

_FAINT = 1e-9


class Verdict(NamedTuple):
    winner: int
    is_tie: bool
    distance: float
    node: int  # the last that matched
    depth: int
    n_voted: int  # the classes on the ballot, which the caller must `clear`
    n_distances: int  # those in `work.nearest` that voted


def decide(space: SearchSpace, texts: Texts, work: Work, held: int, held_class: int) -> Verdict:
    """Classify `work.query.values`.

    One case of the entry `held` is left out of memory, and one of `held_class` out of the
    statistics. Either may be -1.
    """
    rule, trie, query, ballot = space.rule, space.trie, work.query, work.ballot
    n_levels = len(space.levels)
    node, depth, root = _descend(space, work)
    if rule.algorithm == IGTREE or depth < rule.tree_levels:
        distance = 0.0
        for level in range(depth, n_levels):
            distance += query.weights[level]
        n_voted = _copy_counts(trie, node, ballot)
        winner, is_tie = _winner(ballot, n_voted, space.class_counts, -1)
        return Verdict(winner, is_tie, distance, node, depth, n_voted, 0)
    level = rule.tree_levels
    if rule.algorithm == TRIBL2:
        root, level = node, depth
    is_exact = depth == n_levels and _has_cases(trie, node, held)
    is_final = is_exact and (level == n_levels or rule.exact_match == ALWAYS)
    is_exact = is_final or (is_exact and rule.exact_match == AUTO and rule.k == 1)
    is_final |= is_exact and rule.algorithm == TRIBL
    prepare(space, query, held_class)
    winner = n_voted = n_found = 0
    was_tie = False
    # After a tie one more distance votes. If that is a tie too, the first vote stands.
    for attempt in range(3):
        clear(ballot, n_voted)
        k = rule.k + (attempt == 1)
        copies_only = is_exact and attempt != 1
        n_found = search(
            space, texts, query, work.frontier, work.nearest, node if copies_only else root,
            n_levels if copies_only else level, k, held, held_class,
        )  # fmt: skip
        is_plain = copies_only or (rule.decay == INVERSE_LINEAR and n_found < k)
        decay = NO_DECAY if is_plain else rule.decay
        n_voted = _vote(trie, rule, decay, work.nearest, n_found, held, ballot)
        winner, is_tie = _winner(ballot, n_voted, space.class_counts, held_class)
        was_tie |= is_tie
        if not is_tie or is_final:
            break
    return Verdict(winner, was_tie, work.nearest.distances[0], node, depth, n_voted, n_found)


def clear(ballot: Ballot, n_voted: int) -> None:
    for i in range(n_voted):
        ballot.votes[ballot.classes[i]] = -1.0


def _descend(space: SearchSpace, work: Work) -> tuple[int, int, int]:
    """The last matching node, its depth, and the node below TRIBL's tree levels."""
    node = depth = root = widen(ROOT)
    while depth < len(space.levels):
        first, end = space.nodes[node, FIRST_CHILD], space.nodes[node, END_CHILD]
        below = place_of(space.trie.values, first, end, work.query.values[depth])
        if below < 0:
            break
        node, depth = below, depth + 1
        if depth == space.rule.tree_levels:
            root = node
    return node, depth, root


def _has_cases(trie: Trie, node: int, held: int) -> bool:
    found = False
    for entry in range(trie.entries[node], trie.entries[node + 1]):
        found |= trie.counts[entry] > (entry == held)
    return found


def _add_vote(ballot: Ballot, n_voted: int, label: int, vote: float) -> int:
    if ballot.votes[label] < 0:
        ballot.classes[n_voted], ballot.votes[label] = label, 0.0
        n_voted += 1
    ballot.votes[label] += vote
    return n_voted


def _copy_counts(trie: Trie, node: int, ballot: Ballot) -> int:
    n_voted = 0
    for entry in range(trie.entries[node], trie.entries[node + 1]):
        n_voted = _add_vote(ballot, n_voted, trie.classes[entry], float(trie.counts[entry]))
    return n_voted


def _vote(
    trie: Trie, rule: Rule, decay: int, nearest: Nearest, n_found: int, held: int, ballot: Ballot
) -> int:
    distances, heads, links = nearest
    n_voted = 0
    for rank in range(n_found):
        distance, furthest, weight = distances[rank], distances[n_found - 1], 1.0
        if decay == INVERSE:
            weight = 1 / (distance + EPSILON)
        elif decay == INVERSE_LINEAR and rank > 0:
            weight = (furthest - distance) / (furthest - distances[0])
        elif decay == EXPONENTIAL:
            weight = math.exp(-rule.alpha * distance**rule.beta)
        weight = weight if weight > 0 else 0.0  # also if infinite distances made it NaN
        # Cases are counted first and weighed once, so that equal counts give equal votes.
        hit = heads[rank]
        while hit >= 0:
            entry, hit = links[hit, 0], links[hit, 1]
            ballot.counts[trie.classes[entry]] += trie.counts[entry] - (entry == held)
        hit = heads[rank]
        while hit >= 0:
            label, hit = trie.classes[links[hit, 0]], links[hit, 1]
            n_voted = _add_vote(ballot, n_voted, label, weight * ballot.counts[label])
            ballot.counts[label] = 0
    return n_voted


def _winner(ballot: Ballot, n_voted: int, class_counts: I64, held_class: int) -> tuple[int, bool]:
    """The class with most votes, then with most cases, then the first. Also: was it a tie?"""
    most = 0.0
    for label in ballot.classes[:n_voted]:
        most = max(most, ballot.votes[label])
    # Votes that have decayed to almost nothing are still told apart.
    margin = EPSILON if most > _FAINT else EPSILON * most
    winner = n_tied = best = 0
    for label in ballot.classes[:n_voted]:
        if most - ballot.votes[label] < margin or ballot.votes[label] == most:
            merit = ((class_counts[label] - (label == held_class)) << 16) - label
            if n_tied == 0 or merit > best:
                winner, best = label, merit
            n_tied += 1
    return winner, n_tied > 1
