"""Project a corpus's tags onto all words of a text, by how each word behaves there."""

import numpy as np

from mbtag.base.arrays import I32, F64x2
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.discovery.pos.evidence import WordStatistics, membership, with_own_contexts
from mbtag.features.attributes import form_of
from mbtag.graphs.counting import count_pairs
from mbtag.graphs.graph import Sparse

_MAX_TAGS = 48  # rarer ones count as one
_N_VALUES = 150  # of a form; rarer ones count as one
_FOLDS = 5
_MAX_WORDS = 8000  # to learn from, in each fold
_PENALTY = 3.0
_SURE = (0.4, 0.55, 0.7, 0.85)  # steps in the share of the likeliest tag
_POSSIBLE = 0.15  # the least share of a rival


def project(evidence: WordStatistics, classes: I32, clusters: I32, tags: Column) -> list[Column]:
    """For each word, its likeliest tag and how likely that is, and its two likeliest tags.

    `tags` belong to the first tokens of the text. A word's own tags take no part in what is said
    of it, so a tagger learns to trust the result as far as it holds for new words.
    """
    ids = np.minimum(tags.by_frequency().ids, _MAX_TAGS)
    words = evidence.text.whole.words.ids[: len(ids)]
    counts = count_pairs(words, ids, (len(classes), _MAX_TAGS + 1))
    shares = _cross_validated(_features(evidence, classes, clusters), counts)
    order = np.argsort(-shares.round(6), axis=1, kind="stable")[:, :2]
    first, second = np.take_along_axis(shares, order, axis=1).T
    seconds = np.digitize(first, _SURE), np.where(second >= _POSSIBLE, order[:, 1] + 1, 0)
    width = _MAX_TAGS + 2
    names = Symbols.of(f"T{i}.{j}" for i in range(width) for j in range(width))
    return [Column((order[:, 0] * width + one).astype(np.int32), names) for one in seconds]


def _features(evidence: WordStatistics, classes: I32, clusters: I32) -> Sparse:
    from scipy.sparse import diags_array, hstack

    words, frequencies = evidence.text.words, evidence.frequencies
    scale = diags_array(1 / (frequencies + 1.0), dtype=np.float32)
    coarse, fine = (
        (scale @ hstack(evidence.contexts(seen_as), format="csr")).sqrt()
        for seen_as in (classes, with_own_contexts(clusters))
    )
    coarse = hstack([coarse, membership(classes, 0.5)], format="csr")
    blocks = [coarse, fine, membership(np.minimum(np.log2(frequencies), 8).astype(int), 0.5)]
    blocks += [membership(np.minimum(form, _N_VALUES), 0.5) for form in evidence.forms.values()]
    index = Index.of(words)
    for case in ("lower", "title"):
        twins = index.find(form_of(words, case))
        has_twin = (twins != MISSING) & (twins != np.arange(len(twins)))
        twins = np.where(has_twin, twins, len(twins) - 1)
        blocks.append(diags_array(0.7 * has_twin, dtype=np.float32) @ coarse[twins])
    return hstack(blocks, format="csr")


def _cross_validated(features: Sparse, counts: Sparse) -> F64x2:
    """Ridge regression of each word's tag shares on its features, fitted on the other folds."""
    from scipy.linalg import solve

    totals = counts.sum(axis=1)
    grams, moments = [], []
    for fold in range(_FOLDS):
        tagged = fold + _FOLDS * np.flatnonzero(totals[fold::_FOLDS])
        tagged = tagged[:: len(tagged) // _MAX_WORDS + 1]
        rows = features[tagged].toarray().astype(np.float64)
        grams.append(rows.T @ rows)
        moments.append(rows.T @ (counts[tagged].toarray() / totals[tagged, np.newaxis]))
    gram, moment = sum(grams) + _PENALTY * np.eye(features.shape[1]), sum(moments)
    shares = np.empty(counts.shape)
    for fold in range(_FOLDS):
        weights = solve(gram - grams[fold], moment - moments[fold], assume_a="pos")
        shares[fold::_FOLDS] = features[fold::_FOLDS] @ weights
    return shares
