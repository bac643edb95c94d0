"""Deal the sentences of a batch out to several texts, each byte for byte as it was read."""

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
