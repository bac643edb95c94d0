"""The classes that each case may still get, with their scores and probabilities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, F32x2, I32x2, offsets_of, owners_of
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import MISSING
from mbtag.memory.forest.fitting import softmax

MAX_PASSES = 3


class Candidates(NamedTuple):
    """The classes in the running for each case, likeliest first, then those that dropped out."""

    offsets: I64  # [case + 1] its range in the arrays below
    running: I32  # [case] how many are still in the running. With one, the case is settled
    classes: I32  # [candidate]
    probabilities: F32  # [candidate] one that dropped out keeps its last
    scores: F32x2  # [candidate, pass]

    @staticmethod
    def allocate(offsets: I64) -> "Candidates":
        n = offsets[-1]
        return Candidates(
            offsets=offsets,
            running=np.empty(len(offsets) - 1, np.int32),
            classes=np.empty(n, np.int32),
            probabilities=np.empty(n, np.float32),
            scores=np.empty((n, MAX_PASSES), np.float32),
        )

    @staticmethod
    def concatenate(parts: Sequence["Candidates"]) -> "Candidates":
        # A part's arrays may be longer than its offsets say.
        return Candidates(
            offsets=offsets_of(np.concatenate([np.diff(p.offsets) for p in parts])),
            running=np.concatenate([p.running for p in parts]),
            classes=np.concatenate([p.classes[: p.offsets[-1]] for p in parts]),
            probabilities=np.concatenate([p.probabilities[: p.offsets[-1]] for p in parts]),
            scores=np.concatenate([p.scores[: p.offsets[-1]] for p in parts]),
        )

    def take(self, cases: I32) -> "Candidates":
        taken = Candidates.allocate(offsets_of((self.offsets[1:] - self.offsets[:-1])[cases]))
        _take(self, cases, taken)
        return taken

    def open_cases(self) -> I64:
        return (self.running > 1).nonzero()[0]

    def probabilities_of(self, classes: I32) -> F32:
        """For each case, the probability of the given class; 0 if it is no candidate."""
        end = self.offsets[-1]
        is_given = self.classes[:end] == classes[owners_of(self.offsets)]
        return np.add.reduceat(np.where(is_given, self.probabilities[:end], 0), self.offsets[:-1])

    def table(self, width: int) -> tuple[I32x2, F32x2]:
        """The first `width` classes of each case, then MISSING, and their probabilities."""
        classes = np.empty((len(self.running), width), np.int32)
        probabilities = np.empty(classes.shape, np.float32)
        _tabulate(self, classes, probabilities)
        return classes, probabilities


@kernel
def rerank(candidates: Candidates, cases: I64, number: int, cutoff: float) -> None:
    """Rank the running candidates of these cases by their scores in a pass, and drop the weak."""
    offsets, running, classes, probabilities, scores = candidates
    for case in cases:
        first = offsets[case]
        end, mass = first + running[case], np.float32(0)
        for row in range(first, end):
            mass += probabilities[row]
            while row > first and scores[row - 1, number] < scores[row, number]:
                classes[row - 1], classes[row] = classes[row], classes[row - 1]
                for i in range(MAX_PASSES):
                    scores[row - 1, i], scores[row, i] = scores[row, i], scores[row - 1, i]
                row -= 1
        for row in range(first, end):
            probabilities[row] = scores[row, number]
        softmax(probabilities[first:end])
        running[case] = 1
        for row in range(first + 1, end):
            running[case] += probabilities[row] >= cutoff * probabilities[first]
        for row in range(first, end):
            probabilities[row] *= mass


@kernel
def _take(source: Candidates, cases: I32, taken: Candidates) -> None:
    """Copy the candidates of `cases[i]` to case i of `taken`, whose offsets are set."""
    for i in range(len(cases)):
        case = unsigned(cases[i])
        taken.running[i] = source.running[case]
        shift = source.offsets[case] - taken.offsets[i]
        for row in range(taken.offsets[i], taken.offsets[i + 1]):
            new, old = unsigned(row), unsigned(row + shift)
            taken.classes[new] = source.classes[old]
            taken.probabilities[new] = source.probabilities[old]
            for number in range(MAX_PASSES):
                taken.scores[new, number] = source.scores[old, number]


@kernel
def _tabulate(candidates: Candidates, classes: I32x2, probabilities: F32x2) -> None:
    """Fill in `classes[case, rank]` and `probabilities[case, rank]`, padded with MISSING and 0."""
    offsets = candidates.offsets
    for case in range(len(classes)):
        for rank in range(classes.shape[1]):
            row = offsets[case] + rank
            listed = row < offsets[case + 1]
            classes[case, rank] = candidates.classes[row] if listed else MISSING
            probabilities[case, rank] = candidates.probabilities[row] if listed else 0
