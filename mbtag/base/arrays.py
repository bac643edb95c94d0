"""Array annotations, and the offset ranges that stand in for nested lists.

The annotations are read at run time: they give kernels their signatures and model files their
schema. `I32` is a contiguous vector of int32, and `I32x2` a C-ordered matrix.
"""

from typing import Annotated, Any, get_args, get_origin

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]

Flags = Annotated[Array, np.bool_, 1]
U8 = Annotated[Array, np.uint8, 1]
U16 = Annotated[Array, np.uint16, 1]
U32 = Annotated[Array, np.uint32, 1]
I32 = Annotated[Array, np.int32, 1]
I64 = Annotated[Array, np.int64, 1]
F32 = Annotated[Array, np.float32, 1]
F64 = Annotated[Array, np.float64, 1]
U8x2 = Annotated[Array, np.uint8, 2]
U16x2 = Annotated[Array, np.uint16, 2]
I32x2 = Annotated[Array, np.int32, 2]
I64x2 = Annotated[Array, np.int64, 2]
F32x2 = Annotated[Array, np.float32, 2]
F64x2 = Annotated[Array, np.float64, 2]


def array_form(annotation: Any) -> tuple[np.dtype[Any], int] | None:
    """The dtype and number of dimensions that an annotation names, if it names an array."""
    if get_origin(annotation) is not Annotated:
        return None
    _, dtype, ndim = get_args(annotation)
    return np.dtype(dtype), ndim


def offsets_of(lengths: Any) -> I64:
    """Offsets of consecutive ranges: range i is `offsets[i]:offsets[i + 1]`."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


def owners_of(offsets: Array) -> I32:
    """For each item, the range that holds it."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def ranges(starts: Array, lengths: Array) -> I64:
    """The items of the given ranges, one range after another."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def are_offsets(offsets: Array, n_items: int) -> bool:
    """Whether `offsets` divides exactly `n_items` items into ranges."""
    ends_fit = len(offsets) > 0 and offsets[0] == 0 and offsets[-1] == n_items
    return bool(ends_fit and (offsets[1:] >= offsets[:-1]).all())


def are_within(ids: Array, stop: int, start: int = 0) -> bool:
    """Whether every id lies in `range(start, stop)`."""
    return bool(ids.size == 0 or (ids.min() >= start and ids.max() < stop))
