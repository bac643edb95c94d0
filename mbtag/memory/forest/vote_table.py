"""A forest's votes, laid out so that those of a matched node are quick to read."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, U8, I32x2, U8x2
from mbtag.base.jit.intrinsics import unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.memory.forest.smoothing import MinCounts, compute_votes, find_entry
from mbtag.memory.forest.trees import ABOVE, TOP
from mbtag.memory.trie import ROOT, Trie

BUCKET_STARTS = (2, 4, 12, 48)  # nodes with like numbers of cases share a weight
N_BUCKETS = len(BUCKET_STARTS) + 1

# A node is wide with more classes than this, and than a 32nd of all, so rows stay few.
_NARROW = 3

# All that voting needs to know of a node is packed in one 64-bit code, which is one memory read:
#   bit 63      set for a wide node, which makes the code negative
#   bits 32-62  its place: the row of a wide node, or the first entry of a narrow one
#   bits 20-31  its width: the number of entries of a narrow node, and 0 for a wide one
#   bits 0-19   its bucket, with bits to spare, so that level x N_BUCKETS can be added to the code
_WIDE_BIT = -1 << 63
_PLACE_SHIFT, _PLACE_MASK = 32, (1 << 31) - 1
_WIDTH_SHIFT, _WIDTH_MASK = 20, (1 << 12) - 1
_BUCKET_MASK = (1 << 20) - 1
NEXT_ENTRY = (1 << _PLACE_SHIFT) - (1 << _WIDTH_SHIFT)  # added to a narrow code, drops one entry


class VoteTable(NamedTuple):
    """A forest as voting needs it, built on loading.

    A narrow node's votes are read entry by entry. A wide node's are also spread out in a row with
    a place for every class, so that a few candidates can look up their own.
    """

    codes: I64  # [node]
    trie: Trie
    votes: U8  # [entry]
    rows: U8x2  # [wide node, class]

    @staticmethod
    def of(trie: Trie, votes: U8, n_classes: int) -> "VoteTable":
        widest = max(_NARROW, n_classes // 32)
        n_wide = np.count_nonzero(trie.entries[1:] - trie.entries[:-1] > widest)
        rows = np.zeros((n_wide, n_classes), np.uint8)
        codes = np.empty(trie.n_nodes, np.int64)
        vote_table = VoteTable(codes=codes, trie=trie, votes=votes, rows=rows)
        _index_nodes(vote_table, widest)
        return vote_table

    def without(
        self, levels: I32x2, nodes: I32x2, classes: I32, min_counts: MinCounts
    ) -> "VoteTable":
        """The table as it would be without the cases that matched `nodes[level, case]`."""
        trie = self.trie._replace(counts=self.trie.counts.copy())
        # A case was also counted at the root of each tree, above the tree's first level.
        roots = np.maximum(trie.parents[nodes[levels[:, ABOVE] == TOP]], ROOT)
        for matched in (roots, nodes):
            _forget(trie, matched, classes)
        return VoteTable.of(trie, compute_votes(trie, min_counts), self.rows.shape[1])


def unpack(code: int) -> tuple[bool, int, int, int]:
    """Whether a node is wide, and its place, width and bucket. For use in kernels."""
    place = (code >> _PLACE_SHIFT) & _PLACE_MASK
    width = (code >> _WIDTH_SHIFT) & _WIDTH_MASK
    return code < 0, place, width, code & _BUCKET_MASK


@kernel
def _index_nodes(vote_table: VoteTable, widest: int) -> None:
    """Fill in `codes`, and the zeroed `rows` for nodes with more than `widest` entries."""
    trie, n_wide = vote_table.trie, 0
    for node in range(len(trie.parents)):
        start, end = widen(trie.entries[node]), widen(trie.entries[node + 1])
        total = bucket = 0
        for entry in range(start, end):
            total += trie.counts[unsigned(entry)]
        for least in BUCKET_STARTS:
            if total >= least:
                bucket += 1
        width = end - start
        if width <= widest:
            vote_table.codes[node] = (start << _PLACE_SHIFT) | (width << _WIDTH_SHIFT) | bucket
        else:
            for entry in range(start, end):
                vote_table.rows[n_wide, trie.classes[entry]] = vote_table.votes[entry]
            vote_table.codes[node] = _WIDE_BIT | (n_wide << _PLACE_SHIFT) | bucket
            n_wide += 1


@kernel
def _forget(trie: Trie, nodes: I32x2, classes: I32) -> None:
    """Take away `classes[case]` from the counts at `nodes[level, case]`, unless that is ROOT."""
    for level in range(len(nodes)):
        for case in range(len(classes)):
            node = nodes[level, case]
            if node != ROOT:
                start, end = trie.entries[unsigned(node)], trie.entries[unsigned(node + 1)]
                entry = find_entry(trie, widen(start), widen(end), classes[case])
                trie.counts[unsigned(entry)] -= 1
