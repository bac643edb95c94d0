"""Word graphs from text, and clusters from edge lists. The options are those of `mbtag graph`."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mbtag.base.arrays import U8
from mbtag.base.cells import text_of
from mbtag.base.files import PathLike
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.lists.edges import Edges, edge_lines, read_edges
from mbtag.corpus.reading import read_batches
from mbtag.corpus.request import Request
from mbtag.discovery.text import RawText
from mbtag.discovery.word_graphs import DIRECTED, word_graph
from mbtag.graphs.graph import Graph
from mbtag.graphs.whispers import Weighting, chinese_whispers


def graph_of_text(
    paths: Sequence[PathLike], *, relation: str, threshold: float | None, min_count: int,
    top: int | None, lower: bool, format: str | None, encoding: str | None, as_json: bool,
) -> Iterable[U8 | bytes]:  # fmt: skip
    """The edge list as pieces of UTF-8, with each word's strongest edges first."""
    text = RawText.read(read_batches(paths, Request(format, encoding)))
    text = text.lowered() if lower else text
    graph = word_graph(text, relation, threshold, min_count, top)
    if relation not in DIRECTED:
        graph = graph.where(graph.sources() < graph.targets)
    order = np.lexsort((graph.targets, -graph.weights, graph.sources()))
    edges = Edges(text.words, graph.sources(), graph.targets[order], graph.weights[order])
    if not as_json:
        return edge_lines(edges)
    ends = (Column(ids, text.words).tolist() for ids in (edges.sources, edges.targets))
    weights = edges.weights.astype(float).round(4).tolist()
    return [_json(("source", "target", "weight"), *ends, weights)]


def clusters_of_edges(
    path: PathLike, *, weighting: Weighting, iterations: int, seed: int, encoding: str | None,
    as_json: bool,
) -> U8 | bytes:  # fmt: skip
    """Each node and its cluster as UTF-8, from the largest cluster down."""
    nodes, *edges = read_edges(path, encoding)
    graph = Graph.of_edges(nodes.size, *edges)
    clusters = chinese_whispers(graph, seed, weighting, iterations, undirected=True)
    order = np.argsort(clusters, kind="stable").astype(np.int32)
    if as_json:
        numbers = (clusters[order] + 1).tolist()
        return _json(("node", "cluster"), nodes.take(order).tolist(), numbers)
    names = Symbols.of(f"{number + 1}\n" for number in range(clusters.max(initial=0) + 1))
    return text_of([("", Column(order, nodes)), ("\t", Column(clusters[order], names))])


def _json(keys: Sequence[str], *columns: list[Any]) -> bytes:
    rows = [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
    return json.dumps(rows, ensure_ascii=False).encode() + b"\n"
