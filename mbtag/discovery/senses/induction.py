"""Cluster the occurrences of each word by their contexts (Schütze 1998).

Biemann (2006) clusters the word's neighbours and matches a context by overlap, but most contexts
hold none of them. As vectors, neighbours also count when they are only similar.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array, I32x2, offsets_of
from mbtag.base.parallel import parallel_map, slices
from mbtag.base.progress import progress
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING
from mbtag.discovery.meaning.contexts import (
    ContextSpace,
    Disambiguator,
    I8x2,
    LabelCandidates,
    in_bytes,
)
from mbtag.discovery.meaning.families import heads_of
from mbtag.discovery.meaning.vectors import VectorWords, numbered
from mbtag.discovery.text import RawText
from mbtag.graphs.cooccurrence import significant
from mbtag.graphs.counting import count_pairs, shifted
from mbtag.graphs.embedding import k_means

_TOPICS, _ROLES = 96, 24  # dimensions
_ROLE_WEIGHTS = (0.15, 0.4, 0.5, 0.4, 0.15)  # by place; the topic has 1
_MAX_TOKENS = 1500  # of one word; more are sampled
_TOKENS_FOR_A_SENSE = 4  # n senses take n squared times as many
_N_CUES = 8
_CUE_OFFSETS = (-3, -2, -1, 1, 2, 3)


class _Clustering(NamedTuple):
    """The senses of one family."""

    senses: Array  # [sampled token]
    prototypes: I8x2
    shares: F32


def induce(
    text: RawText, seed: int, max_senses: int, named: Collection[str] | None
) -> tuple[Disambiguator, F32, I32x2]:
    lexicon = VectorWords.of(text, named)
    whole, words = lexicon.text.whole, lexicon.text.words
    topics = lexicon.topics(_TOPICS, seed)
    space = lexicon.space(topics, lexicon.roles(_ROLES, seed, 0.5), _ROLE_WEIGHTS)
    heads = heads_of(words, topics, lexicon.content)
    families = numbered(heads, np.isin(heads, heads[lexicon.wanted]))
    samples = _samples(whole.words.mapped(families), seed)

    def cluster(some: slice) -> list[_Clustering]:
        return [_cluster(space, whole, tokens, max_senses, seed) for tokens in samples[some]]

    found: list[_Clustering] = []
    for first in progress(range(0, len(samples), 400), "clustering"):
        jobs = [slice(first + job.start, first + job.stop) for job in slices(400, 25)]
        found += [clustering for part in parallel_map(cluster, jobs) for clustering in part]
    senses, prototypes, shares = map(np.concatenate, zip(*found, strict=True))
    offsets = offsets_of([len(clustering.shares) for clustering in found])
    senses += np.repeat(offsets[:-1], list(map(len, samples)))
    rows = np.arange(len(shares), dtype=np.int32)
    candidates = LabelCandidates(offsets, rows, np.zeros(len(rows), np.float32), prototypes)
    cues = _cues(whole, np.concatenate(samples), senses)
    return Disambiguator(words, families, space, candidates), shares, cues


def _samples(families: I32, seed: int) -> list[I64]:
    """Some tokens of each family, spread evenly over the text."""
    tokens = np.flatnonzero(families != MISSING)
    counts = np.bincount(families[tokens])
    chances = (_MAX_TOKENS / counts).astype(np.float32)[families[tokens]]
    tokens = tokens[np.random.default_rng(seed).random(len(tokens), np.float32) < chances]
    keys = np.sort((families[tokens].astype(np.int64) << 40) | tokens)
    return np.split(keys & ((1 << 40) - 1), offsets_of(np.bincount(keys >> 40))[1:-1])


def _cluster(
    space: ContextSpace, text: Sentences, tokens: I64, most: int, seed: int
) -> _Clustering:
    n_senses = min(int(np.sqrt(len(tokens) / _TOKENS_FOR_A_SENSE)), most)
    if n_senses < 2:
        nothing = np.zeros((1, space.n_dimensions), np.int8)
        return _Clustering(np.zeros(len(tokens), np.int64), nothing, np.ones(1, np.float32))
    contexts = space.contexts(text.words.ids, text.offsets, tokens)
    senses, centres = k_means(contexts, n_senses, np.random.default_rng(seed))
    sizes = np.bincount(senses)
    order = np.argsort(-sizes, kind="stable")
    kept = order[: np.count_nonzero(sizes)]
    shares = (sizes[kept] / len(tokens)).astype(np.float32)
    return _Clustering(np.argsort(order)[senses], in_bytes(centres[kept]), shares)


def _cues(text: Sentences, tokens: I64, senses: Array) -> I32x2:
    """For each sense, the words that are most significantly near it."""
    shape = int(senses.max()) + 1, text.words.types.size
    counts = sum(
        count_pairs(senses, shifted(text.words.ids, text.offsets, offset)[tokens], shape)
        for offset in _CUE_OFFSETS
    )
    graph = significant(counts).strongest(_N_CUES)
    sources, cues = graph.sources(), np.full((shape[0], _N_CUES), MISSING, np.int32)
    order = np.lexsort((graph.targets, -graph.weights, sources))
    cues[sources, np.arange(len(sources)) - graph.offsets[sources]] = graph.targets[order]
    return cues
