"""Find the items of some lists in JSON Lines, without making a Python object of each."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, I64x2
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import MISSING, Symbols
from mbtag.corpus.batches import NEWLINE, SPACE, after_mark, is_blank

_QUOTE, _BACKSLASH, _COMMA, _COLON, _N = b'"\\,:n'
_OPEN_LIST, _CLOSE_LIST, _OPEN_OBJECT, _CLOSE_OBJECT = b"[]{}"
_BAD = -1


class JsonLists(NamedTuple):
    """A string's range is without its quotes, and that of null is empty.

    Where a record lacks an optional list, its items start at MISSING.
    """

    starts: I64x2  # [key, item]
    ends: I64x2
    offsets: I64  # [record + 1] its first item
    closings: I64  # [record] where its closing brace is
    fault: int  # where the first line begins that is not as expected, or -1


def find_lists(data: U8, keys: Symbols, n_required: int) -> JsonLists:
    """Every line must be blank, or an object with lists of one length under these keys.

    Only the first `n_required` keys must be there.
    """
    n_lines = np.count_nonzero(data == NEWLINE) + 1
    starts, ends = np.empty((2, keys.size, np.count_nonzero(data == _COMMA) + n_lines), np.int64)
    offsets, closings = np.zeros((2, n_lines + 1), np.int64)
    lasts = np.empty(keys.size, np.int64)
    n = _scan(data, keys, n_required, starts, ends, offsets, closings, lasts)
    fault, n = (~n, 0) if n < 0 else (-1, n)
    return JsonLists(
        starts=starts[:, : offsets[n]],
        ends=ends[:, : offsets[n]],
        offsets=offsets[: n + 1],
        closings=closings[:n],
        fault=fault,
    )


def _byte(data: U8, at: int) -> int:
    """A line end stands for whatever is out of bounds, as `_BAD` is."""
    return data[unsigned(at)] if 0 <= at < len(data) else NEWLINE


def _after_blanks(data: U8, at: int) -> int:
    while is_blank(_byte(data, at)):
        at += 1
    return at


def _after_string(data: U8, at: int) -> int:
    at += 1
    while _byte(data, at) != _QUOTE:
        byte = _byte(data, at)
        if byte < SPACE or (byte == _BACKSLASH and _byte(data, at + 1) == NEWLINE):
            return _BAD
        at += 2 if byte == _BACKSLASH else 1
    return at + 1


def _after_item(data: U8, start: int) -> int:
    """After a string, a number or a name such as null."""
    if _byte(data, start) == _QUOTE:
        return _after_string(data, start)
    at = start
    while _byte(data, at) > SPACE:
        byte = _byte(data, at)
        if byte == _COMMA or byte == _CLOSE_LIST or byte == _CLOSE_OBJECT:
            break
        if byte == _OPEN_LIST or byte == _OPEN_OBJECT or byte == _QUOTE:
            return _BAD
        at += 1
    return at if at > start else _BAD


def _after_value(data: U8, at: int) -> int:
    """After any value. One that is only copied is not checked beyond its brackets and quotes."""
    if _byte(data, at) != _OPEN_LIST and _byte(data, at) != _OPEN_OBJECT:
        return _after_item(data, at)
    depth = 0
    while _byte(data, at) != NEWLINE:
        byte = _byte(data, at)
        at = _after_string(data, at) if byte == _QUOTE else at + 1
        if byte == _OPEN_LIST or byte == _OPEN_OBJECT:
            depth += 1
        elif byte == _CLOSE_LIST or byte == _CLOSE_OBJECT:
            depth -= 1
            if depth == 0:
                return at
    return _BAD


def _key_number(data: U8, start: int, end: int, keys: Symbols) -> int:
    for key in range(len(keys.offsets) - 1):
        first = keys.offsets[key]
        if keys.offsets[key + 1] - first == end - start:
            i = 0
            while i < end - start and data[start + i] == keys.data[first + i]:
                i += 1
            if i == end - start:
                return key
    return -1


def _read_list(data: U8, at: int, starts: I64, ends: I64, item: int) -> tuple[int, int]:
    """Store the ranges of a list's items from `item` on. Returns its end, and the next item."""
    if _byte(data, at) != _OPEN_LIST:
        return _BAD, item
    at = _after_blanks(data, at + 1)
    if _byte(data, at) == _CLOSE_LIST:
        return at + 1, item
    while True:
        end = _after_item(data, at)
        if end == _BAD:
            return _BAD, item
        if data[unsigned(at)] == _QUOTE:
            starts[item], ends[item] = at + 1, end - 1
        elif data[unsigned(at)] != _N:
            starts[item], ends[item] = at, end
        elif end - at == 4:
            starts[item] = ends[item] = at
        else:
            return _BAD, item
        item += 1
        at = _after_blanks(data, end)
        if _byte(data, at) != _COMMA:
            return (at + 1 if _byte(data, at) == _CLOSE_LIST else _BAD), item
        at = _after_blanks(data, at + 1)


def _read_object(
    data: U8, at: int, keys: Symbols, starts: I64x2, ends: I64x2, first: int, lasts: I64
) -> int:
    """Read the lists into the items from `first` to `lasts[key]`. Returns the closing brace."""
    before = _OPEN_OBJECT
    while _byte(data, at) == before:
        before = _COMMA
        name = _after_blanks(data, at + 1)
        at = _after_string(data, name) if _byte(data, name) == _QUOTE else _BAD
        colon = _after_blanks(data, at)
        if _byte(data, colon) != _COLON:
            return _BAD
        key, at = _key_number(data, name + 1, at - 1, keys), _after_blanks(data, colon + 1)
        if key < 0:
            at = _after_value(data, at)
        else:
            at, lasts[key] = _read_list(data, at, starts[key], ends[key], first)
        at = _after_blanks(data, at)
    return at if _byte(data, at) == _CLOSE_OBJECT else _BAD


@kernel
def _scan(
    data: U8,
    keys: Symbols,
    n_required: int,
    starts: I64x2,
    ends: I64x2,
    offsets: I64,
    closings: I64,
    lasts: I64,
) -> int:
    """Fill the arrays of `JsonLists`. Returns the number of records, or ~ the start of a bad line.

    `lasts` [key] is room to work in.
    """
    n_records = line = 0
    while line < len(data):
        at = _after_blanks(data, after_mark(data, line))
        if _byte(data, at) != NEWLINE:
            for key in range(len(lasts)):
                lasts[key] = _BAD
            closing = _read_object(data, at, keys, starts, ends, offsets[n_records], lasts)
            at = _after_blanks(data, closing + 1)
            if closing == _BAD or _byte(data, at) != NEWLINE:
                return ~line
            for key in range(len(lasts)):
                if lasts[key] == _BAD and key >= n_required:
                    for item in range(offsets[n_records], lasts[0]):
                        starts[key, item] = ends[key, item] = MISSING
                elif lasts[key] == _BAD or lasts[key] != lasts[0]:
                    return ~line
            closings[n_records], offsets[n_records + 1] = closing, lasts[0]
            n_records += 1
        line = at + 1
    return n_records
