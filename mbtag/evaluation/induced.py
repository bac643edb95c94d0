"""Scores for induced senses and brackets. Semantic classes are scored as any clusters are."""

import numpy as np

from mbtag.base.arrays import I64, Array, Flags, offsets_of
from mbtag.base.symbols import Column
from mbtag.corpus.output.nested_xml import bracket_spans
from mbtag.evaluation.tags import precision_recall


def mapped_accuracy(gold: Column, found: Column, n_folds: int = 5) -> float:
    """Accuracy when each cluster stands for its commonest gold label in the other folds.

    Item i is in fold `i % n_folds`. Ties, and so clusters unseen there, go to the commonest label.
    """
    folds, clusters = np.arange(len(gold.ids)) % n_folds, found.ids + 1
    counts = np.zeros((n_folds, found.types.size + 1, gold.types.size), np.int64)
    np.add.at(counts, (folds, clusters, gold.ids), 1)
    others = counts.sum(axis=0) - counts
    labels = (others * (len(folds) + 1) + others.sum(axis=1, keepdims=True)).argmax(axis=2)
    return float((labels[folds, clusters] == gold.ids).mean())


def score_brackets(gold: Array, found: Column, offsets: I64, scored: Flags) -> dict[str, float]:
    """Unlabelled precision, recall and F1 over distinct spans of at least two `scored` tokens.

    `gold` has the starts and the ends of spans in two rows, counted over the scored tokens alone.
    Each whole sentence counts as found.
    """
    places = offsets_of(scored)
    firsts, lasts = bracket_spans(found)
    starts, ends = np.append(firsts, offsets[:-1]), np.append(lasts + 1, offsets[1:])
    expected, given = _distinct(*gold), _distinct(places[starts], places[ends])
    return precision_recall(len(expected), len(given), len(np.intersect1d(expected, given)))


def _distinct(starts: Array, ends: Array) -> I64:
    return np.unique(((starts.astype(np.int64) << 32) | ends)[ends - starts > 1])
