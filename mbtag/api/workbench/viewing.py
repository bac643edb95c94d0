"""Find the graph around a word in an edge list."""

from pathlib import Path

from mbtag.base.errors import UsageError
from mbtag.corpus.lists.edges import read_edges
from mbtag.evaluation.shapes import MOST_NODES, Neighbourhood
from mbtag.graphs.graph import Graph
from mbtag.models import is_model


def is_edge_list(path: str) -> bool:
    return path == "-" or (Path(path).is_file() and not is_model(path))


def neighbourhood(path: str, word: str, size: int) -> Neighbourhood:
    if size > MOST_NODES:
        raise UsageError(f"--top may be {MOST_NODES} at most")
    if not is_edge_list(path):
        raise UsageError(
            "a word's neighbours are drawn from an edge list; make one with "
            "`mbtag graph build TEXT -o graph.tsv` and inspect that"
        )
    words, *edges = read_edges(path)
    return Neighbourhood.of(words, Graph.of_edges(words.size, *edges), word, size)
