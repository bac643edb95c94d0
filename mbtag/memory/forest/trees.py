"""The trees of a forest, and how they are grown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, U8, Flags, I32x2, are_within, owners_of
from mbtag.base.errors import DataError, require
from mbtag.base.parallel import parallel_map
from mbtag.memory.forest.smoothing import MinCounts, compute_votes
from mbtag.memory.trie import ROOT, Builder, Trie, join

# The columns of `Forest.levels`.
ABOVE, FEATURE, BASE, TREE = range(4)
TOP = -1  # above the first level of a tree

Tree = tuple[int, Sequence[int]]  # the case base that it is grown from, and its features


class Forest(NamedTuple):
    """Trees that start alike share those levels. A node's value is value x levels + level."""

    trie: Trie  # the joined trees; their roots have no entries that vote
    levels: I32x2  # [level] the level above it, its feature, its case base and its tree
    votes: U8  # [entry]

    def node_levels(self) -> I32:
        """The level of each node. That of a root means nothing."""
        return self.trie.values % max(len(self.levels), 1)

    def keeping(self, wanted: Flags) -> "Forest":
        """The nodes that have a `wanted[entry]`, and those above them, with all their entries."""
        owners = owners_of(self.trie.entries)[wanted]
        return self.pruned(np.bincount(owners, minlength=self.trie.n_nodes) > 0)

    def pruned(self, wanted: Flags) -> "Forest":
        """The forest of each `wanted[node]` and those above it."""
        trie, kept = self.trie.pruned(wanted)
        return self._replace(trie=trie, votes=self.votes[kept[owners_of(self.trie.entries)]])

    def check(self) -> None:
        levels = self.levels
        require(levels.shape[1] == TREE + 1 and len(self.votes) == len(self.trie.counts), "forest")
        require((levels[:, ABOVE] < np.arange(len(levels))).all(), "forest levels")
        require(are_within(levels[:, ABOVE], len(levels), TOP), "forest levels")


def plan_levels(trees: Sequence[Tree]) -> I32x2:
    paths: dict[tuple[int, ...], int] = {}
    rows: list[tuple[int, int, int, int]] = []
    roots: dict[tuple[int, int], int] = {}
    for base, features in trees:
        tree, above = roots.setdefault((base, features[0]), len(roots)), TOP
        for depth, feature in enumerate(features):
            path = (base, *features[: depth + 1])
            if path not in paths:
                paths[path] = len(rows)
                rows.append((above, feature, base, tree))
            above = paths[path]
    return np.array(rows, np.int32).reshape(-1, TREE + 1)


def grow(
    levels: I32x2, bases: Sequence[tuple[I32x2, I32]], n_classes: int, min_counts: MinCounts
) -> Forest:
    """Grow the trees from their bases of (cases, classes)."""

    def grow_tree(tree: int) -> Trie:
        own = np.flatnonzero(levels[:, TREE] == tree).tolist()
        cases, classes = bases[levels[own[0], BASE]]
        builder = Builder(classes, n_classes)
        frontiers = {TOP: builder.root}
        for level in own:
            above, feature = levels[level, [ABOVE, FEATURE]]
            frontiers[level] = builder.split(frontiers[above], cases[feature])
        trie = builder.trie()
        if (int(trie.values.max()) + 1) * len(levels) >= 2**31:
            raise DataError("the corpus has too many distinct words for this many trees")
        sizes = [len(frontier.bounds) - 1 for frontier in frontiers.values()]
        trie.values[:] = trie.values * len(levels) + np.repeat([0, *own], sizes)
        needed = np.where(
            np.diff(trie.entries)[trie.parents] > 1, min_counts.cases, max(min_counts)
        )
        return trie.pruned((trie.totals() >= needed) | (trie.parents == ROOT))[0]

    n_trees = levels[:, TREE].max(initial=-1) + 1
    trie = join(parallel_map(grow_tree, range(n_trees)))[0]
    return Forest(trie=trie, levels=levels, votes=compute_votes(trie, min_counts))
