"""Show what is in a model: its sizes, its recipe, the top of a tree, or one word."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.errors import DataError, UsageError
from mbtag.base.overwriting import check_output
from mbtag.base.symbols import Symbols
from mbtag.memory.forest import ABOVE, BASE, TREE
from mbtag.memory.trie import ROOT, Trie
from mbtag.models import is_model, load_model, load_stored
from mbtag.tagging.conditions import Condition, in_words
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tagging.pattern.tagger import PatternTagger
from mbtag.workbench.concordance import visible
from mbtag.workbench.drawing import MAX_NODES, Canvas
from mbtag.workbench.outputs import write_file

_TAGS_SHOWN = 3


class Inspection(NamedTuple):
    report: dict[str, Any]
    text: str | None = None  # for people, where the report would not do


def inspect(
    path: str,
    *,
    word: str | None,
    recipe: bool,
    tree: str | None,
    depth: int,
    top: int | None,
    draw: str | None,
) -> Inspection:
    """What `mbtag inspect` does. With `word`, the file may also be an edge list."""
    if draw and word is None and tree is None:
        tree = ""
    if [word is not None, tree is not None, recipe].count(True) > 1:
        raise UsageError("give only one of --word, --tree and --recipe")
    if recipe:
        stored = getattr(load_model(path).outputs[0].tagger, "recipe", None)
        if stored is None:
            raise UsageError(f"{path} was not made by `mbtag train`, so it has no recipe")
        return Inspection({"recipe": stored.to_text()}, stored.to_text().rstrip("\n"))
    if tree is not None:
        canvas = _canvas(draw, path)
        root = tree_top(load_model(path).outputs[0].tagger, tree, depth, top or 3)
        if canvas:
            write_file(canvas.path, canvas.tree(root))
        lines = [f"{'  ' * n}{one.condition}: {one.summary()}" for n, one in root.outline()]
        return Inspection(root.as_json(), "\n".join(map(visible, lines)))
    if word is None:
        return Inspection(load_stored(path).describe())
    if path == "-" or (Path(path).is_file() and not is_model(path)):
        from mbtag.workbench.neighbourhood import neighbourhood

        canvas = _canvas(draw, path)
        found = neighbourhood(path, word, top or 30)
        if canvas:
            write_file(canvas.path, canvas.graph(found))
        return Inspection(found.as_json())
    if draw:
        raise UsageError(
            "a word's neighbours are drawn from an edge list; make one with "
            "`mbtag graph build TEXT -o graph.tsv` and inspect that"
        )
    return Inspection(load_model(path).describe_word(word))


def _canvas(draw: str | None, source: str) -> Canvas | None:
    if not draw:
        return None
    check_output(draw, [source], "drawing")
    return Canvas(draw)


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
