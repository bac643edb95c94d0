"""Build the text of a table's cells from arrays, with Python only for each distinct value."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mbtag.base.arrays import I64, U8, Array, Flags, owners_of
from mbtag.base.splice import Edit, joined, splice
from mbtag.base.symbols import Column, Symbols


def formatted(numbers: Array, spell: Callable[[Any], str]) -> Column:
    values, ids = np.unique(numbers, return_inverse=True)
    return Column(ids.astype(np.int32), Symbols.of(map(spell, values.tolist())))


def constant(text: str, n_rows: int) -> Column:
    return Column(np.zeros(n_rows, np.int32), Symbols.of([text]))


def either(flags: Flags, no: str, yes: str) -> Column:
    return Column(flags.astype(np.int32), Symbols.of([no, yes]))


def join(parts: Sequence[tuple[str, Column]]) -> Column:
    """For each row, the prefix and the value of each part, run together. Types may repeat."""
    return _column(joined(parts))


def text_of(parts: Sequence[tuple[str, Column]]) -> U8:
    """All rows of `join`, which is much quicker without their bounds."""
    start = np.zeros(len(parts[0][1].ids), np.int64)
    edits = [Edit(start, start, column, prefix) for prefix, column in parts]
    return splice(np.empty(0, np.uint8), edits)


def listed(items: Column, offsets: I64, separator: str = "") -> Column:
    """For each range, its items with a separator between them."""
    follows = np.arange(len(items.ids)) > offsets[:-1][owners_of(offsets)]
    text = joined([("", either(follows, "", separator)), ("", items)])
    return _column(Symbols(text.data, text.offsets[offsets]))


def runs(*keys: Array) -> I64:
    """The offsets of the stretches in which none of the keys changes."""
    begins = np.ones(len(keys[0]) + 1, bool)
    begins[1:-1] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.flatnonzero(begins)


def _column(strings: Symbols) -> Column:
    return Column(np.arange(strings.size, dtype=np.int32), strings)
