"""Why a pattern tagger chose one token's tag: its case, the path it matched, its neighbours."""

from collections.abc import Iterator, Mapping

import numpy as np

from mbtag.base.arrays import I32
from mbtag.base.errors import UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column
from mbtag.features.attributes import FREQUENT_LIST
from mbtag.memory.trie import ROOT
from mbtag.tagging.explanation import (
    Condition,
    Question,
    Report,
    StoredCases,
    TreeView,
    counts_in_words,
    example_lines,
    in_words,
    value_in,
    word_lists_in,
)
from mbtag.tagging.pattern.patterns import AMBITAG_LIST
from mbtag.tagging.pattern.tagger import PatternTagger
from mbtag.tagging.pattern.training import extract

_BASES = ("known", "unknown")
_MAX_QUOTED_NEIGHBOURS = 100


def explain(tagger: PatternTagger, question: Question) -> Report:
    """The winner is the classifier's; a beam, a reminder or a chunk's repair may overrule it."""
    decoding = tagger.decode(question.sentence)
    number = 0 if decoding.known()[question.token] else 1
    base, span = tagger.bases[number], tagger.spans[number]
    classifier, names = base.classifier, tagger.tags.take(base.tags).tolist()
    case = decoding.window.cases(span, np.array([question.token]))
    answers = classifier.classify(case, [decoding.strings] * len(span), True, True)
    assert answers.votes is not None and answers.neighbours is not None

    def by_tag(amounts: Mapping[int, float]) -> dict:
        return {names[c]: amounts[c] for c in sorted(amounts, key=lambda c: -amounts[c])}

    def decoded(ids: I32) -> list[str | None]:
        """None for a value that the model has never seen, or of a feature that it ignores."""
        return [decoding.strings.at(i) if i >= 0 else None for i in ids.tolist()]

    values = decoded(case[:, 0])
    votes = by_tag(
        dict(zip(answers.votes.classes.tolist(), answers.votes.weights.tolist(), strict=True))
    )
    winner = names[answers.classes[0]]
    rival = next((tag for tag in (question.versus, *votes) if tag not in (None, winner)), winner)

    path: list[Report] = []
    steps = [Condition(base.features[f], values[f] or "") for f in classifier.order]
    for depth, node in enumerate(classifier.path(case[:, 0].tolist())):
        counts = by_tag(classifier.trie.distribution(node))
        pattern = question.pattern(number, steps[:depth], counts, (winner, rival))
        path.append({"step": in_words(steps[:depth][-1:], question.unit), **pattern})

    neighbours: list[Report] = []
    cases, classes, repeats = classifier.exemplars(answers.neighbours.entries)
    for i, distance in enumerate(answers.neighbours.distances.tolist()):
        tag, pairs = names[classes[i]], zip(base.features, decoded(cases[:, i]), strict=True)
        own = [Condition(feature, value) for feature, value in pairs if value is not None]
        other = [c for c in own if c.value != values[base.features.index(c.feature)]]
        quoted = [tag] if i < _MAX_QUOTED_NEIGHBOURS else []
        neighbours.append(
            {
                "tag": tag,
                "distance": distance,
                "differs": in_words(other, question.unit) if other else None,
                **question.pattern(number, own, {tag: int(repeats[i])}, quoted),
            }
        )
    return {
        "method": classifier.learner.algorithm,
        "case_base": f"{_BASES[number]} words",
        "winner": winner,
        "rival": rival,
        "scores": votes,
        "tie": bool(answers.ties[0]),
        "case": dict(zip(map(str, base.features), values, strict=True)),
        "path": path,
        "neighbours": neighbours,
    }


def lines(report: Report, top: int) -> Iterator[str]:
    return _neighbour_lines(report, top) if report["neighbours"] else _path_lines(report)


def _path_lines(report: Report) -> Iterator[str]:
    yield f"The tree for {report['case_base']} matched this far, and the last counts decided:"
    for step in report["path"]:
        yield f"  {step['step']}"
        yield f"{'':6}{counts_in_words(step['counts'], (report['winner'], report['rival']))}"
    yield from example_lines(report["path"][-1], 6)


def _neighbour_lines(report: Report, top: int) -> Iterator[str]:
    votes = ", ".join(f"{tag} {amount:.4g}" for tag, amount in report["scores"].items())
    tie = ", a tie" if report["tie"] else ""
    yield f"The nearest cases among {report['case_base']} voted {votes}{tie}:"
    for neighbour in report["neighbours"][:top]:
        how = f"alike, but {neighbour['differs']}" if neighbour["differs"] else "just the same"
        counts = counts_in_words(neighbour["counts"])
        yield f"  {counts} at distance {neighbour['distance']:.3f}: {how}"
        yield from example_lines(neighbour, 6)
    if rest := report["neighbours"][top:]:
        yield f"  and {len(rest):,} more"


def stored_cases(
    tagger: PatternTagger, sentences: Sentences, tags: Column
) -> dict[int, StoredCases]:
    """Those of known words, and those of unknown ones."""
    names = [name for name in tagger.vocabulary.lists if name not in (FREQUENT_LIST, AMBITAG_LIST)]
    word_lists = word_lists_in(tagger.vocabulary, names)
    vocabulary, _, *tables = extract(
        tagger.recipe, sentences, tags, list(sentences.columns), word_lists
    )
    tagged = np.flatnonzero(tags.ids != MISSING)
    words = sentences.words.normalized().ids[tagged]
    # Either base holds the tokens of all words up to some frequency, in the corpus's order.
    rarest_first = tagged[np.argsort(np.bincount(words)[words], kind="stable")]
    return {
        number: StoredCases(
            features=table.features,
            cases=table.cases,
            tokens=np.sort(rarest_first[: len(table.tags)]),
            vocabulary=vocabulary,
        )
        for number, table in enumerate(tables)
    }


def tree(tagger: PatternTagger, name: str) -> TreeView:
    name = name or "unknown"
    if name not in _BASES:
        raise UsageError(f"this model has no tree {name!r}; use --tree known or --tree unknown")
    features, classifier, tags = tagger.bases[_BASES.index(name)]

    def condition(node: int, depth: int) -> Condition:
        value = value_in(tagger.vocabulary.strings, classifier.trie.values[node])
        return Condition(features[classifier.order[depth]], value)

    return TreeView(
        title=f"{name} words",
        trie=classifier.trie,
        root=ROOT,
        tags=tagger.tags.take(tags).tolist(),
        condition=condition,
    )
