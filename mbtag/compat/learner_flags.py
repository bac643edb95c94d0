"""TiMBL's flags for a learner, which `mbtag timbl` takes directly and `mbtag mbtg` inside `-O`."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from mbtag.base.arrays import owners_of
from mbtag.base.errors import UsageError
from mbtag.memory.neighbours.answers import Votes
from mbtag.memory.neighbours.learner import Learner, metric_range

Flag = tuple[str, str]  # ("-k", "3"), ("+v", "db"), ("--clones", "2"); the value may be empty

_TIMBL_WITH_VALUE = "abBcCdefFiIklLmMnNoOpPqRtTuUvwWX"
_TIMBL_LONG_WITH_VALUE = (
    "--clones",
    "--occurrences",
    "--Beam",
    "--Treeorder",
    "--limit",
    "--encoding",
)

_ALGORITHMS = {"0": "ib1", "1": "igtree", "2": "tribl", "3": "ib2", "4": "tribl2"}
_WEIGHTINGS = {
    **dict.fromkeys(("0", "nw", "no weighting"), "none"),
    **dict.fromkeys(("1", "gr", "gainratio"), "gr"),
    **dict.fromkeys(("2", "ig", "infogain"), "ig"),
    **dict.fromkeys(("3", "x2", "chi-square"), "chi-square"),
    **dict.fromkeys(("4", "sv", "shared variance"), "shared-variance"),
}
_METRICS = {
    "O": "overlap",
    "M": "mvdm",
    "J": "jeffrey",
    "S": "jensen-shannon",
    "N": "numeric",
    "L": "levenshtein",
    "DC": "dice",
    "I": "ignore",
}
_DECAYS = {"Z": "none", "ID": "inverse", "IL": "inverse-linear", "ED": "exponential"}
_DECAY_NAMES = {
    "zero decay": "Z",
    "inverse distance": "ID",
    "inverse linear distance": "IL",
    "exponential decay": "ED",
}
_COUNTS = {"k": "k", "L": "min_frequency", "q": "tree_levels", "b": "bootstrap", "B": "bins"}


def split_flags(
    arguments: Sequence[str],
    with_value: str = _TIMBL_WITH_VALUE,
    long_with_value: Sequence[str] = _TIMBL_LONG_WITH_VALUE,
) -> list[Flag]:
    """Pair flags with their values, which may be attached (`-k3`) or follow (`-k 3`)."""
    flags = []
    waiting = list(reversed(arguments))
    while waiting:
        argument = waiting.pop()
        if len(argument) < 2 or argument[0] not in "+-":
            raise UsageError(f"expected a flag, found {argument!r}")
        if argument.startswith("--"):
            flag, _, value = argument.partition("=")
            needs_value = flag in long_with_value
        else:
            flag, value = argument[:2], argument[2:]
            needs_value = flag[1] in with_value
        if not value and needs_value:
            if not waiting:
                raise UsageError(f"the flag {flag} needs a value")
            value = waiting.pop()
        elif not value and flag[1] in "Gs" and waiting and waiting[-1][:1].isdigit():
            value = waiting.pop()  # the value of these two is optional
        flags.append((flag, value))
    return flags


def refuse_flag(flag: str, value: str = "") -> NoReturn:
    raise UsageError(f"the flag {flag}{value} is not supported; --help lists those that are")


def learner_of(
    flags: Iterable[Flag], read_weights: Callable[[str], Sequence[float]] | None = None
) -> tuple[Learner, list[Flag]]:
    """The learner that some flags describe, and the flags that are about something else.

    `read_weights` is given the value of a `-w` that names a file.
    """
    fields: dict[str, Any] = {}
    others = []
    for flag, value in flags:
        try:
            settings = _settings(flag, value, read_weights)
        except ValueError:
            raise UsageError(f"cannot read the value {value!r} of {flag}") from None
        if settings is None:
            others.append((flag, value))
        else:
            fields |= settings
    return Learner(**fields), others


def _settings(
    flag: str, value: str, read_weights: Callable[[str], Sequence[float]] | None
) -> dict[str, Any] | None:
    letter = flag[1:]
    if letter in _COUNTS:
        return {_COUNTS[letter]: int(value)}
    if letter == "a":
        return {"algorithm": _ALGORITHMS.get(value, value.lower())}
    if letter == "w" and value.lower() in _WEIGHTINGS:
        return {"weighting": _WEIGHTINGS[value.lower()], "given_weights": ()}
    if letter == "w":
        if read_weights is None or value.lower() in ("5", "sd"):
            refuse_flag(flag, value)
        return {"weighting": "given", "given_weights": tuple(map(float, read_weights(value)))}
    if letter == "m":
        return _metrics(value)
    if letter == "d":
        value = _DECAY_NAMES.get(value.lower(), value)
        name, numbers = value[:2].upper(), value[2:].removeprefix(":").split(":")
        if name not in _DECAYS or len(numbers) > 2 or (name != "ED" and value[2:]):
            raise ValueError(value)
        shape = zip(("alpha", "beta"), map(float, filter(None, numbers)), strict=False)
        return {"decay": _DECAYS[name], **dict(shape)}
    if letter == "x" and not value:
        return {"exact_match": "always" if flag == "+x" else "auto"}
    if letter == "D" and not value:
        return {}  # every node keeps its class counts
    return None


def _metrics(text: str) -> dict[str, Any]:
    names, exceptions = [], []
    for part in text.upper().split(":"):
        code, features = re.split(r"(?![A-Z])", part, maxsplit=1)
        if code not in _METRICS:
            refuse_flag("-m", code or text)
        if features:
            exceptions += [metric_range(_METRICS[code], item) for item in features.split(",")]
        else:
            names.append(_METRICS[code])
    if len(names) != 1:
        raise UsageError(f"-m needs one metric for all features, as in -mO:N3, found {text!r}")
    return {"metric": names[0], "exceptions": tuple(exceptions)}


class Normalization(NamedTuple):
    """`-G`: how votes become shares that sum to 1."""

    smoothing: float | None = None  # first added to every class
    logarithmic: bool = False

    @staticmethod
    def parse(value: str) -> "Normalization":
        match = re.fullmatch(r"[02]?|1(?::([0-9]*\.?[0-9]+))?", value)
        if not match or not math.isfinite(float(match[1] or 1)):
            raise UsageError(f"expected -G0, -G1:NUMBER or -G2, found -G{value}")
        return Normalization(float(match[1] or 1) if value[:1] == "1" else None, value == "2")

    def apply(self, votes: Votes, n_classes: int) -> Votes:
        if self.logarithmic:
            votes = votes._replace(weights=np.log1p(votes.weights))
        if self.smoothing is not None:
            n_cases = len(votes.offsets) - 1
            weights = np.full((n_cases, n_classes), self.smoothing)
            weights[owners_of(votes.offsets), votes.classes] += votes.weights
            classes = np.tile(np.arange(n_classes, dtype=np.int32), n_cases)
            votes = Votes(np.arange(n_cases + 1) * n_classes, classes, weights.ravel())
        return votes.normalized()
