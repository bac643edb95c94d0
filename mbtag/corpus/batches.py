"""The pieces in which files are read."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, Flags, I64x2
from mbtag.base.errors import DataError
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols, intern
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
    shares_output: bool = False  # there are several such files
    preceding: bytes = b""  # the last few bytes of the chunk before
    first_character: int | None = None  # how many came before, if the reader has them counted
    parsed: Any = None  # what a reader that cuts its own chunks has found out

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
    parsed: Any = None  # what else its reader needs in order to write it
    is_prose: bool = False  # only white space lies between the tokens' ranges

    def lines(self) -> I64:
        """For each token, its line in the file."""
        line_ends = np.flatnonzero(self.chunk.data == NEWLINE)
        return self.chunk.first_line + np.searchsorted(line_ends, self.starts[0])

    def ends_sentence(self) -> Flags:
        """For each token, whether it is the last of its sentence."""
        flags = np.zeros(self.sentences.n_tokens, bool)
        flags[self.sentences.offsets[1:] - 1] = True
        return flags

    def refuse(self, column: Column, is_bad: Callable[[str], bool], why: str) -> None:
        """Raise an error at the first token with a bad value, if there is one."""
        for i, value in enumerate(column.types.tolist()):
            if is_bad(value):
                at = self.starts[0, np.argmax(column.ids == i)]
                raise self.chunk.error(f"{value!r} {why}", at)


Additions = Sequence[tuple[Field, Column]]


def line_start(text: bytes, at: int) -> int:
    return text.rfind(b"\n", 0, at) + 1


def line_end(text: bytes, at: int) -> int:
    """Just after the line that holds byte `at`."""
    return text.find(b"\n", at) + 1 or len(text)


def is_blank(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB) | (byte == RETURN)


def stripped(data: U8, start: int, end: int) -> tuple[int, int]:
    """The byte range without the blanks at its ends."""
    while end > start and is_blank(data[unsigned(end - 1)]):
        end -= 1
    while start < end and is_blank(data[unsigned(start)]):
        start += 1
    return start, end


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


def with_underscores(column: Column) -> Column:
    """With `_` for an empty value, which would lose its place in a line."""
    return Column(column.ids, Symbols.of(value or "_" for value in column.types.tolist()))


def changed_types(column: Column, signs: bytes, change: Callable[[str], str]) -> Symbols:
    """The column's types, with `change` applied to those that hold one of these bytes."""
    types = column.types
    found = np.logical_or.reduce([types.data == sign for sign in signs])
    return types.changed(types.holding(found), change)
