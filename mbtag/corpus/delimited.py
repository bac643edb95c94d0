"""Rows of cells in delimited text: CSV, TSV, and lines with spaces between their cells.

The `csv` library does the splitting where cells may be quoted. Corpora and edge lists have
kernels instead, which make no Python object for a cell; they share the rules for quoting here.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mbtag.base.errors import DataError


class Row(NamedTuple):
    line: int  # on which it ends, from 1
    cells: list[str]


def read_rows(
    text: str, source: str, separator: str, *, quoted: bool = True, multiline: bool = True
) -> Iterator[Row]:
    """The rows that have something in a cell, without the spaces around their cells.

    Lines end in LF, CRLF or CR. The separator " " stands for any run of spaces and tabs, and has
    no quoting. With `multiline`, a quoted cell may hold line ends, as in RFC 4180.
    """
    lines = io.StringIO(text, newline=None)
    rows: Iterator[tuple[int, list[str]]]
    number = 0
    try:
        if quoted and multiline and separator != " ":
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            rows = ((reader.line_num, cells) for cells in reader)
        else:
            stripped = (line.rstrip("\n") for line in lines)
            rows = enumerate((split_line(line, separator, quoted) for line in stripped), 1)
        for number, cells in rows:
            cells = [cell.strip(" ") for cell in cells]
            if any(cells):
                yield Row(line=number, cells=cells)
    except csv.Error as error:
        raise DataError(str(error), source, number + 1) from None


def split_line(line: str, separator: str, quoted: bool = False) -> list[str]:
    """The cells of one line, without the spaces around them."""
    if separator == " ":
        return words_of(line)
    cells = next(csv.reader([line], delimiter=separator)) if quoted else line.split(separator)
    return [cell.strip(" ") for cell in cells]


def raw_cells(line: str, separator: str) -> list[str]:
    """The cells of one line with their quotes, which hide commas but not tabs or spaces."""
    if separator in " \t" or '"' not in line:
        return split_line(line, separator)
    cell = rf'[{separator}]( *"(?:[^"]|"")*+" *(?![^{separator}])|[^{separator}]*)'
    return [text.strip(" ") for text in re.findall(cell, separator + line)]


def likely_separator(lines: list[str]) -> str:
    """The one that gives most lines the same number of cells, above one. A comma if none does."""

    def fit(separator: str) -> int:
        widths = Counter(len(raw_cells(line, separator)) for line in lines)
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max("\t;,|", key=fit)
    return best if 2 * fit(best) >= len(lines) > 0 else ","


def words_of(line: str) -> list[str]:
    """`line.split()`, except that no-break and other Unicode spaces are part of a word."""
    return [word for word in line.replace("\t", " ").split(" ") if word]


def quote(value: str) -> str:
    """The value as a quoted cell."""
    return '"' + value.replace('"', '""') + '"'


def unquote(cell: str) -> str:
    """The value of a cell that may be in quotes."""
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"')
    return cell
