"""The one trie: cases with a common prefix of feature values share a path, and nodes hold counts.

IGTree, IB1, TRIBL, the forest and the affix tries of discovery differ only in how they walk it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, U16, Flags, I32x2, are_offsets, offsets_of, owners_of
from mbtag.base.errors import require
from mbtag.base.jit.intrinsics import prefetch, unsigned, widen
from mbtag.base.jit.kernels import kernel

ROOT = 0
NO_NODE = -1
MAX_CLASSES = 65_535
AHEAD = 24  # look-ups in flight

_CHILD = 0x7FFFFFFF


class Trie(NamedTuple):
    """Nodes as arrays. A parent precedes its children. `build` puts siblings together, by value."""

    parents: I32  # [node], NO_NODE for the root
    values: I32  # [node] the feature value that leads to it
    entries: I32  # [node + 1] its range in `classes` and `counts`
    classes: U16  # [entry] rising within a node
    counts: I32  # [entry] the cases of that class at or below the node

    @property
    def n_nodes(self) -> int:
        return len(self.parents)

    def check(self) -> None:
        """The owner checks `classes`, since only it knows how many there are."""
        n_nodes, parents = self.n_nodes, self.parents
        require(n_nodes == len(self.values) == len(self.entries) - 1 > 0, "trie size")
        require(len(self.classes) == len(self.counts), "trie size")
        require(are_offsets(self.entries, len(self.counts)), "trie entries")
        require(parents[ROOT] == NO_NODE and parents[1:].min(initial=0) >= 0, "trie root")
        require((parents < np.arange(n_nodes, dtype=np.int32)).all(), "trie order")
        require(self.counts.min(initial=0) >= 0, "trie counts")

    def distribution(self, node: int) -> dict[int, int]:
        span = slice(self.entries[node], self.entries[node + 1])
        return dict(zip(self.classes[span].tolist(), self.counts[span].tolist(), strict=True))

    def totals(self) -> I64:
        """The number of cases at each node."""
        return np.diff(offsets_of(self.counts)[self.entries])

    def depths(self) -> I32:
        depths = np.zeros(self.n_nodes, np.int32)
        _measure_depths(self.parents, depths)
        return depths

    def pruned(self, wanted: Flags) -> tuple["Trie", Flags]:
        """The trie of the wanted nodes and their ancestors, and which nodes those are."""
        kept = wanted.copy()
        _keep_ancestors(self.parents, kept)
        new_ids = np.append(np.cumsum(kept, dtype=np.int32) - 1, np.int32(NO_NODE))
        kept_entries = kept[owners_of(self.entries)]
        trie = Trie(
            parents=new_ids[self.parents[kept]],
            values=self.values[kept],
            entries=offsets_of(np.diff(self.entries)[kept]).astype(np.int32),
            classes=self.classes[kept_entries],
            counts=self.counts[kept_entries],
        )
        return trie, kept


class Frontier(NamedTuple):
    """The nodes of one level of a growing trie, with the cases that reach each."""

    first: int  # the first of its consecutive nodes
    order: I32  # cases, node by node
    bounds: I32  # [node + 1] its range in `order`


class Builder:
    """Grows a trie a level at a time. A case counts `repeats` times."""

    def __init__(self, classes: I32, n_classes: int, repeats: I32 | None = None) -> None:
        n_cases = len(classes)
        self._classes, self._n_classes = classes, n_classes
        self._repeats = np.ones(n_cases, np.int32) if repeats is None else repeats
        self._levels: list[tuple[I32, I32, I32, U16, I32]] = []
        self._n_nodes = 0
        everything = np.arange(n_cases, dtype=np.int32), np.array([0, n_cases], np.int32)
        self.root = self._add(np.array([NO_NODE], np.int32), np.zeros(1, np.int32), *everything)

    def split(self, frontier: Frontier, feature: I32) -> Frontier:
        """Give each node a child for each value that `feature[case]` has there, unless negative.

        Time is linear in the cases and in the largest value.
        """
        level = _Level(*(np.empty(len(frontier.order) + 1, np.int32) for _ in _Level._fields))
        scratch = np.zeros((2, int(feature.max(initial=0)) + 2), np.int32)
        n_nodes = _split(frontier, feature, scratch, level)
        parents, values = level.parents[:n_nodes].copy(), level.values[:n_nodes].copy()
        bounds = level.bounds[: n_nodes + 1]
        return self._add(parents, values, level.order[: bounds[-1]], bounds)

    def trie(self) -> Trie:
        parents, values, widths, seen, counts = map(np.concatenate, zip(*self._levels, strict=True))
        entries = offsets_of(widths).astype(np.int32)
        return Trie(parents=parents, values=values, entries=entries, classes=seen, counts=counts)

    def _add(self, parents: I32, values: I32, order: I32, bounds: I32) -> Frontier:
        frontier = Frontier(first=self._n_nodes, order=order, bounds=bounds)
        widths = np.empty(len(parents), np.int32)
        seen, counts = np.empty((2, len(order)), np.int32)
        sums = np.full(self._n_classes, -1, np.int32)
        n = _tally(frontier, self._classes, self._repeats, sums, widths, seen, counts)
        self._levels.append(
            (parents, values, widths, seen[:n].astype(np.uint16), counts[:n].copy())
        )
        self._n_nodes += len(parents)
        return frontier


def build(
    cases: I32x2, classes: I32, n_classes: int, repeats: I32 | None = None
) -> tuple[Trie, I32]:
    """The unpruned trie of `cases[feature, case]`, level by level, and the node where each ends.

    The first feature is tested at the root. A negative value ends a case's path early.
    """
    builder = Builder(classes, n_classes, repeats)
    frontier, ends = builder.root, np.zeros(len(classes), np.int32)
    for feature in cases:
        frontier = builder.split(frontier, feature)
        _mark_ends(frontier, ends)
    return builder.trie(), ends


def join(tries: Sequence[Trie]) -> tuple[Trie, I64]:
    """Several tries side by side, and where each starts. Trie i hangs from the root by value i."""
    starts = offsets_of([1, *(trie.n_nodes for trie in tries)])[1:]
    parents = [trie.parents + np.int32(start) for trie, start in zip(tries, starts, strict=False)]
    widths = [np.diff(trie.entries) for trie in tries]
    joined = Trie(
        parents=np.concatenate([np.array([NO_NODE], np.int32), *parents]),
        values=np.concatenate([np.zeros(1, np.int32), *(trie.values for trie in tries)]),
        entries=offsets_of(np.concatenate([[0], *widths])).astype(np.int32),
        classes=np.concatenate([np.empty(0, np.uint16), *(trie.classes for trie in tries)]),
        counts=np.concatenate([np.empty(0, np.int32), *(trie.counts for trie in tries)]),
    )
    joined.parents[starts[:-1]] = ROOT
    joined.values[starts[:-1]] = np.arange(len(tries))
    return joined, starts


class Arcs(NamedTuple):
    """A hash table from (node, value) to child, built on loading.

    `slots` has a power of two of triples (node, value, child), under half of them in use. The
    root is no node's child, so a child of ROOT marks a free slot. The child's sign bit is set if
    another arc had to pass on to the next slot.
    """

    slots: I32
    shift: int  # takes a 32-bit hash to a slot

    @staticmethod
    def of(trie: Trie) -> "Arcs":
        bits = trie.n_nodes.bit_length() + 1
        arcs = Arcs(np.zeros(3 << bits, np.int32), 32 - bits)
        # Nodes with several classes tend to be asked for most, so they get their slots first.
        is_mixed = trie.entries[2:] - trie.entries[1:-1] > 1
        for nodes in (is_mixed, ~is_mixed):
            _fill(arcs, nodes.nonzero()[0].astype(np.int32) + 1, trie.parents, trie.values)
        return arcs

    def descend(self, cases: I32x2) -> I32:
        """For each of `cases[feature, case]`, the last node on its path."""
        nodes = np.empty(cases.shape[1], np.int32)
        _descend(self, cases, nodes)
        return nodes


def _home(arcs: Arcs, node: int, value: int) -> int:
    """In 32 bits throughout, so that a loop of these fills vector registers."""
    key = (node * 0x2C1B3C6D + value * 0x297A2D39) & 0xFFFFFFFF
    return 3 * ((((key ^ (key >> 15)) * 0x61C88647) & 0xFFFFFFFF) >> (arcs.shift & 31))


def _differs(slots: I32, slot: int, node: int, value: int) -> bool:
    return ((slots[unsigned(slot)] ^ node) | (slots[unsigned(slot + 1)] ^ value)) != 0


def _next(slots: I32, slot: int) -> int:
    return slot + 3 if slot + 3 < len(slots) else 0


def child(arcs: Arcs, node: int, value: int) -> int:
    """The child of `node` for `value`, or NO_NODE. For use in kernels."""
    slots, slot = arcs.slots, _home(arcs, node, value)
    while _differs(slots, slot, node, value):
        if slots[unsigned(slot + 2)] >= 0:
            return NO_NODE
        slot = _next(slots, slot)
    found = slots[unsigned(slot + 2)] & _CHILD
    return found if found != ROOT else NO_NODE


def children(arcs: Arcs, nodes: I32, values: I32, found: I32, homes: I32) -> None:
    """`child` for many arcs, with ROOT for none. For use in kernels.

    It is several times as fast: cache misses overlap, and only collisions take a branch. `homes`
    is scratch, with AHEAD more items than there are arcs.
    """
    slots, n_collisions = arcs.slots, 0
    for i in range(len(found)):
        homes[i] = _home(arcs, nodes[i], values[i])
    for i in range(AHEAD):
        prefetch(slots, homes[i] + 1)
    for i in range(len(found)):
        prefetch(slots, homes[i + AHEAD] + 1)
        home = homes[i]
        misses = -widen(_differs(slots, home, nodes[i], values[i]))  # all ones, or zero
        entry = widen(slots[unsigned(home + 2)])
        found[i] = entry & _CHILD & ~misses
        homes[unsigned(n_collisions)] = i  # kept only if the count below grows
        n_collisions += (entry & misses) < 0
    for j in range(n_collisions):
        i = unsigned(homes[j])
        found[i] = max(child(arcs, nodes[i], values[i]), ROOT)


@kernel
def _fill(arcs: Arcs, nodes: I32, parents: I32, values: I32) -> None:
    """Enter the arcs to `nodes` into the table, given `parents[node]` and `values[node]`."""
    slots = arcs.slots
    for i in range(len(nodes)):
        node, ahead = nodes[i], nodes[min(i + AHEAD, len(nodes) - 1)]
        prefetch(slots, _home(arcs, parents[ahead], values[ahead]) + 1)
        parent, value = parents[node], values[node]
        slot = _home(arcs, parent, value)
        while slots[slot + 2] != ROOT and _differs(slots, slot, parent, value):
            slots[slot + 2] |= ~_CHILD
            slot = _next(slots, slot)
        if slots[slot + 2] == ROOT:
            slots[slot], slots[slot + 1], slots[slot + 2] = parent, value, node


@kernel
def _descend(arcs: Arcs, cases: I32x2, nodes: I32) -> None:
    """Fill in `nodes[case]` with the last node on the path of `cases[feature, case]`."""
    for case in range(len(nodes)):
        node = ROOT
        for feature in range(len(cases)):
            below = child(arcs, node, cases[feature, case])
            if below == NO_NODE:
                break
            node = below
        nodes[case] = node


@kernel
def _measure_depths(parents: I32, depths: I32) -> None:
    """Fill in the zeroed `depths[node]` from `parents[node]`."""
    for node in range(1, len(parents)):
        depths[node] = depths[parents[node]] + 1


@kernel
def _keep_ancestors(parents: I32, kept: Flags) -> None:
    """Also set `kept[node]` for the root and for every ancestor of a kept node."""
    kept[ROOT] = True
    for node in range(len(parents) - 1, 0, -1):
        kept[parents[node]] |= kept[node]


class _Level(NamedTuple):
    order: I32
    bounds: I32
    parents: I32
    values: I32


def _sort(items: I32) -> None:
    """Shell sort, since numba's own sort allocates."""
    gap = 1
    while gap < len(items) // 3:
        gap = 3 * gap + 1
    while gap > 0:
        for i in range(gap, len(items)):
            item, j = items[i], i
            while j >= gap and items[j - gap] > item:
                items[j] = items[j - gap]
                j -= gap
            items[j] = item
        gap //= 3


@kernel
def _split(frontier: Frontier, feature: I32, scratch: I32x2, level: _Level) -> int:
    """Sort each node's cases into children by `feature[case]`, and return how many there are.

    It is a counting sort, which fills in `level`. `scratch` has two zeroed rows by value.
    """
    first, order, bounds = frontier
    places, seen = scratch[0], scratch[1]
    n_nodes = n_placed = 0
    for parent in range(len(bounds) - 1):
        cases = order[bounds[parent] : bounds[parent + 1]]
        n_seen = 0
        for case in cases:
            value = feature[unsigned(case)]
            if value >= 0:
                seen[n_seen] = value
                n_seen += places[value] == 0
                places[value] += 1
        _sort(seen[:n_seen])
        for value in seen[:n_seen]:
            level.parents[n_nodes], level.values[n_nodes] = first + parent, value
            level.bounds[n_nodes] = n_placed
            places[value], n_placed = n_placed, n_placed + places[value]
            n_nodes += 1
        for case in cases:
            value = feature[unsigned(case)]
            if value >= 0:
                level.order[unsigned(places[value])] = case
                places[value] += 1
        for value in seen[:n_seen]:
            places[value] = 0
    level.bounds[n_nodes] = n_placed
    return n_nodes


@kernel
def _tally(
    frontier: Frontier, classes: I32, repeats: I32, sums: I32, widths: I32, seen: I32, counts: I32
) -> int:
    """Count `classes[case]` at each node, `repeats[case]` times. Returns the number of entries.

    It fills in `widths[node]`, `seen[entry]` and `counts[entry]`. `sums[class]` is scratch, all -1.
    """
    _, order, bounds = frontier
    n_entries = 0
    for node in range(len(widths)):
        start = n_entries
        for case in order[bounds[node] : bounds[node + 1]]:
            label = classes[unsigned(case)]
            if sums[label] < 0:
                sums[label] = 0
                seen[n_entries] = label
                n_entries += 1
            sums[label] += repeats[unsigned(case)]
        _sort(seen[start:n_entries])
        for entry in range(start, n_entries):
            counts[entry] = sums[seen[entry]]
            sums[seen[entry]] = -1
        widths[node] = n_entries - start
    return n_entries


@kernel
def _mark_ends(frontier: Frontier, ends: I32) -> None:
    """Set `ends[case]` to its node, for each case that reaches the frontier."""
    first, order, bounds = frontier
    for node in range(len(bounds) - 1):
        for case in order[bounds[node] : bounds[node + 1]]:
            ends[unsigned(case)] = first + node
