"""Build the text of a table's cells from arrays, with Python only for each distinct value."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mbtag.base.arrays import I64, U8, Array, Flags, owners_of
from mbtag.base.splice import join_to_strings
from mbtag.base.symbols import MISSING, Column, Symbols


def formatted(numbers: Array, to_text: Callable[[Any], str]) -> Column:
    values, ids = np.unique(numbers, return_inverse=True)
    return Column(ids.astype(np.int32), Symbols.of(map(to_text, values.tolist())))


def constant(text: str, n_rows: int) -> Column:
    return Column(np.zeros(n_rows, np.int32), Symbols.of([text]))


def column_of_strings(strings: Symbols) -> Column:
    """The column whose row i is string i. Types may repeat."""
    return Column(np.arange(strings.size, dtype=np.int32), strings)


def concatenate_ranges(items: Symbols, offsets: I64) -> Column:
    """The column whose row i is the items `offsets[i]:offsets[i + 1]`, run together."""
    return column_of_strings(Symbols(items.data, items.offsets[offsets]))


def filled(column: Column, missing: str = "_") -> Column:
    """The column with a string in place of MISSING, as it would be read back from a file."""
    types = Symbols.concatenate([Symbols.of([missing]), column.types])
    return Column(column.ids - np.int32(MISSING), types).retyped(types)


def either(flags: Flags, no: str, yes: str) -> Column:
    return Column(flags.astype(np.int32), Symbols.of([no, yes]))


def join_columns(parts: Sequence[tuple[str, Column]]) -> Column:
    """For each row, the prefix and the value of each part, run together. Types may repeat."""
    return column_of_strings(join_to_strings(parts))


def join_to_bytes(parts: Sequence[tuple[str, Column]]) -> U8:
    """All rows of `join_columns`, run together."""
    return join_to_strings(parts).data


def join_ranges(items: Column, offsets: I64, separator: str = "") -> Column:
    """For each range, its items with a separator between them."""
    follows = np.arange(len(items.ids)) > offsets[:-1][owners_of(offsets)]
    return concatenate_ranges(
        join_to_strings([("", either(follows, "", separator)), ("", items)]), offsets
    )


def runs(*keys: Array) -> I64:
    """The offsets of the stretches in which none of the keys changes."""
    begins = np.ones(len(keys[0]) + 1, bool)
    begins[1:-1] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.flatnonzero(begins)


def only_at(rows: I64, values: Column, n_rows: int) -> Column:
    """A column that is empty but for these rows."""
    ids = np.zeros(n_rows, np.int32)
    ids[rows] = values.ids + 1
    return Column(ids, Symbols.concatenate([Symbols.of([""]), values.types]))
