"""Tables with a case on each line, as interned columns: the scanner for all their formats.

`csv.reader` is used only on a sample, to find the separator. On 190,000 quoted rows it took 40
times as long as this scanner to give the same columns, since it makes a string of each cell.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, U8, I32x2, I64x2, offsets_of
from mbtag.base.errors import DataError
from mbtag.base.files import PathLike
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.parallel import parallel_map
from mbtag.base.symbols import MISSING, Column, Symbols, intern
from mbtag.corpus.batches import LONGEST_TOKEN, NEWLINE, RETURN, SPACE, TAB, after_mark
from mbtag.corpus.sources import Source, decode

QUOTE = ord('"')

_PIECE = 1 << 19  # bytes for one thread at a time
_BAD_QUOTE = -1  # in place of a line's number of fields
# A cell's code is its one byte, 0 if it is empty, or `_LONG` plus its number among the longer
# cells. So letters, digits and flags, which fill most tables of cases, need no hashing.
_LONG = 128


class RowLayout(NamedTuple):
    n_fields: int
    separator: int  # SPACE stands for any run of blanks
    quoted: bool = False  # as in RFC 4180
    trimmed: bool = True  # blanks around a cell are no part of it


class TableText(NamedTuple):
    """A whole file, in UTF-8."""

    text: bytes
    name: str

    @staticmethod
    def read(path: PathLike, encoding: str | None = None) -> "TableText":
        source = Source(path, encoding)
        try:
            text = b"".join(iter(lambda: source.read(1 << 26), b""))
        finally:
            source.close()
        if text.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise DataError("expected text, found a workbook; save the sheet as CSV", source.name)
        if not text.isascii() or b"\0" in text:
            decode(text, source.name)
        return TableText(text, source.name)

    @property
    def data(self) -> U8:
        return np.frombuffer(self.text, np.uint8)

    @property
    def newline(self) -> int:
        """Spreadsheets on a Mac may end lines in a bare return."""
        return NEWLINE if b"\n" in self.text else RETURN

    def error(self, message: str, at: int) -> DataError:
        """An error on the line that holds byte `at`."""
        return DataError(message, self.name, 1 + self.text.count(self.newline, 0, at))


class ScannedTable(NamedTuple):
    """Each column has its own types, in order of first appearance. An empty cell is ``""``."""

    file: TableText
    columns: list[Column]
    ends: I64  # [row] where it ends in the text, before the line break

    def refuse(self, column: Column, value: int, message: str) -> DataError:
        """An error on the first line where a column has the type `value`."""
        return self.file.error(message, self.ends[np.argmax(column.ids == value)])


class BadLine(Exception):
    """A line that does not fit the layout. Each format words its own message."""

    def __init__(self, at: int, n_found: int) -> None:
        self.at = at
        self.n_found = None if n_found == _BAD_QUOTE else n_found


def scan(file: TableText, layout: RowLayout, start: int = 0) -> ScannedTable:
    """The rows from byte `start` on. Lines with nothing in any cell are not rows."""
    data, newline = file.data, file.newline
    cuts = _cuts(file, start, layout.quoted and file.text.find(b'"', start) >= 0)
    pieces = range(len(cuts) - 1)
    max_rows = [
        min(int(np.count_nonzero(piece == newline)), len(piece) // layout.n_fields) + 1
        for piece in (data[cuts[i] : cuts[i + 1]] for i in pieces)
    ]
    firsts = offsets_of(max_rows)
    codes, ends = np.empty((layout.n_fields, firsts[-1]), np.int32), np.empty(firsts[-1], np.int64)

    def scan_piece(i: int) -> tuple[int, Column]:
        spans = np.empty((2, (cuts[i + 1] - cuts[i]) // 2 + 1), np.int64)
        state = np.array([cuts[i], firsts[i], 0], np.int64)
        if fault := _scan(data[: cuts[i + 1]], layout, newline, codes, ends, spans, state):
            raise BadLine(int(state[0]), fault)
        starts, stops = spans[:, : state[2]]
        if (too_long := stops - starts > LONGEST_TOKEN).any():
            message = "a cell may hold 64 KiB, found a longer one; is this a table?"
            raise file.error(message, starts[too_long.argmax()])
        return state[1], intern(data, starts, stops)

    lasts, longer = zip(*parallel_map(scan_piece, pieces), strict=True)
    places = np.array([firsts[:-1], lasts, offsets_of([len(part.ids) for part in longer])[:-1]])
    n_rows = 0
    for first, last in places[:2].T.tolist():
        ends[n_rows : n_rows + last - first] = ends[first:last]
        n_rows += last - first
    columns = _columns(codes, places, Column.concatenate(longer), n_rows)
    return ScannedTable(file, columns, ends[:n_rows])


def respelled(column: Column, spell: Callable[[str], str]) -> Column:
    """The column with each of its types rewritten."""
    old = column.types.tolist()
    new = list(map(spell, old))
    return column if new == old else column.retyped(Symbols.of(new))


def first_empty(columns: Sequence[Column]) -> tuple[int, int] | None:
    """The first column that has an empty cell, and the type that stands for it."""
    for i, column in enumerate(columns):
        if len(empty := np.flatnonzero(np.diff(column.types.offsets) == 0)):
            return i, int(empty[0])
    return None


def _cuts(file: TableText, start: int, may_span_lines: bool) -> list[int]:
    cuts = [start]
    while not may_span_lines and (end := file.text.find(b"\n", cuts[-1] + _PIECE)) >= 0:
        cuts.append(end + 1)
    return [*cuts, len(file.text)]


def _columns(codes: I32x2, places: I64x2, longer: Column, n_rows: int) -> list[Column]:
    short = Symbols(np.arange(1, _LONG, dtype=np.uint8), np.append(0, np.arange(_LONG)))
    strings = Symbols.concatenate([short, longer.types])
    new_ids, old_ids = np.full((2, strings.size), MISSING, np.int32)
    columns = []
    for row in codes:
        seen = old_ids[: _number(row, places, longer.ids, new_ids, old_ids)]
        new_ids[seen] = MISSING
        columns.append(Column(row[:n_rows], strings.take(seen)))
    return columns


def _is_padding(byte: int, layout: RowLayout, newline: int) -> bool:
    if byte > SPACE or byte == newline:
        return False
    if byte == SPACE or byte == TAB:
        return layout.separator == SPACE or (layout.trimmed and byte != layout.separator)
    return byte == RETURN


def _after_padding(data: U8, at: int, layout: RowLayout, newline: int) -> int:
    while at < len(data) and _is_padding(data[unsigned(at)], layout, newline):
        at += 1
    return at


def _cell(data: U8, at: int, layout: RowLayout, newline: int) -> tuple[int, int, int]:
    """The range of the cell at `at`, and where its separator is: negative after a bad quote.

    Quotes are left out, unless there are doubled ones inside for the format to undo.
    """
    start = at = _after_padding(data, at, layout, newline)
    if layout.quoted and at < len(data) and data[at] == QUOTE:
        outer = 1
        at += 1
        while at < len(data):
            if data[at] == QUOTE:
                if at + 1 == len(data) or data[at + 1] != QUOTE:
                    break
                outer = 0
                at += 1
            at += 1
        start, end = start + outer, at + 1 - outer
        at = _after_padding(data, at + 1, layout, newline)
        if at != len(data) and (at > len(data) or newline != data[at] != layout.separator):
            return start, start, -1
        while start < end and data[start] == SPACE:
            start += 1
    else:
        other = TAB if layout.separator == SPACE else layout.separator
        while at < len(data):
            byte = data[unsigned(at)]
            if byte == layout.separator or byte == newline or byte == other:
                break
            at += 1
        end = at
    while end > start and _is_padding(data[unsigned(end - 1)], layout, newline):
        end -= 1
    return start, end, at


@kernel
def _scan(
    data: U8, layout: RowLayout, newline: int, codes: I32x2, ends: I64, spans: I64x2, state: I64
) -> int:
    """Split the lines of `data` into cells. Returns 0, or the field count of a bad line.

    It writes each cell's code to `codes[field, row]`, each line's end to `ends[row]`, and the byte
    range of each cell of two bytes or more to `spans[:, long cell]`. `state` holds the byte, row
    and long cell to start from; at the end, the last line's first byte and the next row and cell.
    """
    at, row, n_long = state[0], state[1], state[2]
    n_fields, separator = layout.n_fields, layout.separator
    while at < len(data):
        state[0] = at = after_mark(data, at)
        field = filled = 0
        while field < n_fields and at + 1 < len(data):  # the quick way over cells of one byte
            byte, after = data[unsigned(at)], data[unsigned(at + 1)]
            is_last = field + 1 == n_fields
            if byte <= QUOTE or byte == separator or after != (newline if is_last else separator):
                break
            codes[unsigned(field), unsigned(row)] = filled = byte
            field += 1
            at += 2
        is_done = field == n_fields
        while not is_done:
            start, end, at = _cell(data, at, layout, newline)
            if at < 0:
                return _BAD_QUOTE
            code = 0 + data[unsigned(start)] if end - start == 1 else 0
            if end - start > 1:
                spans[0, unsigned(n_long)], spans[1, unsigned(n_long)] = start, end
                code = _LONG + n_long
                n_long += 1
            if code or separator != SPACE:
                if field < n_fields:
                    codes[unsigned(field), unsigned(row)] = code
                field += 1
            filled |= code
            is_done = at == len(data) or data[unsigned(at)] == newline
            at += 1
        if filled:
            if field != n_fields:
                return field
            ends[row] = at - 1 - (data[at - 2] == RETURN)
            row += 1
    state[1], state[2] = row, n_long
    return 0


@kernel
def _number(codes: I32, places: I64x2, longer: I32, new_ids: I32, old_ids: I32) -> int:
    """Turn one column's codes into ids in place, without gaps. Returns how many types it has.

    `places[:, piece]` is its first row, its end row and its first long cell. `longer[long cell]` is
    an interned id. `new_ids` and `old_ids` are filled in, and map codes to ids and back.
    """
    n_types = n_rows = 0
    for piece in range(places.shape[1]):
        first_long = places[2, piece] - _LONG
        for row in range(places[0, piece], places[1, piece]):
            code = codes[unsigned(row)]
            old = unsigned(code if code < _LONG else _LONG + longer[unsigned(first_long + code)])
            if new_ids[old] == MISSING:
                new_ids[old], old_ids[n_types] = n_types, old
                n_types += 1
            codes[unsigned(n_rows)] = new_ids[old]
            n_rows += 1
    return n_types
