"""A learner's settings, as one record with a one-line text form."""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from mbtag.base.errors import UsageError

Algorithm = Literal["ib1", "igtree", "tribl", "tribl2", "ib2"]
Weighting = Literal["none", "gr", "ig", "chi-square", "shared-variance", "given"]
Metric = Literal[
    "overlap", "mvdm", "jeffrey", "jensen-shannon", "numeric", "levenshtein", "dice", "ignore"
]
Decay = Literal["none", "inverse", "inverse-linear", "exponential"]
ExactMatch = Literal["auto", "always", "never"]
Exemplars = Literal["none", "given", "typicality", "strength"]

SPELLED = ("numeric", "levenshtein", "dice")  # the metrics that read a value's text
MAX_K = 100_000

LEARNER_HELP = """\
A learner is an algorithm and settings, such as "ib1 metric=mvdm k=9".

\b
  algorithm       igtree, ib1, tribl, tribl2 or ib2
  weights=        gr (default), ig, chi-square, shared-variance, none,
                  or a number for each feature: 1,0.5,2
  metric=         overlap (default), mvdm, jeffrey, jensen-shannon, numeric,
                  levenshtein, dice or ignore; then any exceptions by feature
                  number: mvdm,numeric:3,ignore:5-7
  k=              how many nearest distances vote (1)
  decay=          none (default), inverse, inverse-linear, or exponential
                  with alpha= and beta=
  min-frequency=  rarer values fall back from mvdm and its kin to overlap (1)
  bins=           bins for weighing a numeric feature (20)
  exact-match=    identical cases alone vote: auto (if k is 1), always, never
  exemplars=      weights of cases: none (default), typicality, strength, given
  tree-levels=    for tribl, the features that must match
  bootstrap=      for ib2, the cases that are stored untested
"""


class MetricRange(NamedTuple):
    """Features `first` to `last`, counted from 1, have their own metric."""

    metric: Metric
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.metric}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")


@dataclass(frozen=True)
class Learner:
    """The defaults are TiMBL's. `LEARNER_HELP` explains the fields."""

    algorithm: Algorithm = "ib1"
    weighting: Weighting = "gr"
    given_weights: tuple[float, ...] = ()
    metric: Metric = "overlap"
    exceptions: tuple[MetricRange, ...] = ()
    k: int = 1
    decay: Decay = "none"
    alpha: float = 1.0
    beta: float = 1.0
    min_frequency: int = 1
    bins: int = 20
    exact_match: ExactMatch = "auto"
    exemplars: Exemplars = "none"
    tree_levels: int = 0
    bootstrap: int = 0

    def __post_init__(self) -> None:
        for name, kind in Learner.__annotations__.items():
            if name not in ("given_weights", "exceptions") and get_args(kind):
                _expect_choice(name, getattr(self, name), kind)
        for metric, first, last in self.exceptions:
            _expect_choice("metric", metric, Metric)
            _expect(1 <= first <= last, f"features count from 1 upward, found {first}-{last}")
        _expect(1 <= self.k <= MAX_K, f"k must be from 1 to {MAX_K:,}, found {self.k}")
        _expect(1 <= self.min_frequency < 2**31, "min-frequency (-L) must be a positive count")
        _expect(2 <= self.bins < 2**31, "bins (-B) must be a count of at least 2")
        numbers = (*self.given_weights, self.alpha, self.beta)
        _expect(
            all(math.isfinite(number) and number >= 0 for number in numbers),
            "weights, alpha and beta must be finite and not negative",
        )
        for algorithm, name, flag in (("tribl", "tree_levels", "-q"), ("ib2", "bootstrap", "-b")):
            value, label = getattr(self, name), f"{name.replace('_', '-')} ({flag})"
            if self.algorithm == algorithm:
                _expect(0 < value < 2**31, f"{algorithm} needs a positive {label}")
            else:
                _expect(value == 0, f"{label} is for {algorithm} only")
        if self.algorithm == "igtree":
            metrics = {self.metric, *(exception.metric for exception in self.exceptions)}
            _expect(
                self.k == 1 and metrics <= {"overlap", "ignore"} and self.exemplars == "none",
                "igtree has no k, metric or exemplar weights; use ib1, tribl or tribl2 for those",
            )

    def metrics(self, n_features: int) -> list[Metric]:
        """The metric of each feature."""
        metrics = [self.metric] * n_features
        for metric, first, last in self.exceptions:
            _expect(last <= n_features, f"a metric names feature {last} of only {n_features}")
            metrics[first - 1 : last] = [metric] * (last - first + 1)
        return metrics

    @staticmethod
    def parse(text: str) -> "Learner":
        """Read what `str` writes."""
        words = text.split()
        fields: dict[str, Any] = {}
        if words and "=" not in words[0]:
            fields["algorithm"] = words.pop(0)
        for word in words:
            name, _, value = word.partition("=")
            try:
                fields |= _parse_setting(name, value)
            except ValueError:
                raise UsageError(f"cannot read the learner's setting {word!r}") from None
        return Learner(**fields)

    def __str__(self) -> str:
        words: list[str] = [self.algorithm]
        if self.weighting != "gr":
            words.append(f"weights={','.join(map(repr, self.given_weights)) or self.weighting}")
        if self.metric != "overlap" or self.exceptions:
            words.append(f"metric={','.join(map(str, [self.metric, *self.exceptions]))}")
        for name, field in _PLAIN_SETTINGS.items():
            if getattr(self, field) != getattr(Learner, field):
                words.append(f"{name}={getattr(self, field)}")
        return " ".join(words)


_PLAIN_SETTINGS = {
    field.replace("_", "-"): field
    for field in Learner.__annotations__
    if field not in ("algorithm", "weighting", "given_weights", "metric", "exceptions")
}


def metric_range(metric: Any, features: str) -> MetricRange:
    """Read `3` or `5-7`, or raise ValueError."""
    match = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", features)
    if not match:
        raise ValueError(features)
    return MetricRange(metric, int(match[1]), int(match[2] or match[1]))


def _parse_setting(name: str, value: str) -> dict[str, Any]:
    if name == "weights":
        if value[:1].isalpha():
            return {"weighting": value}
        return {"weighting": "given", "given_weights": tuple(map(float, value.split(",")))}
    if name == "metric":
        parts = [part.partition(":") for part in value.split(",")]
        metric = "overlap" if parts[0][1] else parts.pop(0)[0]
        return {"metric": metric, "exceptions": tuple(metric_range(m, f) for m, _, f in parts)}
    if name not in _PLAIN_SETTINGS:
        settings = ", ".join(["weights", "metric", *_PLAIN_SETTINGS])
        raise UsageError(f"a learner has no setting {name!r}; there are {settings}")
    field = _PLAIN_SETTINGS[name]
    return {field: type(getattr(Learner, field))(value)}


def _expect(condition: bool, message: str) -> None:
    if not condition:
        raise UsageError(message)


def _expect_choice(name: str, value: str, kind: Any) -> None:
    choices = get_args(kind)
    _expect(value in choices, f"unknown {name} {value!r}; there are {', '.join(choices)}")
