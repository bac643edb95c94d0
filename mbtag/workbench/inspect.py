"""Show what is in a model: its sizes, its recipe, the top of a tree, or one word."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.errors import UsageError
from mbtag.base.overwriting import check_output
from mbtag.base.sentences import Labeller
from mbtag.corpus.reading import read_corpus
from mbtag.corpus.request import Request
from mbtag.discovery.senses.model import Senses
from mbtag.models import is_model, load_model, load_stored
from mbtag.tagging.explanation import in_words
from mbtag.tagging.protocol import SupervisedTagger
from mbtag.workbench import word_senses
from mbtag.workbench.concordance import visible
from mbtag.workbench.drawing import MAX_NODES, Canvas
from mbtag.workbench.outputs import write_file

_TAGS_SHOWN = 3
_TEXT_NEEDS_SENSES = "--text gives examples for a --word, in a model from `mbtag discover senses`"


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
    texts: Sequence[str] = (),
    **reading: Any,
) -> Inspection:
    """What `mbtag inspect` does. With `word`, the file may also be an edge list."""
    if draw and word is None and tree is None:
        tree = ""
    if [word is not None, tree is not None, recipe].count(True) > 1:
        raise UsageError("give only one of --word, --tree and --recipe")
    if texts and (word is None or not is_model(path)):
        raise UsageError(_TEXT_NEEDS_SENSES)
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
    model = load_model(path)
    if isinstance(model.labeller, Senses):
        report, canvas = model.describe_word(word), _canvas(draw, path, *texts)
        if texts:
            corpus = read_corpus(texts, Request.of(**reading))
            report["examples"] = word_senses.examples(model.labeller, word, corpus, top or 3)
        if canvas:
            write_file(canvas.path, canvas.graph(word_senses.neighbourhood(model.labeller, word)))
        return Inspection(report)
    if texts:
        raise UsageError(_TEXT_NEEDS_SENSES)
    if draw:
        raise UsageError(
            "a word's neighbours are drawn from an edge list; make one with "
            "`mbtag graph build TEXT -o graph.tsv` and inspect that"
        )
    return Inspection(model.describe_word(word))


def _canvas(draw: str | None, *sources: str) -> Canvas | None:
    if not draw:
        return None
    check_output(draw, sources, "drawing")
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


def tree_top(labeller: Labeller, name: str, depth: int, width: int) -> Branch:
    if not isinstance(labeller, SupervisedTagger):
        raise UsageError("only the trees of a model from `mbtag train` can be shown")
    tree = labeller.recipe.explanation().tree(labeller, name)
    trie, totals, n_nodes = tree.trie, tree.trie.totals(), 0

    def branch(node: int, label: str, level: int) -> Branch:
        nonlocal n_nodes
        if (n_nodes := n_nodes + 1) > MAX_NODES:
            raise UsageError(f"that is over {MAX_NODES} nodes; use a smaller --depth or --top")
        children = np.flatnonzero(trie.parents == node)
        if tree.includes:
            children = children[tree.includes(trie.values[children], level)]
        n_shown = width if level < depth else 0
        largest = children[np.argsort(-totals[children], kind="stable")[:n_shown]]
        counts = sorted(trie.distribution(node).items(), key=lambda pair: -pair[1])
        below = [branch(c, in_words([tree.condition(c, level)]), level + 1) for c in largest]
        return Branch(label, {tree.tags[tag]: n for tag, n in counts}, below, len(children))

    return branch(tree.root, tree.title, 0)
