"""What a format must give: a `Format` record, and a `Reader` for each of its files."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, U8
from mbtag.base.errors import UsageError
from mbtag.base.symbols import Column, gather
from mbtag.corpus.batches import Additions, Batch, Chunk, line_end, line_start
from mbtag.corpus.request import Field, Request
from mbtag.corpus.sample import FileStart
from mbtag.corpus.sources import Source

TAIL_SIZE = 256  # bytes of output from which a reader can tell how it ends


class Reader(ABC):
    """Reads one file and splices columns into it. The defaults suit a sentence on each line."""

    # After what a sentence that is too long for one chunk may be cut, best first.
    breaks: Sequence[bytes] = (b"\n",)
    # How many times the usual memory a byte takes to tag. Chunks are that much smaller.
    load = 1
    counts_characters = False  # whether chunks must know their `first_character`
    # A sentence with more tokens may be several that the file fails to mark. None: it is not.
    longest_sentence: int | None = None
    # What a new file of its sentences must begin with, such as a header.
    preamble = b""
    postamble = b""  # and what it must end with

    @property
    def decisions(self) -> object:
        """What it took from the first lines. Readers that agree in this read alike."""
        return type(self)

    @abstractmethod
    def scan(self, chunk: Chunk) -> Batch:
        """Find the sentences, the words and the requested columns. Safe on several threads."""

    @abstractmethod
    def write(self, batch: Batch, additions: Additions) -> U8:
        """The chunk with these columns put in, and nothing else changed."""

    def keeping(self, sample: FileStart, request: Request) -> "Reader":
        """The reader for `tag --keep`.

        Its `scan` adds the filled cells of each field in `request.kept`, under its `given_name`.
        Its `write` puts the first additions, which are those fields, in the same cells.
        """
        raise UsageError(f"--keep does not work on the format of {sample.source}; convert it first")

    def unchanged(self, batch: Batch) -> U8:
        """What is written for a chunk without tokens."""
        return batch.chunk.data

    def chunks(self, source: Source, head: bytes) -> Iterator[Chunk] | None:
        """The file in chunks, if it takes more than `sentence_end` to cut it. `head` was read."""
        return None

    def text_size(self, chunk: Chunk) -> int:
        """About how many of its bytes are text, which takes more memory to tag than markup."""
        return len(chunk.text)

    def structures(self, batch: Batch) -> dict[int, str] | None:
        """For vertical text, the lines of markup before each token, if it has more than <s>."""
        return None

    def sentence_end(self, text: bytes, start: int, stop: int) -> int:
        """Where the last sentence that ends in `text[start:stop]` does so, or 0.

        `start` is at the beginning of a line.
        """
        return text.rfind(b"\n", start, stop) + 1

    def ending(self, tail: bytes) -> bytes:
        """What must follow output that ends in `tail` before another file's can begin."""
        return b"" if tail.endswith(b"\n") else b"\n"

    def default_columns(self, batch: Batch) -> list[Column]:
        """What `convert` keeps beside the word, unless columns are named."""
        spans = zip(batch.starts[1:], batch.ends[1:], strict=True)
        return [batch.chunk.column(starts, ends) for starts, ends in spans]

    def default_names(self) -> list[str]:
        """What the file calls the `default_columns`, if it has names for them."""
        return []

    def cut_between(self, text: bytes, last: int, following: int) -> int:
        """Where to part the sentence whose last token starts at `last` from the `following`."""
        if line_start(text, following) <= last:
            return following
        end = self.sentence_end(text, line_start(text, last), following)
        return end or line_start(text, following)

    def excerpt(self, text: bytes, first: int, last: int, words: Sequence[str]) -> bytes:
        """One sentence of a chunk's text, ready to be joined to others, for `select`.

        Its first and last tokens start at the bytes `first` and `last`.
        """
        lines = text[line_start(text, first) : line_end(text, last)]
        return lines.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").rstrip(b"\n") + b"\n"

    def sort_sentences(self, batch: Batch, keys: I32) -> dict[int, bytes]:
        """For each key, the sentences that have it, with their comments, ending as a file would."""
        text, offsets = batch.chunk.text, batch.sentences.offsets
        # A cut between sentences with the same key would change nothing.
        firsts = np.flatnonzero(np.diff(keys, prepend=np.int32(-2)))
        lasts = batch.starts[0, offsets[firsts[1:]] - 1].tolist()
        nexts = batch.starts[0, offsets[firsts[1:]]].tolist()
        cuts = [
            self.cut_between(text, last, following)
            for last, following in zip(lasts, nexts, strict=True)
        ]
        bounds, texts = np.array([0, *cuts, len(text)]), {}
        for key in np.unique(keys).tolist():
            runs = np.flatnonzero(keys[firsts] == key)
            own = gather(batch.chunk.data, bounds[runs], bounds[runs + 1]).data.tobytes()
            texts[key] = own + self.ending(own[-TAIL_SIZE:])
        return texts


class Format(NamedTuple):
    """A row of `formats.FORMATS`."""

    name: str  # as `--format` and `--to` take it
    reader: Callable[[FileStart, Request], Reader]
    endings: tuple[str, ...] = ()  # of file names
    # Whether a file's first lines leave no doubt that it is in this format.
    recognises: Callable[[FileStart, Request], bool] | None = None
    # Writes sentences that were read in any format, with these columns, for `convert --to`.
    write: Callable[[Batch, Additions], U8] | None = None
    head: Callable[[Sequence[Field]], bytes] | None = None  # what `write` needs first, once
    has_columns: bool = True  # it can hold more than words
    has_named_fields: bool = False  # its columns are CoNLL-U's fields, and not numbered
    has_spacing: bool = False  # it tells where the running text had spaces
    can_split: bool = True  # what `Reader.sort_sentences` gives are valid files

    @property
    def usual_ending(self) -> str:
        return self.endings[0] if self.endings else ".txt"
