"""Word graphs from text, and clusters from edge lists. The options are those of `mbtag graph`."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import I32, U8
from mbtag.base.cells import formatted, join_to_bytes
from mbtag.base.files import PathLike
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.formulas import guarded
from mbtag.corpus.lists.edges import Edges, edge_lines, read_edges
from mbtag.corpus.reading import read_batches
from mbtag.corpus.request import Request
from mbtag.discovery.text import RawText
from mbtag.discovery.word_graphs import DIRECTED, word_graph
from mbtag.graphs.graph import Graph
from mbtag.graphs.whispers import Weighting, chinese_whispers


class WordGraph(NamedTuple):
    edges: Edges  # each word's strongest first

    @staticmethod
    def of(words: Symbols, graph: Graph) -> "WordGraph":
        order = np.lexsort((graph.targets, -graph.weights, graph.sources()))
        edges = Edges(
            nodes=words,
            sources=graph.sources(),
            targets=graph.targets[order],
            weights=graph.weights[order],
        )
        return WordGraph(edges)

    def rows(self) -> list[dict[str, Any]]:
        sources = Column(self.edges.sources, self.edges.nodes).tolist()
        targets = Column(self.edges.targets, self.edges.nodes).tolist()
        weights = self.edges.weights.astype(float).round(4).tolist()
        return [
            {"source": source, "target": target, "weight": weight}
            for source, target, weight in zip(sources, targets, weights, strict=True)
        ]

    def lines(self) -> Iterable[U8]:
        """The rows as tab-separated UTF-8, in pieces."""
        return edge_lines(self.edges)


class NodeClusters(NamedTuple):
    nodes: Column  # from the largest cluster down
    clusters: I32  # [node] numbered from 1

    def rows(self) -> list[dict[str, Any]]:
        pairs = zip(self.nodes.tolist(), self.clusters.tolist(), strict=True)
        return [{"node": node, "cluster": cluster} for node, cluster in pairs]

    def lines(self) -> Iterable[U8]:
        """The rows as tab-separated UTF-8, in pieces."""
        nodes = guarded(self.nodes, is_sheet=False)
        return [join_to_bytes([("", nodes), ("\t", formatted(self.clusters, "{}\n".format))])]


def graph_of_text(
    paths: Sequence[PathLike],
    *,
    relation: str,
    threshold: float | None,
    min_count: int,
    top: int | None,
    lower: bool,
    **reading: Any,
) -> WordGraph:
    text = RawText.read(read_batches(paths, Request.of(**reading)))
    if lower:
        text = text.lowered()
    graph = word_graph(text, relation, threshold, min_count, top)
    if relation not in DIRECTED:
        graph = graph.where(graph.sources() < graph.targets)
    return WordGraph.of(text.words, graph)


def clusters_of_edges(
    path: PathLike, *, weighting: Weighting, iterations: int, seed: int, encoding: str | None
) -> NodeClusters:
    edges = read_edges(path, encoding)
    graph = Graph.of_edges(edges.nodes.size, edges.sources, edges.targets, edges.weights)
    clusters = chinese_whispers(graph, seed, weighting, iterations, undirected=True)
    order = np.argsort(clusters, kind="stable").astype(np.int32)
    return NodeClusters(nodes=Column(order, edges.nodes), clusters=clusters[order] + 1)
