"""The `text` format: a tokenised sentence a line, as `word/TAG` if it is tagged."""

import numpy as np

from mbtag.base.arrays import I64, U8, I64x2
from mbtag.base.kernels import kernel
from mbtag.base.machine import unsigned
from mbtag.base.sentences import Sentences
from mbtag.base.splice import Edit, splice
from mbtag.corpus.batches import NEWLINE, SPACE, Additions, Batch, Chunk, after_mark, is_blank
from mbtag.corpus.formats.columns import places
from mbtag.corpus.request import Request
from mbtag.corpus.sample import Sample, look_like_tags, words_of

_SLASH = ord("/")


class Text:
    breaks = b" ", b"\t"
    load = 1

    def __init__(self, sample: Sample, request: Request) -> None:
        self.request = request
        self.tagged = bool(request.fields) or is_tagged(sample, request)

    def sentence_end(self, text: bytes, start: int, stop: int) -> int:
        return text.rfind(b"\n", start, stop) + 1

    def ending(self, tail: bytes) -> bytes:
        return b"" if tail.endswith(b"\n") else b"\n"

    def scan(self, chunk: Chunk) -> Batch:
        room = np.count_nonzero(chunk.data <= SPACE) + 2
        starts, ends = np.empty((2, 1 + self.tagged, room), np.int64)
        offsets = np.zeros(chunk.n_lines + 2, np.int64)
        offsets = offsets[: _scan(chunk.data, starts[0], ends[0], offsets) + 1]
        if self.tagged and (bad := _split_tags(chunk.data, starts, ends, offsets[-1])) >= 0:
            token = chunk.text[starts[0, bad] : ends[0, bad]].decode()
            raise chunk.error(
                f"expected word/TAG, found {token[:40]!r}; give every token a tag, or name "
                "another --format",
                starts[0, bad],
            )
        starts, ends = starts[:, : offsets[-1]], ends[:, : offsets[-1]]
        names = places(self.request, 2, chunk, 0)
        columns = {name: chunk.column(starts[1], ends[1]) for name in names}
        sentences = Sentences(offsets, chunk.column(starts[0], ends[0]), columns)
        return Batch(chunk, sentences, starts, ends)

    def write(self, batch: Batch, additions: Additions) -> U8:
        # An old tag gives way to the new one, unless the model reads it.
        ends = batch.ends[-1]
        starts = ends if self.request.features else batch.ends[0]
        edits = [
            Edit(ends if i else starts, ends, values, "/")
            for i, (_, values) in enumerate(additions)
        ]
        return splice(batch.chunk.data, edits)


def reader(sample: Sample, request: Request) -> Text:
    return Text(sample, request)


def is_tagged(sample: Sample, request: Request) -> bool:
    """Whether the slashes in a sample set off tags, rather than belong to words like `and/or`."""
    tokens = [token for line in sample.lines[:50] for token in words_of(line)[:50]]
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
    """Returns the number of sentences."""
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


@kernel
def _split_tags(data: U8, starts: I64x2, ends: I64x2, n_tokens: int) -> int:
    """Split row 0 at each token's last slash. Returns the first token without a tag, or -1."""
    for token in range(n_tokens):
        start, end = starts[0, token], ends[0, token]
        slash = end - 2  # a tag has at least one byte, which may itself be a slash
        while slash > start and data[slash] != _SLASH:
            slash -= 1
        if slash <= start or (data[end - 1] == _SLASH and slash != end - 2):
            return token
        ends[0, token], starts[1, token], ends[1, token] = slash, slash + 1, end
    return -1
