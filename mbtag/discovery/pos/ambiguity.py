"""Keep ambiguous words ambiguous: share out each word's tokens among the classes."""

from functools import partial

import numpy as np

from mbtag.base.arrays import I32, Array, F32x2, offsets_of
from mbtag.base.sentences import Sentences
from mbtag.base.threads import parallel_map
from mbtag.discovery.pos.evidence import Evidence
from mbtag.discovery.pos.exchange import Mixture
from mbtag.discovery.pos.tagger import MAX_CANDIDATES
from mbtag.graphs.counting import add_up, count_pairs, shifted
from mbtag.graphs.graph import Graph, Sparse

_N_RIVALS = 6  # classes that are weighed for a word
_LEAST_SHARE = 0.2
_ROUNDS = 8
_LOYALTY = 2.0  # tokens that a word's own class is given in advance
_LEAST_FREQUENCY = 5


def class_shares(evidence: Evidence, classes: I32) -> Graph:
    """Arcs from each word to its classes, weighted by their shares of its tokens.

    A word's tokens are taken as a mixture of classes, each known by the pair of classes that
    surrounds it. The weights of the mixture are fitted by expectation maximisation.
    """
    n_words, n_classes = int((evidence.frequencies >= _LEAST_FREQUENCY).sum()), classes.max() + 1
    rivals = _rivals(evidence, classes)[:n_words]
    frames = add_up(partial(_count_frames, classes=classes, n_words=n_words), evidence.text)
    shares = np.zeros((len(classes), rivals.shape[1]), np.float32)
    shares[:n_words] = _fitted(frames, classes[:n_words], rivals, n_classes)
    shares[n_words:, 0] = 1
    targets = np.repeat(classes[:, np.newaxis], rivals.shape[1], axis=1)
    targets[:n_words] = rivals
    graph = Graph(offsets_of([rivals.shape[1]] * len(classes)), targets.ravel(), shares.ravel())
    kept = shares >= _LEAST_SHARE
    kept[:, 0] = True
    return graph.where(kept.ravel()).strongest(MAX_CANDIDATES)


def _rivals(evidence: Evidence, classes: I32) -> Array:
    """For each word, its own class and then those that explain it next best."""
    mixture = Mixture.fit(evidence, classes)

    def rank(words: slice) -> Array:
        scores = mixture.scores(words)
        scores[np.arange(len(scores)), classes[words]] = np.inf
        return np.argsort(-scores, axis=1, kind="stable")[:, :_N_RIVALS].astype(np.int32)

    return np.concatenate(parallel_map(rank, mixture.blocks()))


def _count_frames(batch: Sentences, classes: I32, n_words: int) -> Sparse:
    """`counts[word, frame]`. A frame is the classes to the left and to the right, as two digits."""
    ids, boundary = batch.words.ids, classes.max() + 1
    left, right = (shifted(classes[ids], batch.offsets, side, boundary) for side in (-1, 1))
    frames = left * (boundary + 1) + right
    return count_pairs(np.where(ids < n_words, ids, -1), frames, (n_words, (boundary + 1) ** 2))


def _fitted(frames: Sparse, classes: I32, rivals: Array, n_classes: int) -> F32x2:
    graph = Graph.of(frames)
    words, totals = graph.sources(), frames.sum(axis=1)
    weights = graph.weights / np.sqrt(totals)[words]
    likelihoods = np.ones((len(words), rivals.shape[1]), np.float32)
    for side in divmod(graph.targets, n_classes + 1):
        cells = classes[words].astype(np.int64) * (n_classes + 1) + side
        table = (
            np.bincount(cells, weights, n_classes * (n_classes + 1)).reshape(n_classes, -1) + 0.01
        )
        table = (table / table.sum(axis=1, keepdims=True)).astype(np.float32)
        likelihoods *= table[rivals[words], side[:, np.newaxis]]
    from scipy.sparse import csr_array

    shares = np.full(rivals.shape, 0.5 / rivals.shape[1], np.float32)
    shares[:, 0] += 0.5
    for _ in range(_ROUNDS):
        each = graph.weights / np.einsum("ij,ij->i", likelihoods, shares[words])
        shares *= (
            csr_array((each, np.arange(len(words)), graph.offsets), (len(rivals), len(words)))
            @ likelihoods
        )
        shares[:, 0] += _LOYALTY
        shares /= shares.sum(axis=1, keepdims=True)
    return shares
