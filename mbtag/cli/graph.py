"""`mbtag graph`: build a word graph as an edge list, and cluster any edge list."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import click
import numpy as np

from mbtag.base.splice import joined
from mbtag.base.symbols import Column, Symbols
from mbtag.cli.shared import options
from mbtag.corpus.lists.edges import Edges, edge_lines, read_edges
from mbtag.graphs.graph import Graph
from mbtag.graphs.whispers import chinese_whispers


@click.group("graph")
def command() -> None:
    """Build a graph of words from raw text, or cluster any graph.

    \b
    mbtag graph build text.txt | mbtag graph cluster
    """


@command.command()
@click.argument("texts", metavar="TEXT...", nargs=-1)
@click.option(
    "--relation",
    type=click.Choice(["sentence", "left", "right", "second-order", "context"]),
    default="sentence",
    show_default=True,
    help="Link words that share sentences, a word and its neighbour on one side, words that share "
    "neighbours on both sides, or the 10,000 commonest words by the cosine of their contexts.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1e30),
    metavar="X",
    help="The least weight. By default a log-likelihood of 6.63, or 2 shared neighbours.",
)
@click.option(
    "--min-count",
    type=click.IntRange(1),
    default=2,
    metavar="N",
    show_default=True,
    help="How often a pair must occur; for context, a word.",
)
@click.option(
    "--top",
    type=click.IntRange(1, 1 << 30),
    metavar="N",
    help="Keep only each word's strongest edges. By default all, or 20 for similarity.",
)
@click.option("--lower", is_flag=True, help="Ignore case.")
@options.output_option
@options.format_option
@options.encoding_option
@options.json_option
def build(
    texts: Sequence[str], relation: str, threshold: float | None, min_count: int, top: int | None,
    lower: bool, output: str | None, format: str | None, encoding: str | None, as_json: bool,
) -> None:  # fmt: skip
    """Write a graph as lines of word, word and weight.

    \b
    mbtag graph build text.txt --relation second-order --top 10 -o similar.tsv
    """
    from mbtag.corpus.reading import read_batches
    from mbtag.corpus.request import Request
    from mbtag.discovery.text import RawText
    from mbtag.discovery.word_graphs import DIRECTED, word_graph

    if threshold is not None and np.isnan(threshold):
        raise click.BadParameter("expected a number", param_hint="--threshold")
    with options.open_output(output, texts or ["-"]) as file:
        text = RawText.read(read_batches(texts, Request(format, encoding)))
        text = text.lowered() if lower else text
        graph = word_graph(text, relation, threshold, min_count, top)
        if relation not in DIRECTED:
            graph = graph.where(graph.sources() < graph.targets)
        order = np.lexsort((graph.targets, -graph.weights, graph.sources()))
        edges = Edges(text.words, graph.sources(), graph.targets[order], graph.weights[order])
        if as_json:
            ends = (Column(ids, text.words).tolist() for ids in (edges.sources, edges.targets))
            weights = edges.weights.astype(float).round(4).tolist()
            _write_json(file, ("source", "target", "weight"), *ends, weights)
        else:
            for lines in edge_lines(edges):
                file.write(lines.data)


@command.command()
@click.argument("path", metavar="[EDGES]", default="-")
@click.option(
    "--weighting",
    type=click.Choice(["top", "lin", "log"]),
    default="top",
    show_default=True,
    help="Divide a neighbour's vote by nothing, by its degree, or by the log of its degree.",
)
@click.option(
    "--iterations",
    type=click.IntRange(1),
    default=20,
    metavar="N",
    show_default=True,
    help="The most rounds to run.",
)
@options.seed_option
@options.output_option
@options.encoding_option
@options.json_option
def cluster(
    path: str, weighting: Any, iterations: int, seed: int, output: str | None,
    encoding: str | None, as_json: bool,
) -> None:  # fmt: skip
    """Cluster an edge list by Chinese Whispers.

    Each line holds two nodes and perhaps a weight. The output gives each node and its cluster,
    from the largest cluster down.

    \b
    mbtag graph cluster edges.tsv --weighting log -o clusters.tsv
    """
    with options.open_output(output, [path]) as file:
        nodes, *edges = read_edges(path, encoding)
        graph = Graph.of_edges(nodes.size, *edges)
        clusters = chinese_whispers(graph, seed, weighting, iterations, undirected=True)
        order = np.argsort(clusters, kind="stable").astype(np.int32)
        if as_json:
            numbers = (clusters[order] + 1).tolist()
            _write_json(file, ("node", "cluster"), nodes.take(order).tolist(), numbers)
        else:
            names = Symbols.of(f"{number + 1}\n" for number in range(clusters.max(initial=0) + 1))
            lines = joined([("", Column(order, nodes)), ("\t", Column(clusters[order], names))])
            file.write(lines.data.data)


def _write_json(file: BinaryIO, keys: Sequence[str], *columns: list[Any]) -> None:
    import json

    rows = [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
    file.write(json.dumps(rows, ensure_ascii=False).encode() + b"\n")
