"""Exact search for the k nearest distances, pruned through the trie. For use in kernels.

`prepare` looks up the query's values. `search` then goes depth first, the matching value before
the others, and drops a branch once it is further than the k-th distance so far: the *bound*. A
node with few leaves is a *bucket*: its leaves are scanned a level at a time, without descending.

The difference between the query's value and the value with some code is always read from
`query.cache[query.rows[level] + code]`, whatever the metric. Levels are summed in the trie's
order, since a last bit can decide who votes.
"""

import math
from typing import NamedTuple

from mbtag.base.arrays import F64, I32
from mbtag.base.jit.intrinsics import unsigned, widen
from mbtag.memory.neighbours.metrics import (
    NUMERIC,
    OVERLAP,
    Texts,
    class_difference,
    text_difference,
)
from mbtag.memory.neighbours.space import (
    BUCKET,
    CACHE_ROWS,
    CACHE_START,
    END_CHILD,
    END_LEAF,
    FIRST_CHILD,
    FIRST_LEAF,
    FIRST_VALUE,
    METRIC,
    N_VALUES,
    Query,
    SearchSpace,
    SearchStack,
    SearchWorkspace,
)

EPSILON = 2.220446049250313e-16  # distances or votes that differ by less are equal
_SLACK = 1 + 1e-9  # bounds are summed in another order than distances, so they may round apart

# The kinds of row in the cache.
_EQUIDISTANT = 0  # every other value differs by 1
_COMPLETE = 1  # all differences have been computed
_PARTIAL = 2  # differences are computed as they are needed


class SearchScope(NamedTuple):
    """Which cases to search, and for how many distances."""

    root: int
    level: int  # the depth of `root`
    k: int
    held_entry: int  # one of its cases is left out of memory; -1 for none
    held_class: int  # one of its cases is left out of the statistics; -1 for none


class _Candidates(NamedTuple):
    """The children of one node, or the leaves of a bucket, in the free part of the stack."""

    items: I32
    distances: F64
    level: int  # the first that `distances` lack
    are_leaves: bool


def place_of(values: I32, start: int, end: int, value: int) -> int:
    """Where `value` is in the rising `values[start:end]`, or -1."""
    start, length = widen(start), end - start
    if length <= 0:
        return -1
    while length > 1:
        half = length >> 1
        # Arithmetic, since a branch here could not be predicted.
        start += half * (values[unsigned(start + half)] <= value)
        length -= half
    return start if values[unsigned(start)] == value else -1


def prepare(space: SearchSpace, query: Query, held_class: int) -> None:
    """Fill in `query` from its values. The counts lack one case of `held_class`, if any."""
    levels = space.levels
    for level in range(len(levels) - 1, -1, -1):
        metric, first = levels[level, METRIC], levels[level, FIRST_VALUE]
        end = first + levels[level, N_VALUES]
        node = place_of(space.value_counts.values, first, end, query.values[level])
        query.codes[level] = max(node - first, -1)
        frequency = space.value_totals[node] - (held_class >= 0) if node >= 0 else 0
        if metric >= NUMERIC or (metric != OVERLAP and frequency >= space.settings.min_frequency):
            _choose_row(space, query, level, held_class)
        else:
            query.rows[level] = space.overlap_zero - query.codes[level]
            query.kinds[level] = _EQUIDISTANT
        query.lower_bounds[level] = query.lower_bounds[level + 1]
        if node < 0 and metric < NUMERIC:  # an unseen value differs by 1 from every case
            query.lower_bounds[level] += query.weights[level]


def _choose_row(space: SearchSpace, query: Query, level: int, held_class: int) -> None:
    """Give the query's value a row of the cache. Values share rows, so a key marks the owner."""
    levels, own = space.levels, query.codes[level]
    n_rows, n_values = levels[level, CACHE_ROWS], levels[level, N_VALUES]
    row = levels[level, CACHE_START] + max(own, 0) % n_rows * n_values
    key = ((widen(held_class) + 2) << 32) + query.values[level]  # never 0, which marks no owner
    query.rows[level], query.keys[level], query.kinds[level] = row, key, _PARTIAL
    # A row is computed whole if it is likely to be used again.
    if levels[level, METRIC] < NUMERIC and 4 * n_rows >= n_values:
        if query.cache_keys[row] != key:
            for code in range(n_values):
                query.cache[row + code] = _difference_by_class(space, level, own, code, held_class)
        query.cache_keys[row], query.kinds[level] = key, _COMPLETE


def search(space: SearchSpace, texts: Texts, work: SearchWorkspace, scope: SearchScope) -> int:
    """Fill `work.nearest` for the prepared `work.query`. Returns how many distances it holds."""
    query, stack, nodes = work.query, work.stack, space.nodes
    top = _push(stack, 0, scope.root, 0.0, scope.level, False)
    n_found, n_hits, bound = 0, 0, math.inf
    while top > 0:
        top -= 1
        node, distance = widen(stack.items[top]), stack.distances[top]
        level, is_second_visit = widen(stack.levels[top]), stack.is_second_visit[top]
        if distance + query.lower_bounds[level] > bound:
            continue

        first, end = widen(nodes[node, FIRST_LEAF]), widen(nodes[node, END_LEAF])
        is_bucket = end - first <= BUCKET
        match = -1
        if not is_bucket:
            first, end = widen(nodes[node, FIRST_CHILD]), widen(nodes[node, END_CHILD])
            others_are_far = _least_mismatch(query, level, distance) > bound
            if is_second_visit and others_are_far:
                continue
            match = place_of(space.codes, first, end, query.codes[level])
            if match >= 0 and not is_second_visit:
                # The matching child goes first: it may lower the bound, and so spare the others.
                if not others_are_far:
                    top = _push(stack, top, node, distance, level, True)
                top = _push(stack, top, match, distance, level + 1, False)
                continue
            if others_are_far:
                continue

        stop = _list_candidates(stack, top, first, end, match, distance)
        candidates = _Candidates(
            items=stack.items[unsigned(top) : unsigned(stop)],
            distances=stack.distances[unsigned(top) : unsigned(stop)],
            level=level,
            are_leaves=is_bucket,
        )
        stop = top + _keep_near(space, texts, query, candidates, bound, scope.held_class)
        if not is_bucket:
            _push_children(stack, top, stop, level + 1)
            top = stop
        elif stop > top:
            n_found, n_hits = _add_neighbours(space, work, scope, top, stop, n_found, n_hits)
            if n_found == scope.k:
                bound = _bound(space, work.nearest.distances[n_found - 1])
    return n_found


def _push(
    stack: SearchStack, top: int, node: int, distance: float, level: int, is_second_visit: bool
) -> int:
    """Returns the new top."""
    stack.items[top], stack.distances[top] = node, distance
    stack.levels[top], stack.is_second_visit[top] = level, is_second_visit
    return top + 1


def _least_mismatch(query: Query, level: int, distance: float) -> float:
    """The least that `distance` can become for a case whose value at `level` does not match."""
    least = distance + query.lower_bounds[level + 1]
    if query.kinds[level] == _EQUIDISTANT:
        least += query.weights[level]
    return least


def _bound(space: SearchSpace, kth_distance: float) -> float:
    """The sum of differences beyond which no case can be a neighbour."""
    bound = (kth_distance + EPSILON) * _SLACK
    if len(space.exemplar_weights):
        bound *= space.settings.greatest_exemplar_weight + EPSILON
    return bound


def _list_candidates(
    stack: SearchStack, top: int, first: int, end: int, skipped: int, distance: float
) -> int:
    """Write `range(first, end)` from `top` on, without `skipped`. Returns where the list stops."""
    for i in range(end - first):
        stack.items[unsigned(top + i)], stack.distances[unsigned(top + i)] = first + i, distance
    if skipped < 0:
        return top + end - first
    stack.items[top + skipped - first] = end - 1
    return top + end - first - 1


def _keep_near(
    space: SearchSpace,
    texts: Texts,
    query: Query,
    candidates: _Candidates,
    bound: float,
    held_class: int,
) -> int:
    """Add one level to the distances of children, or all the remaining levels to those of leaves.

    The candidates that stay within `bound` move to the front. Returns how many they are.
    """
    level, n_kept = candidates.level, len(candidates.items)
    end = len(space.levels) if candidates.are_leaves else level + 1
    while level < end and n_kept > 0:
        items, distances = candidates.items[: unsigned(n_kept)], candidates.distances
        first_code = len(space.nodes) + level * space.n_leaves if candidates.are_leaves else 0
        codes = space.codes[first_code:]  # [item]
        if query.kinds[level] == _PARTIAL:
            _cache_differences(space, texts, query, level, codes, items, held_class)
        if level + 4 <= end and _suits_four_levels(query, level):
            n_kept = _add_four_levels(query, level, codes, space.n_leaves, items, distances, bound)
            level += 4
        else:
            n_kept = _add_level(query, level, codes, items, distances, bound)
            level += 1
    return n_kept


def _add_level(
    query: Query, level: int, codes: I32, items: I32, distances: F64, bound: float
) -> int:
    """One step of `_keep_near`. Each item is copied, but only a near one is counted: no branch."""
    weight, differences = query.weights[level], query.cache[query.rows[level] :]
    limit = bound - query.lower_bounds[level + 1]
    n_kept = 0
    for i in range(len(items)):
        item = items[i]
        distance = distances[i] + weight * differences[unsigned(codes[unsigned(item)])]
        items[unsigned(n_kept)], distances[unsigned(n_kept)] = item, distance
        n_kept += distance <= limit
    return n_kept


def _suits_four_levels(query: Query, level: int) -> bool:
    """Graded differences drop few leaves at each level, so it pays to test them less often."""
    kinds = query.kinds
    are_cached = max(kinds[level + 1], kinds[level + 2], kinds[level + 3]) < _PARTIAL
    return kinds[level] == _COMPLETE and are_cached


def _add_four_levels(
    query: Query, level: int, codes: I32, n_leaves: int, items: I32, distances: F64, bound: float
) -> int:
    """`_add_level` four times over. A leaf's code at the next level is `n_leaves` further on."""
    weight0, row0 = query.weights[level], query.cache[query.rows[level] :]
    weight1, row1 = query.weights[level + 1], query.cache[query.rows[level + 1] :]
    weight2, row2 = query.weights[level + 2], query.cache[query.rows[level + 2] :]
    weight3, row3 = query.weights[level + 3], query.cache[query.rows[level + 3] :]
    limit = bound - query.lower_bounds[level + 4]
    n_kept = 0
    for i in range(len(items)):
        item = items[i]
        distance = distances[i] + weight0 * row0[unsigned(codes[unsigned(item)])]
        distance += weight1 * row1[unsigned(codes[unsigned(item + n_leaves)])]
        distance += weight2 * row2[unsigned(codes[unsigned(item + 2 * n_leaves)])]
        distance += weight3 * row3[unsigned(codes[unsigned(item + 3 * n_leaves)])]
        items[unsigned(n_kept)], distances[unsigned(n_kept)] = item, distance
        n_kept += distance <= limit
    return n_kept


def _cache_differences(
    space: SearchSpace,
    texts: Texts,
    query: Query,
    level: int,
    codes: I32,
    items: I32,
    held_class: int,
) -> None:
    """Compute the differences that some items need and the cache lacks."""
    metric, first = space.levels[level, METRIC], space.levels[level, FIRST_VALUE]
    own, row, key = query.codes[level], query.rows[level], query.keys[level]
    for item in items:
        code = widen(codes[unsigned(item)])
        if query.cache_keys[unsigned(row + code)] != key:
            if metric < NUMERIC or code == own:
                difference = _difference_by_class(space, level, own, code, held_class)
            else:
                a, b = widen(query.values[level]), widen(space.value_counts.values[first + code])
                spread = space.spreads[level]
                difference = text_difference(metric, texts, level, a, b, spread, query.edits)
            query.cache_keys[row + code], query.cache[row + code] = key, difference


def _difference_by_class(
    space: SearchSpace, level: int, own: int, code: int, held_class: int
) -> float:
    """MVDM or its kin, between the query's `own` code and another. Rare values use overlap."""
    metric, first = space.levels[level, METRIC], space.levels[level, FIRST_VALUE]
    totals, held = space.value_totals, -1 if space.settings.is_sloppy else held_class
    if code == own:
        return 0.0
    if totals[first + code] < space.settings.min_frequency:
        return 1.0
    return class_difference(metric, space.value_counts, totals, first + own, first + code, held)


def _push_children(stack: SearchStack, start: int, stop: int, level: int) -> None:
    """Make nodes of the stack from the candidates `start:stop`, with the nearest on top."""
    items, distances = stack.items, stack.distances
    if stop == start:
        return
    best, least = stop - 1, distances[stop - 1]
    for i in range(start, stop):
        stack.levels[unsigned(i)], stack.is_second_visit[unsigned(i)] = level, False
        if distances[unsigned(i)] < least:
            best, least = i, distances[unsigned(i)]
    items[best], items[stop - 1] = items[stop - 1], items[best]
    distances[best], distances[stop - 1] = distances[stop - 1], distances[best]


def _add_neighbours(
    space: SearchSpace,
    work: SearchWorkspace,
    scope: SearchScope,
    start: int,
    stop: int,
    n_found: int,
    n_hits: int,
) -> tuple[int, int]:
    """Put the entries of the candidate leaves `start:stop` in `work.nearest`, if near enough.

    That holds `n_found` distances and `n_hits` links. Returns both numbers anew.
    """
    trie, exemplar_weights, stack, k = space.trie, space.exemplar_weights, work.stack, scope.k
    distances, heads, links = work.nearest
    for i in range(start, stop):
        leaf = len(space.nodes) - space.n_leaves + stack.items[i]
        distance = stack.distances[i]
        if n_found == k and not len(exemplar_weights) and distance - distances[k - 1] >= EPSILON:
            continue
        for entry in range(trie.entries[leaf], trie.entries[leaf + 1]):
            if len(exemplar_weights):
                weight = exemplar_weights[entry - len(trie.counts)]
                distance = stack.distances[i] / (weight + EPSILON)
            rank = n_found
            while rank > 0 and distance - distances[rank - 1] < EPSILON:
                rank -= 1
            n_cases = trie.counts[entry] - (entry == scope.held_entry)
            if rank == k or n_cases <= 0:
                continue
            if rank == n_found or distances[rank] - distance >= EPSILON:  # a new distance
                n_found = min(n_found + 1, k)
                for j in range(n_found - 1, rank, -1):
                    distances[j], heads[j] = distances[j - 1], heads[j - 1]
                distances[rank], heads[rank] = distance, -1
            links[n_hits, 0], links[n_hits, 1] = entry, heads[rank]
            heads[rank] = n_hits
            n_hits += 1
    return n_found, n_hits
