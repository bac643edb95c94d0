"""What the first lines of a table tell: its separator, its header, and where the words are."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from mbtag.base.errors import DataError
from mbtag.corpus import headings
from mbtag.corpus.column_layout import (
    are_ids,
    has_quoted_cells,
    misfit,
    names_sentences,
    seems_header,
)
from mbtag.corpus.delimited import raw_cells, unquote
from mbtag.corpus.request import CONLLU_FIELDS, Request
from mbtag.corpus.sample import (
    FileStart,
    are_quoted,
    are_surely_tags,
    is_boundary,
    look_like_tags,
    usual_width,
)
from mbtag.corpus.table_rows import RowSyntax, is_comment

MAX_TITLE_LINES = 8
_DECLARATION = re.compile(r"# *global\.columns *=(.*)")
_RANGE = re.compile(r"[0-9]+[-.][0-9]+")


class Grid(NamedTuple):
    """The first lines as cells, without titles and comments."""

    separator: str
    width: int
    names: list[str]  # none without a header
    header_line: int | None  # among the sample's lines; None too if a comment has the names
    sentences: list[list[list[str]]]  # the rows between empty ones, with their quotes removed
    has_comments: bool
    quoting: str  # "all" cells, "some", or "none" so far

    @property
    def rows(self) -> list[list[str]]:
        return [row for rows in self.sentences for row in rows if len(row) == self.width]


class TableLayout(NamedTuple):
    """Columns are counted from 0."""

    word: int
    keys: tuple[int, ...]  # where one of these changes, a sentence begins
    number: int | None  # the column that counts the tokens
    first_number: str  # what it has where a sentence begins
    has_ranges: bool  # as in CoNLL-U, rows numbered 1-2 and 2.1 are no tokens
    spare: tuple[int, ...]  # the columns that may hold tags


def declared_names(sample: FileStart) -> list[str]:
    """The columns of CoNLL-U Plus, unless they are the usual ten."""
    match = _DECLARATION.fullmatch(sample.lines[0])
    names = match[1].split() if match else []
    return [] if tuple(map(str.lower, names)) == CONLLU_FIELDS else names


def grid_of(sample: FileStart, request: Request, separator: str) -> Grid:
    lines = [line.removeprefix("\ufeff").rstrip("\r") for line in sample.unstripped_lines]
    plain = [line for line in lines if line[:1] != "#"] or lines
    quoting = _quoting([line.strip(" \t") for line in plain if line.strip(" \t")], separator)

    def cells_of(line: str) -> list[str]:
        cells = raw_cells(line, separator)
        return cells if quoting == "none" else list(map(unquote, cells))

    split = list(map(cells_of, lines))
    names, header_line = declared_names(sample), None
    if not names and (header_line := _header_line(lines, split, request, separator)) is not None:
        names = _trimmed(split[header_line])
    first = 0 if header_line is None else header_line + 1
    body = [(line, cells_of(line)) for line in _whole_rows(lines[first:], separator)]
    filled = [cells for line, cells in body if any(cells) and not is_boundary(line.strip())]
    width = len(names) or _width([cells for cells in filled if cells[0][:1] != "#"] or filled)
    if request.kept and not names:  # a row may end before the cells that are to be filled
        width = max([width, *(len(cells) for cells in filled if cells[0][:1] != "#")])
    syntax = RowSyntax(width, ord(separator), hash_is_word=True)
    is_counted = all(cells[0][:1] in "#0123456789" for cells in filled)
    is_counted &= any(cells[0][:1].isdigit() for cells in filled)
    sentences: list[list[list[str]]] = [[]]
    has_comments = False
    for line, cells in body:
        code = np.frombuffer(line.encode(), np.uint8)
        if line[:1] == "#" and (
            (is_counted and len(cells) != width) or is_comment(code, 0, len(code), syntax)
        ):
            has_comments = True
        elif not any(cells) or is_boundary(line.strip()) or _trimmed(cells) == names:
            sentences.append([])
        else:
            if request.kept:
                cells += [""] * (width - len(cells))
            sentences[-1].append(cells if any(cells[width:]) else cells[:width])
    return Grid(
        separator=separator,
        width=width,
        names=names,
        header_line=header_line,
        sentences=list(filter(None, sentences)),
        has_comments=has_comments,
        quoting=quoting,
    )


def _whole_rows(lines: list[str], separator: str) -> Iterator[str]:
    """A row goes on in the next line while a quoted cell is open."""
    rest = iter(lines)
    for row in rest:
        n_quotes = 0 if separator in " \t" or row[:2] == "# " else row.count('"')
        if n_quotes % 2 and any(cell[:1] == '"' for cell in raw_cells(row, separator)):
            for line in rest:
                row += f"\n{line}"
                if line.count('"') % 2:
                    break
        yield row


def _width(rows: list[list[str]]) -> int:
    """Without the columns at the end that are empty in all rows."""
    return min(usual_width(rows)[0], max((len(_trimmed(row)) for row in rows), default=1))


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell), default=0)]


def _quoting(lines: list[str], separator: str) -> str:
    if separator == " ":
        return "none"
    if separator != "\t":
        cells = (cell for line in lines for cell in raw_cells(line, separator) if cell)
        return "all" if lines and all(cell[0] == '"' for cell in cells) else "some"
    if are_quoted([line for line in lines if "\t" in line]):
        return "all"
    # R quotes the header and the strings, but not the numbers.
    has_quoted_header = are_quoted(lines[:1]) and any(map(str.isalpha, lines[0]))
    return "some" if has_quoted_header or has_quoted_cells(lines) else "none"


def _header_line(
    lines: list[str], split: list[list[str]], request: Request, separator: str
) -> int | None:
    """The first full row, if it names the columns. Shorter rows before it are titles."""
    rows = [
        (i, _trimmed(cells))
        for i, (line, cells) in enumerate(zip(lines, split, strict=True))
        if any(cells) and (line[:1] != "#" or (cells[0] == "#" and separator != " "))
    ]
    for n_titles, (i, cells) in enumerate(rows[: 1 if separator == " " else MAX_TITLE_LINES]):
        body = [row for _, row in rows[n_titles + 1 :] if row != cells]
        is_widest = all(len(row) < len(cells) for _, row in rows[:n_titles])
        is_repeated = not body and len(rows) > n_titles + 1
        if is_widest and not is_repeated and _is_header(cells, body, request, separator):
            return i
    return None


def _is_header(cells: list[str], body: list[list[str]], request: Request, separator: str) -> bool:
    """`POS` may be a tag and `word` a word, so a name counts only if its column lacks it."""
    values = {cell for row in body for cell in row[1:]} | set(request.known_tags)
    names = [headings.folded(cell) for cell in cells if cell not in values]
    named = request.options.word_column
    if named is not None and not headings.is_number(named):
        return headings.find_name(cells, str(named)) is not None
    if 2 * sum(len(row) > len(cells) for row in body) > len(body):
        return False
    if headings.asked_names(request).intersection(names) and len(cells) > 1:
        return True
    word = headings.find_words(cells)
    if word is None or len(cells) == 1:
        return word is not None and separator not in " \t"
    names = [name for name in names if name != headings.folded(cells[word])]
    if separator not in " \t" and body and headings.find(cells, headings.WORD) is not None:
        is_prose = any(name.count(" ") > 2 for name in names)
        if names and not is_prose and not are_surely_tags(cells[1:], request.known_tags):
            return True
    patterns = headings.TAG, headings.SENTENCE, headings.NUMBER, headings.DOCUMENT
    return any(headings.find(names, pattern) is not None for pattern in patterns)


def has_header(sample: FileStart, request: Request, separator: str) -> bool:
    """Whether a header of several columns fits most rows: a sure sign of a table."""
    if not any(separator in line for line in sample.lines[: 4 * MAX_TITLE_LINES]):
        return False
    grid = grid_of(sample, request, separator)
    n_rows = sum(map(len, grid.sentences))
    return len(grid.names) > 1 and 2 * len(grid.rows) >= n_rows


def is_numbered(grid: Grid, request: Request) -> bool:
    """Whether the first column counts the tokens of every sentence, and words follow."""
    rows = grid.rows
    if grid.width < 2 + bool(request.fields) or len(rows) < 2 - grid.has_comments:
        return False
    numbers = [[row[0] for row in rows if not _RANGE.fullmatch(row[0])] for rows in grid.sentences]
    first = next((cells[0] for cells in numbers if cells), "")
    counts = first in ("0", "1") and all(
        cell == first or (before.isdecimal() and cell == str(int(before[:9]) + 1))
        for cells in numbers
        for before, cell in pairwise(["", *cells])
    )
    counts = counts and not any(map(names_sentences, numbers))
    seconds = [row[1] for row in rows]
    is_tagged = are_surely_tags if grid.width > 2 else look_like_tags
    are_tags = any(map(str.isalpha, "".join(seconds))) and is_tagged(seconds, request.known_tags)
    advances = any(len(cells) > 1 for cells in numbers)
    are_numbers = all(cell.isdigit() for cell in seconds)
    return counts and (grid.has_comments or (advances and not are_tags and not are_numbers))


def layout_of(grid: Grid, request: Request, source: str) -> TableLayout:
    """By the options, the header or the numbering. A layout that is in doubt is refused."""
    names, options = grid.names, request.options

    def asked(option: str, column: str | int | None) -> int | None:
        if column is None:
            return None
        return headings.place_of_option(option, column, names, grid.width, source)

    word = asked("--word-column", options.word_column)
    sentence = asked("--sentence-column", options.sentence_column)
    if word is None:
        word = headings.find_words(names)
    if sentence is None:
        sentence = headings.find(names, headings.SENTENCE)
    has_ranges = word != 0 and sentence != 0 and is_numbered(grid, request)
    number = 0 if has_ranges else headings.find(names, headings.NUMBER)
    ids = [] if number is None else [row[number] for row in grid.rows]
    if sentence is None and not has_ranges and names_sentences(ids):
        sentence, number = number, None
    if word is None:
        word = min(set(range(grid.width)) - {sentence, number}, default=0)
    keys = () if sentence in (None, word) else (sentence, headings.find(names, headings.DOCUMENT))
    others = (headings.SENTENCE, headings.DOCUMENT, headings.NUMBER, headings.REMARK)
    spare = [
        place
        for place in range(grid.width)
        if place not in (word, sentence, number)
        and not (names and any(kind.fullmatch(headings.folded(names[place])) for kind in others))
    ]
    layout = TableLayout(
        word=word,
        keys=tuple(key for key in keys if key is not None),
        number=None if number == word else number,
        first_number="0" if "0" in ids else "1",
        has_ranges=has_ranges or bool(names and grid.header_line is None and number == 0),
        spare=tuple(spare),
    )
    _refuse_doubts(grid, layout, request, source)
    return layout


def _refuse_doubts(grid: Grid, layout: TableLayout, request: Request, source: str) -> None:
    rows, is_told = grid.rows, request.options.word_column is not None
    if not grid.names:
        refuse_unknown_header(rows, request, source, layout.word)
    is_placed = layout.word > 0 or headings.find_words(grid.names) is not None
    if not is_told and request.format != "columns":
        judged = [[row[layout.word]] for row in rows] if is_placed else rows
        if fault := misfit(judged, request, first=layout.word + 1):
            raise DataError(fault, source)
    if not layout.keys and layout.number is None and len(grid.sentences) == 1:
        for place in range(layout.word):
            cells = [row[place] for row in rows]
            ids = [value for value, _ in groupby(filter(None, cells))]
            if len(ids) == len(set(ids)) > 1 and names_sentences(cells) and are_ids(cells):
                raise DataError(
                    f"column {place + 1} seems to number the sentences; say --sentence-column "
                    f"{place + 1}, or remove it",
                    source,
                )
    wants_last = any(field.name == "tag" and field.number < 0 for field in request.labels)
    if wants_last and layout.has_ranges and not grid.names and len(layout.spare) > 1:
        choices = " or ".join(f"--column {i + 1} ({rows[0][i][:20]})" for i in layout.spare[:9])
        raise DataError(f"several columns could hold the tags; choose {choices}", source)


def refuse_unknown_header(rows: list[list[str]], request: Request, source: str, word: int) -> None:
    """A title, or a header whose names mean nothing here, must not become a token."""
    is_insisted = request.format and request.options.word_column is not None
    if is_insisted or len(rows) < 2:
        return
    if not any(rows[0][1:]) and len(rows[0]) > 1 and all(map(all, rows[1:])) and not request.kept:
        title, rows = rows[0][0], rows[1:]
        is_title = " " in title and not any(" " in row[0] for row in rows)
        if is_title and not seems_header(rows, request, word):
            raise DataError(
                f"the first row, {title[:60]!r}, seems to be a title; remove it, or if it is a "
                f"token, give both --format and --word-column {word + 1}",
                source,
            )
    if seems_header(rows, request, word):
        names = [name for name, *cells in zip(*rows, strict=True) if not are_ids(cells)]
        example = names[0] if names and not word else rows[0][word]
        raise DataError(
            f"the first row, {', '.join(rows[0])[:60]}, seems to be a header; name its column of "
            f"words, as in --word-column {example[:40]!r}, or if it is a token, give both "
            f"--format and --word-column {word + 1}",
            source,
        )
