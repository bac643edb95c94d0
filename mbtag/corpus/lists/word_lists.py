"""Lists of words that users bring: lexicons with tags and lemmas, and Brown clusters."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, offsets_of, owners_of, ranges
from mbtag.base.errors import DataError
from mbtag.base.files import PathLike
from mbtag.base.symbols import MISSING, Column, Index, Symbols, intern
from mbtag.corpus.column_layout import seems_header
from mbtag.corpus.delimited import Row, read_rows
from mbtag.corpus.lists.lexicon_layouts import (
    LexiconLayout,
    find_layout,
    names_columns,
    names_labels,
    tags_in,
)
from mbtag.corpus.request import Request
from mbtag.corpus.sample import are_quoted, look_like_tags
from mbtag.corpus.sources import read_text
from mbtag.corpus.table_layout import MAX_TITLE_LINES

_FIRST_SEPARATOR = re.compile(r'(?:"(?:[^"]|"")+"|.[^ ,;]*)([ ,;])')
_BLOCK = re.compile(r"(?s).{1,8000000}[^\n]*+\n?")  # whole lines; a block at a time saves memory
_COMMENT = re.compile(r"^#+ +([^\t\n]*)\t*$", re.MULTILINE)
_N_SAMPLED = 1000  # rows
_NO_LEMMA = ("", "-", "_", "<unknown>")


class Entries(NamedTuple):
    """A lexicon, with a row for each reading of a form. A tag or a lemma may be MISSING."""

    words: Column
    tags: Column
    lemmas: Column

    @staticmethod
    def concatenate(parts: Sequence["Entries"]) -> "Entries":
        if len(parts) == 1:
            return parts[0]
        return Entries(*map(Column.concatenate, zip(*parts, strict=True)))

    def tag_sets(self) -> dict[str, set[str]]:
        """The tags of each word that has some. This is slow for a long list."""
        found: dict[str, set[str]] = {}
        for word, tag in zip(self.words.tolist(), self.tags.tolist(""), strict=True):
            if tag:
                found.setdefault(word, set()).add(tag)
        return found


class _Table(NamedTuple):
    """Row i is `cells[offsets[i]:offsets[i + 1]]`. An empty cell is MISSING. No row is empty."""

    cells: Column
    offsets: I64
    lines: I64  # [row]

    def rows(self, step: int = 1) -> Iterator[Row]:
        starts, widths = self.offsets[:-1][::step], np.diff(self.offsets)[::step]
        cells = iter(self.cells.take(ranges(starts, widths)).tolist(""))
        for line, width in zip(self.lines[::step].tolist(), widths.tolist(), strict=True):
            yield Row(line=line, cells=list(islice(cells, width)))

    def after(self, n_rows: int) -> "_Table":
        return self._replace(offsets=self.offsets[n_rows:], lines=self.lines[n_rows:])

    def at(self, rows: I32, places: I64 | int) -> I32:
        """The id in a cell of each of some rows, or MISSING where the row is too short."""
        cells = self.offsets[rows] + places
        is_there = cells < self.offsets[rows + 1]
        return np.where(is_there, self.cells.ids[np.where(is_there, cells, 0)], np.int32(MISSING))


def read_lexicon(
    path: PathLike, known_tags: Collection[str] = (), encoding: str | None = None
) -> Entries:
    """A form with its tags, its lemmas or both on each line. A form may have several lines.

    `known_tags` tell tags from lemmas. `lexicon_layouts.py` has the layouts.
    """
    parts, layout = [], None
    for table in _tables(_without_comments(read_text(path, encoding), known_tags), path):
        if layout is None:
            table = table.after(_n_titles(table, known_tags))
            sample = [row.cells for row in table.rows(len(table.lines) // _N_SAMPLED + 1)]
            _check_word_is_first(sample, known_tags, path)
            layout = find_layout(sample, known_tags)
            if layout.has_header:
                table = table.after(1)
            else:
                _refuse_unknown_header(sample, known_tags, path, int(table.lines[0]))
        parts.append(_entries(table, layout, known_tags, path))
    entries = Entries.concatenate(parts)
    if not entries.words.types.size:
        raise DataError("the word list has only a header", os.fspath(path))
    if entries.lemmas.types.size > 1.5 * entries.words.types.size + 10:
        raise DataError(
            "expected the form first on each line, but the first column looks like lemmas; "
            "name the columns in a first line, with the words form, tag and lemma",
            os.fspath(path),
        )
    return entries


def _without_comments(text: str, known_tags: Collection[str]) -> str:
    """With those lines blank. `# SYM` is an entry, and so is `#` before a tab."""

    def blanked(comment: re.Match[str]) -> str:
        first = comment[1].split(" ")[0]
        is_entry = first in known_tags or (not known_tags and look_like_tags([first], ()))
        return comment[0] if is_entry or comment[1] == "#" else ""

    return _COMMENT.sub(blanked, text) if "#" in text else text


def _n_titles(table: _Table, known_tags: Collection[str]) -> int:
    """How many rows stand above a header. None of them may be an entry."""
    first = table._replace(
        offsets=table.offsets[: MAX_TITLE_LINES + 1], lines=table.lines[:MAX_TITLE_LINES]
    )
    rows = [list(filter(None, row.cells)) for row in first.rows()]
    n_titles = next((i for i, row in enumerate(rows) if names_columns(row, known_tags)), 0)
    are_titles = all(
        len(row) == 1 or (known_tags and not _has_tag(row, known_tags)) for row in rows[:n_titles]
    )
    return n_titles if are_titles else 0


def _has_tag(row: list[str], known_tags: Collection[str]) -> bool:
    return any(tag in known_tags for cell in row[1:] for tag in tags_in(cell, known_tags))


def _refuse_unknown_header(
    rows: list[list[str]], known_tags: Collection[str], path: PathLike, line: int
) -> None:
    """A title, or a header whose names mean nothing here, must not become an entry."""
    (word, *cells), *others = rows
    if not (others and any(cells) and any(map(str.isalpha, word))) or _has_tag(rows[0], known_tags):
        return
    # `tagged` and its lemma `tag` are no header.
    is_header = names_labels([cell for cell in cells if cell[:3] != word[:3]], known_tags)
    n_tagged = sum(_has_tag(row, known_tags) for row in others)
    if n_tagged >= 0.9 * len(others) and look_like_tags(list(known_tags), ()):
        # A tag that is only mistyped is still shaped like the others, and is counted in a note.
        tags = [tag for cell in filter(None, cells) for tag in tags_in(cell, known_tags)]
        is_header |= not any(look_like_tags([tag], ()) for tag in tags)
    alike = [row for row in rows if len(row) == len(rows[0])]
    if is_header or seems_header(alike, Request(known_tags=known_tags)):
        raise DataError(
            f"{', '.join(rows[0])[:60]!r} seems to be a header or a title; remove it, or call its "
            "columns form, tag and lemma; if it is an entry, move it further down",
            os.fspath(path),
            line,
        )


def _check_word_is_first(
    rows: list[list[str]], known_tags: Collection[str], path: PathLike
) -> None:
    n_swapped = sum(
        word in known_tags and not any(cell.split(" ")[0] in known_tags for cell in cells)
        for word, *cells in rows
    )
    if 2 * n_swapped > len(rows) and not find_layout(rows, known_tags).has_header:
        raise DataError("expected the word first on each line, found tags there", os.fspath(path))


def _entries(
    table: _Table, layout: LexiconLayout, known_tags: Collection[str], path: PathLike
) -> Entries:
    rows = owners_of(table.offsets)
    places = np.arange(len(rows)) + table.offsets[0] - table.offsets[rows]
    wanted = np.zeros(places.max(initial=0) + 1, bool)
    wanted[layout.tags] = True
    kept = wanted[places] & (table.at(rows, places) != MISSING)
    rows, places = rows[kept], places[kept]
    words = table.at(np.arange(len(table.lines)), layout.word)
    is_complete = (words != MISSING) & (np.bincount(rows, minlength=len(words)) > 0)
    if not is_complete.all():
        row = int(np.argmin(is_complete))
        found = "no word"
        if words[row] != MISSING:
            found = f"only {table.cells.types.at(words[row])[:40]!r}"
        message = f"expected a word and its possible tags, found {found}"
        message += "; complete the line, or if it is a title or a comment, begin it with '# '"
        raise DataError(message, os.fspath(path), int(table.lines[row]))

    # Only the distinct cells go through Python. One cell may hold several readings.
    cells = Column(table.at(rows, places), table.cells.types).take(slice(None))
    readings = [_readings(cell, layout, known_tags) for cell in cells.types.tolist()]
    starts = offsets_of([len(some) for some in readings])
    sizes = np.diff(starts)[cells.ids]
    chosen, rows = ranges(starts[cells.ids], sizes), np.repeat(rows, sizes)
    tags = Column.of(tag for some in readings for tag, _ in some).take(chosen)
    if layout.lemma_offset:
        lemmas = Column(
            table.at(rows, np.repeat(places, sizes) + layout.lemma_offset), table.cells.types
        )
    else:
        lemmas = Column.of(lemma for some in readings for _, lemma in some)
        lemmas = lemmas._replace(ids=lemmas.ids[chosen])
    forms = Column(words[rows], table.cells.types).take(slice(None))
    return Entries(words=forms, tags=tags, lemmas=_without_dummies(lemmas, forms))


def _readings(
    cell: str, layout: LexiconLayout, known_tags: Collection[str]
) -> list[tuple[str | None, str | None]]:
    if not layout.has_tags:
        return [(None, cell)]
    if layout.lemma_offset == 0 and cell not in known_tags:
        tag, _, lemma = cell.partition(" ")
        return [(tag, lemma.strip(" "))]
    return [(tag, None) for tag in tags_in(cell, known_tags)]


def _without_dummies(lemmas: Column, forms: Column) -> Column:
    """A sign such as `-` stands for no lemma, unless it is the form too."""
    dummies = Index.of(Symbols.of(_NO_LEMMA))
    dummy = lemmas.mapped(dummies.find(lemmas.types))
    is_dummy = (dummy != MISSING) & (dummy != forms.mapped(dummies.find(forms.types)))
    return Column(np.where(is_dummy, np.int32(MISSING), lemmas.ids), lemmas.types).take(slice(None))


def read_brown_clusters(path: PathLike, encoding: str | None = None) -> dict[str, str]:
    """The bit string of each word, from lines of bits, word and perhaps a count."""
    paths: dict[str, str] = {}
    for line, cells in _rows(path, encoding):
        if len(cells) < 2 or not all(cells[:2]) or any(cells[3:]) or cells[0].strip("01"):
            raise DataError(
                f"expected a Brown cluster's bits, a word and a count, found {cells[0][:40]!r}; "
                "give such a file or a model from `mbtag discover pos`",
                os.fspath(path),
                line,
            )
        paths.setdefault(cells[1], cells[0])
    return paths


def read_equivalences(path: PathLike, encoding: str | None = None) -> list[list[str]]:
    """Two or more spellings on each line that stand for each other, such as `u v` or `ae æ ę`."""
    groups, seen = [], set[str]()
    for line, cells in _rows(path, encoding):
        if cells[0].startswith("#"):
            continue
        members = list(dict.fromkeys(cell.lower() for cell in cells if cell))
        if len(members) < 2 or not set(members).isdisjoint(("=", "->", "→", ">")):
            found = " ".join(cells)[:40]
            message = f"expected spellings that stand for each other, as in 'u v', found {found!r}"
            raise DataError(message, os.fspath(path), line)
        if members not in groups:  # the same may be given again in capitals
            if twice := seen.intersection(members):
                message = f"{min(twice)!r} is on an earlier line too; put its spellings on one line"
                raise DataError(message, os.fspath(path), line)
            groups.append(members)
            seen.update(members)
    return groups


def _rows(path: PathLike, encoding: str | None) -> Iterator[Row]:
    return (row for table in _tables(read_text(path, encoding), path) for row in table.rows())


def _tables(text: str, path: PathLike) -> Iterator[_Table]:
    """The lines that have any cells, in NFC. Tabs, commas, semicolons or spaces part the cells."""
    filled = islice(re.finditer(r"[^ \t\n].*", text), _N_SAMPLED)
    first_lines = [match[0].rstrip(" \t") for match in filled]
    if not first_lines:
        raise DataError("the word list is empty", os.fspath(path))
    separator = _separator(first_lines)
    is_csv = separator in ",;" or are_quoted(first_lines)
    first_line = 1
    for match in _BLOCK.finditer(text):
        block = unicodedata.normalize("NFC", match[0])
        if is_csv and '"' in block:
            table = _quoted_table(block, separator, path)
        else:
            table = _plain_table(block, separator)
        if len(table.lines):
            yield table._replace(lines=table.lines + first_line)
        first_line += block.count("\n")


def _quoted_table(text: str, separator: str, path: PathLike) -> _Table:
    text = "\n".join(line.strip(" \t") for line in text.split("\n"))
    # A word may be a lone quotation mark, which must not swallow the lines after it.
    rows = list(read_rows(text, os.fspath(path), separator, multiline=False))
    return _Table(
        cells=Column.of(cell or None for row in rows for cell in row.cells),
        offsets=offsets_of([len(row.cells) for row in rows]),
        lines=np.array([row.line - 1 for row in rows], np.int64),
    )


def _plain_table(text: str, separator: str) -> _Table:
    """Split with arrays, since a list may have millions of lines."""
    text = f"\n{text}\n"
    if separator == " ":
        text = text.replace("\t", " ")
    if any(pair in text for pair in (" " + separator, separator + " ", "\n ", " \n", "\n\t")):
        text = re.sub(f" *{separator} *", separator, re.sub(r"[ \t]*\n[ \t]*", "\n", text))
    data = np.frombuffer(text.encode(), np.uint8)
    marks = np.flatnonzero((data == ord(separator)) | (data == ord("\n")))
    starts, ends = marks[:-1] + 1, marks[1:]
    lines = np.cumsum(data[marks[:-1]] == ord("\n")) - 1
    is_filled = np.bincount(lines, ends > starts) > 0
    kept = is_filled[lines]
    return _Table(
        cells=intern(data, np.where(ends > starts, starts, -1)[kept], ends[kept]),
        offsets=offsets_of(np.bincount(lines)[is_filled]),
        lines=np.flatnonzero(is_filled),
    )


def _separator(lines: list[str]) -> str:
    if any("\t" in line for line in lines):
        return "\t"
    found = Counter(match[1] for match in map(_FIRST_SEPARATOR.match, lines) if match)
    return max(" ,;", key=found.__getitem__)
