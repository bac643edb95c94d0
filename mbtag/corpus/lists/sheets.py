"""Lists as spreadsheets save them, with commas, quotes, a title or a header, made plain."""

import re
from collections.abc import Sequence

from mbtag.base.errors import DataError
from mbtag.corpus import headings
from mbtag.corpus.column_layout import has_quoted_cells
from mbtag.corpus.delimited import likely_separator, raw_cells, read_rows, unquote
from mbtag.corpus.formulas import from_text
from mbtag.corpus.sample import are_quoted
from mbtag.corpus.table_layout import MAX_TITLE_LINES

COUNT = re.compile(r"counts?|freq(uency)?|n|f")
SOURCE = re.compile(r"source|src|from|node[ _]?1|word[ _]?1")
TARGET = re.compile(r"target|tgt|dst|destination|to|node[ _]?2|word[ _]?2")
WEIGHT = re.compile(r"weight|score|count")

_SAMPLE_SIZE = 1 << 14  # characters
_DECIMAL_COMMA = re.compile(r"\S+( +\S+)? +[0-9]+,[0-9]+")


def as_plain_list(text: str, source: str, columns: Sequence[re.Pattern[str]]) -> str:
    """Only these columns, with tabs between, on the lines where they were. Lines end in LF.

    Without a header they are the file's columns, in their order. A third column may be absent.
    """
    lines = text[:_SAMPLE_SIZE].split("\n")[: -1 if len(text) > _SAMPLE_SIZE else None]
    rows = [line.strip(" \t\r") for line in lines if line.strip(" \t\r") and line[:2] != "# "]
    separator = next((s for s in ",;" if len(columns) > 1 and _header(lines, s, columns)[1]), None)
    separator = separator or _separator(rows, len(columns))
    has_quotes = are_quoted([row for row in rows if "\t" in row]) or has_quoted_cells(rows)
    is_quoted = separator not in " \t" or (separator == "\t" and has_quotes)
    n_skipped, places = _header(lines, separator, columns)
    is_in_order = not places or (
        places == list(range(len(raw_cells(lines[n_skipped - 1].rstrip(), separator))))
    )
    if is_in_order and not is_quoted:  # a long list stays quick to read
        return "\n" * n_skipped + "".join(text.split("\n", n_skipped)[n_skipped:])
    plain = [""] * (text.count("\n") + text.count("\r") + 1)
    for line, cells in read_rows(text, source, separator, quoted=is_quoted):
        if line <= n_skipped or cells[0][:2] == "# ":
            continue
        if places:
            cells = [cells[place] if place < len(cells) else "" for place in places]
        if any("\n" in cell or "\t" in cell for cell in cells):
            message = 'a quoted cell has a line break or a tab; write a lone quote as """"'
            raise DataError(message, source, line)
        plain[line - 1] = "\t".join(map(from_text, cells)).rstrip("\t")
    return "\n".join(plain)


def _separator(rows: list[str], n_columns: int) -> str:
    """Commas or semicolons count only if they part nearly every row, and no tabs do."""
    if any("\t" in row for row in rows):
        return "\t"
    separator = likely_separator(rows)
    n_parted = sum(len(list(filter(None, raw_cells(row, separator)))) > 1 for row in rows)
    is_parted = n_parted >= max(len(rows) - MAX_TITLE_LINES, len(rows) / 2, 1)
    if is_parted and not all(map(_DECIMAL_COMMA.fullmatch, rows)):
        return separator
    if n_columns == 1:
        return "," if rows and all(row[0] == row[-1] == '"' for row in rows) else "\t"
    return " "


def _header(
    lines: list[str], separator: str, columns: Sequence[re.Pattern[str]]
) -> tuple[int, list[int]]:
    """How many lines the header and any title take, and where it has the columns."""
    widest = 0
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        names = list(map(unquote, raw_cells(line.rstrip("\r"), separator)))
        places = [headings.find(names, column) for column in columns]
        width = 0 if line[:2] == "# " else len(list(filter(None, names)))
        if None not in places[:2] and width > widest:
            return number, [place for place in places if place is not None]
        widest = max(widest, width)
    return 0, []
