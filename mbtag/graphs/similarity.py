"""Graphs of words that occur in similar contexts. Each gives a word arcs to its nearest others."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from mbtag.base.arrays import Array, F32x2, I64x2
from mbtag.base.parallel import parallel_map, slices
from mbtag.base.sentences import Sentences
from mbtag.graphs.counting import add_up, shifted
from mbtag.graphs.graph import Graph, Sparse

_CELLS_AT_ONCE = 1 << 22


def second_order(
    graphs: Sequence[Graph],
    n_contexts: int = 200,
    min_shared: int = 2,
    n_nearest: int = 200,
    most_sharers: int = 1000,
) -> Graph:
    """Link nodes by how many of their `n_contexts` strongest neighbours they share.

    With several graphs, such as left and right neighbours, the weight is the least of their counts.
    A neighbour of over `most_sharers` nodes keeps the strongest, or the cost would be quadratic.
    """
    factors = [_contexts(graph.strongest(n_contexts), most_sharers) for graph in graphs]

    def link(nodes: slice) -> Graph:
        shared, *others = (contexts[nodes] @ sharers for contexts, sharers in factors)
        for other in others:
            shared = shared.minimum(other)
        return _nearest(Graph.of(shared), nodes.start, min_shared, n_nearest)

    step = _CELLS_AT_ONCE // min(graphs[0].n_nodes + 1, n_contexts * most_sharers) + 1
    return Graph.stack(parallel_map(link, slices(graphs[0].n_nodes, step)))


def _contexts(graph: Graph, most_sharers: int) -> tuple[Sparse, Sparse]:
    """The 0/1 matrix from nodes to their neighbours, and its transpose."""
    by_context = Graph.of(graph.matrix(int(graph.targets.max(initial=0)) + 1).T)
    sharers = by_context.strongest(most_sharers).matrix(graph.n_nodes)
    sharers.data[:] = 1
    return sharers.T.tocsr(), sharers


def context_vectors(
    batches: Iterable[Sentences],
    n_words: int,
    n_features: int = 200,
    offsets: Sequence[int] = (-2, -1, 1, 2),
) -> I64x2:
    """For the first `n_words` words, how often each of the first `n_features` is at each offset."""
    count = partial(_count_contexts, n_words=n_words, n_features=n_features, offsets=offsets)
    return add_up(count, batches)


def _count_contexts(
    batch: Sentences, n_words: int, n_features: int, offsets: Sequence[int]
) -> I64x2:
    ids, blocks = batch.words.ids, []
    for offset in offsets:
        others = shifted(ids, batch.offsets, offset)
        kept = (ids >= 0) & (ids < n_words) & (others >= 0) & (others < n_features)
        cells = ids[kept].astype(np.int64) * n_features + others[kept]
        blocks.append(np.bincount(cells, minlength=n_words * n_features).reshape(-1, n_features))
    return np.hstack(blocks)


def unit_rows(vectors: Array) -> F32x2:
    """The vectors scaled to length 1. A zero vector stays one."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-30))


def cosine_graph(vectors: Array, n_nearest: int = 200, threshold: float = 0.0) -> Graph:
    """Link each row of a dense matrix to the rows with the highest cosines above `threshold`."""
    # In whole numbers, whose sums are exact, the product is the same however BLAS divides it.
    scale, n_nodes = 4000, len(vectors)
    whole = np.rint(unit_rows(vectors) * scale)
    lengths = np.maximum(np.linalg.norm(whole, axis=1), 1)
    parts = []
    for nodes in slices(n_nodes, _CELLS_AT_ONCE // (n_nodes + 1) + 1):
        cosines = whole[nodes] @ whole.T
        cosines /= lengths
        cosines /= lengths[nodes, np.newaxis]
        targets = np.tile(np.arange(n_nodes, dtype=np.int32), len(cosines))
        every = Graph(np.arange(len(cosines) + 1) * n_nodes, targets, cosines.ravel())
        parts.append(_nearest(every, nodes.start, max(threshold, 1e-9), n_nearest))
    return Graph.stack(parts)


def _nearest(part: Graph, first: int, least: float, n_nearest: int) -> Graph:
    """The strongest arcs of the nodes from `first` on, other than those to themselves."""
    part = part.strongest(n_nearest + 1)
    kept = (part.targets != part.sources() + first) & (part.weights >= least)
    return part.where(kept).strongest(n_nearest)
