"""Score five classes or fewer with one addition for each matched node.

A softmax needs only how far each class is from the first. Those four differences fit into one
64-bit integer, 16 bits each, and adding such integers adds all four at once. A sum would have to
pass 250 of the largest votes to spill over into its neighbour.
"""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, F32x2, I32x2
from mbtag.base.jit.intrinsics import unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.memory.forest.fitted_votes import FittedForest
from mbtag.memory.trie import Trie

MAX_CLASSES = 5

_BITS = 16
_HALF, _MASK = 1 << (_BITS - 1), (1 << _BITS) - 1
_ONE_OF_EACH = 0x0001_0001_0001_0001


class PackedScorer(NamedTuple):
    """It stands in for a `Scorer`, whose scores differ from these by a constant for each case."""

    differences: I64  # [node]
    unit: float
    n_classes: int

    @staticmethod
    def of(fitted: FittedForest) -> "PackedScorer":
        differences = np.zeros(fitted.forest.trie.n_nodes, np.int64)
        _pack(fitted.forest.trie, fitted.forest.votes, differences)
        return PackedScorer(differences=differences, unit=fitted.unit, n_classes=fitted.n_classes)

    def scores(self, nodes: I32x2) -> F32x2:
        scores = np.empty((nodes.shape[1], self.n_classes), np.float32)
        _score(self, nodes, np.zeros(nodes.shape[1], np.int64), scores)
        return scores


@kernel
def _pack(trie: Trie, votes: U8, differences: I64) -> None:
    """Fill in the zeroed `differences[node]` from the signed `votes[entry]`."""
    for node in range(len(differences)):
        for entry in range(trie.entries[node], trie.entries[node + 1]):
            vote, label = widen(np.int8(votes[entry])), widen(trie.classes[entry])
            if label == 0:
                differences[node] -= vote * _ONE_OF_EACH
            else:
                differences[node] += vote << (_BITS * (label - 1))


@kernel
def _score(scorer: PackedScorer, nodes: I32x2, sums: I64, scores: F32x2) -> None:
    """Fill in `scores[case, class]` for `nodes[level, case]`. `sums[case]` is zeroed scratch."""
    for level in range(len(nodes)):
        matched = nodes[level]
        for case in range(len(sums)):
            sums[case] += scorer.differences[unsigned(matched[case])]
    for case in range(len(sums)):
        rest = sums[case]
        scores[case, 0] = 0
        for label in range(1, scorer.n_classes):
            difference = ((rest + _HALF) & _MASK) - _HALF
            scores[case, label] = difference * scorer.unit
            rest = (rest - difference) >> _BITS
