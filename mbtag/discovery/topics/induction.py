"""Link each sentence or document to the most similar ones, and cluster by Chinese Whispers."""

import numpy as np

from mbtag.base.arrays import I32, Array, F32x2, owners_of
from mbtag.base.errors import DataError
from mbtag.base.symbols import MISSING, Symbols
from mbtag.discovery.meaning.vectors import VectorWords
from mbtag.discovery.text import FILE, RawText
from mbtag.discovery.topics.model import Topics
from mbtag.graphs.cooccurrence import significant
from mbtag.graphs.counting import count_pairs
from mbtag.graphs.graph import Graph, Sparse
from mbtag.graphs.similarity import cosine_graph, unit_rows
from mbtag.graphs.whispers import by_size, chinese_whispers

_DIMENSIONS = 96
_MAX_NODES = 15_000  # the graph takes quadratic time
_MIN_WORDS = 5  # distinct content words in a node; fewer show no topic
_MIN_SHARE = 0.002  # of the nodes, in a topic
_MAX_SHARE = 0.2  # of the nodes, among the neighbours of one; a few files need few links
_SWALLOWING = 0.75  # of the nodes, in one cluster
_MIN_NEIGHBOURS = 4
_NAME_WORDS = 3
_KEYWORDS = 12


def induce(text: RawText, seed: int, by_file: bool, n_neighbours: int) -> Topics:
    lexicon = VectorWords.of(text)
    words, size = lexicon.text.whole.words.ids, lexicon.text.words.size
    nodes = text.whole.columns[FILE].ids if by_file else owners_of(text.whole.offsets)
    telling = lexicon.content & (np.arange(size) >= lexicon.n_common)
    words = np.where(telling[words], words, np.int32(MISSING))
    counts = _sample(count_pairs(nodes, words, (int(nodes.max()) + 1, size)), seed)
    n_nodes = counts.shape[0]
    if by_file and n_nodes < 2:
        raise DataError("--nodes files needs several files with words; name one for each document")

    weighted = counts.astype(np.float32)
    rarity = np.log((n_nodes + 1) / (np.bincount(counts.indices, minlength=size) + 0.5))
    weighted.data = (np.log1p(weighted.data) * rarity[weighted.indices]).astype(np.float32)
    # Through word vectors, two sentences can be similar without a word in common.
    vectors = unit_rows(weighted @ lexicon.topics(_DIMENSIONS, seed))
    n_neighbours = min(n_neighbours, max(int(_MAX_SHARE * n_nodes), 1))
    topics = _clustered(vectors, n_neighbours, seed)
    sizes = np.bincount(topics)
    n_topics = max(int((sizes >= _MIN_SHARE * n_nodes).sum()), 1)
    topics[topics >= n_topics] = MISSING

    if not by_file:
        counts.data[:] = 1  # a word that one sentence repeats says no more about its topic
    keywords, votes = _keywords(counts, topics, n_topics)
    spellings = lexicon.spellings(text)
    listed = [
        spellings.take(keywords.neighbours(t)[0][:_KEYWORDS]).tolist() for t in range(n_topics)
    ]
    voting = np.flatnonzero(votes.degrees())
    return Topics(
        names=Symbols.of(_names(listed)),
        keywords=Symbols.of(map(" ".join, listed)),
        shares=(sizes[:n_topics] / n_nodes).astype(np.float32),
        words=lexicon.text.words.take(voting),
        votes=Graph.of(votes.matrix(n_topics)[voting]),
    )


def _clustered(vectors: F32x2, n_neighbours: int, seed: int) -> I32:
    """Where topics shade into each other, one cluster swallows them. It gets a sparser graph."""
    graph = cosine_graph(vectors - vectors.mean(axis=0), n_neighbours).undirected()
    topics = chinese_whispers(graph, seed, "lin", undirected=True)
    largest = topics == 0
    if largest.mean() > _SWALLOWING and n_neighbours > _MIN_NEIGHBOURS:
        topics[largest] = len(topics) + _clustered(vectors[largest], 3 * n_neighbours // 4, seed)
    return by_size(topics)


def _sample(counts: Sparse, seed: int) -> Sparse:
    """The rows of some nodes that have enough words."""
    lengths = np.diff(counts.indptr)
    nodes = np.flatnonzero(lengths >= min(_MIN_WORDS, np.median(lengths)))
    return counts[np.random.default_rng(seed).permutation(nodes)[:_MAX_NODES]]


def _keywords(counts: Sparse, topics: I32, n_topics: int) -> tuple[Graph, Graph]:
    """Each topic's significant words by G2, and the same arcs from the words, weighted by PMI."""
    members = count_pairs(topics, np.arange(len(topics)), (n_topics, len(topics)))
    table = members @ counts
    keywords = significant(table)
    sources, words = keywords.sources(), keywords.targets
    both: Array = table.toarray()[sources, words]
    expected = table.sum(axis=1)[sources] * table.sum(axis=0)[words] / max(table.sum(), 1)
    # Smoothed, since a word seen twice has a high PMI by luck.
    pmi = np.log((both + 1) / (expected + 1)).astype(np.float32)
    return keywords, Graph.of(keywords._replace(weights=pmi).matrix(counts.shape[1]).T)


def _names(keywords: list[list[str]]) -> list[str]:
    """A topic with no significant words, or with those of a larger one, is named by its number."""
    names: list[str] = []
    for number, words in enumerate(keywords, 1):
        name = "_".join(words[:_NAME_WORDS])
        names.append(name if name and name not in names else f"T{number}")
    return names
