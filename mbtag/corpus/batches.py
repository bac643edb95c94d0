"""The pieces in which files are read, and what a format must do with them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from mbtag.base.arrays import I64, U8, I64x2
from mbtag.base.errors import DataError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, intern
from mbtag.corpus.request import Field

LONGEST_LINE = 16 << 20
LONGEST_TOKEN = 64 << 10

TAB, NEWLINE, RETURN, SPACE = b"\t\n\r "


class Chunk(NamedTuple):
    """Whole sentences from one file, which can be scanned without knowing any other chunk."""

    text: bytes  # UTF-8
    source: str
    first_line: int
    n_lines: int  # the line ends in `text`
    skipped: int = 0  # the bytes of its first line that earlier chunks hold
    file_number: int = 1  # among the files that are read together

    @property
    def data(self) -> U8:
        return np.frombuffer(self.text, np.uint8)

    def error(self, message: str, at: int) -> DataError:
        """An error on the line that holds byte `at`."""
        return DataError(message, self.source, self.first_line + self.text.count(b"\n", 0, at))

    def column(self, starts: I64, ends: I64) -> Column:
        """The strings in these byte ranges."""
        column = intern(self.data, starts, ends)
        if np.diff(column.types.offsets).max(initial=0) > LONGEST_TOKEN:
            token = np.argmax(ends - starts > LONGEST_TOKEN)
            raise self.error(
                f"a token may hold 64 KiB, found one of {ends[token] - starts[token]:,} bytes; "
                "is the text tokenised, and is --format right?",
                starts[token],
            )
        return column


class Batch(NamedTuple):
    """A scanned chunk. The byte ranges are [field, token], with the fields in the file's order."""

    chunk: Chunk
    sentences: Sentences
    starts: I64x2
    ends: I64x2

    def lines(self) -> I64:
        """For each token, its line in the file."""
        line_ends = np.flatnonzero(self.chunk.data == NEWLINE)
        return self.chunk.first_line + np.searchsorted(line_ends, self.starts[0])


Additions = Sequence[tuple[Field, Column]]


class Reader(Protocol):
    """Reads and writes one file. A format's `reader(sample, request)` makes it."""

    @property
    def breaks(self) -> Sequence[bytes]:
        """After what a sentence too long for one chunk may be cut, best first."""

    @property
    def load(self) -> int:
        """How many times the usual memory a byte takes to tag. Chunks are that much smaller."""

    def sentence_end(self, text: bytes, start: int, stop: int) -> int:
        """Where the last sentence that ends in `text[start:stop]` does so, or 0.

        `start` is at the beginning of a line.
        """

    def scan(self, chunk: Chunk) -> Batch:
        """Find the sentences, the words and the requested columns. Safe on several threads."""

    def write(self, batch: Batch, additions: Additions) -> U8:
        """The chunk with these columns put in, and nothing else changed."""

    def ending(self, tail: bytes) -> bytes:
        """What must follow output that ends in `tail` before another file's can begin."""


def is_blank(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB) | (byte == RETURN)


def after_mark(data: U8, at: int) -> int:
    """`at`, or past the byte-order mark there. `cat` leaves such marks on any line."""
    marked = at + 2 < len(data) and data[at] == 0xEF and data[at + 1] == 0xBB
    return at + 3 if marked and data[at + 2] == 0xBF else at


def without(column: Column, blank: str) -> Column:
    """The column with the value `blank` made MISSING."""
    code = blank.encode()
    for i in np.flatnonzero(np.diff(column.types.offsets) == len(code)).tolist():
        if column.types.at(i) == blank:
            ids = np.where(column.ids == i, np.int32(MISSING), column.ids)
            return Column(ids, column.types).take(slice(None))
    return column
