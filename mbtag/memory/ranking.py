"""Choose among the candidates of a case, by weights on hashed features.

This is a conditional logit model, fitted by AdaGrad. It serves where the candidates are not a
fixed set of classes, as with the lemmas or the spellings that a word may have.
"""

from collections.abc import Sequence
from math import exp, sqrt
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I64, U8, Flags, I32x2, I64x2, offsets_of, owners_of
from mbtag.base.errors import require
from mbtag.base.jit.intrinsics import unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import Symbols

# Model files hold weights by hash, so these three numbers and the hashes must never change.
_MULTIPLIER = 0x2545F4914F6CDD1D
_ZERO, _STEPS = 128, 32  # a weight is stored in a byte, as _ZERO + _STEPS * weight

_N_EPOCHS = 4
_LEAST_GRADIENT = 0.003  # skipping smaller ones saves most of the time


class Cases(NamedTuple):
    """Case i has the candidates `offsets[i]:offsets[i + 1]`, and at least one."""

    offsets: I64
    features: I32x2  # [candidate, feature] hashes
    priors: F32  # [candidate] its score before any weights

    @staticmethod
    def concatenate(parts: Sequence["Cases"]) -> "Cases":
        return Cases(
            offsets=offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            features=np.concatenate([part.features for part in parts]),
            priors=np.concatenate([part.priors for part in parts]),
        )


class Ranker(NamedTuple):
    weights: U8  # [hash, modulo the length], which is a power of two

    @staticmethod
    def fit(examples: Sequence[tuple[Cases, Flags]], n_weights: int, rate: float) -> "Ranker":
        """The flags mark the right candidate of each case. `n_weights` is rounded up."""
        if not examples:
            return Ranker(np.full(1, _ZERO, np.uint8))
        cases = Cases.concatenate([cases for cases, _ in examples])
        is_right = np.concatenate([flags for _, flags in examples])
        weights = np.zeros((1 << max(n_weights, 64).bit_length(), 2), np.float32)
        scratch = np.empty(np.diff(cases.offsets).max(initial=0), np.float32)
        random = np.random.RandomState(0)  # whose numbers no release of numpy changes
        for _ in range(_N_EPOCHS):
            order = random.permutation(len(cases.offsets) - 1).astype(np.int64)
            _fit_epoch(cases, is_right, order, rate, weights.ravel(), scratch)
        return Ranker(np.clip(np.rint(_ZERO + _STEPS * weights[:, 0]), 0, 255).astype(np.uint8))

    def probabilities(self, cases: Cases) -> F32:
        """Of each candidate, within its case."""
        found = np.empty(len(cases.priors), np.float32)
        _predict(self.weights, cases, found)
        return found

    def best(self, cases: Cases) -> I64:
        """The place of the likeliest candidate in each case."""
        return first_maxima(self.probabilities(cases), cases.offsets) - cases.offsets[:-1]

    def check(self) -> None:
        require(len(self.weights).bit_count() == 1, "weights")


def cases_for(features: I64x2, offsets: I64, classes: I64, priors: F32) -> Cases:
    """Cases whose candidates are classes. `features[case, feature]` are paired with each class."""
    paired = np.empty((len(classes), features.shape[1]), np.int32)
    _pair(features, offsets, classes, paired)
    return Cases(offsets=offsets, features=paired, priors=priors)


@kernel
def _pair(features: I64x2, offsets: I64, classes: I64, paired: I32x2) -> None:
    """Fill `paired[candidate, feature]`."""
    for case in range(len(features)):
        for candidate in range(offsets[case], offsets[case + 1]):
            for k in range(features.shape[1]):
                paired[candidate, k] = mix(features[case, k], classes[candidate] << 8 | k)


def first_maxima(values: F32, offsets: I64) -> I64:
    """The index of the greatest value in each range. No range is empty."""
    if len(offsets) == 1:
        return np.empty(0, np.int64)
    is_best = values == np.maximum.reduceat(values, offsets[:-1])[owners_of(offsets)]
    places = np.flatnonzero(is_best)
    return places[places.searchsorted(offsets[:-1])]


def mix(state: Any, value: Any) -> Any:
    """The hash of a pair. It works in kernels, and on arrays of int64."""
    state = (state + value + 1) * _MULTIPLIER
    return state ^ (state >> 29)


def hash_bytes(data: U8, start: int, end: int) -> int:
    state = widen(0)
    for at in range(start, end):
        state = mix(state, widen(data[unsigned(at)]))
    return state


def hashes_of(strings: Symbols) -> I64:
    hashes = np.empty(strings.size, np.int64)
    _hash_all(strings, hashes)
    return hashes


@kernel
def _hash_all(strings: Symbols, hashes: I64) -> None:
    """Fill `hashes[string]`."""
    for i in range(len(hashes)):
        hashes[i] = hash_bytes(strings.data, strings.offsets[i], strings.offsets[i + 1])


def _softmax(scores: F32) -> None:
    top, total = scores[0], 0.0
    for score in scores:
        top = max(top, score)
    for i in range(len(scores)):
        scores[i] = exp(scores[i] - top)
        total += scores[i]
    for i in range(len(scores)):
        scores[i] /= total


@kernel
def _predict(weights: U8, cases: Cases, probabilities: F32) -> None:
    """Fill `probabilities[candidate]`."""
    mask, n_features = len(weights) - 1, cases.features.shape[1]
    for candidate in range(len(probabilities)):
        total = -_ZERO * n_features
        for feature in cases.features[candidate]:
            total += widen(weights[unsigned(feature & mask)])
        probabilities[candidate] = cases.priors[candidate] + total / _STEPS
    for case in range(len(cases.offsets) - 1):
        _softmax(probabilities[cases.offsets[case] : cases.offsets[case + 1]])


@kernel
def _fit_epoch(
    cases: Cases, is_right: Flags, order: I64, rate: float, weights: F32, scratch: F32
) -> None:
    """One step for each case in `order`. In `weights`, each is followed by its squared gradients.

    `scratch` has room for the candidates of any case.
    """
    mask = len(weights) // 2 - 1
    for case in order:
        first = cases.offsets[case]
        scores = scratch[: cases.offsets[case + 1] - first]
        for i in range(len(scores)):
            scores[i] = cases.priors[first + i]
            for feature in cases.features[first + i]:
                scores[i] += weights[unsigned(2 * (feature & mask))]
        _softmax(scores)
        for i in range(len(scores)):
            gradient = 1 - scores[i] if is_right[first + i] else -scores[i]
            if abs(gradient) > _LEAST_GRADIENT:
                for feature in cases.features[first + i]:
                    slot = 2 * (feature & mask)
                    weights[slot + 1] += gradient * gradient
                    weights[slot] += rate * gradient / sqrt(1 + weights[slot + 1])
