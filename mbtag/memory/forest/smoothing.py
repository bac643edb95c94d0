"""Turn the counts at a node into votes.

With counts c at a node, k = 2 x the number of classes seen there, and the parent's distribution p,
the node's distribution is q = (c + k p) / (n + k). Its vote for a class is log(q / p), which up to
a constant is log(1 + c / (k p)): zero for every class not seen there, so votes are as sparse as
the counts.
"""

import math
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import (
    F32,
    U8,
)
from mbtag.base.jit.intrinsics import unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.memory.trie import ROOT, Trie

VOTE_UNIT = 1 / 16  # votes are stored as bytes, in this unit


class MinCounts(NamedTuple):
    """The cases that a node below a tree's first level needs, to be kept."""

    cases: int
    if_pure: int = 1  # where all cases at its parent have one class, so that it adds little


def compute_votes(trie: Trie, min_counts: MinCounts) -> U8:
    """The vote of each entry of the joined trees, in VOTE_UNITs."""
    votes = np.zeros(len(trie.counts), np.uint8)
    _weigh(trie, min_counts, np.empty(len(votes), np.float32), votes)
    return votes


@kernel
def _weigh(trie: Trie, min_counts: MinCounts, shares: F32, votes: U8) -> None:
    """Fill in `shares[entry]`, which is q above, and the zeroed `votes[entry]`."""
    parents, entries, classes, counts = trie.parents, trie.entries, trie.classes, trie.counts
    for node in range(1, len(parents)):
        start, end, parent = entries[node], entries[node + 1], parents[node]
        total = k = 0
        for entry in range(start, end):
            total += counts[unsigned(entry)]
            if counts[unsigned(entry)] > 0:
                k += 2
        if parent == ROOT:
            for entry in range(start, end):
                shares[entry] = counts[entry] / total
        elif parents[parent] == ROOT or _is_kept(trie, parent, total, min_counts):
            above, last = widen(entries[parent]), widen(entries[parent + 1])
            for entry in range(start, end):
                above = find_entry(trie, above, last, classes[unsigned(entry)])
                if counts[entry] > 0:
                    expected = k * shares[unsigned(above)]
                    shares[entry] = (counts[entry] + expected) / (total + k)
                    vote = math.log(np.float32(1 + counts[entry] / expected)) / VOTE_UNIT
                    votes[entry] = min(vote + 0.5, 255)


def _is_kept(trie: Trie, parent: int, total: int, min_counts: MinCounts) -> bool:
    """Whether growing would keep a child of `parent` that has `total` cases."""
    if total < min_counts.cases or total >= min_counts.if_pure:
        return total >= min_counts.cases
    n_classes = 0
    for entry in range(trie.entries[parent], trie.entries[parent + 1]):
        if trie.counts[entry] > 0:
            n_classes += 1
        if n_classes > 1:
            return True
    return False


def find_entry(trie: Trie, start: int, end: int, label: int) -> int:
    """The entry for a class that is among those of `start:end`."""
    while end - start > 64:  # a scan alone would take time quadratic in the number of classes
        middle = (start + end) >> 1
        start, end = (middle, end) if trie.classes[unsigned(middle)] <= label else (start, middle)
    while trie.classes[unsigned(start)] != label:
        start += 1
    return start
