"""Where a chart's points and ticks lie in the page's SVG, so that a report needs no extras."""

import math

import numpy as np

from mbtag.workbench.charts import Chart, Line

_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 385, 12, 205
_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
_MAX_INTERVALS = 6


class Plot:
    left, right, top, bottom = _LEFT, _RIGHT, _TOP, _BOTTOM

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        xs = [x for line in chart.lines for x in line.xs]
        ys = [y for line in chart.lines for edge in _edges(line) for y in edge]
        if chart.diagonal:
            xs = ys = [0.0, 1.0]
        self.x_ticks = _count_ticks(xs) if chart.x_counts else _share_ticks(xs)
        self.y_ticks = _share_ticks(ys)

    def x(self, value: float) -> float:
        values = np.array([value, min(self.x_ticks), max(self.x_ticks)])
        value, *ends = np.log(values) if self.chart.x_counts else values
        return round(float(np.interp(value, ends, (_LEFT, _RIGHT))), 1)

    def y(self, value: float) -> float:
        ends = min(self.y_ticks), max(self.y_ticks)
        return round(float(np.interp(value, ends, (_BOTTOM, _TOP))), 1)

    def path(self, line: Line) -> str:
        return self._points(line.xs, line.ys)

    def band(self, line: Line) -> str:
        low, high = _edges(line)
        return self._points([*line.xs, *line.xs[::-1]], [*low, *high[::-1]])

    def _points(self, xs: list[float], ys: list[float]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in zip(xs, ys, strict=True))


def _edges(line: Line) -> list[list[float]]:
    spreads = np.array(line.spreads or 0.0)
    return [np.clip(line.ys + sign * spreads, 0, 1).tolist() for sign in (-1, 1)]


def _share_ticks(values: list[float]) -> dict[float, str]:
    low, high = min(*values, 0.999), max(*values, 0.001)
    step = next(s for s in _STEPS if math.ceil(high / s) - math.floor(low / s) <= _MAX_INTERVALS)
    first = math.floor(low / step)
    numbers = range(first, max(math.ceil(high / step), first + 1) + 1)
    return {n * step: f"{100 * n * step:g}%" for n in numbers}


def _count_ticks(values: list[float]) -> dict[float, str]:
    low, high = min(values), max(values)
    steps = (1, 2, 5) if high <= 40 * low else (1, 3) if high <= 1000 * low else (1,)
    ticks = [step * 10**power for power in range(12) for step in steps]
    first = int(np.searchsorted(ticks, low, side="right")) - 1
    last = max(int(np.searchsorted(ticks, high)), first + 1)
    return {tick: f"{tick:,}" for tick in ticks[first : last + 1]}
