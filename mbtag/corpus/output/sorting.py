"""Take sentences out of a batch, in the format in which they were read."""

import numpy as np

from mbtag.base.arrays import I32
from mbtag.base.symbols import gather
from mbtag.corpus.batches import Batch, Reader


def sort_sentences(batch: Batch, reader: Reader, keys: I32) -> dict[int, bytes]:
    """For each key, the sentences that have it, with their comments, ending as a file would."""
    text, offsets = batch.chunk.text, batch.sentences.offsets
    # A cut between sentences with the same key would change nothing.
    firsts = np.flatnonzero(np.diff(keys, prepend=np.int32(-2)))
    lasts = batch.starts[0, offsets[firsts[1:]] - 1].tolist()
    nexts = batch.starts[0, offsets[firsts[1:]]].tolist()
    cuts = [
        reader.sentence_end(text, text.rfind(b"\n", 0, last) + 1, following)
        for last, following in zip(lasts, nexts, strict=True)
    ]
    bounds, texts = np.array([0, *cuts, len(text)]), {}
    for key in np.unique(keys).tolist():
        runs = np.flatnonzero(keys[firsts] == key)
        own = gather(batch.chunk.data, bounds[runs], bounds[runs + 1]).data.tobytes()
        texts[key] = own + reader.ending(own[-256:])
    return texts


def excerpt(text: bytes, format: str, first: int, last: int) -> bytes:
    """The sentence whose first and last words start there, ready to be joined to others."""

    def line_start(at: int) -> int:
        return text.rfind(b"\n", 0, at) + 1

    def line_end(at: int) -> int:
        return text.find(b"\n", at) + 1 or len(text)

    start, end = line_start(first), line_end(last)
    if format == "conllu":  # comments, multiword tokens and empty nodes belong to it too
        while start and text[line_start(start - 1) : start].strip():
            start = line_start(start - 1)
        while text[end : line_end(end)].strip():
            end = line_end(end)
    lines = text[start:end].removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").rstrip(b"\n")
    if format == "vertical":
        return b"<s>\n" + lines + b"\n</s>\n"
    return lines + (b"\n\n" if format in ("conllu", "columns") else b"\n")
