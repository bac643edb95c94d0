"""Feature weights: how much a feature's value says about the class.

All follow from a feature's counts, a trie of one level whose nodes are its values.
"""

from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F64, I32, Array, offsets_of, owners_of
from mbtag.base.parallel import slices
from mbtag.memory.trie import ROOT, Trie, build

CASES_IN_CACHE = 1 << 14  # numpy is quicker, and takes less memory, on so many at a time
_NOISE = 1e-13  # what rounding leaves of a weight that is really 0


def count_values(values: I32, classes: I32, n_classes: int, repeats: I32 | None = None) -> Trie:
    """How often each value of a feature occurs with each class."""
    n_cells = (int(values.max(initial=0)) + 1) * n_classes
    if n_cells < min(len(values), 2**31) // 2:  # a full table is small, and quicker to fill
        table = np.zeros(n_cells, np.int64 if repeats is None else np.float64)
        for some in slices(len(values), max(CASES_IN_CACHE, 4 * n_cells)):
            cells = values[some] * np.int32(n_classes) + classes[some]
            table += np.bincount(cells, None if repeats is None else repeats[some], n_cells)
        cells = np.flatnonzero(table).astype(np.int32)
        (values, classes), repeats = np.divmod(cells, n_classes), table[cells].astype(np.int32)
    return build(np.ascontiguousarray(values)[np.newaxis], classes, n_classes, repeats)[0]


def binned(values: I32, numbers: F64, bins: int) -> I32:
    """The bin of each case. Bins hold equally many distinct values, the first ones one more."""
    seen = np.flatnonzero(np.bincount(values))
    size, remainder = divmod(len(seen), bins)
    sizes = size + (np.arange(min(bins, len(seen))) < remainder)
    bin_of = np.zeros(len(numbers), np.int32)
    bin_of[seen[np.argsort(numbers[seen], kind="stable")]] = owners_of(offsets_of(sizes))
    return bin_of[values]


class Contingency(NamedTuple):
    """The cells of a feature's value-by-class table that are not empty."""

    values: I32  # [cell] as the feature's ids
    classes: Array
    joint: F64  # [cell] the cases in it
    of_value: F64  # [cell] the cases in its row
    of_class: F64  # [cell] the cases in its column
    value_counts: F64
    class_counts: F64

    @staticmethod
    def of(counts: Trie) -> "Contingency":
        first = counts.entries[ROOT + 1]
        rows, classes = owners_of(counts.entries[1:]), counts.classes[first:]
        joint = counts.counts[first:].astype(np.float64)
        value_counts, class_counts = np.bincount(rows, joint), np.bincount(classes, joint)
        return Contingency(
            values=counts.values[1:][rows],
            classes=classes,
            joint=joint,
            of_value=value_counts[rows],
            of_class=class_counts[classes],
            value_counts=value_counts,
            class_counts=class_counts[class_counts > 0],
        )

    def weights(self) -> dict[str, float]:
        return {name: float(weight) for name, weight in self._sums().weights().items()}

    def weights_without(self, values: I32, classes: I32, weighting: str) -> F64:
        """For each of some training cases, the feature's weight if that one case is left out."""
        joint, of_value, of_class = self.joint, self.of_value, self.of_class
        whole = self._sums()
        rows = np.unique(self.values, return_inverse=True)[1]
        # Only the row and the column of the case change their terms of chi-square.
        row = np.bincount(rows, joint**2 / of_class)[rows] - joint**2 / of_class
        column = np.bincount(self.classes, joint**2 / of_value)[self.classes] - joint**2 / of_value
        before = row / of_value + column / of_class + joint**2 / (of_value * of_class)
        after = _ratio(row, of_value - 1) + _ratio(column, of_class - 1)
        after += _ratio((joint - 1) ** 2, (of_value - 1) * (of_class - 1))
        sums = _Sums(
            n_cases=whole.n_cases - 1,
            n_values=whole.n_values - (of_value == 1),
            n_classes=whole.n_classes - (of_class == 1),
            joint=whole.joint - _x_log_x(joint) + _x_log_x(joint - 1),
            values=whole.values - _x_log_x(of_value) + _x_log_x(of_value - 1),
            classes=whole.classes - _x_log_x(of_class) + _x_log_x(of_class - 1),
            association=whole.association - before + after,
        )
        return sums.weights()[weighting][self.cells_of(values, classes)]

    def cells_of(self, values: I32, classes: I32) -> Array:
        """The cell of each of some training cases."""
        keys = self.values.astype(np.int64) << 16 | self.classes
        return np.searchsorted(keys, values.astype(np.int64) << 16 | classes)

    def _sums(self) -> "_Sums":
        tallies = (self.joint, self.value_counts, self.class_counts)
        terms = [*map(_x_log_x, tallies), self.joint**2 / (self.of_value * self.of_class)]
        # Sorted, so that features which differ only in the names of their values tie exactly.
        sums = (np.sort(some).sum() for some in terms)
        return _Sums(self.joint.sum(), len(self.value_counts), len(self.class_counts), *sums)


class _Sums(NamedTuple):
    """All that weights depend on. Each is a number, or an array of alternatives."""

    n_cases: Any
    n_values: Any
    n_classes: Any
    joint: Any  # the sum of n log n over cells
    values: Any  # over rows
    classes: Any  # over columns
    association: Any  # the sum over cells of n * n / (row total * column total)

    def weights(self) -> dict[str, Array]:
        whole = _x_log_x(self.n_cases)
        split = _denoised(_ratio(whole - self.values, self.n_cases))
        gain = _denoised(_ratio((whole - self.classes) - (self.values - self.joint), self.n_cases))
        phi_square = _denoised(self.association - 1)
        return {
            "none": np.ones_like(gain),
            "gr": _ratio(gain, split),
            "ig": gain,
            "chi-square": self.n_cases * phi_square,
            "shared-variance": _ratio(phi_square, np.minimum(self.n_values, self.n_classes) - 1),
        }


def _x_log_x(counts: Any) -> Any:
    return counts * np.log2(np.maximum(counts, 1))


def _ratio(above: Any, below: Any) -> Any:
    return np.where(below > 0, above / np.where(below > 0, below, 1), 0.0)


def _denoised(weight: Any) -> Any:
    return np.where(weight > _NOISE, weight, 0.0)
