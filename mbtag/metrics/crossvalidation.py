"""Divide sentences, rows or files into folds, and sum up the scores over them."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, offsets_of
from mbtag.base.errors import DataError
from mbtag.base.repeats import wordings
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column
from mbtag.metrics.tags import per_sentence

MEASURES = (
    "accuracy",
    "known_accuracy",
    "unknown_accuracy",
    "sentence_accuracy",
    "span_f1",
    "uas",
    "las",
)


class Split(NamedTuple):
    """The numbers of the sentences, rows or files in each part, rising."""

    train: I64
    test: I64

    def halvings(self, n_sizes: int, seed: int) -> Iterator["Split"]:
        """Itself, then with a random half of its training part, half of that, and so on."""
        order = np.random.RandomState(seed).permutation(self.train)
        for halved in range(n_sizes):
            yield Split(np.sort(order[: len(order) >> halved]), self.test)


def hold_out_each(folds: I64) -> list[Split]:
    """A split for each fold. Item i is in fold `folds[i]`, or in none if that is -1."""
    return [
        Split(
            train=np.flatnonzero((folds != fold) & (folds >= 0)), test=np.flatnonzero(folds == fold)
        )
        for fold in range(folds.max() + 1)
    ]


def stratified_split(labels: I32, n_folds: int, seed: int) -> list[Split]:
    """Folds of shuffled rows, with each class spread evenly over them."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_class = shuffled[labels[shuffled].argsort(kind="stable")]
    folds = np.empty(len(labels), np.int64)
    folds[by_class] = np.arange(len(labels)) % n_folds
    return hold_out_each(folds)


def split(sentences: Sentences, tags: Column, n_folds: int, seed: int | None = None) -> list[Split]:
    """Folds of about equally many tagged tokens. Sentences with no tags are in none.

    Without a seed a fold is a stretch of the corpus. Shuffling spreads each document's words over
    all folds, which makes a tagger look better than it will be on new documents.
    Sentences of the same words share the fold of the first of them.
    """
    n_tagged, wording = per_sentence(tags.ids != MISSING, sentences.offsets), wordings(sentences)
    sizes = np.bincount(wording, n_tagged).astype(np.int64)
    tagged = np.flatnonzero(sizes)
    if len(tagged) < n_folds:
        raise DataError(
            f"{n_folds} folds need as many different tagged sentences, found {len(tagged)}; "
            "use fewer folds, or mark the ends of sentences with blank lines"
        )
    order = tagged if seed is None else np.random.RandomState(seed).permutation(tagged)
    ends, numbers = offsets_of(sizes[order]), np.arange(1, n_folds)
    cuts = np.searchsorted(ends, ends[-1] * numbers / n_folds)
    # Very long sentences must not leave a fold empty.
    cuts = numbers + np.maximum.accumulate(np.clip(cuts - numbers, 0, len(order) - n_folds))
    fold_of_wording = np.full(len(sizes), -1)
    for fold, members in enumerate(np.split(order, cuts)):
        fold_of_wording[members] = fold
    return hold_out_each(np.where(n_tagged > 0, fold_of_wording[wording], -1))


def summarize(folds: Sequence[Mapping[str, Any]]) -> dict[str, dict[str, float]]:
    """The mean and the spread of each measure, over the folds that have it."""
    found = {
        name: [fold[name] for fold in folds if fold.get(name) is not None] for name in MEASURES
    }
    return {
        name: {
            "mean": fmean(values),
            "sd": stdev(values) if len(values) > 1 else 0.0,
            "min": min(values),
            "max": max(values),
        }
        for name, values in found.items()
        if values
    }


def summary_rows(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"measure": n.replace("_", " "), **summary[n]} for n in MEASURES if n in summary]
