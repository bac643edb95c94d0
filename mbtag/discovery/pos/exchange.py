"""Refine clusters by moving words between them, and merge them down to a number of classes."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, F64, I32, Array, F32x2, F64x2
from mbtag.base.parallel import parallel_map, slices
from mbtag.discovery.pos.evidence import SPELLING, WordStatistics, membership, with_own_contexts
from mbtag.graphs.graph import Sparse
from mbtag.graphs.whispers import by_size

_SATURATION = 10  # tokens; more are no surer guide to a class, since words have their own habits
_N_FORMS = 500  # rarer values of a form count as one
_CELLS_AT_ONCE = 1 << 19

_MERGING_SPELLING = {"kind": 1.0, "suffix2": 0.3}
_MERGING_COLUMNS = 200  # for each side or form; rarer classes or values count as one
_DISTINCT = 0.002  # classes stay apart if merging would lose this share of the information


class Mixture(NamedTuple):
    """Each class as a distribution over neighbours and spellings (naive Bayes over word types)."""

    features: Sparse  # [word, feature] weights
    log_chances: F32x2  # [feature, class]
    log_priors: F32  # [class]

    @staticmethod
    def fit(evidence: WordStatistics, classes: I32) -> "Mixture":
        from scipy.sparse import hstack

        frequencies = evidence.frequencies
        neighbours = hstack(evidence.contexts(with_own_contexts(classes)), format="csr")
        # By tokens, a few words would define each class; by types, the rarest would.
        weights = np.sqrt(frequencies)
        tables = [_log_chances(membership(classes, weights / frequencies), neighbours, 5)]
        trust = (_SATURATION / (frequencies + _SATURATION - 1)).astype(np.float32)
        neighbours.data *= np.repeat(trust, np.diff(neighbours.indptr))
        blocks, members = [neighbours], membership(classes, weights)
        for name, weight in SPELLING.items():
            values = membership(np.minimum(evidence.forms[name], _N_FORMS))
            tables.append(_log_chances(members, values, 5 if name == "kind" else 100))
            blocks.append(values * np.float32(weight))
        priors = np.log(np.bincount(classes, weights)).astype(np.float32)
        return Mixture(hstack(blocks, format="csr"), np.vstack(tables), priors)

    def scores(self, words: slice) -> F32x2:
        """`scores[word, class]`: log probabilities, but for a constant for each word."""
        return self.features[words] @ self.log_chances + self.log_priors

    @property
    def words_at_once(self) -> int:
        return _CELLS_AT_ONCE // len(self.log_priors)


def _log_chances(members: Sparse, features: Sparse, smoothing: float) -> F32x2:
    counts = (members.T.tocsr() @ features).toarray()
    counts += smoothing * counts.sum(axis=0) / counts.sum() + np.float32(1e-6)
    return np.ascontiguousarray(np.log(counts / counts.sum(axis=1, keepdims=True)).T)


def exchange(evidence: WordStatistics, classes: I32, rounds: int) -> I32:
    """Move every word to the class that explains it best, again and again."""
    for _ in range(rounds):
        # A class keeps its commonest words, so that it neither dies out nor drifts away.
        staying = evidence.function_words
        staying[np.unique(classes, return_index=True)[1]] = True
        classes = np.where(staying, classes, _likeliest(Mixture.fit(evidence, classes)))
    return by_size(classes, evidence.frequencies)


def _likeliest(mixture: Mixture) -> I32:
    blocks = slices(mixture.features.shape[0], mixture.words_at_once)
    best = parallel_map(lambda words: mixture.scores(words).argmax(axis=1), blocks)
    return np.concatenate(best).astype(np.int32)


def merge(evidence: WordStatistics, clusters: I32, n_classes: int | None) -> I32:
    """Join the two clusters that lose the least information, as Brown clustering does, and repeat.

    The information is on neighbours and spelling. Without `n_classes`, stop when all are distinct.
    """
    counts = _profiles(evidence, clusters)
    sizes = np.bincount(clusters, evidence.frequencies)
    homes = np.arange(len(sizes))
    entropies = _entropies(counts, sizes)
    information = _entropies(counts.sum(axis=0), sizes.sum()) - entropies.sum()
    losses = np.full((len(sizes), len(sizes)), np.inf)

    def compare(one: int, others: Array) -> None:
        joined = _entropies(counts[one] + counts[others], sizes[one] + sizes[others])
        losses[one, others] = losses[others, one] = joined - entropies[one] - entropies[others]

    for cluster in range(len(sizes)):
        compare(cluster, np.arange(cluster))
    for _ in range(len(sizes) - (n_classes or 1)):
        kept, gone = divmod(int(losses.argmin()), len(sizes))
        if n_classes is None and losses[kept, gone] > _DISTINCT * information:
            break
        counts[kept] += counts[gone]
        sizes[kept] += sizes[gone]
        entropies[kept] = _entropies(counts[kept], sizes[kept])
        homes[homes == gone] = kept
        losses[gone] = losses[:, gone] = np.inf
        compare(kept, np.setdiff1d(homes, kept))
    return by_size(homes[clusters], evidence.frequencies)


def _profiles(evidence: WordStatistics, clusters: I32) -> F64x2:
    """For each cluster, its tokens counted by left class, by right class and by each form."""
    members = membership(clusters).T.tocsr()
    sides = evidence.contexts(np.minimum(clusters, _MERGING_COLUMNS))
    blocks = [(members @ side).toarray() for side in sides]
    sizes = np.bincount(clusters, evidence.frequencies)[:, np.newaxis]
    for name, weight in _MERGING_SPELLING.items():
        values = np.minimum(evidence.forms[name], _MERGING_COLUMNS // 2)
        counts = (members @ membership(values, evidence.frequencies**0.3)).toarray()
        blocks.append(weight * sizes * counts / counts.sum(axis=1, keepdims=True))
    return np.hstack(blocks, dtype=np.float64) + 1e-9


def _entropies(counts: Array, sizes: Array) -> F64:
    """The summed entropy of each profile's tokens, but for a term that merging does not change."""
    n_views = 2 + sum(_MERGING_SPELLING.values())
    return n_views * sizes * np.log(sizes) - (counts * np.log(counts)).sum(axis=-1)
