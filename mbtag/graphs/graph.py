"""A weighted graph as arrays, in compressed sparse rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array, Flags, offsets_of, owners_of
from mbtag.base.jit.kernels import kernel

Sparse = Any  # a scipy.sparse.csr_array. scipy is imported late, since tagging has no time for it


class Graph(NamedTuple):
    """The arcs that leave node i are `offsets[i]:offsets[i + 1]`. An edge is an arc each way."""

    offsets: I64
    targets: I32
    weights: F32

    @staticmethod
    def of(matrix: Sparse) -> "Graph":
        """The graph with an arc for each stored cell of a sparse matrix, in the same order."""
        matrix = matrix.tocsr()
        return Graph(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32),
            matrix.data.astype(np.float32),
        )

    @staticmethod
    def of_edges(n_nodes: int, sources: Array, targets: Array, weights: Array) -> "Graph":
        """An undirected graph without loops. An edge given twice keeps its larger weight."""
        ends = [np.ascontiguousarray(nodes, np.int32) for nodes in (sources, targets)]
        offsets = offsets_of(np.bincount(np.concatenate(ends), minlength=n_nodes))
        graph = Graph(offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32))
        weights = np.ascontiguousarray(weights, np.float32)
        n_arcs = _link(ends[0], ends[1], weights, offsets.copy(), np.full(n_nodes, -1), graph)
        return Graph(offsets, graph.targets[:n_arcs], graph.weights[:n_arcs])

    @staticmethod
    def stack(parts: Sequence["Graph"]) -> "Graph":
        """The graph whose nodes are those of the parts, one part after another."""
        parts = [Graph(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, "f")), *parts]
        return Graph(
            offsets_of(np.concatenate([part.degrees() for part in parts])),
            np.concatenate([part.targets for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    @property
    def n_nodes(self) -> int:
        return len(self.offsets) - 1

    def degrees(self) -> I64:
        return np.diff(self.offsets)

    def sources(self) -> I32:
        """For each arc, the node that it leaves."""
        return owners_of(self.offsets)

    def neighbours(self, node: int) -> tuple[I32, F32]:
        """The targets and weights of a node's arcs, heaviest first."""
        arcs = np.arange(self.offsets[node], self.offsets[node + 1])
        arcs = arcs[np.lexsort((self.targets[arcs], -self.weights[arcs]))]
        return self.targets[arcs], self.weights[arcs]

    def matrix(self, n_targets: int | None = None) -> Sparse:
        from scipy.sparse import csr_array

        shape = self.n_nodes, self.n_nodes if n_targets is None else n_targets
        return csr_array((self.weights, self.targets, self.offsets), shape, copy=True)

    def where(self, kept: Flags) -> "Graph":
        """The graph with only some of its arcs."""
        return Graph(offsets_of(kept)[self.offsets], self.targets[kept], self.weights[kept])

    def among(self, nodes: Array) -> "Graph":
        """The subgraph of some nodes. Its node i is `nodes[i]`."""
        return Graph.of(self.matrix()[nodes][:, nodes])

    def undirected(self) -> "Graph":
        return Graph.of_edges(self.n_nodes, self.sources(), self.targets, self.weights)

    def strongest(self, n_arcs: int) -> "Graph":
        """The directed graph of each node's heaviest arcs. Ties go to the lower target."""
        offsets = offsets_of(np.minimum(self.degrees(), n_arcs))
        kept = Graph(offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32))
        _keep_strongest(self, kept)
        return kept


@kernel
def _link(sources: I32, targets: I32, weights: F32, ends: I64, places: I64, graph: Graph) -> int:
    """Deal the edges out to both their nodes, then close up over loops and repeats."""
    for edge in range(len(sources)):
        for node, other in ((sources[edge], targets[edge]), (targets[edge], sources[edge])):
            graph.targets[ends[node]], graph.weights[ends[node]] = other, weights[edge]
            ends[node] += 1
    n_arcs = 0
    for node in range(len(places)):
        start, graph.offsets[node] = graph.offsets[node], n_arcs
        for arc in range(start, ends[node]):
            other, weight = graph.targets[arc], graph.weights[arc]
            if places[other] >= graph.offsets[node]:
                graph.weights[places[other]] = max(graph.weights[places[other]], weight)
            elif other != node:
                graph.targets[n_arcs], graph.weights[n_arcs] = other, weight
                places[other] = n_arcs
                n_arcs += 1
    graph.offsets[-1] = n_arcs
    return n_arcs


def _is_weaker(weight: float, target: int, other_weight: float, other_target: int) -> bool:
    return weight < other_weight or (weight == other_weight and target > other_target)


@kernel
def _keep_strongest(graph: Graph, kept: Graph) -> None:
    """Each node's range in `kept` is a heap with its weakest arc on top."""
    for node in range(len(graph.offsets) - 1):
        targets = kept.targets[kept.offsets[node] : kept.offsets[node + 1]]
        weights = kept.weights[kept.offsets[node] : kept.offsets[node + 1]]
        if len(targets) == 0:
            continue
        weights[:], targets[:] = -np.inf, 0x7FFFFFFF
        for arc in range(graph.offsets[node], graph.offsets[node + 1]):
            weight, target = graph.weights[arc], graph.targets[arc]
            if not _is_weaker(weights[0], targets[0], weight, target):
                continue
            at = 0
            while 2 * at + 1 < len(targets):
                below = 2 * at + 1
                if below + 1 < len(targets) and _is_weaker(
                    weights[below + 1], targets[below + 1], weights[below], targets[below]
                ):
                    below += 1
                if not _is_weaker(weights[below], targets[below], weight, target):
                    break
                weights[at], targets[at] = weights[below], targets[below]
                at = below
            weights[at], targets[at] = weight, target
