"""Cluster the thesaurus's graph, and learn the contexts that are typical of each cluster."""

from collections.abc import Collection

import numpy as np

from mbtag.base.arrays import F32, I32, Array, F32x2, offsets_of
from mbtag.base.parallel import slices
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Symbols
from mbtag.discovery.classes.model import MAX_CLASSES, SemanticClasses
from mbtag.discovery.meaning.contexts import ContextSpace, Disambiguator, LabelCandidates, in_bytes
from mbtag.discovery.meaning.vectors import VectorWords, numbered
from mbtag.discovery.pos.evidence import membership
from mbtag.discovery.text import RawText
from mbtag.discovery.thesaurus.induction import vectors_and_topics
from mbtag.discovery.thesaurus.model import Thesaurus
from mbtag.graphs.embedding import k_means, spectral
from mbtag.graphs.similarity import cosine_graph, unit_rows
from mbtag.graphs.whispers import by_size, chinese_whispers

_TOPICS, _ROLES = 64, 16  # dimensions, for telling a word's classes apart in context
_NEIGHBOUR_WEIGHTS = (0.4, 0, 0.4)
_MAX_NODES = 16_000  # the graph takes quadratic time; rarer words join the nearest class
_N_NEAREST = 7
_LARGE = 200  # words in a class
_MAX_SPECTRAL = 100  # dimensions; beyond, the words' own vectors do as well
_N_CANDIDATES = 3
_MARGIN = 0.2  # a further class is a candidate if its cosine is no more than this below the first
_LEAD = 0.025  # of a word's own cluster, even if another centre is nearer
_PRIOR_WEIGHT = 2
_SAMPLED_TOKENS = 300_000
_WORDS_IN_A_NAME = 3


def induce(
    text: RawText,
    seed: int,
    n_classes: int | None,
    named: Collection[str] | None,
    thesaurus: Thesaurus | None,
) -> SemanticClasses:
    lexicon = VectorWords.of(text, named)
    vectors, topics = vectors_and_topics(lexicon, thesaurus, seed)
    roles = vectors[:, :_ROLES]
    wanted = lexicon.wanted & vectors.any(axis=1)
    wanted = wanted if wanted.any() else lexicon.wanted
    vectors = unit_rows(vectors[wanted] - vectors[wanted].mean(axis=0))
    clusters = _clusters(vectors[:_MAX_NODES], n_classes, seed)
    centres = unit_rows(membership(clusters).T @ vectors[: len(clusters)])
    offsets, rows, priors = _candidates(vectors, centres, clusters)
    families = numbered(np.arange(len(wanted), dtype=np.int32), wanted)

    space = lexicon.space(topics[:, :_TOPICS], roles, _NEIGHBOUR_WEIGHTS)
    main_classes = rows[offsets[:-1]]
    by_word = np.append(main_classes, np.int32(MISSING))[families]
    prototypes = _prototypes(space, lexicon.text.whole, by_word, len(centres))
    candidates = LabelCandidates(offsets, rows, priors, in_bytes(prototypes))

    spellings = lexicon.spellings(text)
    # Of two words that are equally near the centre, a reader knows the commoner one better.
    centrality = np.einsum("ij,ij->i", vectors, centres[main_classes])
    centrality *= np.log1p(lexicon.text.frequencies[wanted])
    members = spellings.take(np.flatnonzero(wanted)).tolist()
    return SemanticClasses(
        chooser=Disambiguator(lexicon.text.words, families, space, candidates),
        class_names=_names(members, main_classes, centrality, len(centres)),
        spellings=spellings,
    )


def _names(words: list[str], classes: I32, centrality: F32, n_classes: int) -> Symbols:
    """The most central members, without those whose marks could upset a file format."""
    central: list[list[str]] = [[] for _ in range(n_classes)]
    for word in np.argsort(-centrality, kind="stable").tolist():
        if not any(char.isascii() and not char.isalnum() for char in words[word]):
            central[classes[word]].append(words[word])
    return Symbols.of(
        "+".join(members[:_WORDS_IN_A_NAME]) or f"S{number}"
        for number, members in enumerate(central, 1)
    )


def _clusters(vectors: F32x2, n_classes: int | None, seed: int) -> I32:
    graph = cosine_graph(vectors, _N_NEAREST)
    if n_classes is None:
        clusters = _divided(vectors, chinese_whispers(graph, seed), seed)
        if clusters.max() < MAX_CLASSES:
            return clusters
        n_classes = MAX_CLASSES
    n_classes = min(n_classes, len(vectors))
    # Among a handful of words, each is a neighbour of most others, and the graph says little.
    if n_classes <= _MAX_SPECTRAL and len(vectors) > 5 * _N_NEAREST:
        vectors = spectral(graph, n_classes, seed)
    tries = int(np.clip(1e8 // (vectors.size * n_classes), 1, 100))
    return by_size(k_means(vectors, n_classes, np.random.default_rng(seed), 20, tries)[0])


def _divided(vectors: F32x2, clusters: I32, seed: int) -> I32:
    """Cluster each large cluster again, without what its words share, which is mostly grammar."""
    for large in np.flatnonzero(np.bincount(clusters) > _LARGE):
        words = np.flatnonzero(clusters == large)
        graph = cosine_graph(vectors[words] - vectors[words].mean(axis=0), _N_NEAREST)
        clusters[words] = clusters.max() + 1 + chinese_whispers(graph, seed)
    return by_size(clusters)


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
