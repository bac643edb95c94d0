"""Line charts, each described once, as data.

`report.plots` lays one out for the web page, which must need no extra. `drawing` hands one to
matplotlib, which also writes PNG and PDF.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I64, Array, Flags

_STEPS = 20
_MIN_IN_BIN = 10


class Line(NamedTuple):
    name: str
    xs: list[float]
    ys: list[float]  # shares of 1
    spreads: list[float] | None = None


class Chart(NamedTuple):
    title: str
    x_label: str
    y_label: str
    lines: list[Line]
    x_counts: bool = False  # x is a count, on a log scale, and not a share of 1
    diagonal: bool = False


def learning_curve(points: Sequence[Mapping[str, Any]]) -> Chart:
    lines = []
    for name in ("accuracy", "known_accuracy", "unknown_accuracy", "span_f1", "uas", "las"):
        if own := [point for point in points if name in point]:
            means, spreads = ([point[name][key] for point in own] for key in ("mean", "sd"))
            sizes = [point["training_tokens"] for point in own]
            lines.append(Line(name.replace("_", " "), sizes, means, spreads))
    return Chart("Learning curve", "training tokens", "mean ± sd over folds", lines, x_counts=True)


def review_curve(confidence: F32, correct: Flags) -> Chart:
    """What a person gains by correcting the least confident tokens."""
    errors = np.append(0, np.cumsum(~correct[np.argsort(confidence, kind="stable")]))
    shares = np.linspace(0, 0.5, _STEPS + 1)
    left = errors[-1] - errors[(shares * len(correct)).astype(int)]
    line = Line("accuracy", shares.tolist(), (1 - left / len(correct)).tolist())
    return Chart("Checking by hand", "tokens checked, least confident first", "accuracy", [line])


def calibration_curve(confidence: F32, correct: Flags) -> Chart:
    bins = np.clip(confidence * 10, 0, 9).astype(np.int64)
    line = _binned(bins, confidence, correct)
    return Chart("Calibration", "confidence", "accuracy", [line], diagonal=True)


def frequency_curve(frequencies: I64, correct: Flags) -> Chart:
    line = _binned(np.log2(frequencies).astype(np.int64), frequencies, correct)
    return Chart(
        "Rare and common words", "tokens of the word here", "accuracy", [line], x_counts=True
    )


def _binned(bins: I64, values: Array, correct: Flags) -> Line:
    sizes = np.bincount(bins)
    kept = sizes >= min(_MIN_IN_BIN, sizes.max())
    xs, ys = (np.bincount(bins, array)[kept] / sizes[kept] for array in (values, correct))
    return Line("accuracy", xs.tolist(), ys.tolist())
