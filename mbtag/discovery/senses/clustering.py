"""The senses of one word: Chinese Whispers on the graph of its neighbours (Biemann 2006).

Biemann matches a context by overlap with a cluster, but most contexts hold none of its words. Here
a sense is the mean of the contexts that do, so words also count when they are only similar.
Refining the senses by k-means made them no better.
"""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array, F32x2, ranges
from mbtag.discovery.meaning.contexts import ContextSpace
from mbtag.discovery.text import RawText
from mbtag.graphs.cooccurrence import log_likelihood
from mbtag.graphs.similarity import cosine_graph, unit_rows
from mbtag.graphs.whispers import chinese_whispers

_REACH = 8  # tokens on either side, within the sentence
_SIGNIFICANT = 10.83  # the log-likelihood ratio that chance exceeds once in a thousand times
_MAX_NEIGHBOURS = 150
_N_LINKS = 6  # from each neighbour
_GENERAL_WEIGHT = 0.5  # of their topics in general, beside their contexts with the word
_MIN_NEIGHBOURS = 3  # in a sense
_MIN_TOKENS = 12  # of a sense
_MIN_SHARE = 0.05
_SAME_TOPIC = 0.6  # the cosine above which two senses are merged
_MIN_CONTRAST = 0.39  # below it, a word has one sense


class SenseEvidence(NamedTuple):
    """What all words' senses are learnt from."""

    text: RawText
    space: ContextSpace
    topics: F32x2  # [word] a unit vector
    telling: I32  # [word + 1] its family's head, or MISSING if it says nothing of a topic


class WordSenses(NamedTuple):
    """From the commonest sense down."""

    prototypes: F32x2  # [sense] a unit context, or zeros for an only sense
    shares: F32
    cues: list[Array]  # [sense] neighbours, the most significant first


def senses_of(evidence: SenseEvidence, head: int, tokens: I64, most: int, seed: int) -> WordSenses:
    """`tokens` are a sample of the occurrences of the family of `head`."""
    space, whole = evidence.space, evidence.text.whole
    neighbours, occurs = _neighbours(evidence, head, tokens)
    one = WordSenses(
        prototypes=np.zeros((1, space.n_dimensions), np.float32),
        shares=np.ones(1, np.float32),
        cues=[neighbours],
    )
    if most < 2 or len(tokens) < 2 * _MIN_TOKENS or len(neighbours) < 2 * _MIN_NEIGHBOURS:
        return one
    contexts = space.contexts(whole.words.ids, whole.offsets, tokens)
    n_topics = space.topics.shape[1]

    # Two neighbours are alike if they are so in general, and in their contexts with this word.
    with_word = occurs @ contexts
    distinctive = unit_rows(with_word - np.outer(occurs.sum(axis=1), contexts.mean(axis=0)))
    general = _GENERAL_WEIGHT * evidence.topics[neighbours]
    graph = cosine_graph(np.hstack([general, distinctive]), _N_LINKS)
    clusters = chinese_whispers(graph.undirected(), seed, undirected=True)
    n_clusters = int((np.bincount(clusters) >= _MIN_NEIGHBOURS).sum())
    if n_clusters < 2:
        return one
    prototypes = _merged(_members(clusters, n_clusters) @ with_word, contexts, n_topics, most)

    members = _assigned(contexts, prototypes)
    if len(prototypes) < 2 or _contrast(members, contexts[:, :n_topics]) < _MIN_CONTRAST:
        return one

    order = np.argsort(-members.sum(axis=1), kind="stable")
    prototypes, members = prototypes[order], members[order]
    by_sense = occurs @ members.T
    return WordSenses(
        prototypes=prototypes,
        shares=members.mean(axis=1),
        # A cue mostly occurs with one sense.
        cues=[neighbours[3 * counts >= 2 * occurs.sum(axis=1)] for counts in by_sense.T],
    )


def _neighbours(evidence: SenseEvidence, head: int, tokens: I64) -> tuple[Array, F32x2]:
    """The significant content words nearby, and `occurs[neighbour, token]`, which is 0 or 1."""
    offsets, words, _ = evidence.text.whole
    sentences = np.searchsorted(offsets, tokens, side="right") - 1
    starts = np.maximum(offsets[sentences], tokens - _REACH)
    lengths = np.minimum(offsets[sentences + 1], tokens + _REACH + 1) - starts
    near = words.ids[ranges(starts, lengths)].astype(np.int64)
    pairs = near * len(tokens) + np.repeat(np.arange(len(tokens)), lengths)
    heads = evidence.telling[near]
    pairs = np.sort(pairs[(heads >= 0) & (heads != head)])
    others, places = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(tokens))
    candidates, rows, counts = np.unique(others, return_inverse=True, return_counts=True)
    frequencies = np.maximum(evidence.text.frequencies[candidates], counts)
    g2 = log_likelihood(counts, np.array(len(near)), frequencies, max(len(words.ids), len(near)))
    g2[counts < 2] = 0
    best = np.argsort(-g2, kind="stable")[: min((g2 > _SIGNIFICANT).sum(), _MAX_NEIGHBOURS)]
    ranks = np.full(len(candidates), len(best))
    ranks[best] = np.arange(len(best))
    occurs = np.zeros((len(best) + 1, len(tokens)), np.float32)
    occurs[ranks[rows], places] = 1
    return candidates[best], occurs[:-1]


def _members(clusters: Array, n_clusters: int) -> F32x2:
    """`members[cluster, item]` is 0 or 1."""
    return (clusters == np.arange(n_clusters)[:, np.newaxis]).astype(np.float32)


def _assigned(contexts: F32x2, prototypes: F32x2) -> F32x2:
    return _members((contexts @ prototypes.T).argmax(axis=1), len(prototypes))


def _merged(sums: F32x2, contexts: F32x2, n_topics: int, most: int) -> F32x2:
    """Prototypes, after clusters that have one topic or few tokens have joined their nearest."""
    while len(sums) > 1:
        members = _assigned(contexts, unit_rows(sums))
        sizes, topics = members.sum(axis=1), unit_rows(members @ contexts[:, :n_topics])
        cosines = topics @ topics.T
        np.fill_diagonal(cosines, -2)
        source = int(cosines.max(axis=1).argmax())
        if cosines.max() <= _SAME_TOPIC:
            if sizes.min() < max(_MIN_SHARE * len(contexts), _MIN_TOKENS):
                source = int(sizes.argmin())
            elif len(sums) <= most:
                break
        if sizes[source]:
            sums[cosines[source].argmax()] += sums[source]
        sums = np.delete(sums, source, axis=0)
    return unit_rows(sums)


def _contrast(members: F32x2, topics: F32x2) -> float:
    """How clearly two of the senses each have a topic, and a different one.

    The contexts of a word such as `perhaps` can be divided too, but no part holds together.
    """
    sizes, sums = members.sum(axis=1), members @ unit_rows(topics)
    # The mean cosine of two different contexts, which unlike a centre's length needs no large size.
    within = ((sums**2).sum(axis=1) - sizes) / (sizes * (sizes - 1))
    coherence, centres = np.sqrt(np.maximum(within, 0)), unit_rows(sums)
    distances = np.sqrt(np.maximum(1 - centres @ centres.T, 0))
    return float((np.minimum.outer(coherence, coherence) * distances).max())
