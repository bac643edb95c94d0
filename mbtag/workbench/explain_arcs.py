"""Show a sentence's tree, and why one of its words got its head and its relation."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32
from mbtag.base.errors import UsageError
from mbtag.base.sentences import Sentences
from mbtag.corpus.reading import Corpus
from mbtag.models import Model
from mbtag.parsing import explanation
from mbtag.parsing.explanation import Report
from mbtag.parsing.trees import column_of
from mbtag.tasks.dependencies.labeller import TreeLabeller, cast
from mbtag.workbench import arcs
from mbtag.workbench.concordance import Quote, visible

_DOUBTFUL = 0.9  # the patterns behind a shift are shown only if it was less likely than this


def asks_for_arcs(model: Model, column: str | None, draw: str | None) -> bool:
    """Whether these options of `explain` mean a tree, and not a tag."""
    last = model.outputs[-1]
    names = {field.name for field in last.fields} if isinstance(last.labeller, TreeLabeller) else {}
    if column is None:
        is_meant = bool(names) and (bool(draw) or len(model.outputs) == 1)
    else:
        is_meant = all(name in names for name in column.lower().split(","))
    if draw and not is_meant:
        raise UsageError("--draw draws a tree, so it needs a parser, and no --column but head")
    if draw and not draw.lower().endswith(".svg"):
        raise UsageError(f"cannot draw a tree to {draw}: end the name in .svg")
    return is_meant


class ArcExplainer:
    def __init__(self, model: Model) -> None:
        labeller = model.outputs[-1].labeller
        assert isinstance(labeller, TreeLabeller)
        self._labeller, self._taggers = labeller, replace(model, outputs=model.outputs[:-1])

    def with_earlier_columns(self, sentences: Sentences) -> Sentences:
        if self._taggers.outputs and sentences.n_tokens:
            for field, column in self._taggers.label(sentences):
                sentences = sentences.with_column(field.name, column)
        return sentences

    def confidence(self, sentences: Sentences) -> F32:
        return self._labeller.parse(sentences).confidence

    def explain(self, corpus: Corpus, token: int) -> Report:
        """The corpus has the columns that the parser reads."""
        labeller = self._labeller
        number = np.searchsorted(corpus.sentences.offsets, token, side="right") - 1
        sentence = corpus.sentences.take(np.array([number]))
        if sentence.n_tokens > arcs.MAX_WORDS:
            raise UsageError(
                f"explain draws trees of up to {arcs.MAX_WORDS} words, and this sentence has "
                f"{sentence.n_tokens:,}; are the ends of sentences marked?"
            )
        own = int(token - corpus.sentences.offsets[number])
        heads, relations, confidence = labeller.parse(sentence)
        columns: dict[str, list[Any]] = {
            "word": sentence.words.tolist(),
            "head": column_of(heads, sentence.offsets).ids.tolist(),
            "relation": relations.tolist(),
            "confidence": confidence.tolist(),
        }
        tree = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        reasons = explanation.explain(
            labeller.parser, sentence, cast(labeller.roles, sentence), own
        )
        place = Quote.of(corpus, token, 15).as_row() | {"position": own + 1}
        return place | tree[own] | reasons | {"tree": tree}


class ArcExplanations(NamedTuple):
    reports: list[Report]  # one for each token
    notes: list[str]

    def as_text(self, top: int) -> str:
        """For people, with at most `top` patterns for each choice. A tree is drawn once."""
        parts = []
        for tree, group in groupby(self.reports, lambda report: report["tree"]):
            reports = list(group)
            parts.append("\n".join(arcs.as_lines(tree, [one["position"] for one in reports])))
            parts += ["\n".join(map(visible, _lines(report, top))) for report in reports]
        return "\n\n".join(parts)

    def as_svg(self) -> str:
        """The first sentence."""
        tree = self.reports[0]["tree"]
        return arcs.as_svg(tree, [one["position"] for one in self.reports if one["tree"] == tree])


def _lines(report: Report, top: int) -> Iterator[str]:
    if report["head"]:
        head = report["tree"][report["head"] - 1]["word"]
        yield "“{word}” is {relation} of “{}” ({confidence:.0%}).".format(head, **report)
    else:
        yield "“{word}” is the root: no move gave it a head ({confidence:.0%}).".format(**report)
    for move in report["moves"]:
        is_shown = move["attaches"] or move["options"][0]["probability"] < _DOUBTFUL
        yield ""
        yield from _choice(f"With {move['state']}", move, top if is_shown else 0)
    if report["naming"]:
        yield ""
        yield from _choice("The relation", report["naming"], top)


def _choice(title: str, choice: Report, top: int) -> Iterator[str]:
    options = choice["options"]
    listed = options[:2] + [one for one in options[2:] if one["probability"] > 0.01]
    yield f"{title}: " + ", ".join("{choice} {probability:.1%}".format(**one) for one in listed)
    if patterns := choice["patterns"][:top]:
        yield "  points  cases for : against  pattern"
        row = "  {points:+6.2f}  {cases_for:9,} : {cases_against:<7,}  {pattern}"
        yield from (row.format(**pattern) for pattern in patterns)
        if rest := choice["patterns"][top:]:
            points = sum(pattern["points"] for pattern in rest)
            yield f"  {points:+6.2f}  {'':19}  {len(rest)} other patterns"
