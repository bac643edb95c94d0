"""The `text` format: a tokenised sentence a line, as `word/TAG` if it is tagged.

The `tagged` format is `text` in which, as the user says, every token ends in `/TAG`.
"""

import re
from collections.abc import Sequence, Set

import numpy as np

from mbtag.base.arrays import I64, U8, I64x2
from mbtag.base.cells import either, join_to_bytes
from mbtag.base.errors import DataError, UsageError
from mbtag.base.given import given_name
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.progress import notify
from mbtag.base.sentences import Sentences
from mbtag.base.splice import Edit, splice
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.batches import (
    LONGEST_TOKEN,
    NEWLINE,
    SPACE,
    Additions,
    Batch,
    Chunk,
    after_mark,
    is_blank,
    with_underscores,
)
from mbtag.corpus.delimited import words_of
from mbtag.corpus.formats.columns import places
from mbtag.corpus.keeping import likely_tags, without_blanks
from mbtag.corpus.protocol import Format, Reader
from mbtag.corpus.request import Request
from mbtag.corpus.sample import USUAL_TAGS, FileStart, look_like_tags

_MIN_TOKENS = 30  # from which the shape of a text can show that it is tagged
_MIN_TAGS = 5
_TAGGED_STOP = re.compile(r"[.!?]/(?:[.!?]|\$\.|(?i:punct?|sent))")  # no word is spelled so


class Text(Reader):
    breaks = b" ", b"\t"
    longest_sentence = 1000  # a line may well be a paragraph, which is then meant as one

    def __init__(self, request: Request, tagged: bool, only_tags: Set[str] | None = None) -> None:
        """With `only_tags`, anything else after a last slash is refused: it may be half a word."""
        self.request, self.tagged, self._only_tags = request, tagged, only_tags
        self.separator = separator_of(request)
        self._code = np.frombuffer(self.separator.encode(), np.uint8)

    @property
    def decisions(self) -> object:
        return type(self), self.tagged

    def excerpt(self, text: bytes, first: int, last: int, words: Sequence[str]) -> bytes:
        """A very long line may hold several sentences."""
        line = super().excerpt(text, first, last, words)
        if len(line.split(None, len(words))) <= len(words):
            return line
        return text[first:last] + text[last : last + 2 * LONGEST_TOKEN].split(None, 1)[0] + b"\n"

    def _split_or_refuse(self, chunk: Chunk, starts: I64x2, ends: I64x2, n_tokens: int) -> None:
        if (bad := _split_tags(chunk.data, self._code, starts, ends, n_tokens)) >= 0:
            token = chunk.text[starts[0, bad] : ends[0, bad]].decode()
            raise chunk.error(
                f"expected word{self.separator}TAG, found {token[:40]!r}; give every token a tag, "
                "or name another --format or --tag-separator",
                starts[0, bad],
            )

    def keeping(self, sample: FileStart, request: Request) -> Reader:
        return PartlyTagged(request, all_tagged=self.tagged and not request.features)

    def scan(self, chunk: Chunk) -> Batch:
        max_tokens = np.count_nonzero(chunk.data <= SPACE) + 2
        starts, ends = np.empty((2, 2 if self.tagged else 1, max_tokens), np.int64)
        offsets = np.zeros(chunk.n_lines + 2, np.int64)
        offsets = offsets[: _scan(chunk.data, starts[0], ends[0], offsets) + 1]
        if self.tagged:
            self._split_or_refuse(chunk, starts, ends, offsets[-1])
        starts, ends = starts[:, : offsets[-1]], ends[:, : offsets[-1]]
        if self._only_tags is not None:
            _require_tags(chunk, starts, ends, self._only_tags)
        names = places(self.request, 2, chunk, 0)
        columns = {name: chunk.column(starts[1], ends[1]) for name in names}
        sentences = Sentences(offsets, chunk.column(starts[0], ends[0]), columns)
        return Batch(chunk, sentences, starts, ends)

    def write(self, batch: Batch, additions: Additions) -> U8:
        # An old tag gives way to the new one, unless the model reads it.
        ends = batch.ends[-1]
        starts = ends if self.request.features else batch.ends[0]
        edits = [
            Edit(ends if i else starts, ends, self._writable(batch, values), self.separator)
            for i, (_, values) in enumerate(additions)
        ]
        return splice(batch.chunk.data, edits)

    def _writable(self, batch: Batch, values: Column) -> Column:
        """Refuse a tag that would not be read back. Other values, as lemmas, stay one token."""
        types = values.types
        awkward = types.holding((types.data == self._code[0]) | (types.data == SPACE))
        for i in awkward.tolist():
            tag = types.at(i)
            is_lost = " " in tag or (self.separator in tag and tag != self.separator)
            if is_lost and tag in self.request.known_tags and (values.ids == i).any():
                raise batch.chunk.error(
                    f"the tag {tag!r} cannot be read back from word{self.separator}TAG; tag the "
                    "output of `mbtag convert --to columns --column none` instead",
                    batch.starts[0, np.argmax(values.ids == i)],
                )
        return Column(values.ids, types.changed(awkward, lambda text: text.replace(" ", "\xa0")))


class PartlyTagged(Text):
    """For `tag --keep`: some words are followed by one of the model's tags, or by `/_`."""

    def __init__(self, request: Request, all_tagged: bool) -> None:
        super().__init__(request._replace(features=()), tagged=False)
        self._features, self._all_tagged = request.features, all_tagged
        self._tags = {"_", *likely_tags(request)}

    def scan(self, chunk: Chunk) -> Batch:
        batch = super().scan(chunk)
        offsets, (ids, tokens), _ = batch.sentences
        heads = tokens.changed(tokens.holding(tokens.data == self._code[0]), self._head)
        firsts = batch.starts[0]
        middles, lasts = firsts + np.diff(heads.offsets)[ids], batch.ends[0]
        tails, n_kept = chunk.column(middles, lasts), len(self.request.kept)
        rows = [
            tail.split(self.separator, n_kept)[1:] + [""] * n_kept for tail in tails.types.tolist()
        ]
        columns = {
            given_name(field.name): without_blanks(tails.retyped(Symbols.of(r[i] for r in rows)))
            for i, field in enumerate(self.request.kept)
        }
        starts, ends = np.stack([firsts, firsts]), np.stack([middles, middles])
        if self._features:
            self._split_or_refuse(chunk, starts, ends, len(firsts))
            names = places(self.request._replace(features=self._features), 2, chunk, 0)
            columns |= {name: chunk.column(starts[1], ends[1]) for name in names}
        words = chunk.column(starts[0], ends[0])
        starts, ends = np.stack([firsts, middles]), np.stack([middles, lasts])
        return Batch(chunk, Sentences(offsets, words, columns), starts, ends)

    def _head(self, token: str) -> str:
        """The token without the values of the model's columns."""
        pieces, first = token.split(self.separator), 1 + len(self._features)
        # Later columns may hold slashes of their own, as the lemma of `and/or` does.
        tried = range(first, len(pieces)) if len(self.request.kept) > 1 else [len(pieces) - 1]
        for i in tried:
            head = self.separator.join(pieces[:i])
            if i >= first and head and pieces[i] in self._tags:
                return head
        if self._all_tagged:
            return token[:-1].rpartition(self.separator)[0] or token
        return token


def separator_of(request: Request) -> str:
    separator = request.options.tag_separator
    if separator is not None and separator.split() != [separator]:
        raise UsageError(
            f"--tag-separator takes signs without blanks, such as _, not {separator!r}"
        )
    return separator or "/"


def _reader(sample: FileStart, request: Request) -> Text:
    """What follows a slash is taken off a word only where it is asked for, or certainly a tag."""
    if (separator := separator_of(request)) != "/":
        # The user has said what a tag looks like, so it only remains to see if there are any.
        tokens = _first_tokens(sample)
        is_marked = 2 * sum(separator in token[1:-1] for token in tokens) > len(tokens)
        return Text(request, tagged=not request.kept and (is_marked or bool(request.fields)))
    if request.kept:
        n_lines = sum(map(bool, sample.lines[:50]))
        return Text(request, tagged=_is_corpus(_first_tokens(sample), n_lines))
    if not request.fields and not is_tagged(sample, request):
        return Text(request, tagged=False)
    tokens = _first_tokens(sample)
    _refuse_several_tags(tokens, sample.source, request)
    if request.fields or _is_corpus(tokens, sum(map(bool, sample.lines[:50]))):
        return Text(request, tagged=True)
    known = {*USUAL_TAGS, *request.known_tags}
    if _have_known_tags(tokens, known):
        return Text(request, tagged=True, only_tags=known)
    if any(map(_TAGGED_STOP.fullmatch, tokens)):
        return Text(request, tagged=True)
    example = next(token for token in tokens if "/" in token)[:40]
    if not request.format:
        raise DataError(
            f"{example!r} could be a word, or a word and its tag; say which with --format text "
            "or --format tagged",
            sample.source,
        )
    notify(f"{sample.source}: {example!r} is read as one word; for word/TAG say --format tagged")
    return Text(request, tagged=False)


def _first_tokens(sample: FileStart) -> list[str]:
    return [token for line in sample.lines[:50] for token in words_of(line)[:50]]


def _is_corpus(tokens: list[str], n_lines: int) -> bool:
    """Whether there are whole sentences, in which many different words share several tags."""
    words = [token[:-1].rpartition("/")[0] for token in tokens]  # the tag may be a slash
    n_tags = len({token[len(word) :] for word, token in zip(words, tokens, strict=True)})
    is_long = len(tokens) >= max(_MIN_TOKENS, 3 * n_lines)
    return is_long and all(words) and _MIN_TAGS <= n_tags <= len(set(words)) / 2


def _have_known_tags(tokens: list[str], known: Set[str]) -> bool:
    """A short tag or two prove nothing, as in `I/O` and `OS/X`."""
    splits = (token.rpartition("/") for token in tokens)
    endings = [tag for word, _, tag in splits if word and any(map(str.isalpha, tag))]
    tags = known & set(endings)
    if 2 * sum(tag in tags for tag in endings) <= len(endings):
        return False
    is_telling = max(map(len, tags)) > 2 or len({tag for tag in tags if len(tag) > 1}) > 1
    return is_telling or len({token for token in tokens if token.rpartition("/")[2] in tags}) > 2


def _require_tags(chunk: Chunk, starts: I64x2, ends: I64x2, known: Set[str]) -> None:
    ids, tags = chunk.column(starts[1], ends[1])
    for i, tag in enumerate(tags.tolist()):
        if tag not in known and any(map(str.isalnum, tag)):
            first = np.argmax(ids == i)
            token = chunk.text[starts[0, first] : ends[1, first]].decode()
            raise chunk.error(
                f"expected word/TAG as in the first lines, found {token[:40]!r}; give it a tag, "
                f"or if {tag[:40]!r} is one, say --format tagged",
                starts[0, first],
            )


def _refuse_several_tags(tokens: list[str], source: str, request: Request) -> None:
    """In `owl/NOUN/0.98`, the first tag would pass for a part of the word."""
    inner = [token.split("/")[1] for token in tokens if token.count("/") > 1]
    if len(inner) == len(tokens) >= _MIN_TAGS and look_like_tags(inner, request.known_tags):
        raise DataError(
            f"expected word/TAG, found several values on every word, as in {tokens[0][:40]!r}; "
            "keep those in columns or CoNLL-U, or say --format tagged to take only the last",
            source,
        )


def is_tagged(sample: FileStart, request: Request) -> bool:
    """Whether the slashes in a sample seem to set off tags, unlike that of `and/or`."""
    tokens = _first_tokens(sample)
    splits = [token.rpartition("/") for token in tokens if "://" not in token]
    tags = [tag for word, _, tag in splits if word and tag]
    if request.fields:
        return 2 * len(tags) >= len(tokens) and any("/" in words_of(row)[0] for row in sample.rows)
    if 2 * len(tags) <= len(tokens):
        return False
    if look_like_tags(tags, request.known_tags):
        return True
    return len(tags) >= max(3, 0.9 * len(tokens)) and not all(map(str.isdecimal, tags))


@kernel
def _scan(data: U8, starts: I64, ends: I64, offsets: I64) -> int:
    """Find the tokens of each line. Returns the number of sentences.

    `starts` and `ends` [token] get byte ranges, and `offsets` each sentence's first token.
    """
    n_starts = n_ends = n_sentences = at = 0
    while at < len(data):
        at = after_mark(data, at)
        was_word = 0
        # Word lengths are unpredictable, so write at every byte and count instead of branching.
        while at < len(data) and data[unsigned(at)] != NEWLINE:
            in_word = 1 - is_blank(data[unsigned(at)])
            starts[unsigned(n_starts)] = ends[unsigned(n_ends)] = at
            n_starts += in_word & ~was_word
            n_ends += was_word & ~in_word
            was_word = in_word
            at += 1
        ends[n_ends] = at
        n_ends = n_starts
        if n_ends > offsets[n_sentences]:
            n_sentences += 1
            offsets[n_sentences] = n_ends
        at += 1
    return n_sentences


def _stands_at(data: U8, at: int, separator: U8) -> bool:
    i = 0
    while i < len(separator) and data[at + i] == separator[i]:
        i += 1
    return i == len(separator)


@kernel
def _split_tags(data: U8, separator: U8, starts: I64x2, ends: I64x2, n_tokens: int) -> int:
    """Split each token at its last separator. Returns the first token without a tag, or -1.

    Row 0 of `starts` and `ends` [2, token] is cut down to the word, and row 1 gets the tag.
    """
    size = len(separator)
    for token in range(n_tokens):
        start, end = starts[0, token], ends[0, token]
        at = end - size - 1  # a tag has at least one byte, and may itself be the separator
        while at > start and not _stands_at(data, at, separator):
            at -= 1
        if at <= start or (_stands_at(data, end - size, separator) and at != end - 2 * size):
            return token
        ends[0, token], starts[1, token], ends[1, token] = at, at + size, end
    return -1


def _write(batch: Batch, additions: Additions) -> U8:
    if len(additions) > 1:
        raise UsageError(f"word/TAG holds one tag, not {len(additions)}; choose it with --column")
    for _, tags in additions:
        why = "cannot be read back from word/TAG; convert to columns"
        batch.refuse(tags, lambda tag: " " in tag or ("/" in tag and tag != "/"), why)
    ids, (data, offsets) = batch.sentences.words
    spaces = np.flatnonzero(data == ord(" "))
    # A space within a word becomes a no-break space, as in UDPipe's horizontal format.
    data = np.insert(np.where(data == ord(" "), np.uint8(0xA0), data), spaces, 0xC2)
    words = Column(ids, Symbols(data, offsets + np.searchsorted(spaces, offsets)))
    cells = [("/", with_underscores(tags)) for _, tags in additions]
    return join_to_bytes([("", words), *cells, ("", either(batch.ends_sentence(), " ", "\n"))])


FORMAT = Format(name="text", reader=_reader, write=_write)
TAGGED_FORMAT = Format(name="tagged", reader=lambda _, request: Text(request, tagged=True))
