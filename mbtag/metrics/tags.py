"""Token scores. A token whose gold tag is MISSING is never scored."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array, Flags
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.metrics.counts import precision_recall

_CALIBRATION_BINS = 10


class Aligned(NamedTuple):
    """Gold and predicted tags under one numbering."""

    gold: I32
    predicted: I32
    tags: Symbols

    @staticmethod
    def of(gold: Column, predicted: Column) -> "Aligned":
        ids, tags = Column.concatenate([gold, predicted]).normalized()
        return Aligned(ids[: len(gold.ids)], ids[len(gold.ids) :], tags)

    @property
    def scored(self) -> Flags:
        return self.gold != MISSING

    @property
    def correct(self) -> Flags:
        return self.scored & (self.gold == self.predicted)

    @property
    def wrong(self) -> Flags:
        return self.scored & (self.gold != self.predicted)


class Verdicts(NamedTuple):
    """By token."""

    scored: Flags
    correct: Flags

    @staticmethod
    def of(columns: Sequence[Aligned]) -> "Verdicts":
        """A token is right if every column that has a gold value is."""
        scored = np.logical_or.reduce([column.scored for column in columns])
        return Verdicts(scored, scored & ~np.logical_or.reduce([one.wrong for one in columns]))


def share(flags: Array) -> float | None:
    """The fraction that is true, or None of nothing."""
    return float(flags.mean()) if len(flags) else None


def per_sentence(flags: Flags, offsets: I64) -> I64:
    """How many tokens of each sentence are flagged."""
    return np.diff(np.append(0, np.cumsum(flags))[offsets])


def accuracies(columns: Sequence[Aligned], known: Flags | None, offsets: I64) -> dict[str, Any]:
    """Of all the columns together. `known` marks training words."""
    scored, right = Verdicts.of(columns)
    flawless = (per_sentence(scored & ~right, offsets) == 0)[per_sentence(scored, offsets) > 0]
    return {
        "sentences": len(flawless),
        "tokens": int(scored.sum()),
        "accuracy": share(right[scored]),
        "known_accuracy": None if known is None else share(right[scored & known]),
        "unknown_accuracy": None if known is None else share(right[scored & ~known]),
        "sentence_accuracy": share(flawless),
    }


def scores_by_label(
    heading: str, names: list[str], gold: Array, predicted: Array, correct: Array
) -> list[dict[str, Any]]:
    """A row for each label that occurs in these arrays of label ids, commonest first."""
    counts = [np.bincount(ids, minlength=len(names)).tolist() for ids in (gold, predicted, correct)]
    rows = [row for row in zip(names, *counts, strict=True) if row[1] or row[2]]
    return [
        {heading: name, "gold": n_gold, "predicted": n_predicted, "correct": n_correct}
        | precision_recall(n_gold, n_predicted, n_correct)
        for name, n_gold, n_predicted, n_correct in sorted(rows, key=lambda r: (-r[1], r[0]))
    ]


def per_tag(aligned: Aligned) -> list[dict[str, Any]]:
    gold, predicted, tags = aligned
    answered = aligned.scored & (predicted != MISSING)
    return scores_by_label(
        "tag", tags.tolist(), gold[aligned.scored], predicted[answered], gold[aligned.correct]
    )


def confusions(aligned: Aligned, most: int | None = 100) -> list[dict[str, Any]]:
    """The pairs of a gold tag and a wrong answer, commonest first."""
    names, wrong = ["_", *aligned.tags.tolist()], aligned.wrong
    keys = (aligned.gold[wrong].astype(np.int64) + 1) * len(names) + aligned.predicted[wrong] + 1
    pairs, counts = np.unique(keys, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    return [
        {"gold": names[pair // len(names)], "predicted": names[pair % len(names)], "count": count}
        for pair, count in zip(pairs[order].tolist(), counts[order].tolist(), strict=True)
    ]


def calibration_error(confidence: F32, correct: Flags) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equal width."""
    bins = np.clip(confidence * _CALIBRATION_BINS, 0, _CALIBRATION_BINS - 1).astype(np.int64)
    gaps = np.bincount(bins, confidence.astype(np.float64) - correct)
    return float(np.abs(gaps).sum() / max(len(correct), 1))
