"""The scanner for tables: rows of cells that may be quoted or empty, with comments between them.

It is a kernel because `csv.reader` makes a string of every cell, and does not tell where it was.
"""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, Flags, I64x2
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.corpus.batches import NEWLINE, RETURN, SPACE, TAB, after_mark, is_blank, stripped

_HASH, _QUOTE, _EQUALS = b'#"='
UNCLOSED = -1  # in place of the number of cells, where a quote is out of place


class RowSyntax(NamedTuple):
    n_cells: int
    separator: int  # a byte; SPACE stands for any run of blanks
    hash_is_word: bool  # the first cell is the word or another value that may begin with `#`


class Rows(NamedTuple):
    """The rows that have something in a cell. The ranges of cells include their quotes."""

    starts: I64x2  # [cell, row]
    ends: I64x2
    widths: I64  # the number of cells, without spare empty ones at the end; or UNCLOSED
    gaps: I64  # where the last empty row before it ends, or 0
    last_gap: int  # the same, after the last row

    def equal(self, data: U8, cell: int, value: bytes) -> Flags:
        """For each row, whether that cell has these bytes."""
        rows = np.flatnonzero(self.ends[cell] - self.starts[cell] == len(value))
        for i, byte in enumerate(value):
            rows = rows[data[self.starts[cell, rows] + i] == byte]
        flags = np.zeros(len(self.widths), bool)
        flags[rows] = True
        return flags


def find_rows(data: U8, start: int, syntax: RowSyntax, max_rows: int | None = None) -> Rows:
    """The rows from byte `start` on. The cells that a short row lacks are empty."""
    if max_rows is None:
        # If there are more rows than separators allow, one of the first is too short anyway.
        max_rows = min(int(np.count_nonzero(data == NEWLINE)), 8 * len(data) // syntax.n_cells) + 2
    starts, ends = np.empty((2, syntax.n_cells, max_rows), np.int64)
    widths, gaps = np.zeros((2, max_rows + 1), np.int64)
    n = _scan(data, start, syntax, starts, ends, widths, gaps)
    return Rows(starts[:, :n], ends[:, :n], widths[:n], gaps[:n], last_gap=int(gaps[n]))


def is_comment(data: U8, start: int, end: int, syntax: RowSyntax) -> bool:
    """Whether a line that begins with `#` is no row. `#` and `#owls` may be words."""
    if not syntax.hash_is_word:
        return True
    n_cells, has_words, has_equals = 1, False, False
    for at in range(start + 1, end):
        if data[at] == syntax.separator and data[at - 1] != SPACE:
            n_cells += 1
        elif data[at - 1] == SPACE and not is_blank(data[at]):
            has_words |= n_cells == 1 or syntax.separator == SPACE
        has_equals |= data[at] == _EQUALS and (n_cells == 1 or data[at - 1] == SPACE)
    if syntax.separator == SPACE:
        return has_words and (n_cells != syntax.n_cells or (has_equals and n_cells > 3))
    if syntax.separator == TAB and n_cells == syntax.n_cells > 1:
        return False
    return has_words or (has_equals and n_cells < syntax.n_cells)


def _after_quotes(data: U8, at: int) -> int:
    """Just after the quoted cell that opens at `at`, or -1 if it never closes."""
    at += 1
    while at < len(data):
        if data[unsigned(at)] == _QUOTE:
            if at + 1 == len(data) or data[at + 1] != _QUOTE:
                return at + 1
            at += 1
        at += 1
    return -1


def _cell_end(data: U8, at: int, separator: int) -> int:
    """The separator or line end after the cell at `at`, or -1 if a quote is out of place."""
    if separator > SPACE:  # between tabs and spaces, a lone quote is a word
        while at < len(data) and data[unsigned(at)] == SPACE:
            at += 1
        if at < len(data) and data[unsigned(at)] == _QUOTE:
            at = _after_quotes(data, at)
            while 0 <= at < len(data) and is_blank(data[at]):
                at += 1
            is_closed = at < 0 or at == len(data) or data[at] == separator or data[at] == NEWLINE
            return at if is_closed else -1
    while at < len(data) and (data[unsigned(at)] != separator) & (data[unsigned(at)] != NEWLINE):
        at += 1
    return at


def _line_end(data: U8, at: int) -> int:
    while at < len(data) and data[unsigned(at)] != NEWLINE:
        at += 1
    return at


def _read_row(
    data: U8, at: int, syntax: RowSyntax, starts: I64x2, ends: I64x2, row: int
) -> tuple[int, int]:
    """Store the ranges of a row's cells. Returns where it ends, and its width: 0 if it is empty."""
    n_cells = n_filled = 0
    last = at
    while True:
        end = _cell_end(data, at, syntax.separator)
        is_unclosed = end < 0
        if is_unclosed:
            end = _line_end(data, at)
        first, last = stripped(data, at, end)
        if first == last:
            first = last = end - 1 if end > at and data[end - 1] == RETURN else end
        if last > first or syntax.separator != SPACE:
            if n_cells < syntax.n_cells:
                starts[unsigned(n_cells), unsigned(row)] = first
                ends[unsigned(n_cells), unsigned(row)] = last
            n_cells += 1
        is_empty_quotes = last - first == 2 and data[first] == _QUOTE and data[last - 1] == _QUOTE
        if last > first and not (is_empty_quotes and syntax.separator > SPACE):
            n_filled = n_cells
        if end == len(data) or data[unsigned(end)] == NEWLINE:
            break
        at = end + 1
    for cell in range(n_cells, syntax.n_cells):
        starts[cell, row] = ends[cell, row] = last
    if is_unclosed:
        return end, UNCLOSED
    return end, max(n_filled, min(n_cells, syntax.n_cells)) if n_filled else 0


@kernel
def _scan(
    data: U8, at: int, syntax: RowSyntax, starts: I64x2, ends: I64x2, widths: I64, gaps: I64
) -> int:
    """Fill the arrays of `Rows` from byte `at` on, until full. Returns the number of rows."""
    n_rows = 0
    while at < len(data) and n_rows < starts.shape[1]:
        at = after_mark(data, at)
        if at < len(data) and data[unsigned(at)] == _HASH:
            end = _line_end(data, at)
            if is_comment(data, at, end, syntax):
                at = end + 1
                continue
        end, width = _read_row(data, at, syntax, starts, ends, n_rows)
        at = end + 1
        if width == 0:
            gaps[n_rows] = min(at, len(data))
        else:
            widths[n_rows] = width
            n_rows += 1
    return n_rows
