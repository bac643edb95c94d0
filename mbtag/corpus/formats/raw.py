"""The `raw` format: prose, with blank lines between paragraphs. It is answered in CoNLL-U."""

import re
from collections.abc import Sequence

import numpy as np

from mbtag.base.arrays import I32, I64, U8, Flags, offsets_of
from mbtag.base.cells import either, join_to_bytes
from mbtag.base.errors import UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.batches import LONGEST_TOKEN, NEWLINE, SPACE, Additions, Batch, Chunk
from mbtag.corpus.chunks import CHUNK_SIZE
from mbtag.corpus.formats.conllu.writer import as_conllu
from mbtag.corpus.lists.abbreviations import read_abbreviations
from mbtag.corpus.prose.characters import INVISIBLE, WIDE_SPACES
from mbtag.corpus.protocol import Format, Reader
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart
from mbtag.corpus.spacing import Tokeniser, Tokens

_BLANK = rb"(?:[\0-\t\v- ]|%s)*+" % "|".join(WIDE_SPACES + INVISIBLE).encode()
_BLANK_LINES = re.compile(rb"(?:%s\n)*+%s" % (_BLANK, _BLANK))
_BLANK_LINE = re.compile(rb"\n%s\n" % _BLANK)
_ENDS_BLANK = re.compile(_BLANK_LINE.pattern + rb"\Z")
# Chunks begin at a line with text, so that the blank lines before it follow a token.
_LAST_PARAGRAPH = re.compile(rb"(?s:.*)%s(?=%s[^\n])" % (_BLANK_LINE.pattern, _BLANK))
_LAST_LINE = re.compile(rb"(?s:.*)\n(?=%s[^\n])" % _BLANK)
_LOOK_BACK = 1024  # bytes in which a blank line is sought, before those that are new


class Raw(Reader):
    breaks = b".\n", b".\r\n", b"\n", b". ", b" "
    load = 2

    def __init__(self, tokeniser: Tokeniser, by_line: bool = False, offsets: bool = False) -> None:
        self.tokeniser, self.by_line, self.counts_characters = tokeniser, by_line, offsets

    def sentence_end(self, text: bytes, start: int, stop: int) -> int:
        start, end = max(start - _LOOK_BACK, 0), 0
        has_paused = len(text) <= stop and len(text) < CHUNK_SIZE // self.load
        if has_paused and text.endswith(b"\n") and (self.by_line or _ends_blank(text)):
            end = len(text)
        elif match := (_LAST_LINE if self.by_line else _LAST_PARAGRAPH).match(text, start, stop):
            end = match.end()
        return 0 if _BLANK_LINES.fullmatch(text, 0, end) else end

    def keeping(self, sample: FileStart, request: Request) -> Reader:
        return self  # prose has no cells to keep

    def ending(self, tail: bytes) -> bytes:
        return b""

    def scan(self, chunk: Chunk) -> Batch:
        from mbtag.corpus.prose.lines import tidied  # slow to import, and only prose needs it

        text, origins = tidied(chunk.text, self.tokeniser.words, self.by_line)
        if not len(text):
            nowhere = np.empty((1, 0), np.int64)
            return Batch(chunk._replace(text=b""), Sentences.of([]), nowhere, nowhere)
        starts, ends, closes, forms, words, n_words = self.tokeniser(text)
        if (too_long := ends - starts > LONGEST_TOKEN).any():
            message = "a token may hold 64 KiB, and this one is longer; is this file prose?"
            raise chunk.error(message, origins[starts[too_long.argmax()]])
        firsts, lasts = origins[starts], origins[ends - 1] + 1
        # The first token looks back at the text's last byte, which is a line end.
        opens = text[starts - 1] == NEWLINE
        # If `well-` and `known` are tokens, the line break between them is a space again.
        after_hyphen = (text[ends - 1] == ord("-")) & (origins[ends] > lasts)
        after_hyphen &= chunk.data.take(lasts, mode="clip") <= SPACE
        if self.by_line:
            closes, opens = text[ends] == NEWLINE, _after_blank_lines(chunk, firsts)
        spaced = (text[ends] <= SPACE) | after_hyphen
        tokens = Tokens(forms=forms, words=offsets_of(n_words), spaced=spaced, opens=opens)
        sentences = Sentences(np.append(0, tokens.words[1:][closes]), words, tokens.columns())
        starts, ends = (edge.repeat(n_words)[np.newaxis] for edge in (firsts, lasts))
        return Batch(chunk, sentences, starts, ends, is_prose=True)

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
    options = request.options
    return Raw(tokeniser_for(request), options.sentence_per_line, options.offsets)


def tokeniser_for(request: Request) -> Tokeniser:
    """The model's or else the general one, with the abbreviations that the user lists."""
    from mbtag.corpus.unicode_breaks import unicode_tokeniser

    tokeniser = (request.tokeniser and request.tokeniser()) or unicode_tokeniser()
    if request.options.abbreviations is None:
        return tokeniser
    listed = read_abbreviations(request.options.abbreviations, request.encoding)
    return tokeniser.knowing(tokeniser.words.with_abbreviations(listed))


def _ends_blank(text: bytes) -> bool:
    return bool(_ENDS_BLANK.search(text, max(len(text) - _LOOK_BACK, 0)))


def _after_blank_lines(chunk: Chunk, starts: I64) -> Flags:
    """For the tokens that start at these bytes, whether each is the first of a paragraph."""
    text = (chunk.preceding or b"\n\n") + chunk.text
    shift = len(text) - len(chunk.text)
    leading = _BLANK_LINE.finditer(text, len(text[:shift].rstrip()))
    opens = np.zeros(len(starts) + 1, bool)
    opens[np.searchsorted(starts, [match.end() - shift for match in leading])] = True
    return opens[:-1]


def _write(batch: Batch, _: Additions) -> U8:
    """A sentence a line, and a blank line before each paragraph."""
    tokens, lasts = Tokens.of(batch.sentences), batch.ends_sentence()
    gaps = np.where(lasts[tokens.words[1:] - 1], 2, tokens.spaced).astype(np.int32)
    opens = tokens.opens.copy()
    opens[0] &= batch.chunk.first_line > 1
    after = Column(gaps, Symbols.of(["", " ", "\n"]))
    return join_to_bytes([("", either(opens, "", "\n")), ("", tokens.forms), ("", after)])


FORMAT = Format(name="raw", reader=reader, write=_write, has_columns=False, has_spacing=True)
