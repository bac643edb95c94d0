"""The graphs over the words of a text that `mbtag graph` offers."""

import numpy as np

from mbtag.discovery.text import RawText
from mbtag.graphs.cooccurrence import ONE_PERCENT, neighbour_graph, sentence_graph
from mbtag.graphs.graph import Graph
from mbtag.graphs.similarity import context_vectors, cosine_graph, second_order

DIRECTED = {"left": -1, "right": 1}  # and the offset of the neighbour

_N_NEAREST = 20
_N_TARGETS = 10_000  # words with context vectors


def word_graph(
    text: RawText,
    relation: str,
    threshold: float | None = None,
    min_count: int = 2,
    n_strongest: int | None = None,
) -> Graph:
    """`threshold` is the least weight. An edge stays if it is among either word's `n_strongest`."""
    significance = ONE_PERCENT if threshold is None else threshold
    if relation in DIRECTED:
        graph = neighbour_graph(text, DIRECTED[relation], significance, min_count)
        return graph.strongest(n_strongest) if n_strongest else graph
    if relation == "sentence":
        graph = sentence_graph(text, significance, min_count)
        return graph.strongest(n_strongest).undirected() if n_strongest else graph
    n_nearest = n_strongest or _N_NEAREST
    if relation == "second-order":
        sides = [neighbour_graph(text, side, ONE_PERCENT, min_count) for side in DIRECTED.values()]
        least = 2 if threshold is None else int(np.ceil(threshold))
        return second_order(sides, min_shared=least, n_nearest=n_nearest).undirected()
    n_words = min(int((text.frequencies >= min_count).sum()), _N_TARGETS)
    vectors = np.sqrt(context_vectors(text, n_words))
    return cosine_graph(vectors, n_nearest, threshold or 0).undirected()
