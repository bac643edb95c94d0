"""TiMBL's weights files: `-W` writes one and `-w FILE` reads it."""

import math
from pathlib import Path

import numpy as np

from mbtag.base.arrays import I32
from mbtag.base.errors import DataError, UsageError
from mbtag.base.symbols import Column
from mbtag.corpus.sources import read_text
from mbtag.tables.model import TableModel

# In the file's order. `-w` numbers them as `_NUMBERED` does.
SECTIONS = {"none": "nw", "gr": "gr", "ig": "ig", "shared-variance": "sv", "chi-square": "x2"}
_NUMBERED = {"0": "nw", "1": "gr", "2": "ig", "3": "x2", "4": "sv"}


def weights_file(value: str) -> tuple[str, str]:
    """The path and the section that the value of `-w` names."""
    path, _, section = value.rpartition(":")
    section = _NUMBERED.get(section, section.lower())
    return (path, section) if path and section in SECTIONS.values() else (value, "gr")


def read_weights(value: str) -> list[float]:
    path, wanted = weights_file(value)
    if not Path(path).exists():
        raise UsageError(f"-w needs 0 to 4, nw, gr, ig, x2, sv or a file, found {value!r}")
    sections: dict[str, dict[int, float]] = {}
    section = ""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        words = line.split()
        if len(words) == 2 and words[0] == "#" and words[1] in (*SECTIONS.values(), "sd"):
            section = words[1]
        elif words and not words[0].startswith("#"):
            feature, weight = _entry(words, path, number)
            weights = sections.setdefault(section, {})
            if feature in weights:
                raise DataError(f"feature {feature} has a second weight; remove one", path, number)
            weights[feature] = weight
    weights = sections.get(wanted) or sections.get("", {})
    if not weights or sorted(weights) != list(range(1, len(weights) + 1)):
        raise DataError(f"expected a {wanted} weight for each feature from 1 on", path)
    return [weights[feature] for feature in sorted(weights)]


def _entry(words: list[str], path: str, line: int) -> tuple[int, float]:
    try:
        feature, text = words
        weight = 0.0 if text == "Ignore" else float(text)
        if 0 <= weight < math.inf:
            return int(feature), weight
    except ValueError:
        pass
    found = " ".join(words)[:80]
    raise DataError(f"expected a feature's number and weight, found {found!r}", path, line)


def weights_text(
    model: TableModel, features: list[Column], classes: Column, repeats: I32 | None
) -> str:
    """All five weightings of the cases that `model` was trained on."""
    from mbtag.memory.neighbours.metrics import numbers_of
    from mbtag.memory.weights import Contingency, binned, count_values

    classifier, labels = model.classifier, classes.normalized().ids
    relevances: list[dict[str, float] | None] = []
    for metric, values, spellings in zip(classifier.metrics, *model.encode(features), strict=True):
        if metric == "numeric":
            values = binned(values, numbers_of(spellings), classifier.learner.bins)
        counts = count_values(values, labels, classifier.n_classes, repeats)
        relevances.append(None if metric == "ignore" else Contingency.of(counts).weights())
    shares = classifier.class_counts / classifier.class_counts.sum()
    lines = [
        f"# DB Entropy: {abs((shares * np.log2(shares)).sum()):g}",
        f"# Classes: {classifier.n_classes}",
        f"# Lines of data: {classifier.class_counts.sum()}",
    ]
    for weighting, section in SECTIONS.items():
        weights = (f"{some[weighting]:.15g}" if some else "Ignore" for some in relevances)
        rows = (f"{feature}\t{weight}" for feature, weight in enumerate(weights, 1))
        lines += [f"# {section}", "# Fea.\tWeight", *rows, "#"]
    return "\n".join(lines) + "\n"
