"""The two graph clusterings of unsuPOS, and their union."""

import numpy as np

from mbtag.base.arrays import I32, F32x2
from mbtag.base.symbols import MISSING
from mbtag.discovery.pos.evidence import WordStatistics, membership
from mbtag.graphs.cooccurrence import significant
from mbtag.graphs.counting import count_pairs
from mbtag.graphs.similarity import cosine_graph, second_order, unit_rows
from mbtag.graphs.whispers import by_size, chinese_whispers

_N_TARGETS = 5000  # words in the first partition
_N_FEATURES = 200  # words that serve as their contexts
_MIN_FREQUENCY = 4
_OVERLAP = 0.6  # the share of the first partition that is also in the second
_SMALLEST_CLUSTER = 10  # of the second partition, to stand alone


def partition(evidence: WordStatistics, seed: int, at_least: int, at_most: int) -> I32:
    """A cluster for each word. Words in neither graph start in a cluster for their kind."""
    frequencies = evidence.frequencies
    n_targets = min(max(int((frequencies >= _MIN_FREQUENCY).sum()), 2 * at_least), _N_TARGETS)
    frequent = _by_context_vectors(evidence, n_targets, seed, at_least)
    rarer = _by_shared_neighbours(evidence, int(len(frequent) * (1 - _OVERLAP)), seed)
    clusters = _united(frequent, rarer)
    # A function word may be like no other, and the graph links every word. Merging will judge.
    alone = np.flatnonzero(evidence.function_words)
    clusters[alone] = clusters.max() + 1 + alone
    kinds = evidence.forms["kind"]
    placed = clusters != MISSING
    clusters[placed] = by_size(clusters[placed], frequencies[placed])
    clusters = np.where(placed & (clusters < at_most - kinds.max() - 1), clusters, -1 - kinds)
    return _split_up(by_size(clusters, frequencies), at_least)


def _by_context_vectors(evidence: WordStatistics, n_targets: int, seed: int, at_least: int) -> I32:
    """Partition 1: the commonest words, linked to those with the most similar neighbours."""
    similar = cosine_graph(_context_vectors(evidence, n_targets), 4)
    # The fewer links a word keeps, the more clusters there are.
    for n_nearest in (4, 3, 2, 1):
        clusters = chinese_whispers(similar.strongest(n_nearest).undirected(), seed)
        if clusters.max() >= 1.5 * at_least:
            break
    return clusters


def _context_vectors(evidence: WordStatistics, n_targets: int) -> F32x2:
    n_words = len(evidence.frequencies)
    features = np.append(np.arange(min(_N_FEATURES, n_words)), n_words)
    sides = evidence.left, evidence.right
    counts = np.hstack([side[:n_targets][:, features].toarray() for side in sides])
    # Square roots keep the few commonest neighbours from deciding every cosine.
    contexts = unit_rows(np.sqrt(counts / np.sqrt(counts.sum(axis=0) + 1)))
    return np.hstack([contexts, membership(evidence.forms["kind"][:n_targets], 0.5).toarray()])


def _by_shared_neighbours(evidence: WordStatistics, first: int, seed: int) -> I32:
    """Partition 2: the words from `first` on, linked if they share neighbours on both sides."""
    frequencies = evidence.frequencies
    everything = np.append(frequencies, evidence.text.whole.n_sentences)
    words = slice(first, max(first, int((frequencies >= _MIN_FREQUENCY).sum())))
    margins = frequencies[words], everything, int(everything.sum())
    sides = [significant(side[words], 3.84, 2, margins) for side in (evidence.left, evidence.right)]
    graph = second_order(sides, min_shared=2, n_nearest=10, most_sharers=200).undirected()
    clusters = np.full(len(frequencies), MISSING, np.int32)
    clusters[words] = np.where(graph.degrees() > 0, chinese_whispers(graph, seed), MISSING)
    return clusters


def _united(frequent: I32, rarer: I32) -> I32:
    """A cluster of rarer words joins the one with which it shares most words, if two or more."""
    n_frequent, n_rarer = frequent.max() + 1, rarer.max(initial=0) + 1
    shared = count_pairs(rarer[: len(frequent)], frequent, (n_rarer, n_frequent))
    large = np.bincount(rarer + 1, minlength=n_rarer + 1)[1:] >= _SMALLEST_CLUSTER
    alone = np.where(large, n_frequent + np.arange(n_rarer), MISSING)
    homes = np.where(shared.max(axis=1).toarray().ravel() >= 2, shared.argmax(axis=1), alone)
    clusters = np.append(homes, MISSING).astype(np.int32)[rarer]
    clusters[: len(frequent)] = frequent
    return clusters


def _split_up(clusters: I32, at_least: int) -> I32:
    """Give the commonest words clusters of their own until there are enough."""
    followers = np.ones(len(clusters), bool)
    followers[np.unique(clusters, return_index=True)[1]] = False
    leaving = np.flatnonzero(followers)[: max(at_least - clusters.max() - 1, 0)]
    clusters[leaving] = clusters.max() + 1 + np.arange(len(leaving))
    return clusters
