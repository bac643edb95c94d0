"""The `vertical` format of CWB and Sketch Engine: columns, with XML on lines of its own."""

import re
from collections.abc import Callable

import numpy as np

from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.formats.columns import BOUNDARIES, Columns
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart, is_markup

CLOSING_TAGS = ("</s>", "</p>", "</doc>", "</text>")

_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}


class Vertical(Columns):
    def values(self, cells: Column) -> Column:
        def plain(cell: str) -> str:
            return re.sub("|".join(_ENTITIES), lambda entity: _ENTITIES[entity[0]], cell)

        types = _changed(cells.types, b"&", plain)
        return cells if types is cells.types else cells.retyped(types)

    def _spelled(self, values: Column) -> Column:
        return escaped(values)


def reader(sample: FileStart, request: Request) -> Columns:
    rows = [row for row in sample.rows if not is_markup(row)]
    return Vertical(request, rows, (*CLOSING_TAGS, *BOUNDARIES), markup=True).checked(sample.source)


def escaped(values: Column) -> Column:
    types = _changed(values.types, b"&<", lambda v: v.replace("&", "&amp;").replace("<", "&lt;"))
    return Column(values.ids, types)


def _changed(strings: Symbols, signs: bytes, change: Callable[[str], str]) -> Symbols:
    found = np.logical_or.reduce([strings.data == sign for sign in signs])
    return strings.changed(strings.holding(found), change)
