"""Keep a spreadsheet from running a cell such as `=1+1`."""

import re
from collections.abc import Callable

import numpy as np

from mbtag.base.symbols import Column, Symbols

_FORMULA = re.compile(r"(?![+-][0-9]+(?:[.,][0-9]+)?\Z)[=+\-@\t\r].", re.DOTALL)
# Those that would compute something, unlike the tags `-LRB-` and `=ka` or the name `@owl`.
_COMPUTATION = re.compile(
    r"=[-+ ]*(?:[0-9]|\$?[A-Z]{1,3}\$?[0-9]+\Z|\w+[-+*/^&!]\$?[A-Z]*[0-9])"
    r"|[=+\-@](?:[-+=]*[\w.]*\(.*[\w\"']|[-+=]*[\w.]+\(\)|.*\|.*!.|[0-9.]+[+*/^][0-9])"
)


def as_text(value: str) -> str:
    """With an apostrophe in front, if it would be taken for a formula."""
    return f"'{value}" if _FORMULA.match(value) else value


def from_text(cell: str) -> str:
    """The value that `as_text` was given."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell[1:]) else cell


def guarded(values: Column, is_sheet: bool) -> Column:
    """`as_text` for a column. Plain columns also feed pipes, so there only computations change."""
    types = _changed(values.types, b"=+-@", as_text, 0, is_sheet)
    return Column(values.ids, types)


def unguarded(cells: Column, is_sheet: bool) -> Column:
    """The values that `guarded` was given."""
    types = _changed(cells.types, b"'", from_text, 1, is_sheet)
    return cells if types is cells.types else cells.retyped(types)


def _changed(
    types: Symbols, firsts: bytes, change: Callable[[str], str], start: int, is_sheet: bool
) -> Symbols:
    """Change the strings that begin with one of some bytes, and have a formula at `start`."""
    ids = np.flatnonzero(np.diff(types.offsets) > 1 + start)
    ids = ids[np.isin(types.data[types.offsets[ids]], list(firsts))]
    pattern = _FORMULA if is_sheet else _COMPUTATION
    return types.changed(
        ids[[bool(pattern.match(types.at(i), start)) for i in ids.tolist()]], change
    )
