"""Cut a stream into chunks at sentence ends, never waiting for input while a sentence is ready."""

from collections.abc import Iterator, Sequence

import numpy as np

from mbtag.base.errors import DataError
from mbtag.base.progress import notify
from mbtag.corpus.batches import LONGEST_LINE, NEWLINE, Chunk, line_start
from mbtag.corpus.protocol import TAIL_SIZE, Reader
from mbtag.corpus.sources import Source

CHUNK_SIZE = 1 << 20  # at most: a longer sentence is cut, to keep memory flat


def cut(source: Source, head: bytes, reader: Reader, size: int = CHUNK_SIZE) -> Iterator[Chunk]:
    """`source` in chunks of about `size` bytes. Its first bytes, `head`, have been read."""
    line, line_length, has_told = 1, 0, False
    preceding, character = b"", 0 if reader.counts_characters else None
    for text, is_forced in _pieces(source, head, reader, max(size // reader.load, 1)):
        # Only a chunk's first line can be long, and it may have begun in earlier chunks.
        first_end = text.find(b"\n")
        if line_length + (len(text) if first_end < 0 else first_end) > LONGEST_LINE:
            message = "a line may hold 16 MiB, and this one is longer; put each sentence on a line"
            raise DataError(f"{message} of its own", source.name, line)
        if is_forced and not has_told:
            has_told = True
            notify(
                f"{source.name}:{line}: no sentence or paragraph ends within "
                f"{CHUNK_SIZE // reader.load // 1024:,} KiB, so this one is read as several"
            )
        n_lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == NEWLINE))
        chunk = Chunk(text, source.name, first_line=line, n_lines=n_lines, skipped=line_length)
        yield chunk._replace(preceding=preceding, first_character=character)
        preceding = text[-TAIL_SIZE:]
        if character is not None:
            character += int(np.count_nonzero(chunk.data & 0xC0 != 0x80))
        if first_end < 0:
            line_length += len(text)
        else:
            line_length = len(text) - line_start(text, len(text))
        line += n_lines


def _pieces(
    source: Source, pending: bytes, reader: Reader, size: int
) -> Iterator[tuple[bytes, bool]]:
    """Each piece, and whether it ends within a sentence.

    Such a forced cut falls a fixed way from the sentence's start, however the bytes arrived.
    """
    max_size = CHUNK_SIZE // reader.load
    size = min(size, max_size)
    searched = 0  # no sentence ends before this line of `pending`
    while True:
        pending, ended = _with_arrivals(source, pending, max_size)
        if ended and len(pending) <= size:
            break
        end = reader.sentence_end(pending, searched, size) if searched < size else 0
        end = end or reader.sentence_end(pending, searched, max_size)
        is_forced = not end and len(pending) >= max_size
        if is_forced:
            pending, end = _forced_cut(source, pending, max_size, reader.breaks)
        if end:
            yield pending[:end], is_forced
            pending, searched = pending[end:], 0
        elif block := source.read(max_size - len(pending)):
            pending, searched = pending + block, line_start(pending, len(pending))
        else:
            break
    if pending:
        yield pending, False


def _with_arrivals(source: Source, pending: bytes, max_size: int) -> tuple[bytes, bool]:
    """`pending` filled up with what can be read without waiting, and whether the input ended."""
    blocks, size = [pending], len(pending)
    while size < max_size and source.has_more():
        if not (block := source.read(max_size - size)):
            return b"".join(blocks), True
        blocks.append(block)
        size += len(block)
    return b"".join(blocks), False


def _forced_cut(
    source: Source, pending: bytes, max_size: int, breaks: Sequence[bytes]
) -> tuple[bytes, int]:
    """The last break within `max_size` bytes or, reading on if need be, the first one after it."""
    for mark in breaks:
        if (at := pending.rfind(mark, 0, max_size)) >= 0:
            return pending, at + len(mark)
    text, searched, blanks = bytearray(pending), 0, {mark[-1] for mark in breaks}
    while not (found := [at for blank in blanks if (at := text.find(blank, searched)) >= 0]):
        searched = len(text)
        if searched > LONGEST_LINE or not (block := source.read()):
            return bytes(text), searched
        text += block
    return bytes(text), min(found) + 1
