"""Write labels into the bytes that were read, so that everything else is copied as it was."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, I32x2, I64x2, offsets_of
from mbtag.base.jit.intrinsics import eight_bytes, unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import Column, Symbols, copy_bytes

_SLACK = 8  # copies move eight bytes at a time, and so may run over
_BLANK = np.frombuffer(b"_", np.uint8)


class Edit(NamedTuple):
    """For each token, replace the bytes `starts:ends` by `prefix` and its value. MISSING is `_`."""

    starts: I64
    ends: I64
    values: Column
    prefix: str = ""


def splice(data: U8, edits: Sequence[Edit]) -> U8:
    """`data` after the edits. Those of one token must be in order and must not overlap."""
    if not edits:
        return data
    ids, strings = _spelled([(edit.prefix, edit.values) for edit in edits])
    lengths = np.diff(strings.offsets)
    # A loose bound saves a pass, and the pages that it wastes are never touched.
    added = ids.size * lengths.max() if lengths.max() <= 32 else lengths[ids + 1].sum()
    output = np.empty(len(data) + added + _SLACK, np.uint8)
    starts, ends = _rows([edit.starts for edit in edits]), _rows([edit.ends for edit in edits])
    return output[: _splice(data, starts, ends, ids, _padded(strings), output)]


def join_to_strings(parts: Sequence[tuple[str, Column]]) -> Symbols:
    """For each token, the prefix and the value of each part, run together."""
    ids, strings = _spelled(parts)
    offsets = np.zeros(ids.shape[1] + 1, np.int64)
    _measure(ids, np.diff(strings.offsets), offsets)
    output = np.empty(offsets[-1] + _SLACK, np.uint8)
    _join(ids, _padded(strings), output)
    return Symbols(output[: offsets[-1]], offsets)


def _padded(strings: Symbols) -> Symbols:
    return Symbols(np.append(strings.data, np.zeros(_SLACK, np.uint8)), strings.offsets)


def _rows(arrays: Sequence[I64]) -> I64x2:
    return np.ascontiguousarray(arrays[0])[np.newaxis] if len(arrays) == 1 else np.stack(arrays)


def _spelled(parts: Sequence[tuple[str, Column]]) -> tuple[I32x2, Symbols]:
    """All parts over one list of strings, with their prefixes. Id i stands for string i + 1."""
    lists = []
    for prefix, column in parts:
        data = np.concatenate([_BLANK, column.types.data])
        offsets = np.append(0, column.types.offsets + len(_BLANK))
        if prefix:
            code = np.frombuffer(prefix.encode(), np.uint8)
            data = np.insert(data, offsets[:-1].repeat(len(code)), np.tile(code, len(offsets) - 1))
            offsets += len(code) * np.arange(len(offsets))
        lists.append(Symbols(data, offsets))
    firsts = offsets_of([strings.size for strings in lists]).tolist()
    ids = [
        column.ids + first if first else column.ids
        for (_, column), first in zip(parts, firsts, strict=False)
    ]
    return _rows(ids), Symbols.concatenate(lists)


def _copy_over(source: U8, start: int, end: int, target: U8, at: int) -> int:
    """Like `copy_bytes`, but reads and writes up to eight bytes too many."""
    done = 0
    while True:
        word = eight_bytes(source, start + done)
        for i in range(8):  # becomes a single store
            target[unsigned(at + done + i)] = word >> (8 * i)
        done += 8
        if done >= end - start:
            return at + end - start


def _copy_value(strings: Symbols, value: int, output: U8, at: int) -> int:
    first, last = strings.offsets[unsigned(value + 1)], strings.offsets[unsigned(value + 2)]
    return _copy_over(strings.data, first, last, output, at)


@kernel
def _measure(ids: I32x2, lengths: I64, offsets: I64) -> None:
    """Fill `offsets` with where each token's joined parts end. Id i is `lengths[i + 1]` long."""
    at = 0
    for token in range(ids.shape[1]):
        for part in range(ids.shape[0]):
            at += lengths[unsigned(ids[part, token] + 1)]
        offsets[token + 1] = at


@kernel
def _join(ids: I32x2, strings: Symbols, output: U8) -> None:
    """Write the strings of `ids[part, token]` to `output`, token by token."""
    at = 0
    for token in range(ids.shape[1]):
        for part in range(ids.shape[0]):
            at = _copy_value(strings, ids[part, token], output, at)


@kernel
def _splice(data: U8, starts: I64x2, ends: I64x2, ids: I32x2, strings: Symbols, output: U8) -> int:
    """Copy `data` to `output` with the edits made, and return the length written.

    The bytes from `starts[edit, token]` to `ends[edit, token]` become string `ids[edit, token]`.
    """
    done = at = 0
    for token in range(ids.shape[1]):
        for edit in range(ids.shape[0]):
            start = starts[edit, token]
            if start + _SLACK <= len(data):
                at = _copy_over(data, done, start, output, at)
            else:
                at = copy_bytes(data, done, start, output, at)
            at = _copy_value(strings, ids[edit, token], output, at)
            done = ends[edit, token]
    return copy_bytes(data, done, len(data), output, at)
