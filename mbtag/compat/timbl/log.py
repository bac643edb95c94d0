"""The scores in TiMBL's log, in its words and layout, since scripts search for them."""

from collections.abc import Iterator

import numpy as np

from mbtag.base.arrays import F64, I32, Array
from mbtag.memory.neighbours.answers import Answers
from mbtag.memory.neighbours.learner import Learner

_EPSILON = np.finfo(float).eps


def accuracy_lines(gold: I32, answers: Answers, learner: Learner) -> Iterator[str]:
    is_tree = learner.algorithm == "igtree"
    ties = answers.ties & (answers.depths >= learner.tree_levels)  # a node's default is no vote
    correct = gold == answers.classes
    n_correct, n_ties = int(correct.sum()), int(ties.sum())
    n_exact = 0 if is_tree else int((answers.distances < _EPSILON).sum())
    line = f"overall accuracy:        {n_correct / max(len(gold), 1):f}  ({n_correct}/{len(gold)})"
    yield line + f", of which {n_exact} exact matches " * (n_exact > 0)
    if n_ties and not is_tree:
        n_resolved = int(correct[ties].sum())
        count = "was 1 tie" if n_ties == 1 else f"were {n_ties} ties"
        share = f"{n_resolved} ({100 * n_resolved / n_ties:.2f}%)"
        verb = "was" if n_ties == 1 or n_resolved == 1 else "were"
        yield f"There {count} of which {share} {verb} correctly resolved"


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
    precision, recall = _ratio(hits, n_predicted), _ratio(hits, n_gold)
    alarm_rate = _ratio(false_alarms, n_others)
    f_score = _ratio(2 * precision * recall, precision + recall)
    area = (1 + recall - alarm_rate) / 2
    if by_class:
        yield "Scores per Value Class:"
        yield "class  |\tTP\tFP\tTN\tFN\tprecision\trecall(TPR)\tFPR\t\tF-score\t\tAUC"
        counts = zip(hits, false_alarms, n_others - false_alarms, n_gold - hits, strict=True)
        scores = zip(precision, recall, alarm_rate, f_score, area, strict=True)
        for name, some, shares in zip(names, counts, scores, strict=True):
            cells = "".join(" \t (nan)\t" if np.isnan(x) else f" \t{x:.5f}" for x in shares)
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
