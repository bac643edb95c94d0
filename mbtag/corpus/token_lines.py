"""The scanner that all formats with a token on each line share.

It is a kernel because `csv.reader` takes about 20 times as long to split CoNLL-U.
"""

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, I64x2
from mbtag.base.jit.intrinsics import count_ones, eight_bytes, unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import Symbols
from mbtag.corpus.batches import NEWLINE, SPACE, TAB, Chunk, after_mark, is_blank, stripped
from mbtag.corpus.protocol import Reader

_HASH, _LESS, _GREATER, _DASH, _DOT, _ZERO, _NINE = b"#<>-.09"
_TOKEN, _OTHER, _BOUNDARY, _BAD_ID = range(4)  # kinds of line
_MARK_START = 0xEF  # the first byte of a byte-order mark
_EACH_BYTE = 0x0101010101010101


class LineLayout(NamedTuple):
    n_fields: int
    tabs: bool  # only tabs separate fields; otherwise any run of blanks does
    conllu: bool  # `#` starts a comment, and only lines with a whole number as id are tokens
    markup: bool  # XML lines are not tokens
    boundaries: Symbols  # lines that begin with one of these words end a sentence
    n_required: int  # a line may end after this many fields; the others are then empty


class TokenLines(Reader):
    """The part of a `Reader` that finds sentences and fields."""

    def __init__(
        self,
        n_fields: int,
        *,
        tabs: bool,
        conllu: bool = False,
        markup: bool = False,
        boundaries: Sequence[str] = (),
    ) -> None:
        self.layout = LineLayout(
            n_fields=n_fields,
            tabs=tabs,
            conllu=conllu,
            markup=markup,
            boundaries=Symbols.of(boundaries),
            n_required=n_fields,
        )
        self.separator = "\t" if tabs else " "
        words = "|".join(f"{word}(?:[ \t].*)?" if word[0] == "-" else word for word in boundaries)
        line = f"(?:\ufeff)?[ \t\r]*+(?:{words})?[ \t\r]*\n"
        self._last_boundary = re.compile(f"(?s:.*\n)?{line}".encode())

    def allow_short_lines(self, n_required: int, n_fields: int) -> None:
        self.layout = self.layout._replace(n_required=n_required, n_fields=n_fields)

    def sentence_end(self, text: bytes, start: int, stop: int) -> int:
        match = self._last_boundary.match(text, start, stop)
        return match.end() if match else 0

    def ending(self, tail: bytes) -> bytes:
        line_end = b"\r\n" if b"\r\n" in tail else b"\n"
        closed = tail if tail.endswith(b"\n") else tail + line_end
        if not self.layout.markup and self.sentence_end(closed, 0, len(closed)) < len(closed):
            closed += line_end
        return closed[len(tail) :]

    def fields(self, chunk: Chunk) -> tuple[I64, I64x2, I64x2]:
        """The sentence offsets, and the byte ranges of each field of each token."""
        n_fields = self.layout.n_fields
        max_tokens = min(chunk.n_lines, len(chunk.text) // self.layout.n_required) + 2
        starts, ends = np.empty((2, n_fields, max_tokens), np.int64)
        offsets, fault = np.zeros(max_tokens + 1, np.int64), np.zeros(2, np.int64)
        n_sentences = _scan(chunk.data, self.layout, starts, ends, offsets, fault)
        if n_sentences < 0:
            raise chunk.error(self.complaint(int(fault[1])), fault[0])
        n_tokens = offsets[n_sentences]
        return offsets[: n_sentences + 1].copy(), starts[:, :n_tokens], ends[:, :n_tokens]

    @abstractmethod
    def complaint(self, n_found: int) -> str:
        """What to say of a line with that many fields, or with a bad id if negative."""


def _begins_with_any(data: U8, start: int, end: int, words: Symbols) -> bool:
    for word in range(len(words.offsets) - 1):
        first, length = words.offsets[word], words.offsets[word + 1] - words.offsets[word]
        if start + length == end or (start + length < end and is_blank(data[start + length])):
            i = 0
            while i < length and data[start + i] == words.data[first + i]:
                i += 1
            if i == length:
                return True
    return False


def _kind_by_id(data: U8, start: int, end: int) -> int:
    kind = _TOKEN if _ZERO <= data[start] <= _NINE else _BAD_ID
    for at in range(start, end):
        if data[at] == _DASH or data[at] == _DOT:
            kind = max(kind, _OTHER)
        elif not _ZERO <= data[at] <= _NINE:
            kind = _BAD_ID
    return kind


def _kind(data: U8, start: int, end: int, layout: LineLayout, has_tab: bool) -> int:
    """What a line is, as far as can be told without its fields."""
    if start == end:
        return _BOUNDARY
    first = data[unsigned(start)]
    if layout.conllu:
        return _OTHER if first == _HASH else _TOKEN
    if first != _LESS and first != _DASH:
        return _TOKEN
    # With a tag beside it, `</s>` is a word. `-DOCSTART-` never is.
    if first == _LESS and (has_tab or data[end - 1] != _GREATER):
        return _TOKEN
    if _begins_with_any(data, start, end, layout.boundaries):
        return _BOUNDARY
    return _OTHER if layout.markup and first == _LESS and end - start > 2 else _TOKEN


def _next_blank(data: U8, at: int) -> int:
    """The first space or control byte, sought eight bytes at a time. -1 near the data's end."""
    while at + 8 <= len(data):
        word = eight_bytes(data, at)
        found = (((word - (SPACE + 1) * _EACH_BYTE) & ~word) >> 7) & _EACH_BYTE
        if found != 0:
            return at + (count_ones((found & -found) - 1) >> 3)
        at += 8
    return -1


def _after_plain_token(
    data: U8, at: int, layout: LineLayout, starts: I64x2, ends: I64x2, token: int
) -> int:
    """Read the usual line, with no blank but one between its fields. 0 if it may be any other."""
    first = data[unsigned(at)]
    if first == _LESS or first == _DASH or first == _HASH or first == _MARK_START:
        return 0
    separator = TAB if layout.tabs else SPACE
    for field in range(layout.n_fields):
        end = _next_blank(data, at)
        expected = separator if field + 1 < layout.n_fields else NEWLINE
        if end <= at or data[unsigned(end)] != expected:
            return 0
        starts[unsigned(field), unsigned(token)], ends[unsigned(field), unsigned(token)] = at, end
        at = end + 1
    is_token = not layout.conllu or _kind_by_id(data, starts[0, token], ends[0, token]) == _TOKEN
    return at if is_token else 0


def _separator_after(data: U8, at: int, separator: int) -> int:
    """The first separator, tab or line end from `at` on, or the end of the data."""
    while at < len(data):
        byte = data[unsigned(at)]
        if byte <= SPACE and (byte == TAB or byte == NEWLINE or byte == separator):
            break
        at += 1
    return at


def _read_fields(
    data: U8, at: int, layout: LineLayout, starts: I64x2, ends: I64x2, token: int
) -> tuple[int, int, int, bool]:
    """Store the byte ranges of the fields of any line, from its first byte that is not blank.

    Returns where the line ends, where its text ends, its number of fields, and whether a tab
    stands within its text.
    """
    separator = TAB if layout.tabs else SPACE
    text_end = at
    n_cells = n_fields = 0  # `n_fields` leaves out empty cells at the end of the line
    has_tab = after_tab = False
    while at < len(data) and data[unsigned(at)] != NEWLINE:
        cell_end = _separator_after(data, at, separator)
        first, last = stripped(data, at, cell_end)
        if last > first or layout.tabs:  # only between tabs is an empty cell a cell
            if n_cells < layout.n_fields:
                starts[unsigned(n_cells), unsigned(token)] = first
                ends[unsigned(n_cells), unsigned(token)] = last
            n_cells += 1
        if last > first:
            n_fields, text_end, has_tab = n_cells, last, after_tab
        at = cell_end
        if at < len(data) and data[unsigned(at)] != NEWLINE:
            after_tab |= data[unsigned(at)] == TAB
            at += 1
    if layout.tabs and 0 < n_cells < layout.n_fields and data[unsigned(at - 1)] == TAB:
        starts[n_cells, token] = ends[n_cells, token] = at  # an empty cell after a last tab
        n_cells += 1
    while layout.n_required <= n_cells < layout.n_fields:
        starts[n_cells, token] = ends[n_cells, token] = ends[n_cells - 1, token]
        n_cells += 1
    if not layout.conllu and n_fields < layout.n_fields <= n_cells:
        n_fields = layout.n_fields  # the last cells are empty, but their tabs are there
    return at, text_end, n_fields, has_tab


def _end_sentence(offsets: I64, n_sentences: int, n_tokens: int) -> int:
    """End the open sentence, if it has a token. Returns the number of sentences."""
    if n_tokens == offsets[n_sentences]:
        return n_sentences
    offsets[n_sentences + 1] = n_tokens
    return n_sentences + 1


@kernel
def _scan(
    data: U8, layout: LineLayout, starts: I64x2, ends: I64x2, offsets: I64, fault: I64
) -> int:
    """Find the tokens and sentences in `data`. Returns the number of sentences, or -1.

    `starts` and `ends` [field, token] get byte ranges, and `offsets` [sentence + 1] the first token
    of each sentence. At a bad line, `fault` gets its first byte and its number of fields, or -1
    for a bad id.
    """
    n_tokens = n_sentences = at = 0
    while at < len(data):
        next_line = _after_plain_token(data, at, layout, starts, ends, n_tokens)
        if next_line > 0:
            at, n_tokens = next_line, n_tokens + 1
            continue
        start = after_mark(data, at)
        while start < len(data) and is_blank(data[unsigned(start)]):
            start += 1
        line_end, end, n_fields, has_tab = _read_fields(data, start, layout, starts, ends, n_tokens)
        kind = _kind(data, start, end, layout, has_tab)
        if kind == _TOKEN and n_fields != layout.n_fields:
            fault[0], fault[1] = start, n_fields
            return -1
        if kind == _TOKEN and layout.conllu:
            kind = _kind_by_id(data, starts[0, n_tokens], ends[0, n_tokens])
        if kind == _BAD_ID:
            fault[0], fault[1] = start, -1
            return -1
        if kind == _TOKEN:
            n_tokens += 1
        elif kind == _BOUNDARY:
            n_sentences = _end_sentence(offsets, n_sentences, n_tokens)
        at = line_end + 1
    return _end_sentence(offsets, n_sentences, n_tokens)
