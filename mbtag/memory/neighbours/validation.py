"""Test a learner on its own training data, by leaving out one case at a time."""

from collections.abc import Sequence

import numpy as np

from mbtag.base.arrays import I32
from mbtag.base.errors import DataError, UsageError
from mbtag.base.symbols import Symbols
from mbtag.memory.neighbours.answers import Answers
from mbtag.memory.neighbours.batch import HOLD_OUT, Queries, answer
from mbtag.memory.neighbours.classifier import Cases, Classifier
from mbtag.memory.neighbours.metrics import numbers_of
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
