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

# A node is wide with more classes than this, and than a 32nd of all, so rows take bounded room.
_NARROW = 3


class VoteTable(NamedTuple):
    """A forest as voting needs it, built on loading.

    A narrow node's votes are read entry by entry. A wide node's are also spread out in a row with
    a place for every class, so that a few candidates can look up their own.
    """

    nodes: I64  # [node] its code; see `unpack`
    trie: Trie
    votes: U8
    rows: U8x2  # [wide node, class]

    @staticmethod
    def of(trie: Trie, votes: U8, n_classes: int) -> "VoteTable":
        widest = max(_NARROW, n_classes // 32)
        n_wide = np.count_nonzero(trie.entries[1:] - trie.entries[:-1] > widest)
        rows = np.zeros((n_wide, n_classes), np.uint8)
        vote_table = VoteTable(np.empty(trie.n_nodes, np.int64), trie, votes, rows)
        _index_nodes(vote_table, widest)
        return vote_table

    def without(
        self, levels: I32x2, nodes: I32x2, classes: I32, min_counts: MinCounts
    ) -> "VoteTable":
        """The vote_table as they would be without the cases that matched `nodes[level, case]`."""
        trie = self.trie._replace(counts=self.trie.counts.copy())
        # A case was also counted at the root of each tree, above the tree's first level.
        roots = np.maximum(trie.parents[nodes[levels[:, ABOVE] == TOP]], ROOT)
        for matched in (roots, nodes):
            _forget(trie, matched, classes)
        return VoteTable.of(trie, compute_votes(trie, min_counts), self.rows.shape[1])


def unpack(code: int) -> tuple[bool, int, int, int]:
    """Whether a node is wide, its row or else its first entry, its width if not, and its bucket.

    The bucket is in the low bits, with room to add a level x N_BUCKETS to it.
    """
    return code < 0, (code >> 32) & 0x7FFFFFFF, (code >> 20) & 0xFFF, code & 0xFFFFF


@kernel
def _index_nodes(vote_table: VoteTable, widest: int) -> None:
    trie, n_wide = vote_table.trie, 0
    for node in range(len(trie.parents)):
        start, end = widen(trie.entries[node]), widen(trie.entries[node + 1])
        total = bucket = 0
        for entry in range(start, end):
            total += trie.counts[unsigned(entry)]
        for least in BUCKET_STARTS:
            bucket += total >= least
        if end - start <= widest:
            vote_table.nodes[node] = (start << 32) | ((end - start) << 20) | bucket
        else:
            for entry in range(start, end):
                vote_table.rows[n_wide, trie.classes[entry]] = vote_table.votes[entry]
            vote_table.nodes[node] = (-1 << 63) | (n_wide << 32) | bucket
            n_wide += 1


@kernel
def _forget(trie: Trie, nodes: I32x2, classes: I32) -> None:
    """Take away each case from the nodes that counted it."""
    for level in range(len(nodes)):
        for case in range(len(classes)):
            node = nodes[level, case]
            if node != ROOT:
                start, end = trie.entries[unsigned(node)], trie.entries[unsigned(node + 1)]
                trie.counts[
                    unsigned(find_entry(trie, widen(start), widen(end), classes[case]))
                ] -= 1
