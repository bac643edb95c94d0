"""MBT's input: tokens that white space separates, and a marker that ends each sentence.

The scanner of `--format text` finds the items of each line. Here they are grouped as MBT does.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from mbtag.base.arrays import I64, offsets_of
from mbtag.base.errors import UsageError
from mbtag.base.parallel import in_order
from mbtag.base.sentences import Sentences
from mbtag.corpus.batches import NEWLINE, Batch, Chunk
from mbtag.corpus.chunks import cut
from mbtag.corpus.formats.text import Text
from mbtag.corpus.request import Request
from mbtag.corpus.sources import LineSource, decode

R = TypeVar("R")

EMPTY_LINE, NEW_LINE = "EL", "NL"
GOLD = "tag"  # the column of tags; the extra columns go by their numbers

_INNER_SPACES = re.compile(rb" (?<=\S ) *(?=\S)")


class MbtReader:
    """Tagged input has `n_fields` on each line. That is 1 for untagged input, and 0 if unknown."""

    counts_characters = False

    def __init__(self, marker: str, tabbed: bool, n_fields: int) -> None:
        if len(marker.split()) != 1:
            raise UsageError(f"expected one word as the sentence marker, found {marker!r}")
        self.marker, self.tabbed, self.n_fields = marker, tabbed, n_fields
        self.breaks = [b"\n"]  # where an endless sentence may be cut
        if n_fields == 1:
            self.breaks += [b"\t"] if tabbed else [b"\t", b" "]
        self.load = 1
        self._lines = Text(Request(), tagged=False)
        word = re.escape(marker.encode(errors="surrogateescape"))
        if marker == EMPTY_LINE:
            end = rb"(?:\A|\n)[ \t\r]*\n"
        elif n_fields != 1:
            end = rb"(?:\A|\n)[ \t]*" + word + rb"[ \t\r]*\n"
        elif marker == NEW_LINE:
            end = rb"\n"
        else:
            edge = rb"[\t\r\n]" if tabbed else rb"[ \t\r\n]"
            end = word + rb"(?<!" + edge.replace(b"[", b"[^") + word + rb")" + edge
        self._last_end = re.compile(rb"(?s:.*)" + end)

    @property
    def ending(self) -> str:
        """What the output shows for the end of a sentence."""
        return "" if self.marker in (EMPTY_LINE, NEW_LINE) else self.marker

    def sentence_end(self, text: bytes, start: int, stop: int) -> int:
        match = self._last_end.match(text, max(start - 1, 0), stop)
        return match.end() if match else 0

    def map(self, function: Callable[[Batch], R], path: str, encoding: str | None) -> Iterator[R]:
        """`function` of each batch of a file that has tokens, in order and on threads."""

        def run(chunk: Chunk) -> list[R]:
            batch = self.scan(chunk)
            return [function(batch)] if batch.sentences.n_tokens else []

        reader: Any = self
        with closing(LineSource(path, encoding)) as source:
            chunks = cut(source, b"", reader)
            # The first token's line fixes the width, before any thread needs it.
            while not self.n_fields and (chunk := next(chunks, None)):
                yield from run(chunk)
            yield from chain.from_iterable(in_order(run, chunks))

    def scan(self, chunk: Chunk) -> Batch:
        decode(chunk.text, chunk.source, chunk.first_line)
        text = _INNER_SPACES.sub(_filled, chunk.text) if self.tabbed else chunk.text
        lines = self._lines.scan(chunk._replace(text=text))
        bounds, items, _ = lines.sentences
        starts, ends = lines.starts[0], lines.ends[0]
        items = chunk.column(starts, ends) if self.tabbed else items
        is_marker = np.zeros(len(starts), bool)
        if self.ending:
            lengths = np.diff(items.types.offsets)
            alike = np.flatnonzero(lengths == len(self.marker.encode(errors="surrogateescape")))
            spellings = items.types.take(alike).tolist()
            if self.marker in spellings:
                is_marker = items.ids == alike[spellings.index(self.marker)]
        if self.n_fields == 1:
            firsts, markers = np.flatnonzero(~is_marker), np.flatnonzero(is_marker)
        else:
            firsts, markers = self._rows(chunk, bounds, starts, is_marker)
        if self.marker == EMPTY_LINE:
            numbers = np.searchsorted(np.flatnonzero(chunk.data == NEWLINE), starts[bounds[:-1]])
            markers = bounds[1:-1][np.diff(numbers) > 1]
        elif self.marker == NEW_LINE and self.n_fields == 1:
            markers = bounds
        sizes = np.diff(np.searchsorted(firsts, markers), prepend=0, append=len(firsts))
        fields = firsts + np.arange(max(self.n_fields, 1))[:, np.newaxis]
        words, *columns = (items.take(field) for field in fields)
        names = [*map(str, range(2, len(fields))), GOLD]
        sentences = Sentences(
            offsets_of(sizes[sizes > 0]), words, dict(zip(names, columns, strict=False))
        )
        return Batch(chunk, sentences, starts[fields], ends[fields])

    def _rows(self, chunk: Chunk, bounds: I64, starts: I64, is_marker: Any) -> tuple[I64, I64]:
        """The first item of each line with a token, and of each line with the marker."""
        widths, firsts = np.diff(bounds), bounds[:-1]
        ends_sentence = is_marker[firsts] & (widths == 1)
        widths, tokens = widths[~ends_sentence], firsts[~ends_sentence]
        if not self.n_fields and len(tokens):
            self.n_fields = max(int(widths[0]), 2)
        if (widths != self.n_fields).any():
            line = np.argmax(widths != self.n_fields)
            fix = "for further columns use -E, and for words with spaces --tabbed"
            if widths[line] == 1:
                fix = f"give it a tag, or name the sentence marker with -e (it is {self.marker})"
            message = f"expected {self.n_fields} fields, found {widths[line]}; {fix}"
            raise chunk.error(message, starts[tokens[line]])
        return tokens, firsts[ends_sentence]


def _filled(spaces: re.Match[bytes]) -> bytes:
    return b"_" * len(spaces[0])
