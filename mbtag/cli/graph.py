"""`mbtag graph`: build a word graph as an edge list, and cluster any edge list."""

from typing import TYPE_CHECKING, Any, BinaryIO

import click

from mbtag.cli.shared import options

if TYPE_CHECKING:
    from mbtag.api.graphs import NodeClusters, WordGraph


@click.group("graph")
def command() -> None:
    """Build a graph of words from raw text, or cluster any graph.

    \b
    mbtag graph build text.txt | mbtag graph cluster
    """


@command.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option(
    "--relation",
    type=click.Choice(["sentence", "left", "right", "second-order", "context"]),
    default="sentence",
    show_default=True,
    help="Link words that share sentences, a word and its neighbour on one side, words that share "
    "neighbours on both sides, or the 10,000 commonest words by the cosine of their contexts.",
)
@options.number_option(
    "--threshold",
    "The least weight. By default a log-likelihood of 6.63, or 2 shared neighbours.",
    click.FloatRange(0, 1e30),
)
@options.count_option("--min-count", "How often a pair must occur; for context, a word.", 2)
@options.count_option(
    "--top",
    "Keep each word's N strongest edges. By default all, or 20 for similarity.",
    maximum=1 << 30,
)
@click.option("--lower", is_flag=True, help="Ignore case.")
@options.output_option
@options.input_options
@options.json_option
def build(texts: tuple[str, ...], output: str | None, as_json: bool, **settings: Any) -> None:
    """Write a graph as lines of word, word and weight.

    \b
    mbtag graph build text.txt --relation second-order --top 10 -o similar.tsv
    """
    from mbtag.api.graphs import graph_of_text

    with options.open_output(output, texts or ["-"]) as file:
        _write(file, graph_of_text(texts, **settings), as_json)


@command.command()
@click.argument("path", metavar="[EDGES]", default="-")
@click.option(
    "--weighting",
    type=click.Choice(["top", "lin", "log"]),
    default="top",
    show_default=True,
    help="Divide a neighbour's vote by nothing, by its degree, or by the log of its degree.",
)
@options.count_option("--iterations", "The most rounds to run.", 20)
@options.seed_option
@options.output_option
@options.encoding_option
@options.json_option
def cluster(path: str, output: str | None, as_json: bool, **settings: Any) -> None:
    """Cluster an edge list by Chinese Whispers.

    Each line holds two nodes and perhaps a weight. The output gives each node and its cluster,
    from the largest cluster down.

    \b
    mbtag graph cluster edges.tsv --weighting log -o clusters.tsv
    """
    from mbtag.api.graphs import clusters_of_edges

    with options.open_output(output, [path]) as file:
        _write(file, clusters_of_edges(path, **settings), as_json)


def _write(file: BinaryIO, result: "WordGraph | NodeClusters", as_json: bool) -> None:
    if as_json:
        import json

        file.write(json.dumps(result.rows(), ensure_ascii=False).encode() + b"\n")
    else:
        for piece in result.lines():
            file.write(piece.data)
    file.flush()
