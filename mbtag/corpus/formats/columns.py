"""The `columns` format: a token a line, word first, a blank line or `<utt>` between sentences."""

from collections.abc import Sequence

import numpy as np

from mbtag.base.arrays import U8
from mbtag.base.cells import constant, either, join_to_bytes
from mbtag.base.errors import DataError, UsageError
from mbtag.base.given import given_name
from mbtag.base.sentences import Sentences
from mbtag.base.splice import Edit, splice
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.batches import Additions, Batch, Chunk, changed_types, with_underscores, without
from mbtag.corpus.column_layout import (
    has_header,
    has_quoted_cells,
    is_csv,
    misfit,
    n_after_features,
)
from mbtag.corpus.delimited import quote, split_line, unquote
from mbtag.corpus.formulas import as_text, from_text
from mbtag.corpus.keeping import (
    features_before,
    filling,
    in_file_order,
    kept_places,
    without_blanks,
)
from mbtag.corpus.protocol import Format
from mbtag.corpus.request import Field, Request
from mbtag.corpus.sample import (
    DOCUMENT_START,
    FileStart,
    are_quoted,
    is_boundary,
    is_markup,
    look_like_tags,
    usual_width,
)
from mbtag.corpus.token_lines import TokenLines

BOUNDARIES = ("<utt>", DOCUMENT_START)


class Columns(TokenLines):
    def __init__(
        self,
        request: Request,
        rows: list[str],
        boundaries: Sequence[str] = BOUNDARIES,
        markup: bool = False,
    ) -> None:
        n_fields, tabs = _layout(rows, request)
        super().__init__(n_fields, tabs=tabs, markup=markup, boundaries=boundaries)
        cells = [self._cells(row) for row in rows]
        self.has_header = not markup and has_header(cells, request)
        body = cells[1:] if self.has_header else cells
        self.first_rows = [row for row in body if len(row) == n_fields]
        n_after = n_after_features(self.first_rows, request)
        moved = (
            field._replace(number=field.number - n_after) if field.number < 0 else field
            for field in request.features
        )
        self.request = request._replace(features=tuple(moved))
        self.kept: list[int] = []  # where the columns of `request.kept` are

    def keeping(self, sample: FileStart, request: Request) -> "Columns":
        rows = [self._cells(r) for r in sample.rows if not (self.layout.markup and is_markup(r))]
        self.kept = kept_places(rows[1:] if self.has_header else rows, request)
        first, width = min(self.kept), max(map(len, rows), default=1)
        self.allow_short_lines(first, max(width, max(self.kept) + 1))
        self.request = request._replace(features=features_before(first, request))
        return self

    @property
    def is_from_spreadsheet(self) -> bool:
        return self.has_header and self.layout.tabs

    def _cells(self, row: str) -> list[str]:
        return split_line(row, self.separator)

    def values(self, cells: Column) -> Column:
        """What the cells stand for."""
        return cells

    def _encoded(self, values: Column) -> Column:
        return values

    def checked(self, source: str) -> "Columns":
        """The reader, unless its format was a guess and the first column holds no words."""
        if not self.request.format and (fault := misfit(self.first_rows, self.request)):
            name = "vertical" if self.layout.markup else "columns"
            raise DataError(f"{fault}, or insist with --format {name}", source)
        return self

    def complaint(self, n_found: int) -> str:
        separator = "tab" if self.layout.tabs else "space"
        return (
            f"expected {self.layout.n_fields} {separator}-separated columns as on the other lines, "
            f"found {n_found}; mend the line (commas do not part columns), or name another --format"
        )

    def scan(self, chunk: Chunk) -> Batch:
        offsets, starts, ends = self.fields(chunk)
        if self.has_header and chunk.first_line == 1 and offsets[-1]:
            offsets = np.unique(np.maximum(offsets - 1, 0))
            starts, ends = starts[:, 1:], ends[:, 1:]
        found = dict.fromkeys((field.name for field in self.request.fields), 0)
        if offsets[-1]:
            found = places(self.request, self.layout.n_fields, chunk, starts[0, 0])
        kept = [given_name(field.name) for field in self.request.kept]
        found |= zip(kept, self.kept, strict=True)
        words, *others = (
            self.values(chunk.column(starts[i], ends[i])) for i in (0, *found.values())
        )
        if self.is_from_spreadsheet:
            others = [column.retyped(changed_types(column, b"'", from_text)) for column in others]
        columns = dict(zip(found, others, strict=True))
        for field in self.request.labels:
            columns[field.name] = without(columns[field.name], "")
        for name in kept:
            columns[name] = without_blanks(columns[name])
        return Batch(chunk, Sentences(offsets, words, columns), starts, ends)

    def write(self, batch: Batch, additions: Additions) -> U8:
        ends, separator = batch.ends[-1], self.separator
        if self.is_from_spreadsheet:
            additions = [
                (f, values.retyped(changed_types(values, b"=+-@", as_text)))
                for f, values in additions
            ]
        edits: list[Edit] = []
        for i in in_file_order(self.kept):
            field, values = additions[i]
            given = batch.sentences.columns[given_name(field.name)]
            cells = self._encoded(values)
            edits += filling(batch.starts, batch.ends, self.kept[i], given, cells, separator)
        added = additions[len(self.kept) :]
        edits += [Edit(ends, ends, self._encoded(values), separator) for _, values in added]
        output = splice(batch.chunk.data, edits)
        if self.has_header and batch.chunk.first_line == 1:
            starts, ends = (edges[:, :1] for edges in self.fields(batch.chunk)[1:])
            kept = zip(additions, self.kept, strict=False)
            new = [one for one, i in kept if starts[i] == ends[i - 1]] + list(added)
            end = ends[-1]
            names = (Column.of(["tag" if f.name.isdecimal() else f.name]) for f, _ in new)
            output = splice(output, [Edit(end, end, self._encoded(n), separator) for n in names])
        return output

    def default_columns(self, batch: Batch) -> list[Column]:
        return list(map(self.values, super().default_columns(batch)))

    def excerpt(self, text: bytes, first: int, last: int, words: Sequence[str]) -> bytes:
        lines = super().excerpt(text, first, last, words)
        return b"<s>\n" + lines + b"</s>\n" if self.layout.markup else lines + b"\n"


class SparselyQuotedColumns(Columns):
    """As a spreadsheet saves it: a cell may be in quotes, and a quote within one is doubled."""

    @property
    def is_from_spreadsheet(self) -> bool:
        return True

    def values(self, cells: Column) -> Column:
        return cells.retyped(Symbols.of(map(unquote, cells.types.tolist())))

    def _needs_quotes(self, value: str) -> bool:
        return '"' in value

    def _encoded(self, values: Column) -> Column:
        cells = (
            quote(value) if self._needs_quotes(value) else value for value in values.types.tolist()
        )
        return Column(values.ids, Symbols.of(cells))


class QuotedColumns(SparselyQuotedColumns):
    """Every cell is in quotes."""

    def _cells(self, row: str) -> list[str]:
        return [cell[1:-1] for cell in super()._cells(row)]

    def _needs_quotes(self, value: str) -> bool:
        return True


def _reader(sample: FileStart, request: Request) -> Columns:
    if not request.format and is_csv(sample.rows, request):
        message = "this looks like CSV; save it with tabs, or for words alone say --format columns"
        raise DataError(message, sample.source)
    kind: type[Columns] = SparselyQuotedColumns if has_quoted_cells(sample.rows) else Columns
    kind = QuotedColumns if are_quoted(sample.rows) else kind
    return kind(request, sample.rows).checked(sample.source)


def write_token_lines(
    batch: Batch, words: Column, columns: Sequence[Column], before: Column, after: Column
) -> U8:
    """A line for each token. `before` and `after` it come any other lines, and its line end."""
    if not columns:
        batch.refuse(words, is_boundary, "would not be read as a word; keep a column beside it")
    cells = [("\t", with_underscores(column)) for column in columns]
    return join_to_bytes([("", before), ("", words), *cells, ("", after)])


def _write(batch: Batch, additions: Additions) -> U8:
    words, columns = batch.sentences.words, [values for _, values in additions]
    ends = either(batch.ends_sentence(), "\n", "\n\n")
    return write_token_lines(batch, words, columns, constant("", len(words.ids)), ends)


def _layout(rows: list[str], request: Request) -> tuple[int, bool]:
    """The number of columns, and whether only tabs separate them."""
    tabs = any("\t" in row for row in rows)
    fields = [split_line(row, "\t" if tabs else " ") for row in rows]
    wide = [row for row in fields if len(row) > 1]
    if not wide:
        return 1, True
    ragged = not tabs and not request.fields and 3 * len(wide) <= 2 * len(rows)
    if ragged and not look_like_tags([row[-1] for row in wide], request.known_tags):
        return 1, True  # words alone, some with a space inside
    return usual_width(wide)[0], tabs


def places(request: Request, n_fields: int, chunk: Chunk, at: int) -> dict[str, int]:
    """Where each requested column is, from 0, for the token at byte `at` and all like it."""
    source = chunk.source

    def place(field: Field, n_after: int) -> int:
        if not field.number:
            raise UsageError(f"{source} is not CoNLL-U, so give a number in place of {field.name}")
        index = field.number - 1 if field.number > 0 else n_fields + field.number - n_after
        if not 0 < index < n_fields:
            wanted = f"column {field.number}" if field.number > 0 else "a further column"
            if field in request.labels:
                fix = "for the tags", "check --column, and that tabs or spaces part the columns"
            else:
                fix = "as a feature", "add it with `mbtag tag`, or point to it with --features"
            found = f"{n_fields} columns" if n_fields > 1 else "only words"
            raise chunk.error(f"expected {wanted} {fix[0]}, found {found}; {fix[1]}", at)
        return index

    labels = {field.name: place(field, 0) for field in request.labels}
    features = {field.name: place(field, len(labels)) for field in request.features}
    if len(set(labels.values())) < len(labels):
        raise UsageError(f"the same column of {source} is named twice")
    if shared := set(labels.values()) & set(features.values()):
        raise UsageError(f"column {min(shared) + 1} of {source} cannot be both tag and feature")
    return labels | features


FORMAT = Format(
    name="columns", reader=_reader, endings=(".tsv", ".conll", ".bio", ".iob"), write=_write
)
