"""Tables of tokens: the `csv` format, and `columns` with a header, comments, numbers or quotes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import U8, Flags, I64x2
from mbtag.base.cells import constant, filled, join_to_bytes, runs
from mbtag.base.given import given_name
from mbtag.base.sentences import Sentences
from mbtag.base.splice import Edit, splice
from mbtag.base.symbols import Column, Symbols, intern
from mbtag.corpus import headings
from mbtag.corpus.batches import (
    Additions,
    Batch,
    Chunk,
    changed_types,
    line_end,
    without,
)
from mbtag.corpus.column_layout import is_sparsely_quoted, n_after_features
from mbtag.corpus.delimited import likely_separator, quote, raw_cells, unquote
from mbtag.corpus.formats.conllu.fields import parts_of
from mbtag.corpus.formats.conllu.writer import sentence_ids
from mbtag.corpus.formulas import guarded, unguarded
from mbtag.corpus.keeping import filling, kept_places, without_blanks
from mbtag.corpus.protocol import Format, Reader
from mbtag.corpus.request import CONLLU_FIELDS, Field, Request
from mbtag.corpus.sample import DOCUMENT_START, FileStart
from mbtag.corpus.table_layout import Grid, grid_of, has_header, layout_of
from mbtag.corpus.table_rows import UNCLOSED, Rows, RowSyntax, find_rows


class _Sorted(NamedTuple):
    """The rows of a chunk by kind."""

    rows: Rows
    is_header: Flags
    is_token: Flags
    is_range: Flags
    begins: Flags  # a sentence begins at this row, or at the next token


class Table(Reader):
    longest_sentence = 100

    def __init__(self, sample: FileStart, request: Request, grid: Grid) -> None:
        self.request, self.grid = request, grid
        self.layout = layout = layout_of(grid, request, sample.source)
        hash_is_word = not layout.has_ranges and layout.number != 0
        self._title, self._header = b"", []
        if grid.header_line is not None:
            self._title = sample.before(grid.header_line)
            line = sample.unstripped_lines[grid.header_line].removeprefix("\ufeff").rstrip("\r")
            self._header = [cell.encode() for cell in raw_cells(line, grid.separator)[: grid.width]]
            self.preamble = line.encode() + b"\n"
            hash_is_word |= line.startswith("#")
        self._syntax = RowSyntax(grid.width, ord(grid.separator), hash_is_word)
        self._is_sheet = grid.separator != " " and (bool(self._header) or grid.quoting != "none")
        columns = [[row[i] for i in (layout.word, *layout.spare)] for row in grid.rows]
        self._kept = self._kept_places(columns) if request.kept else {}
        self._places = headings.places_of_fields(
            request,
            grid.names,
            grid.width,
            word=layout.word,
            spare=[place for place in layout.spare if place not in self._kept.values()],
            source=sample.source,
            n_after_features=0 if self._kept else n_after_features(columns, request),
        )

    def keeping(self, sample: FileStart, request: Request) -> "Table":
        return self

    def _kept_places(self, columns: list[list[str]]) -> dict[str, int]:
        """Those of the model's columns that are there: by name, or else by what they hold."""
        fields, spare = self.request.kept, self.layout.spare
        named = {f.name: headings.find_name(self.grid.names, f.heading or f.name) for f in fields}
        if found := {name: place for name, place in named.items() if place is not None}:
            return found
        unnumbered = tuple(field._replace(number=-1) for field in fields)
        guessed = zip(
            fields, kept_places(columns, self.request._replace(kept=unnumbered)), strict=True
        )
        return {field.name: spare[place - 1] for field, place in guessed if place <= len(spare)}

    @property
    def decisions(self) -> object:
        return self._syntax, self.layout, self._places, self._header, self.grid.quoting == "all"

    def _sorted(self, text: bytes) -> _Sorted:
        data, layout = np.frombuffer(text, np.uint8), self.layout
        start = len(self._title) if text.startswith(self._title) else 0
        rows = find_rows(data, start, self._syntax)
        is_header = np.full(len(rows.widths), bool(self._header))
        for place, name in enumerate(self._header):
            is_header &= rows.equal(data, place, name)
        is_break = is_header | rows.equal(data, layout.word, DOCUMENT_START.encode())
        is_break |= rows.equal(data, 0, b"<utt>") & (rows.widths == 1)
        is_range = np.zeros(len(is_break), bool)
        if layout.has_ranges:
            ids, numbers = intern(data, rows.starts[0], rows.ends[0])
            is_range[:] = np.isin(ids, numbers.holding(np.isin(numbers.data, list(b"-."))))
        begins = is_break.copy() if layout.keys else is_break | (rows.gaps > 0)
        for place in layout.keys:
            keys = self._values(intern(data, rows.starts[place], rows.ends[place]))
            is_given = np.diff(keys.types.offsets)[keys.ids] > 0
            begins[1:] |= is_given[1:] & (keys.ids[1:] != keys.ids[:-1])
        if layout.number is not None and not layout.keys:
            first = layout.first_number
            is_first = rows.equal(data, layout.number, first.encode())
            is_first |= rows.equal(data, layout.number, quote(first).encode())
            # A range stands before its first word, and then begins the sentence.
            is_first[:-1] |= is_first[1:] & is_range[:-1]
            begins[1:] |= is_first[1:] & ~is_range[:-1]
        is_range &= ~is_break
        return _Sorted(rows, is_header, ~is_break & ~is_range, is_range, begins)

    def sentence_end(self, text: bytes, start: int, stop: int) -> int:
        """It reads from the start of `text`, since a line may begin within a quoted cell."""
        text = text[: text.rfind(b"\n", 0, stop) + 1]
        rows, _, is_token, _, begins = self._sorted(text)
        # A quoted cell may close in the text that is still to come.
        n_whole = np.append(rows.widths == UNCLOSED, True).argmax()
        if not is_token[:n_whole].any():
            return 0
        if rows.last_gap and not self.layout.keys and n_whole == len(begins):
            return rows.last_gap
        # A header stays with the token after it, which gives it the names of the new columns.
        tokens = np.flatnonzero(is_token[:n_whole])
        sentences = np.cumsum(begins)[tokens]
        earlier = tokens[sentences < sentences[-1]]
        if not len(earlier):
            return 0
        first = earlier[-1] + 1 + begins[earlier[-1] + 1 :].argmax()
        return int(rows.gaps[first]) or line_end(text, rows.ends[-1, first - 1])

    def ending(self, tail: bytes) -> bytes:
        end = b"\r\n" if b"\r\n" in tail else b"\n"
        closing = b"" if tail.endswith(b"\n") else end
        return closing if self._header or (tail + closing).endswith(2 * end) else closing + end

    def scan(self, chunk: Chunk) -> Batch:
        rows, _, is_token, is_range, begins = self._sorted(chunk.text)
        fewest = min(self._kept.values(), default=self.grid.width)
        is_bad = (rows.widths < fewest) | (rows.widths > self.grid.width)
        if (is_bad := is_bad & (is_token | is_range)).any():
            row = is_bad.argmax()
            raise chunk.error(self._complaint(int(rows.widths[row])), rows.starts[0, row])
        starts, ends = rows.starts, rows.ends
        if not is_token.all():
            starts, ends = starts.compress(is_token, axis=1), ends.compress(is_token, axis=1)
        words = self._column(chunk, starts, ends, self.layout.word)
        if (is_empty := np.diff(words.types.offsets)[words.ids] == 0).any():
            message = f"expected a word in column {self.layout.word + 1}, found an empty cell"
            raise chunk.error(f"{message}; fill it or remove the row", starts[0, is_empty.argmax()])
        columns = {name: self._column(chunk, starts, ends, i) for name, i in self._places.items()}
        for field in self.request.labels:
            columns[field.name] = without(columns[field.name], "")
        for field in self.request.kept:
            cells = constant("", len(words.ids))
            if field.name in self._kept:
                cells = self._column(chunk, starts, ends, self._kept[field.name])
            columns[given_name(field.name)] = without_blanks(cells)
        offsets = runs(np.cumsum(begins)[is_token])
        return Batch(chunk, Sentences(offsets, words, columns), starts, ends)

    def _complaint(self, n_found: int) -> str:
        quoting = 'a cell with a quote or a separator goes in quotes, as in """" and ","'
        if n_found == UNCLOSED:
            return f"a quote is not closed where its cell ends; {quoting}"
        model = "the header" if self.grid.names else "the other rows"
        fix = quoting if self.grid.separator not in " \t" else "add or remove cells on this line"
        return f"expected {self.grid.width} cells as in {model}, found {n_found}; {fix}"

    def _column(self, chunk: Chunk, starts: I64x2, ends: I64x2, place: int) -> Column:
        column = self._values(chunk.column(starts[place], ends[place]))
        types = column.types
        if len(broken := types.holding(np.isin(types.data, list(b"\t\n\r")))):
            raise chunk.error(
                f"expected a word or a tag in column {place + 1}, found a quoted cell with a line "
                'break or a tab; remove that, and write a lone quote as """"',
                starts[place, np.isin(column.ids, broken).argmax()],
            )
        return column

    def _values(self, cells: Column) -> Column:
        """What the cells stand for."""
        if self._is_sheet:
            types = changed_types(cells, b'"', self._unquoted)
            cells = cells if types is cells.types else cells.retyped(types)
        return unguarded(cells, self._is_sheet)

    def _unquoted(self, cell: str) -> str:
        # Between tabs, the first cell that needed quotes may come after the first lines.
        if self.grid.quoting == "none" and not is_sparsely_quoted(cell):
            return cell
        return unquote(cell).strip(" ")

    def _cells(self, values: Column) -> Column:
        if self.grid.separator != " ":
            values = guarded(values, self._is_sheet)
        if self.grid.quoting == "all":
            return Column(values.ids, Symbols.of(map(quote, values.types.tolist())))
        return _quoted(values, self.grid.separator) if self.grid.quoting == "some" else values

    def write(self, batch: Batch, additions: Additions) -> U8:
        edits: list[Edit] = []
        kept = {self._kept[f.name]: (f, values) for f, values in additions if f.name in self._kept}
        for place, (field, values) in sorted(kept.items()):
            given, cells = batch.sentences.columns[given_name(field.name)], self._cells(values)
            edits += filling(batch.starts, batch.ends, place, given, cells, self.grid.separator)
        return self._spliced(
            batch, edits, [one for one in additions if one[0].name not in self._kept]
        )

    def _spliced(self, batch: Batch, edits: list[Edit], additions: Additions) -> U8:
        """Make the edits, then add cells to every row: a value, a name, or `_` for a range."""
        if edits:
            output = splice(batch.chunk.data, edits)
            if not additions:
                return output
            batch = self.scan(batch.chunk._replace(text=output.tobytes()))
        names = headings.new_headings([field for field, _ in additions], self.grid.names)
        ends, columns = batch.ends[-1], [values for _, values in additions]
        if self.layout.has_ranges or (self._header and self._header[-1] in batch.chunk.text):
            rows, is_header, is_token, is_range, _ = self._sorted(batch.chunk.text)
            kept = is_header | is_token | is_range
            ends = rows.ends[-1, kept]
            columns = [
                _with_other_rows(values, name, is_token[kept], is_header[kept])
                for values, name in zip(columns, names, strict=True)
            ]
        edits = [Edit(ends, ends, self._cells(values), self.grid.separator) for values in columns]
        return splice(batch.chunk.data, edits)

    def default_columns(self, batch: Batch) -> list[Column]:
        return [self._column(batch.chunk, batch.starts, batch.ends, i) for i in self.layout.spare]

    def default_names(self) -> list[str]:
        return [self.grid.names[i] for i in self.layout.spare] if self.grid.names else []

    def excerpt(self, text: bytes, first: int, last: int, words: Sequence[str]) -> bytes:
        lines = super().excerpt(text, first, self._row_end(text, last) - 1, words)
        return lines if self.layout.keys else lines + b"\n"

    def cut_between(self, text: bytes, last: int, following: int) -> int:
        end = self._row_end(text, last)
        return end + int(self._rows_at(text, end).gaps[0])

    def _row_end(self, text: bytes, start: int) -> int:
        """A row may go on in a quoted cell."""
        return line_end(text, start + int(self._rows_at(text, start).ends[-1, 0]))

    def _rows_at(self, text: bytes, start: int) -> Rows:
        """The first row from `start` on, with ranges that count from there."""
        return find_rows(np.frombuffer(text, np.uint8)[start:], 0, self._syntax, max_rows=1)


class ConlluPlus(Table):
    """A comment names the columns. As in CoNLL-U, `tag` fills those that are there."""

    def __init__(self, sample: FileStart, request: Request, grid: Grid) -> None:
        def named(field: Field) -> Field:
            is_there = headings.find_name(grid.names, field.conllu) is not None
            is_default = field.number < 0 and not field.heading
            return field._replace(heading=field.conllu) if is_there and is_default else field

        labels, features = (tuple(map(named, part)) for part in (request.labels, request.features))
        super().__init__(sample, request._replace(labels=labels, features=features), grid)
        self.preamble = sample.lines[0].encode() + b"\n"

    def scan(self, chunk: Chunk) -> Batch:
        batch = super().scan(chunk)
        columns = dict(batch.sentences.columns)
        for field in self.request.labels:
            if self.grid.names[self._places[field.name]].lower() != "feats":
                columns[field.name] = without(columns[field.name], "_")
        return batch._replace(sentences=batch.sentences._replace(columns=columns))

    def write(self, batch: Batch, additions: Additions) -> U8:
        fillings, new = {}, []
        for field, values in additions:
            name = field.heading or field.conllu
            for part, column in parts_of(name.lower(), values):
                if (place := headings.find_name(self.grid.names, part)) is not None:
                    fillings[place] = column
                else:
                    heading = part if part in CONLLU_FIELDS else headings.heading_of(field)
                    new.append((field._replace(heading="_".join(heading.upper().split())), column))
        edits = [Edit(batch.starts[i], batch.ends[i], fillings[i]) for i in sorted(fillings)]
        text = self._spliced(batch, edits, new).tobytes()
        declaration = self.preamble.rstrip()
        names = headings.new_headings([field for field, _ in new], self.grid.names)
        longer = b" ".join([declaration, *map(str.encode, names)])
        return np.frombuffer(text.replace(declaration, longer), np.uint8)


def _with_other_rows(values: Column, name: str, is_token: Flags, is_header: Flags) -> Column:
    ids = is_header.astype(np.int32)
    values = filled(values)
    ids[is_token] = values.ids + 2
    return Column(ids, Symbols.concatenate([Symbols.of(["_", name]), values.types]))


def _quoted(values: Column, separator: str) -> Column:
    """With quotes where a value needs them. `#` could begin a comment."""
    signs = b'"' if separator == "\t" else f'"#{separator}'.encode()
    return Column(values.ids, changed_types(values, signs, quote))


def _reader(sample: FileStart, request: Request) -> Table:
    headed = (separator for separator in ",;\t|" if has_header(sample, request, separator))
    separator = next(headed, None) or likely_separator(sample.rows)
    return Table(sample, request, grid_of(sample, request, separator))


def _recognises(sample: FileStart, request: Request) -> bool:
    """In `Word, text and tag`, the commas are those of prose."""
    is_prose = bool(sample.rows) and re.search(r"[,;] \w+ \w+ \w", sample.rows[0])
    return not is_prose and any(has_header(sample, request, separator) for separator in ",;")


def _line(cells: Sequence[Column]) -> U8:
    parts = [("," if i else "", _quoted(guarded(c, True), ",")) for i, c in enumerate(cells)]
    return join_to_bytes([*parts, ("", constant("\n", len(cells[0].ids)))])


def _head(fields: Sequence[Field]) -> bytes:
    names = ["sentence_id", "word"]
    return _line([Column.of([n]) for n in names + headings.new_headings(fields, names)]).tobytes()


def _write(batch: Batch, additions: Additions) -> U8:
    """A spreadsheet would take an id such as 12-3 for a date, so it begins with a letter."""
    ids = np.arange(batch.sentences.n_sentences).repeat(np.diff(batch.sentences.offsets))
    keys = Column(ids.astype(np.int32), sentence_ids(batch, prefix="s").types)
    return _line([keys, batch.sentences.words, *(filled(values, "") for _, values in additions)])


FORMAT = Format(
    name="csv", reader=_reader, endings=(".csv",), recognises=_recognises, write=_write, head=_head
)
