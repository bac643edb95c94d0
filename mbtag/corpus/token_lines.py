"""The scanner that all formats with a token on each line share."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, I64x2
from mbtag.base.jit.intrinsics import count_ones, eight_bytes, unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import Symbols
from mbtag.corpus.batches import NEWLINE, SPACE, TAB, Chunk, after_mark, is_blank

DOCUMENT_START = "-DOCSTART-"

_HASH, _LESS, _GREATER, _DASH, _DOT, _ZERO, _NINE = b"#<>-.09"
_TOKEN, _OTHER, _BOUNDARY, _BAD_ID = range(4)  # kinds of line
_EACH_BYTE = 0x0101010101010101


class LineLayout(NamedTuple):
    n_fields: int
    tabs: bool  # only tabs separate fields; otherwise any run of blanks does
    conllu: bool  # `#` starts a comment, and only lines with a whole number as id are tokens
    markup: bool  # XML lines are not tokens
    boundaries: Symbols  # lines that begin with one of these words end a sentence


class TokenLines:
    """The part of a `Reader` that finds sentences and fields."""

    breaks = (b"\n",)
    load = 1

    def __init__(
        self, n_fields: int, tabs: bool, conllu: bool, markup: bool, boundaries: Sequence[str]
    ) -> None:
        self.layout = LineLayout(n_fields, tabs, conllu, markup, Symbols.of(boundaries))
        words = "|".join(f"{word}(?:[ \t].*)?" if word[0] == "-" else word for word in boundaries)
        line = f"(?:\ufeff)?[ \t\r]*+(?:{words})?[ \t\r]*\n"
        self._last_boundary = re.compile(f"(?s:.*\n)?{line}".encode())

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
        room = min(chunk.n_lines, len(chunk.text) // n_fields) + 2
        starts, ends = np.empty((2, n_fields, room), np.int64)
        offsets, fault = np.zeros(room + 1, np.int64), np.zeros(2, np.int64)
        n_sentences = _scan(chunk.data, self.layout, starts, ends, offsets, fault)
        if n_sentences < 0:
            raise chunk.error(self.complaint(int(fault[1])), fault[0])
        n_tokens = offsets[n_sentences]
        return offsets[: n_sentences + 1].copy(), starts[:, :n_tokens], ends[:, :n_tokens]

    def complaint(self, n_found: int) -> str:
        """What to say of a line with that many fields, or with a bad id if negative."""
        raise NotImplementedError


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
    if first == _LESS or first == _DASH or first == _HASH or first == 0xEF:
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


@kernel
def _scan(
    data: U8, layout: LineLayout, starts: I64x2, ends: I64x2, offsets: I64, fault: I64
) -> int:
    """Returns the number of sentences, or -1 with the place and field count of a bad line."""
    n_tokens = n_sentences = at = 0
    separator = TAB if layout.tabs else SPACE
    while at < len(data):
        after = _after_plain_token(data, at, layout, starts, ends, n_tokens)
        if after > 0:
            at, n_tokens = after, n_tokens + 1
            continue
        at = after_mark(data, at)
        while at < len(data) and is_blank(data[unsigned(at)]):
            at += 1
        start = end = at
        n_seen = n_fields = 0  # `n_fields` leaves out empty fields at the end of the line
        has_tab = after_tab = False
        while at < len(data) and data[unsigned(at)] != NEWLINE:
            first = at
            while at < len(data):
                byte = data[unsigned(at)]
                if byte <= SPACE and (byte == TAB or byte == NEWLINE or byte == separator):
                    break
                at += 1
            last = at
            while last > first and is_blank(data[unsigned(last - 1)]):
                last -= 1
            while first < last and is_blank(data[unsigned(first)]):
                first += 1
            if last > first or layout.tabs:
                if n_seen < layout.n_fields:
                    starts[unsigned(n_seen), unsigned(n_tokens)] = first
                    ends[unsigned(n_seen), unsigned(n_tokens)] = last
                n_seen += 1
            if last > first:
                n_fields, end, has_tab = n_seen, last, after_tab
            if at < len(data) and data[unsigned(at)] != NEWLINE:
                after_tab |= data[unsigned(at)] == TAB
                at += 1
        if layout.tabs and 0 < n_seen < layout.n_fields and data[unsigned(at - 1)] == TAB:
            starts[n_seen, n_tokens] = ends[n_seen, n_tokens] = at
            n_seen += 1
        at += 1
        kind = _kind(data, start, end, layout, has_tab)
        if kind == _TOKEN:
            if not layout.conllu and n_fields < layout.n_fields <= n_seen:
                n_fields = layout.n_fields  # the last cells are empty, but their tabs are there
            if layout.conllu and n_fields == layout.n_fields:
                kind = _kind_by_id(data, starts[0, n_tokens], ends[0, n_tokens])
            if n_fields != layout.n_fields or kind == _BAD_ID:
                fault[0], fault[1] = start, -1 if kind == _BAD_ID else n_fields
                return -1
            n_tokens += kind == _TOKEN
        if kind == _BOUNDARY and n_tokens > offsets[n_sentences]:
            n_sentences += 1
            offsets[n_sentences] = n_tokens
    if n_tokens > offsets[n_sentences]:
        n_sentences += 1
        offsets[n_sentences] = n_tokens
    return n_sentences
