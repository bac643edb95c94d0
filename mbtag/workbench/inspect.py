"""The parts of a model that are small enough to look at: a tree's top, a word's neighbours."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.errors import DataError, UsageError
from mbtag.base.symbols import Column, Index, Symbols
from mbtag.corpus.lists.edges import read_edges
from mbtag.graphs.graph import Graph
from mbtag.graphs.whispers import chinese_whispers
from mbtag.memory.forest import ABOVE, BASE, TREE
from mbtag.memory.trie import ROOT, Trie
from mbtag.tagging.conditions import Condition, in_words
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tagging.pattern.tagger import PatternTagger

MAX_NODES = 500

_TAGS_SHOWN = 3
_LINKS_PER_WORD = 3  # more would hide the clusters


class Branch(NamedTuple):
    condition: str
    counts: dict[str, int]  # commonest first
    branches: list["Branch"]  # those with the most cases
    n_branches: int

    def outline(self, depth: int = 0) -> Iterator[tuple[int, "Branch"]]:
        yield depth, self
        for branch in self.branches:
            yield from branch.outline(depth + 1)

    def summary(self) -> str:
        total = sum(self.counts.values())
        shares = [f"{tag} {n / max(total, 1):.0%}" for tag, n in self.counts.items()]
        hidden = self.n_branches - len(self.branches)
        more = f" (+{hidden:,} {'branch' if hidden == 1 else 'branches'})" if hidden else ""
        return f"{total:,}× {', '.join(shares[:_TAGS_SHOWN])}{more}"

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"branches": [branch.as_json() for branch in self.branches]}


class _Tree(NamedTuple):
    title: str
    trie: Trie
    root: int
    tags: Sequence[str]  # by class
    condition: Callable[[int, int], Condition]  # of a node at a depth, from 0
    fits: Callable[[Any, int], Any] = lambda values, depth: np.ones(len(values), bool)


def tree_top(labeller: Any, name: str, depth: int, width: int) -> Branch:
    """An empty name stands for the tree that says most about unknown words."""
    if isinstance(labeller, ForestTagger):
        tree = _of_forest(labeller, name.split())
    elif isinstance(labeller, PatternTagger):
        tree = _of_pattern(labeller, name or "unknown")
    else:
        raise UsageError("only the trees of a model from `mbtag train` can be shown")
    trie, totals, n_nodes = tree.trie, tree.trie.totals(), 0

    def branch(node: int, label: str, level: int) -> Branch:
        nonlocal n_nodes
        if (n_nodes := n_nodes + 1) > MAX_NODES:
            raise UsageError(f"that is over {MAX_NODES} nodes; use a smaller --depth or --top")
        children = np.flatnonzero(trie.parents == node)
        children = children[tree.fits(trie.values[children], level)]
        largest = children[np.argsort(-totals[children], kind="stable")[: width * (level < depth)]]
        counts = sorted(trie.distribution(node).items(), key=lambda pair: -pair[1])
        below = [branch(c, in_words([tree.condition(c, level)]), level + 1) for c in largest]
        return Branch(label, {tree.tags[tag]: n for tag, n in counts}, below, len(children))

    return branch(tree.root, tree.title, 0)


def _of_pattern(tagger: PatternTagger, name: str) -> _Tree:
    if name not in ("known", "unknown"):
        raise UsageError(f"this model has no tree {name!r}; use --tree known or --tree unknown")
    features, classifier, tags = getattr(tagger, name)

    def condition(node: int, depth: int) -> Condition:
        value = _spelling(tagger.vocabulary.strings, classifier.trie.values[node])
        return Condition(features[classifier.order[depth]], value)

    return _Tree(f"{name} words", classifier.trie, ROOT, tagger.tags.take(tags).tolist(), condition)


def _of_forest(tagger: ForestTagger, wanted: list[str]) -> _Tree:
    """The longest tree that starts with the wanted features."""
    found = [
        (len(path), -number, -level)
        for number, forest in enumerate(tagger.forests)
        for level in range(len(forest.levels))
        if list(map(str, path := tagger.layout.path(number, level)))[: len(wanted)] == wanted
    ]
    if not found:
        raise UsageError(
            f"no tree starts with {' '.join(wanted)!r}; `mbtag inspect MODEL --recipe` lists them"
        )
    number, level = -max(found)[1], -max(found)[2]
    (trie, levels), path = tagger.forests[number][:2], tagger.layout.path(number, level)
    chain = [level]
    while len(chain) < len(path):
        chain.insert(0, int(levels[chain[0], ABOVE]))
    roots = np.flatnonzero((trie.parents == ROOT) & (trie.values == levels[level, TREE]))
    if not len(roots):
        raise DataError("training left that tree empty; name another")
    words = "rare words" if levels[level, BASE] else "all words"

    def condition(node: int, depth: int) -> Condition:
        value = trie.values[node] // len(levels)
        return Condition(path[depth], _spelling(tagger.vocabulary.strings, value))

    return _Tree(
        f"pass {number + 1}, {words}: {' '.join(map(str, path))}",
        trie,
        int(roots[0]),
        tagger.tags.tolist(),
        condition,
        lambda values, depth: np.isin(values % len(levels), chain[depth : depth + 1]),
    )


def _spelling(strings: Symbols, value: int) -> str:
    return strings.at(value) if 0 <= value < strings.size else "?"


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
        among = graph.among(near).strongest(_LINKS_PER_WORD).undirected()
        arcs = zip(*(a.tolist() for a in (among.sources(), *among[1:])), strict=True)
        edges = [arc for arc in arcs if arc[0] < arc[1]]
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


def neighbourhood(path: str, word: str, size: int) -> Neighbourhood:
    if size > MAX_NODES:
        raise UsageError(f"--top may be {MAX_NODES} at most")
    words, *edges = read_edges(path)
    return Neighbourhood.of(words, Graph.of_edges(words.size, *edges), word, size)
