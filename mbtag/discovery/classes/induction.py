"""Cluster the graph of similar words, and learn the contexts that are typical of each cluster."""

from collections.abc import Collection

import numpy as np

from mbtag.base.arrays import F32, I32, Array, F32x2, offsets_of
from mbtag.base.parallel import slices
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING
from mbtag.discovery.classes.model import MAX_CLASSES
from mbtag.discovery.meaning.contexts import ContextSpace, Disambiguator, LabelCandidates, in_bytes
from mbtag.discovery.meaning.families import heads_of
from mbtag.discovery.meaning.vectors import VectorWords, numbered
from mbtag.discovery.pos.evidence import membership
from mbtag.discovery.text import RawText
from mbtag.graphs.counting import add_up, count_pairs, shifted
from mbtag.graphs.embedding import k_means, spectral
from mbtag.graphs.graph import Sparse
from mbtag.graphs.similarity import cosine_graph, unit_rows
from mbtag.graphs.whispers import by_size, chinese_whispers

_TOPICS, _ROLES = 200, 50  # dimensions, for clustering
_KEPT_TOPICS, _KEPT_ROLES = 64, 16  # and for telling a word's classes apart in context
_NEIGHBOUR_WEIGHTS = (0.4, 0, 0.4)
_ROLE_WEIGHT = 0.7
_BROAD = 100  # words in a class; roles then count half, or the classes would be parts of speech
_MAX_NODES = 16_000  # the graph takes quadratic time; rarer words join the nearest class
_N_NEAREST = 8
_MAX_SPECTRAL = 100  # dimensions; beyond, the words' own vectors do as well
_N_CANDIDATES = 3
_MARGIN = 0.2  # a further class is a candidate if its cosine is no more than this below the first
_LEAD = 0.025  # of a word's own cluster, even if another centre is nearer
_PRIOR_WEIGHT = 2
_SAMPLED_TOKENS = 300_000


def induce(
    text: RawText, seed: int, n_classes: int | None, named: Collection[str] | None
) -> Disambiguator:
    lexicon = VectorWords.of(text, named)
    topics = lexicon.topics(_TOPICS, seed)
    roles = lexicon.roles(_ROLES, seed, 1, add_up(_count_frames, lexicon.text))
    broad = n_classes is not None and lexicon.wanted.sum() > _BROAD * n_classes
    vectors = _vectors(lexicon, topics, roles[:-2] * (_ROLE_WEIGHT / (2 if broad else 1)))
    nodes = np.arange(min(len(vectors), _MAX_NODES))
    clusters = _clusters(vectors[nodes], n_classes, seed)
    centres = unit_rows(membership(clusters).T @ vectors[nodes])
    offsets, rows, priors = _candidates(vectors, centres, clusters)
    families = numbered(np.arange(len(topics), dtype=np.int32), lexicon.wanted)
    roles[-1] = 0  # so that a word on its own has no context, and gets its main class
    space = lexicon.space(topics[:, :_KEPT_TOPICS], roles[:, :_KEPT_ROLES], _NEIGHBOUR_WEIGHTS)
    main_classes = np.append(rows[offsets[:-1]], np.int32(MISSING))[families]
    prototypes = _prototypes(space, lexicon.text.whole, main_classes, len(centres))
    candidates = LabelCandidates(offsets, rows, priors, in_bytes(prototypes))
    return Disambiguator(lexicon.text.words, families, space, candidates)


def _count_frames(batch: Sentences) -> Sparse:
    """`counts[word, frame]`, where a frame is the induced classes to the left and to the right."""
    tags, types = batch.columns["pos"]
    left, right = (shifted(tags, batch.offsets, offset, types.size) for offset in (-1, 1))
    shape = batch.words.types.size + 2, (types.size + 1) ** 2
    return count_pairs(batch.words.ids, left * (types.size + 1) + right, shape)


def _vectors(lexicon: VectorWords, topics: F32x2, roles: F32x2) -> F32x2:
    """Unit vectors of the wanted words. The forms of a word pool what they say of its topic."""
    heads = heads_of(lexicon.text.words, topics, lexicon.content)
    pooled = (membership(heads, np.sqrt(lexicon.text.frequencies)).T @ topics)[heads]
    vectors = np.hstack([unit_rows(pooled), roles])[lexicon.wanted]
    return unit_rows(vectors - vectors.mean(axis=0))


def _clusters(vectors: F32x2, n_classes: int | None, seed: int) -> I32:
    graph = cosine_graph(vectors, _N_NEAREST)
    if n_classes is None:
        sizes = np.bincount(chinese_whispers(graph, seed))
        n_classes = int(np.clip((sizes > 1).sum(), 1, MAX_CLASSES))
    n_classes = min(n_classes, len(vectors))
    # Among a handful of words, each is a neighbour of most others, and the graph says little.
    if n_classes <= _MAX_SPECTRAL and len(vectors) > 5 * _N_NEAREST:
        vectors = spectral(graph, n_classes, seed)
    tries = int(np.clip(1e8 // (vectors.size * n_classes), 1, 100))
    return by_size(k_means(vectors, n_classes, np.random.default_rng(seed), 20, tries)[0])


def _candidates(vectors: F32x2, centres: F32x2, clusters: I32) -> tuple[Array, I32, F32]:
    """For each word its own class, or else the nearest, and then those that are almost as near."""
    cosines = vectors @ centres.T
    words, main = np.arange(len(vectors)), cosines.argmax(axis=1)
    main[: len(clusters)] = clusters
    cosines[words, main] = cosines.max(axis=1) + _LEAD
    nearest, behind = np.empty((2, len(vectors), _N_CANDIDATES), np.float32)
    for rank in range(_N_CANDIDATES):
        nearest[:, rank] = best = cosines.argmax(axis=1)
        behind[:, rank], cosines[words, best] = cosines[words, best], -np.inf
    behind -= behind[:, :1].copy()
    kept = behind >= -_MARGIN
    return (
        offsets_of(kept.sum(axis=1)),
        nearest[kept].astype(np.int32),
        _PRIOR_WEIGHT * behind[kept],
    )


def _prototypes(space: ContextSpace, text: Sentences, classes: I32, n_classes: int) -> F32x2:
    """What sets each class's mean context apart, over tokens from all parts of the text."""
    by_token = text.words.mapped(classes)
    tokens = np.flatnonzero(by_token != MISSING)
    tokens = tokens[:: len(tokens) // _SAMPLED_TOKENS + 1].copy()
    sums = np.zeros((n_classes, space.n_dimensions), np.float32)
    for block in slices(len(tokens), 1 << 14):
        contexts = space.contexts(text.words.ids, text.offsets, tokens[block])
        part = membership(by_token[tokens[block]]).T @ contexts
        sums[: len(part)] += part
    usual = unit_rows(sums.sum(axis=0, keepdims=True))
    return unit_rows(sums - sums @ usual.T * usual)
