"""Store an array of integers in a byte each, with a list of the few that need more.

Most counts in a trie are small, and so are the steps between its parents and between its offsets.
"""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, Array, are_within
from mbtag.base.errors import require

_SHORTEST = 4096
_BYTES_PER_EXCEPTION = 16


class Narrowed(NamedTuple):
    small: U8
    places: I64  # of the numbers that are no bytes
    others: I64  # those numbers
    are_steps: bool  # whether each number is to be added to the item before

    @staticmethod
    def of(array: Array) -> "Narrowed | None":
        """None unless it saves a third of the space."""
        if array.dtype.kind not in "iu" or array.ndim != 1 or len(array) < _SHORTEST:
            return None
        items = array.astype(np.int64)
        best = min(_narrowed(items, False), _narrowed(np.diff(items, prepend=0), True), key=_size)
        return best if 3 * _size(best) <= 2 * array.nbytes else None

    def widened(self, dtype: np.dtype) -> Array:
        array = self.small.astype(dtype)
        array[self.places] = self.others  # an overflow here is undone by that of the sum
        return np.cumsum(array, out=array) if self.are_steps else array

    def check(self) -> None:
        require(len(self.places) == len(self.others), "array")
        require(are_within(self.places, len(self.small)), "array")


def _narrowed(numbers: I64, are_steps: bool) -> Narrowed:
    small = numbers.astype(np.uint8)
    places = np.flatnonzero(small != numbers)
    return Narrowed(small=small, places=places, others=numbers[places], are_steps=are_steps)


def _size(narrowed: Narrowed) -> int:
    return len(narrowed.small) + _BYTES_PER_EXCEPTION * len(narrowed.places)
