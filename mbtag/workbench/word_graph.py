"""Find the graph around a word in an edge list."""

from mbtag.base.errors import UsageError
from mbtag.corpus.lists.edges import read_edges
from mbtag.graphs.graph import Graph
from mbtag.workbench.inspect import MAX_NODES, Neighbourhood


def neighbourhood(path: str, word: str, size: int) -> Neighbourhood:
    if size > MAX_NODES:
        raise UsageError(f"--top may be {MAX_NODES} at most")
    words, *edges = read_edges(path)
    return Neighbourhood.of(words, Graph.of_edges(words.size, *edges), word, size)
