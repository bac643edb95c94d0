"""Which cases are kept (IB2), and how much each one counts (exemplar weights)."""

from collections.abc import Sequence

import numpy as np

from mbtag.base.arrays import F64, I32, I64, I32x2, owners_of
from mbtag.base.errors import DataError
from mbtag.base.symbols import Symbols
from mbtag.memory.neighbours.batch import HIDE, LEARN, Queries, answer
from mbtag.memory.neighbours.classifier import Cases, Classifier
from mbtag.memory.neighbours.space import ALWAYS, IB1
from mbtag.memory.weights import Contingency, count_values


def select(whole: Classifier, cases: Cases, classes: I32, spellings: Sequence[Symbols]) -> I64:
    """IB2: the bootstrap cases, and each later one that those before it misclassify.

    The trie of all cases serves as the growing memory: a case with a count of 0 is absent.
    """
    n_first = min(whole.learner.bootstrap, len(classes))
    entries = whole.entries_of(cases, classes)
    counts = np.bincount(entries[:n_first], minlength=len(whole.trie.counts)).astype(np.int32)
    space = whole.space._replace(
        trie=whole.trie._replace(counts=counts), class_counts=whole.class_counts.copy()
    )
    later = np.ascontiguousarray(whole.by_level(cases).T[n_first:])
    answers = answer(space, whole.texts(spellings), Queries(later, LEARN, entries[n_first:]))
    added = np.flatnonzero(answers.classes != classes[n_first:]) + n_first
    return np.concatenate([np.arange(n_first), added])


def weigh(
    classifier: Classifier,
    cases: Cases,
    classes: I32,
    spellings: Sequence[Symbols],
    given: F64 | None,
) -> F64:
    """The weight of each entry of a leaf. Distances to a case are divided by its weight."""
    if classifier.learner.exemplars == "none":
        return np.empty(0)
    entries, firsts = np.unique(classifier.entries_of(cases, classes), return_index=True)
    if given is not None:
        if not np.isfinite(given).all() or given.min() < 0:
            raise DataError("exemplar weights must be finite and not negative")
        return given[firsts]
    values = classifier.by_level(cases)[:, firsts]
    if classifier.learner.exemplars == "typicality":
        return _typicality(classifier, values, classes[firsts], classifier.trie.counts[entries])
    return _prediction_strength(classifier, values, entries, spellings)


def _typicality(classifier: Classifier, values: I32x2, classes: I32, repeats: I32) -> F64:
    """Mean similarity to the case's own class over that to the other classes (Zhang 1992).

    Similarity is weighted overlap, so the means follow from counts, without comparing pairs. The
    other classes get one imaginary identical case, which keeps the ratio finite.
    """
    weights = classifier.weights[classifier.order]
    weights = weights if weights.any() else np.ones(len(weights))
    inside, outside = np.zeros(len(classes)), np.full(len(classes), weights.sum())
    for column, weight in zip(values, weights, strict=True):
        table = Contingency.of(count_values(column, classes, classifier.n_classes, repeats))
        cells = table.cells_of(column, classes)
        inside += weight * table.joint[cells]
        outside += weight * (table.of_value - table.joint)[cells]
    n_inside = np.bincount(classes, repeats)[classes]
    return (inside / n_inside) / (outside / (repeats.sum() - n_inside + 1))


def _prediction_strength(
    classifier: Classifier, values: I32x2, entries: I32, spellings: Sequence[Symbols]
) -> F64:
    """How often a case has the class of those whose nearest neighbour it is (Salzberg 1990).

    Laplace's correction gives 1/2 to a case that is nobody's neighbour.
    """
    trie, space = classifier.trie, classifier.space
    space = space._replace(
        settings=space.settings._replace(algorithm=IB1, tree_levels=0, k=1, exact_match=ALWAYS)
    )
    queries = Queries(np.ascontiguousarray(values.T), HIDE, entries)
    found = answer(space, classifier.texts(spellings), queries, neighbours=True).neighbours
    assert found is not None
    owners = owners_of(found.offsets)
    askers, is_nearest = entries[owners], found.distances == found.distances[found.offsets[owners]]
    uses = is_nearest * (trie.counts[askers] - (askers == found.entries))
    is_right = trie.classes[askers] == trie.classes[found.entries]
    right, used = (np.bincount(found.entries, n, len(trie.counts)) for n in (uses * is_right, uses))
    return ((right + 1) / (used + 2))[entries]
