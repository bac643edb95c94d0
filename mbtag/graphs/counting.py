"""Count pairs in text. Each count is a pure function of a batch, and the results add up.

The batches must share one numbering of their words. Counts are integers in sparse matrices, so a
total depends neither on how the text was cut into batches nor on the order of adding.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from mbtag.base.arrays import I64, Array, offsets_of, owners_of, ranges
from mbtag.base.dask import spread
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING
from mbtag.graphs.graph import Sparse

T = TypeVar("T")

# A sentence has pairs in the square of its length, so a longer one counts as several.
LONGEST_SENTENCE = 100


def add_up(count: Callable[[Sentences], T], batches: Iterable[Sentences]) -> T:
    """The sum of `count(batch)` over at least one batch, counted on threads or a cluster."""
    # Like is added to like, as in a binary counter, so that a large total is seldom copied.
    partial: list[Any] = []
    for n_batches, total in enumerate(spread(count, batches), 1):
        for _ in range((n_batches & -n_batches).bit_length() - 1):
            total = partial.pop() + total
        partial.append(total)
    return sum(reversed(partial[:-1]), partial[-1])


def count_pairs(rows: Array, columns: Array, shape: tuple[int, int]) -> Sparse:
    """How often each (row, column) occurs. Pairs with a negative id are left out."""
    from scipy.sparse import csr_array

    # Sorting packed keys is several times as fast as scipy's own summing of duplicates.
    keys = (rows.astype(np.int64) << 32) | columns
    keys.sort()
    keys = keys[np.searchsorted(keys, 0) :]
    bounds = np.flatnonzero(np.append(np.diff(keys, prepend=-1), 1))
    cells = keys[bounds[:-1]]
    offsets = offsets_of(np.bincount(cells >> 32, minlength=shape[0])).astype(np.int32)
    return csr_array((np.diff(bounds), cells.astype(np.int32), offsets), shape)


def shifted(ids: Array, offsets: I64, offset: int, padding: int = MISSING) -> Array:
    """For each token, the id `offset` tokens further on in its sentence, or else `padding`."""
    moved = np.roll(ids, -offset)
    lengths = np.minimum(np.diff(offsets), abs(offset))
    moved[ranges(offsets[1:] - lengths if offset > 0 else offsets[:-1], lengths)] = padding
    return moved


def count_neighbours(batch: Sentences, offset: int = 1) -> Sparse:
    """`counts[a, b]`: how often word b stands `offset` tokens after word a."""
    ids, n_words = batch.words.ids, batch.words.types.size
    return count_pairs(ids, shifted(ids, batch.offsets, offset), (n_words, n_words))


def incidence(batch: Sentences) -> Sparse:
    """`matrix[sentence, word]` is 1 if the word is in that sentence, or piece of a long one."""
    lengths = np.diff(batch.offsets)
    firsts = offsets_of(-(-lengths // LONGEST_SENTENCE))
    sentences = owners_of(batch.offsets)
    places = np.arange(batch.n_tokens) - batch.offsets[sentences]
    pieces = firsts[sentences] + places // LONGEST_SENTENCE
    matrix = count_pairs(pieces, batch.words.ids, (int(firsts[-1]), batch.words.types.size))
    matrix.data[:] = 1
    return matrix


def count_in_sentences(batch: Sentences, words: slice = slice(None)) -> Sparse:
    """`counts[a, b]`: how many sentences hold both words, for a in a range of words."""
    matrix = incidence(batch)
    return matrix[:, words].T.tocsr() @ matrix
