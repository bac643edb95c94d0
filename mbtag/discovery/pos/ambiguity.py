"""Keep ambiguous words ambiguous: share out each word's tokens among the classes."""

from functools import partial

import numpy as np

from mbtag.base.arrays import I32, Array, F32x2, I32x2
from mbtag.base.parallel import parallel_map, slices
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING
from mbtag.discovery.pos.evidence import NO_LETTERS, WordStatistics
from mbtag.discovery.pos.exchange import Mixture
from mbtag.discovery.pos.tagger import MAX_CANDIDATES
from mbtag.graphs.counting import add_up, count_pairs, shifted
from mbtag.graphs.graph import Graph, Sparse

_MIN_FREQUENCY = 5
_MIN_SHARE = 0.2
_ROUNDS = 8
_LOYALTY = 2.0  # tokens that a word's own class is given in advance
# Every word has habits that some mixture fits a little better. To count as ambiguous, a word's log
# likelihood must gain this much for each token, and this much more in all.
_GAIN_BY_TOKEN, _GAIN = 0.4, 8.0


def class_shares(evidence: WordStatistics, classes: I32) -> Graph:
    """Arcs from each word to its classes, weighted by their shares of its tokens.

    A word's tokens are taken as a mixture of classes, each known by the classes on either side of
    it. The weights of the mixture are fitted by expectation maximisation.
    """
    n_words = int((evidence.frequencies >= _MIN_FREQUENCY).sum())
    candidates = np.repeat(classes[:, np.newaxis], min(MAX_CANDIDATES, classes.max() + 1), axis=1)
    shares = np.zeros(candidates.shape, np.float32)
    if n_words:
        candidates[:n_words] = _candidates(evidence, classes, n_words)
        frames = add_up(partial(_count_frames, classes=classes, n_words=n_words), evidence.text)
        likelihoods = _likelihoods(frames, candidates[:n_words], classes.max() + 2)
        shares[:n_words] = _fitted(frames, likelihoods)
    shares[shares < _MIN_SHARE] = 0
    shares[evidence.forms["kind"] == NO_LETTERS] = 0
    shares[:, 0] = np.maximum(1 - shares[:, 1:].sum(axis=1), _MIN_SHARE)
    graph = Graph(np.arange(len(classes) + 1) * len(shares[0]), candidates.ravel(), shares.ravel())
    return graph.where(graph.weights > 0)


def _candidates(evidence: WordStatistics, classes: I32, n_words: int) -> I32x2:
    """For each word, its own class and then those that explain it next best."""
    mixture = Mixture.fit(evidence, classes)

    def rank(words: slice) -> Array:
        scores = mixture.scores(words)
        scores[np.arange(len(scores)), classes[words]] = np.inf
        return np.argsort(-scores, axis=1, kind="stable")[:, :MAX_CANDIDATES].astype(np.int32)

    return np.concatenate(parallel_map(rank, slices(n_words, mixture.words_at_once)))


def _count_frames(batch: Sentences, classes: I32, n_words: int) -> Sparse:
    """`counts[word, frame]`. A frame is the classes to the left and to the right, as two digits."""
    ids, boundary = batch.words.ids, classes.max() + 1
    left, right = (shifted(classes[ids], batch.offsets, side, boundary) for side in (-1, 1))
    words = np.where(ids < n_words, ids, MISSING)
    return count_pairs(words, left * (boundary + 1) + right, (n_words, (boundary + 1) ** 2))


def _likelihoods(frames: Sparse, candidates: I32x2, n_states: int) -> F32x2:
    """For each cell of `frames`, the chance of that frame under each of the word's candidates."""
    words = Graph.of(frames).sources()
    weights = frames.data / np.sqrt(frames.sum(axis=1))[words]
    rows = candidates[words] * n_states
    likelihoods = np.ones(rows.shape, np.float32)
    for side in divmod(frames.indices, n_states):
        table = np.bincount(rows[:, 0] + side, weights, n_states**2).reshape(n_states, -1) + 0.01
        table = (table / table.sum(axis=1, keepdims=True)).astype(np.float32)
        likelihoods *= table.ravel()[rows + side[:, np.newaxis]]
    return likelihoods


def _fitted(frames: Sparse, likelihoods: F32x2) -> F32x2:
    """`shares[word, candidate]`, or zeros if a mixture is no clear gain."""
    _, _, counts = graph = Graph.of(frames)
    by_word = graph._replace(targets=np.arange(len(counts), dtype=np.int32)).matrix(len(counts))
    shares = np.full((graph.n_nodes, likelihoods.shape[1]), 0.5 / likelihoods.shape[1], np.float32)
    shares[:, 0] += 0.5
    for _ in range(_ROUNDS):
        mixed = np.einsum("ij,ij->i", likelihoods, np.repeat(shares, graph.degrees(), axis=0))
        shares *= by_word @ (likelihoods / mixed[:, np.newaxis])
        shares[:, 0] += _LOYALTY
        shares /= shares.sum(axis=1, keepdims=True)
    gains = by_word @ (np.log(mixed / likelihoods[:, 0]) - _GAIN_BY_TOKEN)
    return shares * (gains > _GAIN)[:, np.newaxis]
