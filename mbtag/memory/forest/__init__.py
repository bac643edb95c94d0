"""Many short IGTrees over one case base, in which every matched node votes.

With counts c at a node, k = 2 x the number of classes seen there, and the parent's distribution p,
the node's distribution is q = (c + k p) / (n + k). Its vote for a class is log(q / p), which up to
a constant is log(1 + c / (k p)): zero for every class not seen there, so votes are as sparse as
the counts.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import (
    F32,
    I32,
    I64,
    U8,
    Array,
    I32x2,
    U8x2,
    are_within,
    offsets_of,
    ranges,
)
from mbtag.base.errors import DataError, require
from mbtag.base.jit.intrinsics import prefetch, unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.base.parallel import parallel_map
from mbtag.memory.trie import AHEAD, ROOT, Arcs, Builder, Trie, child, children, join

VOTE_UNIT = 1 / 16  # votes are stored as bytes, in this unit
BUCKET_STARTS = (2, 4, 12, 48)  # nodes with like numbers of cases share a weight
N_BUCKETS = len(BUCKET_STARTS) + 1

# The columns of `Forest.levels`.
ABOVE, FEATURE, BASE, TREE = range(4)
TOP = -1  # above the first level of a tree

# A node is wide with more classes than this, and than a 32nd of all, so rows take bounded room.
_NARROW = 3
BLOCK = 256  # cases that take a level together, so that their cache misses overlap

Tree = tuple[int, Sequence[int]]  # the case base that it is grown from, and its features


class Forest(NamedTuple):
    """Trees that start alike share those levels. A node's value is value x levels + level."""

    trie: Trie  # the joined trees; their roots have no entries that vote
    levels: I32x2  # [level] the level above it, its feature, its case base and its tree
    votes: U8  # [entry]

    def check(self) -> None:
        levels = self.levels
        require(levels.shape[1] == TREE + 1 and len(self.votes) == len(self.trie.counts), "forest")
        require((levels[:, ABOVE] < np.arange(len(levels))).all(), "forest levels")
        require(are_within(levels[:, ABOVE], len(levels), TOP), "forest levels")


class MinCounts(NamedTuple):
    """The cases that a node below a tree's first level needs, to be kept."""

    cases: int
    if_pure: int = 1  # where all cases at its parent have one class, so that it adds little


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
    levels: I32x2, bases: Sequence[tuple[I32x2, I32]], n_classes: int, fewest: MinCounts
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
        needed = np.where(np.diff(trie.entries)[trie.parents] > 1, fewest.cases, max(fewest))
        return trie.pruned((trie.totals() >= needed) | (trie.parents == ROOT))[0]

    n_trees = levels[:, TREE].max(initial=-1) + 1
    trie = join(parallel_map(grow_tree, range(n_trees)))[0]
    forest = Forest(trie, levels, np.zeros(len(trie.counts), np.uint8))
    _weigh(trie, trie.counts, fewest, np.empty(len(trie.counts), np.float32), forest.votes)
    return forest


class VoteTable(NamedTuple):
    """A forest as voting needs it, built on loading.

    A narrow node's votes are read entry by entry. A wide node's are also spread out in a row with
    a place for every class, so that a few candidates can look up their own.
    """

    nodes: I64  # [node] its ballot; see `unpack`
    trie: Trie
    votes: U8
    rows: U8x2  # [wide node, class]

    @staticmethod
    def of(trie: Trie, votes: U8, n_classes: int) -> "VoteTable":
        widest = max(_NARROW, n_classes // 32)
        n_wide = np.count_nonzero(trie.entries[1:] - trie.entries[:-1] > widest)
        rows = np.zeros((n_wide, n_classes), np.uint8)
        ballots = VoteTable(np.empty(trie.n_nodes, np.int64), trie, votes, rows)
        _index_nodes(ballots, widest)
        return ballots

    def without(self, levels: I32x2, nodes: I32x2, classes: I32, fewest: MinCounts) -> "VoteTable":
        """The ballots as they would be without the cases that matched `nodes[level, case]`."""
        trie = self.trie._replace(counts=self.trie.counts.copy())
        # A case was also counted at the root of each tree, above the tree's first level.
        roots = np.maximum(trie.parents[nodes[levels[:, ABOVE] == TOP]], ROOT)
        for matched in (roots, nodes):
            _forget(trie, matched, classes)
        votes = np.zeros(len(trie.counts), np.uint8)
        _weigh(trie, trie.counts, fewest, np.empty(len(votes), np.float32), votes)
        return VoteTable.of(trie, votes, self.rows.shape[1])


class Matcher(NamedTuple):
    """A forest as matching needs it, built on loading."""

    arcs: Arcs
    levels: I32x2

    @staticmethod
    def of(forest: Forest) -> "Matcher":
        return Matcher(Arcs.of(forest.trie), forest.levels)

    def match(self, cases: I32x2, n_bases: I32) -> I32x2:
        """`nodes[level, case]`, or ROOT for no match. A case asks only its first `n_bases`."""
        nodes = np.empty((len(self.levels), cases.shape[1]), np.int32)
        match_into(self, cases, n_bases, nodes, np.empty((3, BLOCK + AHEAD), np.int32))
        return nodes


@kernel
def match_into(matcher: Matcher, cases: I32x2, n_bases: I32, nodes: I32x2, scratch: I32x2) -> None:
    arcs, levels = matcher
    parents, keys, homes = scratch[0], scratch[1], scratch[2]
    for start in range(0, cases.shape[1], BLOCK):
        end = min(start + BLOCK, cases.shape[1])
        for level in range(len(levels)):
            above, values = levels[level, ABOVE], cases[levels[level, FEATURE]][start:end]
            if above == TOP:
                root = max(child(arcs, ROOT, levels[level, TREE]), ROOT)
                base, asks = levels[level, BASE], n_bases[start:end]
                for i in range(end - start):
                    parents[i] = root if base < asks[i] else ROOT
            sources = parents if above == TOP else nodes[above][start:end]
            for i in range(end - start):
                # No arc has the key -1, so a path that has ended needs no branch.
                goes = (sources[i] != ROOT) & (values[i] >= 0)
                keys[i] = values[i] * len(levels) + level if goes else -1
            children(arcs, sources, keys, nodes[level][start:end], homes)


def unpack(ballot: int) -> tuple[bool, int, int, int]:
    """Whether a node is wide, its row or else its first entry, its width if not, and its bucket.

    The bucket is in the low bits, with room to add a level x N_BUCKETS to it.
    """
    return ballot < 0, (ballot >> 32) & 0x7FFFFFFF, (ballot >> 20) & 0xFFF, ballot & 0xFFFFF


@kernel
def _index_nodes(ballots: VoteTable, widest: int) -> None:
    trie, n_wide = ballots.trie, 0
    for node in range(len(trie.parents)):
        start, end = widen(trie.entries[node]), widen(trie.entries[node + 1])
        total = bucket = 0
        for entry in range(start, end):
            total += trie.counts[unsigned(entry)]
        for least in BUCKET_STARTS:
            bucket += total >= least
        if end - start <= widest:
            ballots.nodes[node] = (start << 32) | ((end - start) << 20) | bucket
        else:
            for entry in range(start, end):
                ballots.rows[n_wide, trie.classes[entry]] = ballots.votes[entry]
            ballots.nodes[node] = (-1 << 63) | (n_wide << 32) | bucket
            n_wide += 1


def _seek(trie: Trie, start: int, end: int, label: int) -> int:
    """The entry for a class that is among those of `start:end`."""
    while end - start > 64:  # a scan alone would take time quadratic in the number of classes
        middle = (start + end) >> 1
        start, end = (middle, end) if trie.classes[unsigned(middle)] <= label else (start, middle)
    while trie.classes[unsigned(start)] != label:
        start += 1
    return start


@kernel
def _forget(trie: Trie, nodes: I32x2, classes: I32) -> None:
    """Take away each case from the nodes that counted it."""
    for level in range(len(nodes)):
        for case in range(len(classes)):
            node = nodes[level, case]
            if node != ROOT:
                start, end = trie.entries[unsigned(node)], trie.entries[unsigned(node + 1)]
                trie.counts[unsigned(_seek(trie, widen(start), widen(end), classes[case]))] -= 1


@kernel
def _weigh(trie: Trie, counts: I32, fewest: MinCounts, shares: F32, votes: U8) -> None:
    """Fill in each entry's smoothed share of its node, and its vote."""
    parents, entries, classes = trie.parents, trie.entries, trie.classes
    for node in range(1, len(parents)):
        start, end, parent = entries[node], entries[node + 1], parents[node]
        total = k = 0
        for entry in range(start, end):
            total += counts[unsigned(entry)]
            k += 2 * (counts[unsigned(entry)] > 0)
        if parent == ROOT:
            for entry in range(start, end):
                shares[entry] = counts[entry] / total
        elif parents[parent] == ROOT or _is_kept(trie, counts, parent, total, fewest):
            above, last = widen(entries[parent]), widen(entries[parent + 1])
            for entry in range(start, end):
                above = _seek(trie, above, last, classes[unsigned(entry)])
                if counts[entry] > 0:
                    expected = k * shares[unsigned(above)]
                    shares[entry] = (counts[entry] + expected) / (total + k)
                    vote = math.log(np.float32(1 + counts[entry] / expected)) / VOTE_UNIT
                    votes[entry] = min(vote + 0.5, 255)


def _is_kept(trie: Trie, counts: I32, parent: int, total: int, fewest: MinCounts) -> bool:
    if total < fewest.cases or total >= fewest.if_pure:
        return total >= fewest.cases
    n_classes = 0
    for entry in range(trie.entries[parent], trie.entries[parent + 1]):
        n_classes += counts[entry] > 0
        if n_classes > 1:
            return True
    return False


class CandidateVotes(NamedTuple):
    """Every vote for the candidates of some cases, as fitting and explaining need them."""

    offsets: I64  # [case + 1] its range of candidates
    classes: I32  # [candidate]
    votes: U8x2  # [candidate, level]
    buckets: U8x2  # [case, level]

    @staticmethod
    def gather(ballots: VoteTable, nodes: I32x2, offsets: I64, classes: I32) -> "CandidateVotes":
        n_levels, n_cases = nodes.shape
        votes = np.zeros((len(classes), n_levels), np.uint8)
        evidence = CandidateVotes(offsets, classes, votes, np.empty((n_cases, n_levels), np.uint8))
        _gather(ballots, nodes, evidence, np.full(ballots.rows.shape[1], -1, np.int32))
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
        return CandidateVotes(offsets_of(sizes), self.classes[rows], votes, buckets)


@kernel
def _gather(ballots: VoteTable, nodes: I32x2, evidence: CandidateVotes, places: I32) -> None:
    """`places` is scratch by class, all -1, and the votes are all 0."""
    offsets, classes, votes, buckets = evidence
    for case in range(len(buckets)):
        start, end = offsets[case], offsets[case + 1]
        for row in range(start, end):
            places[classes[row]] = row - start
        for level in range(len(nodes)):
            prefetch(ballots.nodes, nodes[level, min(case + 1, len(buckets) - 1)])
            ballot = ballots.nodes[unsigned(nodes[level, case])]
            is_wide, first, width, buckets[case, level] = unpack(ballot)
            if is_wide:
                for row in range(start, end):
                    votes[row, level] = ballots.rows[first, classes[row]]
            else:
                for entry in range(first, first + width):
                    place = places[ballots.trie.classes[entry]]
                    if place >= 0:
                        votes[start + place, level] = ballots.votes[entry]
        for row in range(start, end):
            places[classes[row]] = -1
