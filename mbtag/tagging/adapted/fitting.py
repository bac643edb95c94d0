"""Fit the weights of the evidence, by Newton's method on a conditional logit model."""

from collections.abc import Sequence

import numpy as np

from mbtag.base.arrays import I32, F32x2
from mbtag.base.symbols import MISSING
from mbtag.tagging.adapted.evidence import GROUPS, KINDS, AdaptationEvidence, probabilities_of

# [kind] The weights for a corpus that is too small to fit them on. Its labeller is then a poor
# guesser, so a word that it does not know is left to the base.
_IF_UNKNOWN = (0.1, 0.3, 0.5, 0.1, 0.0, 0.0, 0.0, 0.0)
_IF_KNOWN = (0.35, 0.3, 0.1, 0.3, -0.2, 0.5, 0.5, 0.0)
_PULL = 2.0  # toward those weights, and of each group toward the others
_N_STEPS = 15
_DAMPING = 0.7


def fit_weights(held_out: Sequence[tuple[AdaptationEvidence, I32]]) -> F32x2:
    """`weights[group, kind]`, from evidence on tokens that it does not count, and their labels."""
    n_groups = len(GROUPS)
    start = np.concatenate([_IF_UNKNOWN, _IF_UNKNOWN, _IF_KNOWN, _IF_KNOWN])
    # The inverse covariance of a prior in which each weight has a shared part and one of its own.
    pull = _PULL * np.kron(np.eye(n_groups) - 1 / (n_groups + 1), np.eye(len(KINDS)))
    weights = start.copy()
    for _ in range(_N_STEPS):
        gradient, hessian = pull @ (weights - start), pull.copy()
        for evidence, gold in held_out:
            tokens = evidence.tokens
            is_gold = (evidence.ids == gold[tokens]) & (evidence.ids != MISSING)
            is_usable = np.bincount(tokens, is_gold)[tokens] > 0
            shares = probabilities_of(evidence, weights.reshape(n_groups, -1))[:, np.newaxis]
            starts = np.flatnonzero(np.diff(tokens, prepend=-1))
            centred = evidence.values - np.add.reduceat(shares * evidence.values, starts)[tokens]
            for group in range(n_groups):
                rows = is_usable & (evidence.groups[tokens] == group)
                own = slice(group * len(KINDS), (group + 1) * len(KINDS))
                gradient[own] -= centred[rows & is_gold].sum(axis=0)
                hessian[own, own] += (shares * centred)[rows].T @ centred[rows]
        step = np.linalg.solve(hessian, gradient)
        weights -= _DAMPING * step / max(1, np.abs(step).max())
    # Rounding hides the last bits, in which the linear algebra of two machines may differ.
    return weights.reshape(n_groups, -1).round(3).astype(np.float32)
