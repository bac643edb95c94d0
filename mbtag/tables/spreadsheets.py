"""CSV and TSV as spreadsheets save them: read by name, and written back with more columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import U8, Flags
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.splice import Edit, splice
from mbtag.base.symbols import Column
from mbtag.corpus.delimited import quote, read_rows, unquote
from mbtag.corpus.formulas import as_text
from mbtag.tables.scanner import BadLine, RowLayout, ScannedTable, TableText, respelled, scan

# Likeliest first: where tabs or semicolons fit, commas are text or decimal marks.
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}

_SAMPLE_SIZE = 1 << 16
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


class Dialect(NamedTuple):
    """What a user may say of a table. The rest follows from its content."""

    separator: str | None = None
    header: bool | None = None  # None is yes, unless the first row looks like data
    skip: int = 0  # lines above the table
    decimal: str | None = None
    encoding: str | None = None


class Sheet(NamedTuple):
    table: ScannedTable  # without the header
    names: list[str]  # from the header, or else numbers from 1
    header_end: int | None
    separator: str
    decimal: str | None

    @staticmethod
    def read(path: PathLike, dialect: Dialect) -> "Sheet":
        file = TableText.read(path, dialect.encoding)
        above = rb"(?:\xef\xbb\xbf)?(?:[^\r\n]*+(?:\r\n?|\n)){0,%d}+" % dialect.skip
        # Excel reads a first line such as `sep=;` as the name of the separator.
        top = re.match(above + rb'(?:"?sep=([,;|\t])"?[\r\n]+)?', file.text)
        assert top
        sample = _sample(file, top.end())
        separator = dialect.separator or (top[1].decode() if top[1] else _detect(sample))
        table = _scanned(file, top.end(), sample, separator)
        if dialect.header is False:
            names = list(map(str, range(1, len(table.columns) + 1)))
            return Sheet(
                table=table,
                names=names,
                header_end=None,
                separator=separator,
                decimal=dialect.decimal,
            )
        names = [unicodedata.normalize("NFC", column.types.at(0)) for column in table.columns]
        _check_header(table, names, is_certain=bool(dialect.header))
        body = ScannedTable(
            file, [column.take(slice(1, None)) for column in table.columns], table.ends[1:]
        )
        return Sheet(
            table=body,
            names=names,
            header_end=int(table.ends[0]),
            separator=separator,
            decimal=dialect.decimal,
        )

    @property
    def source(self) -> str:
        return self.table.file.name

    def find(self, name: str) -> int:
        """The column with this name, in any case if need be, or with this number from 1."""
        name = unicodedata.normalize("NFC", name)
        found = [i for i, other in enumerate(self.names) if other == name] or [
            i for i, other in enumerate(self.names) if other.casefold() == name.casefold()
        ]
        if len(found) > 1:
            raise DataError(f"{len(found)} columns are called {name!r}; rename them", self.source)
        if found:
            return found[0]
        names = ", ".join(map(repr, self.names[:30]))
        if len(self.names) > 30:
            names += ", ..."
        raise DataError(f"found no column {name!r}; there are {names}", self.source)

    def named(self, name: str) -> int:
        """The column that an option names."""
        if name not in self.names and name.isdecimal() and 0 < int(name[:9]) <= len(self.names):
            return int(name) - 1
        try:
            return self.find(name)
        except DataError as error:
            raise UsageError(str(error)) from None

    def filled(self) -> list[int]:
        """The columns that hold data, which leaves out the row labels that R and pandas write."""
        columns = self.table.columns
        return [i for i, name in enumerate(self.names) if name and len(columns[i].types.data)]

    def take(self, rows: Flags) -> "Sheet":
        file, columns, ends = self.table
        return self._replace(table=ScannedTable(file, [c.take(rows) for c in columns], ends[rows]))

    def with_columns(self, additions: Mapping[str, Column], verbatim: bool = False) -> U8:
        """The file with more cells at the end of each row, and every other byte as it was."""
        ends, edits = self.table.ends, []
        if self.header_end is not None:
            ends = np.append(self.header_end, ends)
        for name, column in additions.items():
            if self.header_end is not None:
                while name in self.names:
                    name += "_"
                column = Column.concatenate([Column.of([name]), column])
            cells = respelled(column, lambda text: _cell(text, self.separator, verbatim))
            edits.append(Edit(ends, ends, cells, self.separator))
        return splice(self.table.file.data, edits)


def _cell(text: str, separator: str, verbatim: bool) -> str:
    if separator == " ":
        return re.sub(r"[ \t\r\n]", "_", text)
    if not verbatim:
        text = as_text(text)
    # In TSV a quotation mark is an ordinary character, except at the start.
    has_quote = text.startswith('"') and not verbatim if separator == "\t" else '"' in text
    if has_quote or any(mark in text for mark in (separator, "\r", "\n")):
        return quote(text)
    return text


def _sample(file: TableText, start: int) -> str:
    """Whole lines from the top."""
    end = file.text.find(file.newline, start + _SAMPLE_SIZE)
    return file.text[start : end if end >= 0 else None].decode()


def _widths(sample: str, separator: str, quoted: bool = True) -> list[int]:
    """The number of cells in each row that is not empty."""
    widths = []
    with suppress(DataError):  # the scanner will say what is wrong, and where
        for row in read_rows(sample, "", separator, quoted=quoted):
            if "".join(row.cells).strip():
                widths.append(len(row.cells))
    return widths


def _detect(sample: str) -> str:
    """The separator under which most rows have one and the same width, of two cells or more."""

    def fit(separator: str) -> float:
        best = 0.0
        for quoted in (True, False) if separator == "\t" else (True,):
            widths = _widths(sample, separator, quoted)
            if counts := Counter(width for width in widths if width > 1):
                best = max(best, max(counts.values()) / len(widths))
        return best

    fits = {separator: fit(separator) for separator in SEPARATORS.values()}
    # Spaces separate only where nothing else comes near: a faulty CSV file is still CSV.
    fits[" "] *= 0.49
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > 0.3 else ","


def _scanned(file: TableText, start: int, sample: str, separator: str) -> ScannedTable:
    if not sample.strip(f" \t\r\n{separator}"):
        raise DataError("expected a table, found no rows", file.name)
    # Most TSV has no quoting, and there a quotation mark may be a value. If it fits so, it is so.
    attempts = {"\t": (False, True), " ": (False,)}.get(separator, (True,))
    for quoted in attempts:
        n_fields = next(iter(_widths(sample, separator, quoted)), 1)
        try:
            table = scan(file, RowLayout(n_fields, ord(separator), quoted=quoted), start)
        except BadLine as bad:
            if quoted == attempts[0] or bad.n_found:
                error = file.error(_bad_line_message(n_fields, bad.n_found, separator), bad.at)
            continue
        if not len(table.ends):
            raise DataError("expected a table, found no rows", file.name)
        if separator == " ":
            return table
        return table._replace(columns=list(map(_unquoted, table.columns)))
    raise error


def _bad_line_message(n_fields: int, n_found: int | None, separator: str) -> str:
    if n_found is None:
        return 'a quoted cell does not end where it should; write a " inside a cell as ""'
    name = next(name for name, mark in SEPARATORS.items() if mark == separator)
    if n_fields == 1:
        fix = "if that row is a title, pass over the lines above the table with --skip N"
    elif n_found < n_fields:
        fix = "give every row all its cells, even if empty, and remove any notes"
    else:
        fix = f"put quotes around a cell that holds a {name}, or pass over a title with --skip N"
    return f"expected {n_fields} {name}-separated cells as in the first row, found {n_found}; {fix}"


def _unquoted(column: Column) -> Column:
    def value_of(cell: str) -> str:
        return unquote(cell).strip(" ") if _QUOTED.fullmatch(cell) else cell

    return respelled(column, value_of) if ord('"') in column.types.data else column


def _check_header(table: ScannedTable, names: list[str], is_certain: bool) -> None:
    """Stop if the first row comes again, or seems to be a title or a case."""
    file, columns, ends = table
    for i, (name, column) in enumerate(zip(names, columns, strict=True)):
        if not is_certain and i and not name and len(column.types.data):
            fix = "name it, or pass over a title with --skip N, or say --no-header"
            raise file.error(f"column {i + 1} has no name; {fix}", ends[0])
    # The first row's cells are each column's type 0.
    repeats = [column.ids[1:] == 0 for name, column in zip(names, columns, strict=True) if name]
    if len(repeats) > 1 and (again := np.logical_and.reduce(repeats)).any():
        fix = "remove it if it is a header, or else say --no-header"
        raise file.error(f"this row repeats the first; {fix}", ends[1 + again.argmax()])
    recur = [some.any() for some in repeats] or [True]
    if not is_certain and (recur[-1] or 2 * sum(recur) > len(recur)):
        message = "the first row looks like a case, not like names; say --no-header or --header"
        raise file.error(message, ends[0])
