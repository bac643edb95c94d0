"""Interned strings, against Python's own."""

import unicodedata

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mbtag.base.symbols import MISSING, Column, Index, Symbols, distinct

strings = st.lists(st.text("a\0éu\u0308", max_size=12), max_size=30)


@given(strings)
def test_interning_numbers_strings_by_first_appearance(items):
    column = distinct(Symbols.of(items))
    assert column.types.tolist() == list(dict.fromkeys(items))
    assert column.tolist() == items
    assert column.normalized().tolist() == [unicodedata.normalize("NFC", item) for item in items]


def test_the_table_grows():
    items = [str(i % 150_000) for i in range(200_000)]
    assert np.array_equal(distinct(Symbols.of(items)).ids, np.arange(200_000) % 150_000)


@given(strings, strings)
def test_an_index_finds_what_it_holds(held, sought):
    held = list(dict.fromkeys(held))
    ids = Index.of(Symbols.of(held)).find(Symbols.of(sought + held))
    assert ids.tolist() == [held.index(s) if s in held else MISSING for s in sought + held]


@given(strings, strings)
def test_joining_and_taking_keep_missing_values(first, second):
    joined = Column.concatenate([Column.of([*first, None]), Column.of(second)])
    assert joined.tolist(None) == [*first, None, *second]
    part = joined.take(slice(len(first), None))
    assert part.tolist(None) == [None, *second]
    assert part.types.tolist() == list(dict.fromkeys(second))
