"""The `raw` format: prose, with blank lines between paragraphs. It is answered in CoNLL-U."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from mbtag.base.arrays import I32, I64, U8, Flags, offsets_of
from mbtag.base.cells import either, join_to_bytes
from mbtag.base.errors import UsageError
from mbtag.base.scripts import is_wide
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.batches import LONGEST_TOKEN, NEWLINE, RETURN, SPACE, Additions, Batch, Chunk
from mbtag.corpus.formats.conllu import as_conllu
from mbtag.corpus.protocol import Format, Reader
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart
from mbtag.corpus.spacing import Tokeniser, Tokens

_WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
# A no-break space between digits, as in 10 000, belongs to the number.
_WIDE_SPACE = re.compile(rf"[{_WIDE_SPACES}\u2000-\u200a](?!(?<=\d[\xa0\u202f])\d)")
_NARROWEST_WRAP, _WIDEST_WRAP = 16, 200  # characters
_MAX_SPREAD = 1 / 3  # the standard deviation of the lengths of wrapped lines, over their mean
_MIN_LINES = 8  # to judge that by
_FULL = 0.75  # of the longest line; among short paragraphs, one this long may still be wrapped
_AT_MARGIN = 0.85  # of the longest line, where lines may break after any character
_LAST_BLANK_LINE = re.compile(rb"(?s:.*\n)?[ \t\r]*\n")


class Raw(Reader):
    breaks = b".\n", b".\r\n", b"\n", b". ", b" "
    load = 4

    def __init__(self, tokeniser: Tokeniser) -> None:
        self.tokeniser = tokeniser

    def sentence_end(self, text: bytes, start: int, stop: int) -> int:
        match = _LAST_BLANK_LINE.match(text, start, stop)
        return match.end() if match else 0

    def keeping(self, sample: FileStart, request: Request) -> Reader:
        return self  # prose has no cells to keep

    def ending(self, tail: bytes) -> bytes:
        return b""

    def scan(self, chunk: Chunk) -> Batch:
        text, origins = _tidied(chunk.text)
        if not len(text):
            nowhere = np.empty((1, 0), np.int64)
            return Batch(chunk._replace(text=b""), Sentences.of([]), nowhere, nowhere)
        starts, ends, closes, forms, words, n_words = self.tokeniser(text)
        if (too_long := ends - starts > LONGEST_TOKEN).any():
            message = "a token may hold 64 KiB, and this one is longer; is this file prose?"
            raise chunk.error(message, origins[starts[too_long.argmax()]])
        # The first token looks back at the text's last byte, which is a line end.
        tokens = Tokens(
            forms=forms,
            words=offsets_of(n_words),
            spaced=text[ends] <= SPACE,
            opens=text[starts - 1] == NEWLINE,
        )
        offsets = np.append(0, tokens.words[1:][closes])
        spans = (edge.repeat(n_words)[np.newaxis] for edge in (origins[starts], origins[ends]))
        return Batch(chunk, Sentences(offsets, words, tokens.columns()), *spans)

    def write(self, batch: Batch, additions: Additions) -> U8:
        return as_conllu(batch, additions)

    def excerpt(self, text: bytes, first: int, last: int, words: Sequence[str]) -> bytes:
        """Tokenised, since sentences of prose have no lines of their own."""
        return (" ".join(words) + "\n").encode()

    def sort_sentences(self, batch: Batch, keys: I32) -> dict[int, bytes]:
        """A sentence on each line, spaced as it was."""
        lines = filter(None, _write(batch, []).tobytes().split(b"\n"))
        groups: dict[int, list[bytes]] = {}
        for key, line in zip(keys.tolist(), lines, strict=True):
            groups.setdefault(key, []).append(line + b"\n")
        return {key: b"".join(group) for key, group in groups.items()}


def reader(sample: FileStart, request: Request) -> Raw:
    if request.fields:
        raise UsageError(
            f"{sample.source} is read as raw text, which has no tags or other columns; "
            "add them first with `mbtag tag`, or name another --format"
        )
    if tokeniser := request.tokeniser and request.tokeniser():
        return Raw(tokeniser)
    from mbtag.corpus.unicode_breaks import unicode_tokeniser

    return Raw(unicode_tokeniser())


def _tidied(text: bytes) -> tuple[U8, I64]:
    """The text as a tokeniser takes it, and where each of its bytes was."""
    if not text.isascii():
        text = _WIDE_SPACE.sub(lambda space: " " * len(space[0].encode()), text.decode()).encode()
    data = np.frombuffer(text + b"\n\n", np.uint8)
    solid = data > SPACE
    origins = np.flatnonzero(solid | np.append(False, solid[:-1]))
    tidy = np.maximum(data[origins], SPACE)
    # The byte that stands for each line end's gap; two line ends in one gap end a paragraph.
    line_ends = np.flatnonzero(data == NEWLINE)
    gaps = np.searchsorted(origins, line_ends, side="right") - 1
    is_blank = np.diff(gaps, prepend=-1) == 0
    unwrapped, at_margin = _wrapping(data, line_ends, is_blank)
    tidy[gaps[(is_blank | unwrapped) & (gaps >= 0)]] = NEWLINE
    # Chinese and Japanese are wrapped anywhere, even within a word, so there a break is no space.
    wraps = at_margin & ~unwrapped
    inner = gaps[wraps][is_wide(tidy, gaps[wraps] - 3) & is_wide(data, line_ends[wraps] + 1)]
    return (np.delete(tidy, inner), np.delete(origins, inner)) if len(inner) else (tidy, origins)


def _wrapping(data: U8, line_ends: I64, is_blank: Flags) -> tuple[Flags, Flags]:
    """For each line, whether it is a paragraph, heading or sentence, and whether it is at a margin.

    The first shows in the stretch between two blank lines: its lines are too long, or too uneven.
    """
    starts = np.append(0, line_ends[:-1] + 1)
    lengths = np.add.reduceat((data & 0xC0 != 0x80) & (data != RETURN), starts, dtype=np.int32) - 1
    lengths = np.where(is_blank, 0.0, lengths)
    total = partial(np.bincount, stretches := np.cumsum(is_blank))
    n_lines, n_characters = total(~is_blank), total(lengths)
    too_long = 4 * total(lengths * (lengths > _WIDEST_WRAP)) > n_characters
    # The spread is over characters, so that the short last lines of paragraphs hardly count.
    uneven = total(lengths**3) * n_characters > (1 + _MAX_SPREAD**2) * total(lengths**2) ** 2
    run_on = 3 * total((data[starts] >= ord("a")) & (data[starts] <= ord("z"))) > n_lines
    longest = np.zeros(len(n_lines))
    np.maximum.at(longest, stretches, lengths)
    has_room = lengths < _FULL * longest[stretches]
    ragged = (uneven & ~run_on & (n_lines >= _MIN_LINES))[stretches] & has_room
    at_margin = lengths >= np.maximum(_AT_MARGIN * longest[stretches], _NARROWEST_WRAP)
    return too_long[stretches] | ragged, at_margin


def _write(batch: Batch, _: Additions) -> U8:
    """A sentence a line, and a blank line before each paragraph."""
    tokens, lasts = Tokens.of(batch.sentences), batch.ends_sentence()
    gaps = np.where(lasts[tokens.words[1:] - 1], 2, tokens.spaced).astype(np.int32)
    opens = tokens.opens.copy()
    opens[0] &= batch.chunk.first_line > 1
    after = Column(gaps, Symbols.of(["", " ", "\n"]))
    return join_to_bytes([("", either(opens, "", "\n")), ("", tokens.forms), ("", after)])


FORMAT = Format(name="raw", reader=reader, write=_write, has_columns=False, has_spacing=True)
