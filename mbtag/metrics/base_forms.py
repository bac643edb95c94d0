"""Score induced base forms against lemmas, by the pairs of words that share one."""

from typing import Any

import numpy as np

from mbtag.base.arrays import Array
from mbtag.base.symbols import MISSING, Column
from mbtag.corpus.reading import Corpus
from mbtag.metrics.counts import precision_recall


def score_base_forms(corpus: Corpus, gold: Column, found: Column) -> dict[str, Any]:
    """Each distinct word counts once, with the gold label that it has most often."""
    tokens = np.flatnonzero(gold.ids != MISSING)
    words, lemmas = corpus.sentences.words.lowered().ids[tokens], gold.lowered().ids[tokens]
    _, firsts, counts = np.unique([words, lemmas], axis=1, return_index=True, return_counts=True)
    firsts = firsts[np.argsort(-counts, kind="stable")]
    chosen = firsts[np.unique(words[firsts], return_index=True)[1]]
    bases = found.ids[tokens[chosen]]
    scores = pairwise_scores(lemmas[chosen], bases)
    sizes = {"words": len(chosen), "paradigms": len(np.unique(bases))}
    return sizes | {f"pair_{name}": value for name, value in scores.items()}


def pairwise_scores(gold: Array, found: Array) -> dict[str, float]:
    """Precision, recall and F1 over the pairs of items that share a cluster."""

    def n_pairs(*clusters: Array) -> int:
        sizes = np.unique(clusters, axis=1, return_counts=True)[1]
        return int((sizes * (sizes - 1) // 2).sum())

    return precision_recall(n_pairs(gold), n_pairs(found), n_pairs(gold, found))
