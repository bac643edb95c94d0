"""Graphs of the words that occur together more often than by chance."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise

import numpy as np

from mbtag.base.arrays import F64, Array, I64x2, offsets_of
from mbtag.base.progress import progress
from mbtag.base.sentences import Sentences
from mbtag.graphs.counting import add_up, count_in_sentences, count_neighbours, incidence
from mbtag.graphs.graph import Graph, Sparse

ONE_PERCENT = 6.63  # the log-likelihood ratio that chance exceeds once in a hundred times

_PAIRS_AT_ONCE = 1 << 25


def log_likelihood(both: Array, first: Array, second: Array, total: float) -> F64:
    """Dunning's G2 for two events, seen `first` and `second` times in `total` and `both` together.

    It is negated where they occur together less often than by chance.
    """
    both, first, second = (np.asarray(counts, np.float64) for counts in (both, first, second))
    cells = (both, first - both, second - both, total - first - second + both)
    margins = (first, total - first, second, total - second)
    half = sum(map(_x_log_x, cells)) - sum(map(_x_log_x, margins)) + _x_log_x(np.array(total))
    return 2 * np.maximum(half, 0) * np.sign(both * total - first * second)


def _x_log_x(counts: Array) -> F64:
    return counts * np.log(np.maximum(counts, 1))


def significant(
    counts: Sparse,
    threshold: float = ONE_PERCENT,
    min_count: int = 2,
    margins: tuple[Array, Array, int] | None = None,
) -> Graph:
    """An arc from row to column, weighted by G2, for each pair that passes both tests.

    `margins` are the counts of the rows, of the columns and of all events: by default, the sums.
    """
    rows, columns, total = margins or (counts.sum(axis=1), counts.sum(axis=0), counts.sum())
    common = counts.data >= min_count
    graph = Graph.of(counts).where(common)
    g2 = log_likelihood(counts.data[common], rows[graph.sources()], columns[graph.targets], total)
    return graph._replace(weights=g2.astype(np.float32)).where((g2 >= threshold) & (g2 > 0))


def neighbour_graph(
    batches: Iterable[Sentences],
    offset: int = 1,
    threshold: float = ONE_PERCENT,
    min_count: int = 2,
) -> Graph:
    """Arcs from each word to its significant right (offset 1) or left (-1) neighbours."""
    counts = add_up(partial(count_neighbours, offset=offset), batches)
    return significant(counts, threshold, min_count)


def sentence_graph(
    batches: Iterable[Sentences], threshold: float = ONE_PERCENT, min_count: int = 2
) -> Graph:
    """Edges between words that share sentences significantly often. MISSING words are ignored.

    Most pairs occur once and all would not fit in memory, so `batches` is passed over once for
    each range of words.
    """
    sums = add_up(_sentences_and_pairs, batches)
    frequencies, n_sentences = sums[0, :-1], sums[0, -1]
    load = offsets_of(sums[1, :-1])[:-1] // _PAIRS_AT_ONCE
    bounds = [*np.flatnonzero(np.diff(load, prepend=-1)).tolist(), len(frequencies)]
    parts = []
    for first, end in progress(pairwise(bounds), "counting pairs", len(bounds) - 1):
        counts = add_up(partial(count_in_sentences, words=slice(first, end)), batches)
        margins = frequencies[first:end], frequencies, n_sentences
        part = significant(counts, threshold, min_count, margins)
        parts.append(part.where(part.targets != part.sources() + first))
    # The order of a sparse product's cells depends on the batches.
    return Graph.of(Graph.stack(parts).matrix().sorted_indices())


def _sentences_and_pairs(batch: Sentences) -> I64x2:
    """For each word, its sentences and its pairs. The last column counts all sentences."""
    matrix = incidence(batch)
    by_word = np.stack([matrix.sum(axis=0), matrix.T @ np.diff(matrix.indptr)])
    return np.column_stack([by_word, [matrix.shape[0], 0]])
