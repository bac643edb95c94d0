"""The scores in TiMBL's log, in its words and layout, since scripts search for them."""

from collections.abc import Iterator

import numpy as np

from mbtag.base.arrays import F64, I32, Array
from mbtag.metrics.counts import precision_recall


def percent_text(gold: I32, predicted: I32) -> str:
    n_correct = int((gold == predicted).sum())
    percent = 100 * n_correct / max(len(gold), 1)
    return f"{percent:g}\ntested {len(gold)} lines \ncorrect {n_correct} lines \n"


def class_lines(gold: I32, predicted: I32, names: list[str], by_class: bool) -> Iterator[str]:
    """The averages of `+v as`, after the table of `+v cs`."""
    n_gold, n_predicted, hits = (
        np.bincount(ids, minlength=len(names))[: len(names)]
        for ids in (gold, predicted, gold[gold == predicted])
    )
    false_alarms, n_others = n_predicted - hits, len(gold) - n_gold
    shares = list(map(precision_recall, n_gold.tolist(), n_predicted.tolist(), hits.tolist()))
    # In TiMBL a share of nothing is NaN, and so is an F-score that follows from one.
    precision = np.where(n_predicted > 0, [some["precision"] for some in shares], np.nan)
    recall = np.where(n_gold > 0, [some["recall"] for some in shares], np.nan)
    alarm_rate = _ratio(false_alarms, n_others)
    f_score = _ratio(2 * precision * recall, precision + recall)
    area = (1 + recall - alarm_rate) / 2
    if by_class:
        yield "Scores per Value Class:"
        yield "class  |\tTP\tFP\tTN\tFN\tprecision\trecall(TPR)\tFPR\t\tF-score\t\tAUC"
        counts = zip(hits, false_alarms, n_others - false_alarms, n_gold - hits, strict=True)
        scores = zip(precision, recall, alarm_rate, f_score, area, strict=True)
        for name, some, figures in zip(names, counts, scores, strict=True):
            cells = "".join(" \t (nan)\t" if np.isnan(x) else f" \t{x:.5f}" for x in figures)
            yield f"{name:>6} |    \t" + "   \t".join(map(str, some)) + cells
    for title, values in (("F-Score beta=1, {}av:", f_score), ("AUC, {}av:           ", area)):
        known = ~np.isnan(values)
        yield f"{title.format('micro')} {(values * n_gold)[known].sum() / max(len(gold), 1):f}"
        yield f"{title.format('macro')} {values[known].sum() / max(known.sum(), 1):f}"


def confusion_lines(gold: I32, predicted: I32, names: list[str]) -> Iterator[str]:
    yield from ("", "Confusion Matrix:", " " * 8 + "".join(f"{name:>6} " for name in names))
    yield " " * 8 + "-" * 7 * len(names)
    rows = np.minimum(gold, len(names))
    by_row = np.split(
        predicted[rows.argsort()], np.bincount(rows, minlength=len(names) + 1).cumsum()
    )
    for name, answers in zip([*names, "-*-"], by_row, strict=False):
        counts = np.bincount(answers, minlength=len(names)).tolist()
        yield f"{name:>6} | " + "".join(f"{count:6} " for count in counts)
    yield ""


def _ratio(above: Array, below: Array) -> F64:
    return np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)
