"""What a classifier says of a batch of cases."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F64, I32, I64, Array, Flags, offsets_of, owners_of, ranges


class Votes(NamedTuple):
    """Case i has the items `offsets[i]:offsets[i + 1]`, by rising class."""

    offsets: I64
    classes: I32
    weights: F64

    def normalized(self) -> "Votes":
        """The votes as shares of each case's total."""
        owners = owners_of(self.offsets)
        totals = np.bincount(owners, self.weights)[owners]
        shares = np.divide(self.weights, totals, out=np.zeros(len(owners)), where=totals > 0)
        return self._replace(weights=shares)

    def of_class(self, classes: I32) -> F64:
        """For each case, the vote for one class."""
        owners = owners_of(self.offsets)
        return np.bincount(owners, self.weights * (self.classes == classes[owners]), len(classes))

    def strongest(self, limit: int) -> "Votes":
        """Each case's largest votes, largest first."""
        order = np.lexsort((-self.weights, owners_of(self.offsets)))
        lengths = np.minimum(np.diff(self.offsets), limit)
        kept = order[ranges(self.offsets[:-1], lengths)]
        return Votes(offsets_of(lengths), self.classes[kept], self.weights[kept])


class Neighbours(NamedTuple):
    """The exemplars that voted, nearest first. `Classifier.exemplars` spells out the entries."""

    offsets: I64
    entries: I32
    distances: F64


class Answers(NamedTuple):
    """Arrays by case."""

    classes: I32
    distances: F64  # to the nearest neighbour; for a tree, the weight of the features not matched
    ties: Flags  # was the first vote a tie?
    depths: I32  # how many levels of the trie matched
    at_leaf: Flags  # did the matched path end in a node without children?
    votes: Votes | None = None
    neighbours: Neighbours | None = None

    def take(self, cases: Array) -> "Answers":
        taken: list[Any] = [_take(field, cases) for field in self]
        return Answers(*taken)

    @staticmethod
    def concatenate(parts: Sequence["Answers"]) -> "Answers":
        return Answers(*map(_concatenate, zip(*parts, strict=True)))


def _take(field: Any, cases: Array) -> Any:
    if not isinstance(field, tuple):
        return None if field is None else field[cases]
    lengths = np.diff(field[0])[cases]
    items = ranges(field[0][cases], lengths)
    ragged: Any = type(field)
    return ragged(offsets_of(lengths), field[1][items], field[2][items])


def _concatenate(parts: Sequence[Any]) -> Any:
    if not isinstance(parts[0], tuple):
        return None if parts[0] is None else np.concatenate(parts)
    offsets, *items = zip(*parts, strict=True)
    lengths = np.concatenate([np.diff(some) for some in offsets])
    ragged: Any = type(parts[0])
    return ragged(offsets_of(lengths), *map(np.concatenate, items))
