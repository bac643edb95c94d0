"""Test a learner on its own training data: leave-one-out and cross-validation."""

from collections.abc import Sequence

import numpy as np

from mbtag.base.arrays import F64, I32
from mbtag.base.errors import DataError, UsageError
from mbtag.base.symbols import Symbols
from mbtag.memory.neighbours.answers import Answers
from mbtag.memory.neighbours.batch import HOLD_OUT, Queries, answer
from mbtag.memory.neighbours.classifier import Cases, Classifier
from mbtag.memory.neighbours.learner import Learner
from mbtag.memory.neighbours.metrics import numbers_of
from mbtag.memory.neighbours.training import train
from mbtag.memory.weights import Contingency, binned, count_values


def leave_one_out(
    classifier: Classifier,
    cases: Cases,
    classes: I32,
    spellings: Sequence[Symbols] = (),
    sloppy: bool = False,
    votes: bool = False,
    neighbours: bool = False,
) -> Answers:
    """Classify each case that `classifier` was trained on as if that one case had been absent.

    Its duplicates stay. Weights and value statistics do without it too, except that `sloppy`
    keeps the weights, and the class shares of values. The bins and ranges
    of numeric features are always those of all cases.
    """
    learner = classifier.learner
    if learner.algorithm != "ib1" or learner.exemplars not in ("none", "given"):
        raise UsageError(
            "leave-one-out is for ib1 without computed exemplar weights; use cross-validation"
        )
    if classifier.class_counts.sum() < 2:
        raise DataError("leave-one-out needs at least two cases")
    entries, firsts, places = np.unique(
        classifier.entries_of(cases, classes), return_index=True, return_inverse=True
    )
    values = classifier.by_level(cases)[:, firsts]
    queries = Queries(np.ascontiguousarray(values.T), HOLD_OUT, entries)
    if not sloppy and learner.weighting != "given":
        labels, repeats = classes[firsts], classifier.trie.counts[entries]
        weights = np.empty(queries.values.shape)
        for level, (feature, column) in enumerate(zip(classifier.order, values, strict=True)):
            if classifier.metrics[feature] == "numeric":
                column = binned(column, numbers_of(spellings[feature]), learner.bins)
            table = Contingency.of(count_values(column, labels, classifier.n_classes, repeats))
            weights[:, level] = table.weights_without(column, labels, learner.weighting)
        queries = queries._replace(weights=weights)
    texts = classifier.texts(spellings)
    space = classifier.space._replace(settings=classifier.space.settings._replace(is_sloppy=sloppy))
    return answer(space, texts, queries, votes, neighbours).take(places)


def cross_validate(
    learner: Learner,
    cases: Cases,
    classes: I32,
    n_classes: int,
    folds: I32,
    spellings: Sequence[Symbols] = (),
    exemplar_weights: F64 | None = None,
) -> I32:
    """The class that each case gets from a classifier trained on the other folds."""
    predicted = np.empty(len(classes), np.int32)
    for fold in np.unique(folds):
        held, kept = folds == fold, folds != fold
        weights = None if exemplar_weights is None else exemplar_weights[kept]
        known = [values[kept] for values in cases]
        classifier = train(learner, known, classes[kept], n_classes, spellings, None, weights)
        predicted[held] = classifier.classify([values[held] for values in cases], spellings).classes
    return predicted
