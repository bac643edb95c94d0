"""Why a pattern tagger chose one token's tag: its case, the path it matched, its neighbours."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32
from mbtag.base.sentences import Sentences
from mbtag.features.window import Feature
from mbtag.tagging.pattern.tagger import CaseBase, Decoding, PatternTagger


class Step(NamedTuple):
    """A node on the matched path. The root has no feature."""

    feature: Feature | None
    value: str | None
    counts: dict[str, int]  # the training cases that match so far, by tag, commonest first


class Neighbour(NamedTuple):
    values: tuple[str | None, ...]  # by feature; None where the feature is ignored
    tag: str
    n_cases: int
    distance: float


class PatternExplanation(NamedTuple):
    tag: str  # as `label` gives it
    answer: str  # the classifier's; a beam, a reminder or the repair of a chunk may overrule it
    is_known: bool
    base: CaseBase  # its features, and their weights in `classifier.weights`
    values: tuple[str | None, ...]  # by feature; None for a value that the model has never seen
    votes: dict[str, float]  # largest first
    distance: float
    is_tie: bool
    path: list[Step]  # an IGTree's votes are the counts of the last step
    neighbours: list[Neighbour]  # those that voted, nearest first; none if a tree answered


def evidence(tagger: PatternTagger, sentences: Sentences, token: int) -> PatternExplanation:
    """For the token with that number, counted from 0 over all the sentences."""
    decoding = tagger.decode(sentences)
    is_known = bool(decoding.known()[token])
    base, span = tagger.bases[not is_known], tagger.spans[not is_known]
    classifier, names = base.classifier, tagger.tags.take(base.tags).tolist()
    case = decoding.window.cases(span, np.array([token]))
    answers = classifier.classify(case, [decoding.strings] * len(span), True, True)
    assert answers.votes is not None and answers.neighbours is not None
    values = _spelled(decoding, case[:, 0])

    def ranked(amounts: dict[int, float] | dict[int, int]) -> dict:
        return {names[c]: amounts[c] for c in sorted(amounts, key=lambda c: -amounts[c])}

    root, *nodes = classifier.path(case[:, 0].tolist())
    path = [Step(None, None, ranked(classifier.trie.distribution(root)))]
    for node, feature in zip(nodes, classifier.order, strict=False):
        counts = ranked(classifier.trie.distribution(node))
        path.append(Step(base.features[feature], values[feature], counts))
    cases, classes, repeats = classifier.exemplars(answers.neighbours.entries)
    neighbours = [
        Neighbour(_spelled(decoding, cases[:, i]), names[classes[i]], int(repeats[i]), distance)
        for i, distance in enumerate(answers.neighbours.distances.tolist())
    ]
    votes = dict(zip(answers.votes.classes.tolist(), answers.votes.weights.tolist(), strict=True))
    return PatternExplanation(
        tagger.tags.at(tagger.repaired(decoding.tags, sentences)[token]),
        names[answers.classes[0]], is_known, base, values, ranked(votes),
        float(answers.distances[0]), bool(answers.ties[0]), path, neighbours,
    )  # fmt: skip


def _spelled(decoding: Decoding, values: I32) -> tuple[str | None, ...]:
    return tuple(decoding.strings.at(value) if value >= 0 else None for value in values.tolist())
