"""Chinese Whispers (Biemann 2006): each node in turn joins the heaviest class around it."""

from typing import Literal

import numpy as np

from mbtag.base.arrays import F64, I32, Array, Flags
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.graphs.graph import Graph

Weighting = Literal["top", "lin", "log"]


def chinese_whispers(
    graph: Graph,
    seed: int = 0,
    weighting: Weighting = "top",
    iterations: int = 20,
    undirected: bool = False,
) -> I32:
    """A cluster for each node, numbered from the largest down. A lone node is its own cluster.

    A node listens along its arcs, whose weights must be positive. A neighbour's vote is the weight
    (`top`), that over the neighbour's degree (`lin`), or over log2 of its degree plus one (`log`).
    A node whose class ties for the lead keeps it; other ties go by an order drawn from the seed.
    To promise that the graph is `undirected` saves time and changes nothing else.
    """
    degrees = np.maximum(graph.degrees(), 1)
    if weighting != "top":
        divisors = degrees if weighting == "lin" else np.log2(degrees + 1)
        graph = graph._replace(weights=graph.weights / divisors.astype(np.float32)[graph.targets])
    random = np.random.default_rng(seed)
    classes = random.permutation(graph.n_nodes).astype(np.int32)
    votes, voted = np.zeros(graph.n_nodes), np.empty(degrees.max(initial=0) + 1, np.int32)
    settled = np.zeros(graph.n_nodes, bool)
    for _ in range(iterations):
        settled &= undirected
        order = random.permutation(graph.n_nodes).astype(np.int32)
        if not _whisper(graph, order, classes, settled, votes, voted):
            break
    return by_size(classes)


def by_size(clusters: Array, weights: Array | None = None) -> I32:
    """The same clusters numbered from 0, largest first. Ties go to the one with the first item."""
    _, firsts, dense = np.unique(clusters, return_index=True, return_inverse=True)
    order = np.lexsort((firsts, -np.bincount(dense, weights)))
    return np.argsort(order).astype(np.int32)[dense]


@kernel
def _whisper(graph: Graph, order: I32, classes: I32, settled: Flags, votes: F64, voted: I32) -> int:
    """One round, over the nodes with a neighbour that has changed. Returns how many change."""
    n_changed = 0
    for node in order:
        if settled[node]:
            continue
        n_voted = 0
        for arc in range(graph.offsets[node], graph.offsets[node + 1]):
            label = classes[unsigned(graph.targets[unsigned(arc)])]
            voted[unsigned(n_voted)] = label
            n_voted += votes[unsigned(label)] == 0  # no branch, in the hottest loop
            votes[unsigned(label)] += graph.weights[unsigned(arc)]
        own = best = classes[node]
        best_votes = votes[own]
        for label in voted[:n_voted]:
            if votes[label] > best_votes or (
                votes[label] == best_votes and best != own and label < best
            ):
                best, best_votes = label, votes[label]
            votes[label] = 0
        classes[node], settled[node] = best, True
        if best != own:
            n_changed += 1
            for neighbour in graph.targets[graph.offsets[node] : graph.offsets[node + 1]]:
                settled[unsigned(neighbour)] = False
    return n_changed
