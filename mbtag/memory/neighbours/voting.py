"""Classify one case: choose where to search, let the neighbours vote, settle ties. For kernels."""

import math
from typing import NamedTuple

from mbtag.base.arrays import I64
from mbtag.base.jit.intrinsics import widen
from mbtag.memory.neighbours.metrics import Texts
from mbtag.memory.neighbours.search import EPSILON, SearchScope, place_of, prepare, search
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
    ClassVotes,
    Nearest,
    SearchSettings,
    SearchSpace,
    SearchWorkspace,
)
from mbtag.memory.trie import ROOT, Trie

_TINY_VOTE = 1e-9


class Decision(NamedTuple):
    winner: int
    is_tie: bool
    distance: float
    node: int  # the last that matched
    depth: int
    n_voted: int  # the classes in `work.tally`, which the caller must `clear`
    n_distances: int  # those in `work.nearest` that voted


def decide(
    space: SearchSpace, texts: Texts, work: SearchWorkspace, held: int, held_class: int
) -> Decision:
    """Classify `work.query.values`.

    One case of the entry `held` is left out of memory, and one of `held_class` out of the
    statistics. Either may be -1.
    """
    settings, trie, query, tally = space.settings, space.trie, work.query, work.tally
    n_levels = len(space.levels)
    node, depth, root = _descend(space, work)
    if settings.algorithm == IGTREE or depth < settings.tree_levels:
        distance = 0.0
        for level in range(depth, n_levels):
            distance += query.weights[level]
        n_voted = _copy_counts(trie, node, tally)
        winner, is_tie = _winner(tally, n_voted, space.class_counts, -1)
        return Decision(
            winner=winner,
            is_tie=is_tie,
            distance=distance,
            node=node,
            depth=depth,
            n_voted=n_voted,
            n_distances=0,
        )
    level = settings.tree_levels
    if settings.algorithm == TRIBL2:
        root, level = node, depth
    # Do identical cases vote alone, and does their vote stand even if it is a tie?
    has_copies = depth == n_levels and _has_cases(trie, node, held)
    always = level == n_levels or settings.exact_match == ALWAYS
    is_exact = has_copies and (always or (settings.exact_match == AUTO and settings.k == 1))
    is_final = is_exact and (always or settings.algorithm == TRIBL)
    prepare(space, query, held_class)
    winner = n_voted = n_found = 0
    was_tie = False
    # After a tie one more distance votes. If that is a tie too, the first vote stands.
    for attempt in range(3):
        clear(tally, n_voted)
        k = settings.k + 1 if attempt == 1 else settings.k
        copies_only = is_exact and attempt != 1
        scope = SearchScope(
            root=node if copies_only else root,
            level=n_levels if copies_only else level,
            k=k,
            held_entry=held,
            held_class=held_class,
        )
        n_found = search(space, texts, work, scope)
        is_plain = copies_only or (settings.decay == INVERSE_LINEAR and n_found < k)
        decay = NO_DECAY if is_plain else settings.decay
        n_voted = _vote(trie, settings, decay, work.nearest, n_found, held, tally)
        winner, is_tie = _winner(tally, n_voted, space.class_counts, held_class)
        was_tie |= is_tie
        if not is_tie or is_final:
            break
    return Decision(
        winner=winner,
        is_tie=was_tie,
        distance=work.nearest.distances[0],
        node=node,
        depth=depth,
        n_voted=n_voted,
        n_distances=n_found,
    )


def clear(tally: ClassVotes, n_voted: int) -> None:
    for i in range(n_voted):
        tally.votes[tally.classes[i]] = -1.0


def _descend(space: SearchSpace, work: SearchWorkspace) -> tuple[int, int, int]:
    """The last matching node, its depth, and the node below TRIBL's tree levels.

    Unlike `Arcs.descend`, it finds children by binary search, so a case base that is only
    searched needs no hash table of its arcs.
    """
    node = depth = root = widen(ROOT)
    while depth < len(space.levels):
        first, end = space.nodes[node, FIRST_CHILD], space.nodes[node, END_CHILD]
        below = place_of(space.trie.values, first, end, work.query.values[depth])
        if below < 0:
            break
        node, depth = below, depth + 1
        if depth == space.settings.tree_levels:
            root = node
    return node, depth, root


def _has_cases(trie: Trie, node: int, held: int) -> bool:
    found = False
    for entry in range(trie.entries[node], trie.entries[node + 1]):
        found |= trie.counts[entry] > (entry == held)
    return found


def _add_vote(tally: ClassVotes, n_voted: int, label: int, vote: float) -> int:
    if tally.votes[label] < 0:
        tally.classes[n_voted], tally.votes[label] = label, 0.0
        n_voted += 1
    tally.votes[label] += vote
    return n_voted


def _copy_counts(trie: Trie, node: int, tally: ClassVotes) -> int:
    n_voted = 0
    for entry in range(trie.entries[node], trie.entries[node + 1]):
        n_voted = _add_vote(tally, n_voted, trie.classes[entry], float(trie.counts[entry]))
    return n_voted


def _vote(
    trie: Trie,
    settings: SearchSettings,
    decay: int,
    nearest: Nearest,
    n_found: int,
    held: int,
    tally: ClassVotes,
) -> int:
    """Add the votes at the first `n_found` distances to `tally`. Returns how many classes voted."""
    distances, heads, links = nearest
    n_voted = 0
    for rank in range(n_found):
        distance, furthest, weight = distances[rank], distances[n_found - 1], 1.0
        if decay == INVERSE:
            weight = 1 / (distance + EPSILON)
        elif decay == INVERSE_LINEAR and rank > 0:
            weight = (furthest - distance) / (furthest - distances[0])
        elif decay == EXPONENTIAL:
            weight = math.exp(-settings.alpha * distance**settings.beta)
        weight = weight if weight > 0 else 0.0  # also if infinite distances made it NaN
        # Cases are counted first and weighed once, so that equal counts give equal votes.
        hit = heads[rank]
        while hit >= 0:
            entry, hit = links[hit, 0], links[hit, 1]
            tally.counts[trie.classes[entry]] += trie.counts[entry] - (entry == held)
        hit = heads[rank]
        while hit >= 0:
            label, hit = trie.classes[links[hit, 0]], links[hit, 1]
            n_voted = _add_vote(tally, n_voted, label, weight * tally.counts[label])
            tally.counts[label] = 0
    return n_voted


def _winner(
    tally: ClassVotes, n_voted: int, class_counts: I64, held_class: int
) -> tuple[int, bool]:
    """The class with most votes, then with most cases, then the first. Also: was it a tie?"""
    most = 0.0
    for label in tally.classes[:n_voted]:
        most = max(most, tally.votes[label])
    # Votes that have decayed to almost nothing are still told apart.
    margin = EPSILON if most > _TINY_VOTE else EPSILON * most
    winner = n_tied = best = 0
    for label in tally.classes[:n_voted]:
        if most - tally.votes[label] < margin or tally.votes[label] == most:
            merit = ((class_counts[label] - (label == held_class)) << 16) - label
            if n_tied == 0 or merit > best:
                winner, best = label, merit
            n_tied += 1
    return winner, n_tied > 1
