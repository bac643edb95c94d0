"""Single instructions that kernels may use and numba does not offer.

Each body says what the instruction means, and `njit.py` compiles it as it stands. `compiler.py`
puts the instruction in its place.
"""

from typing import Any

import numpy as np

from mbtag.base.arrays import U8, Array

# Casts for kernels, typed so that the result passes for an int.
widen: Any = np.int64  # mixing unsigned and signed integers would give a float
unsigned: Any = np.uint64  # as an index, it spares the test for a negative one

_ALL_BUT_SIGN = 2**63 - 1


def prefetch(array: Array, index: int) -> None:
    """Start loading `array[index]` (a row, for a matrix) into the cache. Any index is safe."""


def count_ones(bits: int) -> int:
    """The number of set bits in a 64-bit integer."""
    remaining, count = widen(bits), 0
    if remaining < 0:
        remaining, count = remaining & _ALL_BUT_SIGN, 1
    while remaining:
        remaining &= remaining - 1
        count += 1
    return count


def eight_bytes(data: U8, start: int) -> int:
    """`data[start:start + 8]` as a little-endian int64. All eight bytes must exist."""
    word = widen(0)
    for i in range(8):
        word |= widen(data[widen(start) + i]) << (8 * i)
    return word


def loose_sum(total: Any, term: Any) -> Any:
    """`total + term` for float32, in any order, so that a loop of them can use vector registers."""
    return total + term
