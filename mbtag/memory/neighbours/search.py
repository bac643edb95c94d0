"""Exact search for the k nearest distances, pruned through the trie. For use in kernels.

The search goes depth first, the matching value before the others, and drops a branch once it is
further than the k-th distance so far. Near the leaves it scans all cases of a node, a feature at
a time. Features are summed in the trie's order, since a last bit can decide who votes.
"""

import math

from mbtag.base.arrays import I32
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
    Nearest,
    Query,
    SearchSpace,
    SearchStack,
)

EPSILON = 2.220446049250313e-16  # distances or votes that differ by less are equal
_SLACK = 1 + 1e-9  # bounds are summed in another order than distances, so they may round apart

# The kinds of row in the cache: 1 for all other values; worked out; worked out as it is needed.
_EQUIDISTANT, _WHOLE, _PARTIAL = range(3)


def place_of(values: I32, start: int, end: int, value: int) -> int:
    """Where `value` is in the rising `values[start:end]`, or -1."""
    start, length = widen(start), end - start
    if length <= 0:
        return -1
    while length > 1:
        half = length >> 1
        start += half * (values[unsigned(start + half)] <= value)
        length -= half
    return start if values[unsigned(start)] == value else -1


def prepare(space: SearchSpace, query: Query, held_class: int) -> None:
    """Look up the query's values. The counts lack one case of `held_class`, if that is a class."""
    levels = space.levels
    for level in range(len(levels) - 1, -1, -1):
        metric, first = levels[level, METRIC], levels[level, FIRST_VALUE]
        n_values, value = levels[level, N_VALUES], query.values[level]
        node = place_of(space.value_counts.values, first, first + n_values, value)
        own = query.codes[level] = max(node - first, -1)
        query.rows[level], query.kinds[level] = space.overlap_zero - own, _EQUIDISTANT
        frequency = space.value_totals[node] - (held_class >= 0) if node >= 0 else 0
        if metric >= NUMERIC or (metric != OVERLAP and frequency >= space.settings.min_frequency):
            row = levels[level, CACHE_START] + max(own, 0) % levels[level, CACHE_ROWS] * n_values
            key = value + 0.5 + (held_class + 1) * 2.0**32
            query.rows[level], query.keys[level], query.kinds[level] = row, key, _PARTIAL
            # A row is worked out whole if it is likely to be used again.
            if metric < NUMERIC and 4 * levels[level, CACHE_ROWS] >= n_values:
                if query.cache_keys[row] != key:
                    for code in range(n_values):
                        query.cache[row + code] = _difference_by_class(
                            space, level, own, code, held_class
                        )
                query.cache_keys[row], query.kinds[level] = key, _WHOLE
        differs = node < 0 and metric < NUMERIC
        query.lower_bounds[level] = query.lower_bounds[level + 1] + differs * query.weights[level]


def search(
    space: SearchSpace,
    texts: Texts,
    query: Query,
    stack: SearchStack,
    nearest: Nearest,
    root: int,
    level: int,
    k: int,
    held: int,
    held_class: int,
) -> int:
    """Fill `nearest` from the cases below `root`, and return how many distances it holds.

    `level` is the depth of `root`. One case of the entry `held` is left out.
    """
    items, sums, levels = stack
    nodes = space.nodes
    items[0], sums[0], levels[0] = root, 0.0, level
    top, n_found, n_hits, bound = 1, 0, 0, math.inf
    while top > 0:
        top -= 1
        node, distance, level = widen(items[top]), sums[top], widen(levels[top])
        # A negative node stands for those of its children that do not match.
        is_rest = node < 0
        node = ~node if is_rest else node
        if distance + query.lower_bounds[level] > bound:
            continue
        first, end = widen(nodes[node, FIRST_LEAF]), widen(nodes[node, END_LEAF])
        is_bucket = end - first <= BUCKET
        match = -1
        if not is_bucket:
            first, end = widen(nodes[node, FIRST_CHILD]), widen(nodes[node, END_CHILD])
            least = distance + query.lower_bounds[level + 1]
            if query.kinds[level] == _EQUIDISTANT:
                least += query.weights[level]
            if is_rest and least > bound:
                continue
            match = place_of(space.codes, first, end, query.codes[level])
            if match >= 0 and not is_rest:
                items[top] = ~node
                top += least <= bound
                items[top], sums[top], levels[top] = match, distance, level + 1
                top += 1
                continue
            if least > bound:
                continue
        for i in range(end - first):
            items[unsigned(top + i)], sums[unsigned(top + i)] = first + i, distance
        stop = top + end - first
        if match >= 0:
            stop -= 1
            items[top + match - first] = end - 1
        stop = _sift(space, texts, query, stack, level, is_bucket, top, stop, bound, held_class)
        if not is_bucket:
            _nearest_on_top(stack, top, stop, level + 1)
            top = stop
        elif stop > top:
            n_found, n_hits = _add_neighbours(
                space, stack, top, stop, nearest, k, n_found, n_hits, held
            )
            if n_found == k:
                bound = (nearest.distances[k - 1] + EPSILON) * _SLACK
                if len(space.exemplar_weights):
                    bound *= space.settings.greatest_exemplar_weight + EPSILON
    return n_found


def _sift(
    space: SearchSpace,
    texts: Texts,
    query: Query,
    stack: SearchStack,
    level: int,
    is_bucket: bool,
    start: int,
    stop: int,
    bound: float,
    held_class: int,
) -> int:
    """Add their differences to some nodes, or leaves, and keep those that stay within `bound`."""
    items, sums, kinds = stack.items, stack.sums, query.kinds
    last = len(space.levels) if is_bucket else level + 1
    while level < last and stop > start:
        codes = space.codes[len(space.nodes) + level * space.n_leaves if is_bucket else 0 :]
        if kinds[level] == _PARTIAL:
            _cache_differences(space, texts, query, level, codes, items[start:stop], held_class)
        # Graded differences drop few items at each level, so leaves take four levels at a time.
        is_wide = level + 4 <= last and kinds[level] == _WHOLE
        is_wide = is_wide and max(kinds[level + 1], kinds[level + 2], kinds[level + 3]) < _PARTIAL
        limit = bound - query.lower_bounds[level + (4 if is_wide else 1)]
        kept, step = start, space.n_leaves
        w0, row0 = query.weights[level], query.cache[query.rows[level] :]
        if is_wide:
            w1, row1 = query.weights[level + 1], query.cache[query.rows[level + 1] :]
            w2, row2 = query.weights[level + 2], query.cache[query.rows[level + 2] :]
            w3, row3 = query.weights[level + 3], query.cache[query.rows[level + 3] :]
            for i in range(start, stop):
                item = items[unsigned(i)]
                total = sums[unsigned(i)] + w0 * row0[unsigned(codes[unsigned(item)])]
                total += w1 * row1[unsigned(codes[unsigned(item + step)])]
                total += w2 * row2[unsigned(codes[unsigned(item + 2 * step)])]
                total += w3 * row3[unsigned(codes[unsigned(item + 3 * step)])]
                items[unsigned(kept)], sums[unsigned(kept)] = item, total
                kept += total <= limit
        else:
            for i in range(start, stop):
                item = items[unsigned(i)]
                total = sums[unsigned(i)] + w0 * row0[unsigned(codes[unsigned(item)])]
                items[unsigned(kept)], sums[unsigned(kept)] = item, total
                kept += total <= limit
        level, stop = level + (4 if is_wide else 1), kept
    return stop


def _cache_differences(
    space: SearchSpace,
    texts: Texts,
    query: Query,
    level: int,
    codes: I32,
    items: I32,
    held_class: int,
) -> None:
    """SearchWorkspace out the differences that some items need and the cache lacks."""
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
    metric, first = space.levels[level, METRIC], space.levels[level, FIRST_VALUE]
    totals, held = space.value_totals, -1 if space.settings.is_sloppy else held_class
    if code == own:
        return 0.0
    if totals[first + code] < space.settings.min_frequency:
        return 1.0
    return class_difference(metric, space.value_counts, totals, first + own, first + code, held)


def _nearest_on_top(stack: SearchStack, start: int, stop: int, level: int) -> None:
    items, sums, levels = stack
    best = stop - 1
    for i in range(start, stop):
        levels[unsigned(i)] = level
        best = i if sums[unsigned(i)] < sums[unsigned(best)] else best
    if stop > start:
        items[best], items[stop - 1] = items[stop - 1], items[best]
        sums[best], sums[stop - 1] = sums[stop - 1], sums[best]


def _add_neighbours(
    space: SearchSpace,
    stack: SearchStack,
    start: int,
    stop: int,
    nearest: Nearest,
    k: int,
    n_found: int,
    n_hits: int,
    held: int,
) -> tuple[int, int]:
    """Put the entries of some leaves among the nearest, if they are near enough."""
    trie, exemplar_weights = space.trie, space.exemplar_weights
    distances, heads, links = nearest
    for i in range(start, stop):
        leaf = len(space.nodes) - space.n_leaves + stack.items[i]
        distance = stack.sums[i]
        if n_found == k and not len(exemplar_weights) and distance - distances[k - 1] >= EPSILON:
            continue
        for entry in range(trie.entries[leaf], trie.entries[leaf + 1]):
            if len(exemplar_weights):
                distance = stack.sums[i] / (exemplar_weights[entry - len(trie.counts)] + EPSILON)
            rank = n_found
            while rank > 0 and distance - distances[rank - 1] < EPSILON:
                rank -= 1
            if rank == k or trie.counts[entry] <= (entry == held):
                continue
            if rank == n_found or distances[rank] - distance >= EPSILON:
                n_found = min(n_found + 1, k)
                for j in range(n_found - 1, rank, -1):
                    distances[j], heads[j] = distances[j - 1], heads[j - 1]
                distances[rank], heads[rank] = distance, -1
            links[n_hits, 0], links[n_hits, 1] = entry, heads[rank]
            heads[rank] = n_hits
            n_hits += 1
    return n_found, n_hits
