"""The neighbours of a word in an edge list."""

from typing import Any, NamedTuple

from mbtag.base.errors import DataError, UsageError
from mbtag.base.symbols import Column, Index, Symbols
from mbtag.corpus.lists.edges import read_edges
from mbtag.graphs.graph import Graph
from mbtag.graphs.whispers import chinese_whispers
from mbtag.workbench.drawing import MAX_NODES

LINKS_PER_WORD = 3  # more would hide the clusters


class Neighbourhood(NamedTuple):
    """A word's nearest neighbours, and the links among them. Clusters suggest its senses."""

    word: str
    words: list[str]
    weights: list[float]
    clusters: list[int]
    edges: list[tuple[int, int, float]]

    @staticmethod
    def of(words: Symbols, graph: Graph, word: str, size: int) -> "Neighbourhood":
        spellings = Column.of([word, word.lower()]).normalized().types
        nodes = [node for node in Index.of(words).find(spellings).tolist() if node >= 0]
        if not nodes or not graph.degrees()[nodes[0]]:
            raise DataError(f"the graph links {word!r} to nothing; try a commoner word")
        near, weights = (array[:size] for array in graph.neighbours(nodes[0]))
        among = graph.among(near).strongest(LINKS_PER_WORD).undirected()
        edges = edges_of(among)
        clusters = chinese_whispers(among).tolist()
        return Neighbourhood(word, words.take(near).tolist(), weights.tolist(), clusters, edges)

    def as_json(self) -> dict[str, Any]:
        rows = zip(self.words, self.weights, self.clusters, strict=True)
        return {
            "word": self.word,
            "neighbours": [{"word": w, "weight": x, "cluster": c + 1} for w, x, c in rows],
            "links": [
                {"word": self.words[one], "other": self.words[other], "weight": weight}
                for one, other, weight in self.edges
            ],
        }


def edges_of(graph: Graph) -> list[tuple[int, int, float]]:
    arcs = zip(*(array.tolist() for array in (graph.sources(), *graph[1:])), strict=True)
    return [arc for arc in arcs if arc[0] < arc[1]]


def neighbourhood(path: str, word: str, size: int) -> Neighbourhood:
    if size > MAX_NODES:
        raise UsageError(f"--top may be {MAX_NODES} at most")
    words, *edges = read_edges(path)
    return Neighbourhood.of(words, Graph.of_edges(words.size, *edges), word, size)
