"""The `columns` format: a token a line, word first, a blank line or `<utt>` between sentences."""

from collections.abc import Sequence

from mbtag.base.arrays import U8
from mbtag.base.cells import constant, either, join_to_bytes
from mbtag.base.errors import DataError, UsageError
from mbtag.base.given import given_name
from mbtag.base.sentences import Sentences
from mbtag.base.splice import Edit, splice
from mbtag.base.symbols import Column
from mbtag.corpus.batches import Additions, Batch, Chunk, with_underscores, without
from mbtag.corpus.column_layout import is_csv, misfit, n_after_features
from mbtag.corpus.delimited import split_line
from mbtag.corpus.formats.table import ConlluPlus, Table
from mbtag.corpus.formulas import guarded, unguarded
from mbtag.corpus.headings import place_of_option, require_distinct
from mbtag.corpus.keeping import (
    features_before,
    filling,
    in_file_order,
    kept_places,
    without_blanks,
)
from mbtag.corpus.protocol import Format, Reader
from mbtag.corpus.request import Field, Request
from mbtag.corpus.sample import (
    DOCUMENT_START,
    FileStart,
    is_boundary,
    is_markup,
    look_like_tags,
    usual_width,
)
from mbtag.corpus.table_layout import (
    declared_names,
    grid_of,
    has_header,
    is_numbered,
    refuse_unknown_header,
)
from mbtag.corpus.token_lines import TokenLines

BOUNDARIES = ("<utt>", DOCUMENT_START)


class Columns(TokenLines):
    """Plain columns. `table.py` reads those with a header, comments, numbers or quotes."""

    longest_sentence = 100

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
        self.first_rows = [row for row in cells if len(row) == n_fields]
        n_after = n_after_features(self.first_rows, request)
        moved = (
            field._replace(number=field.number - n_after) if field.number < 0 else field
            for field in request.features
        )
        self.request = request._replace(features=tuple(moved))
        self.kept: list[int] = []  # where the columns of `request.kept` are

    def keeping(self, sample: FileStart, request: Request) -> "Columns":
        rows = [self._cells(r) for r in sample.rows if not (self.layout.markup and is_markup(r))]
        self.kept = kept_places(rows, request)
        first, width = min(self.kept), max(map(len, rows), default=1)
        self.allow_short_lines(first, max(width, max(self.kept) + 1))
        self.request = request._replace(features=features_before(first, request))
        return self

    @property
    def decisions(self) -> object:
        return type(self), self.layout.n_fields, self.layout.tabs, self.request.features, self.kept

    def _cells(self, row: str) -> list[str]:
        return split_line(row, self.separator)

    def values(self, cells: Column) -> Column:
        """What the cells stand for."""
        return unguarded(cells, is_sheet=False) if self.layout.tabs else cells

    def _encoded(self, values: Column) -> Column:
        return guarded(values, is_sheet=False) if self.layout.tabs else values

    def checked(self, source: str) -> "Columns":
        """The reader, unless its format was a guess and the first column holds no words."""
        is_guess = not self.request.format and self.request.options.word_column is None
        if (
            is_guess
            and self.layout.n_fields > 1
            and (fault := misfit(self.first_rows, self.request))
        ):
            name = "vertical" if self.layout.markup else "columns"
            raise DataError(f"{fault}, or insist with --format {name}", source)
        return self

    def complaint(self, n_found: int) -> str:
        separator = "tab" if self.layout.tabs else "space"
        return (
            f"expected {self.layout.n_fields} {separator}-separated columns as on the other lines, "
            f"found {n_found}; correct it, remove it if it is a title, or name another --format"
        )

    def scan(self, chunk: Chunk) -> Batch:
        offsets, starts, ends = self.fields(chunk)
        asked, n_fields = self.request.options.word_column, self.layout.n_fields
        word = (
            0
            if asked is None
            else place_of_option("--word-column", asked, (), n_fields, chunk.source)
        )
        found = dict.fromkeys((field.name for field in self.request.fields), 0)
        if offsets[-1]:
            found = places(self.request, n_fields, chunk, starts[0, 0], word)
        kept = [given_name(field.name) for field in self.request.kept]
        found |= zip(kept, self.kept, strict=True)
        words, *others = (
            self.values(chunk.column(starts[i], ends[i])) for i in (word, *found.values())
        )
        columns = dict(zip(found, others, strict=True))
        for field in self.request.labels:
            columns[field.name] = without(columns[field.name], "")
        for name in kept:
            columns[name] = without_blanks(columns[name])
        return Batch(chunk, Sentences(offsets, words, columns), starts, ends)

    def write(self, batch: Batch, additions: Additions) -> U8:
        ends, separator = batch.ends[-1], self.separator
        edits: list[Edit] = []
        for i in in_file_order(self.kept):
            field, values = additions[i]
            given = batch.sentences.columns[given_name(field.name)]
            cells = self._encoded(values)
            edits += filling(batch.starts, batch.ends, self.kept[i], given, cells, separator)
        added = additions[len(self.kept) :]
        edits += [Edit(ends, ends, self._encoded(values), separator) for _, values in added]
        return splice(batch.chunk.data, edits)

    def default_columns(self, batch: Batch) -> list[Column]:
        return list(map(self.values, super().default_columns(batch)))

    def excerpt(self, text: bytes, first: int, last: int, words: Sequence[str]) -> bytes:
        lines = super().excerpt(text, first, last, words)
        return b"<s>\n" + lines + b"</s>\n" if self.layout.markup else lines + b"\n"


def _reader(sample: FileStart, request: Request) -> Reader:
    has_tabs = any("\t" in row for row in sample.rows)
    grid = grid_of(sample, request, "\t" if has_tabs else " ")
    if declared_names(sample):
        return ConlluPlus(sample, request, grid)
    if not request.format and is_csv(sample.rows, request):
        message = "this looks like CSV; say --format csv, or for words alone --format columns"
        raise DataError(message, sample.source)
    is_told = (request.options.word_column, request.options.sentence_column) != (None, None)
    is_plain = not (grid.names or grid.has_comments or is_told) and grid.quoting == "none"
    if not is_plain or is_numbered(grid, request):
        if not has_tabs and len(grid.names) < 2 and _layout(sample.rows, request)[0] == 1:
            grid = grid_of(sample, request, "\t")  # words alone, some with a space inside
        return Table(sample, request, grid)
    reader = Columns(request, sample.rows).checked(sample.source)
    refuse_unknown_header(grid.rows if has_tabs else reader.first_rows, request, sample.source, 0)
    return reader


def _recognises(sample: FileStart, request: Request) -> bool:
    return has_header(sample, request, "\t")


def write_token_lines(
    batch: Batch, words: Column, columns: Sequence[Column], before: Column, after: Column
) -> U8:
    """A line for each token. `before` and `after` it come any other lines, and its line end."""
    if not columns:
        batch.refuse(words, is_boundary, "would not be read as a word; keep a column beside it")
    cells = [("\t", with_underscores(column)) for column in columns]
    return join_to_bytes([("", before), ("", words), *cells, ("", after)])


def _write(batch: Batch, additions: Additions) -> U8:
    given = [batch.sentences.words, *(values for _, values in additions)]
    words, *columns = (guarded(column, is_sheet=False) for column in given)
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


def places(request: Request, n_fields: int, chunk: Chunk, at: int, word: int = 0) -> dict[str, int]:
    """Where each requested column is, from 0, for the token at byte `at` and all like it."""
    source = chunk.source

    def place(field: Field, n_after: int) -> int:
        if not field.number:
            raise UsageError(
                f"{source} is not CoNLL-U and has no header with {field.name}, so give the "
                "column's number"
            )
        if field.number == word + 1:
            raise UsageError(f"column {field.number} holds no tags: it has the words")
        index = field.number - 1 if field.number > 0 else n_fields + field.number - n_after
        if not 0 <= index < n_fields or index == word:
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
    require_distinct(labels, features, source)
    return labels | features


FORMAT = Format(
    name="columns",
    reader=_reader,
    endings=(".tsv", ".conll", ".bio", ".iob", ".iob2"),
    recognises=_recognises,
    write=_write,
)
