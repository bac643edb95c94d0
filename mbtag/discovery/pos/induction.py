"""The steps from a text to its word classes, and to a tagger or word lists."""

from functools import partial

import numpy as np

from mbtag.base.arrays import I32, Flags, owners_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.discovery.pos.ambiguity import class_shares
from mbtag.discovery.pos.evidence import WordStatistics
from mbtag.discovery.pos.exchange import exchange, merge
from mbtag.discovery.pos.partitions import partition
from mbtag.discovery.pos.projection import project
from mbtag.discovery.pos.tagger import (
    AFFIXES,
    MAX_CANDIDATES,
    MAX_TRANSITIONS,
    PosTagger,
    class_names,
)
from mbtag.discovery.text import RawText
from mbtag.features.attributes import Attributes
from mbtag.features.vocabulary import Vocabulary, WordList
from mbtag.graphs.counting import add_up, count_pairs, shifted
from mbtag.graphs.graph import Graph, Sparse
from mbtag.memory.trie import Trie, build

_MAX_CLUSTERS = 400  # before merging, whose time is quadratic
_FINE_ROUNDS = 3
_COARSE_ROUNDS = 4
_LISTED = 4  # the frequency from which a word that only the corpus has is listed
_RARE = 10  # words up to this frequency teach the guesser
_MIN_WORDS = 5  # with an affix, for the guesser to keep it
_RESOLUTION = 10  # the least total of a word's counts, so that shares survive rounding


def induce_tagger(text: RawText, seed: int, n_classes: int | None) -> PosTagger:
    evidence = WordStatistics.of(text)
    clusters = _clusters(evidence, seed, n_classes or 30)
    classes = exchange(evidence, merge(evidence, clusters, n_classes), _COARSE_ROUNDS)
    shares = class_shares(evidence, classes)
    affixes, guesser = _guesser(evidence, classes)
    return PosTagger(
        n_classes=int(classes.max()) + 1,
        words=text.words,
        nodes=evidence.numbers + np.int32(1),
        lexicon=_lexicon(evidence, shares),
        affixes=affixes,
        guesser=guesser,
        trigrams=_trigrams(evidence.text, classes),
    )


def induce_word_lists(text: RawText, n_own: int, tags: Column | None, seed: int) -> list[WordList]:
    """The text starts with a corpus of `n_own` tokens, which may have `tags`."""
    evidence = WordStatistics.of(text)
    clusters = _clusters(evidence, seed, 100)
    classes = exchange(evidence, merge(evidence, clusters, 45), _COARSE_ROUNDS)
    names = class_names(clusters.max() + 1)
    columns = [Column(classes, names), Column(clusters, names)]
    if tags is not None:
        columns += project(evidence, classes, clusters, tags)
    # Many words of new text will not be listed, so the corpus's rarest must not be either.
    own = np.bincount(text.whole.words.ids[:n_own], minlength=text.words.size)
    listed = np.flatnonzero((text.frequencies > own) | (own >= _LISTED))
    words = text.words.take(listed)
    return [WordList(words, column.take(evidence.numbers[listed, 0])) for column in columns]


def _clusters(evidence: WordStatistics, seed: int, at_least: int) -> I32:
    clusters = partition(evidence, seed, at_least, max(at_least, _MAX_CLUSTERS))
    return exchange(evidence, clusters, _FINE_ROUNDS)


def _lexicon(evidence: WordStatistics, shares: Graph) -> Trie:
    words = shares.sources()
    totals = np.maximum(evidence.frequencies, _RESOLUTION * (shares.degrees() > 1))
    counts = shares.weights / np.bincount(words, shares.weights)[words] * totals[words]
    repeats = np.maximum(np.rint(counts), 1).astype(np.int32)
    return build(words[np.newaxis], shares.targets, shares.targets.max() + 1, repeats)[0]


def _guesser(evidence: WordStatistics, classes: I32) -> tuple[Vocabulary, Trie]:
    """A trie of the rare words' affixes, with the commonest classes at each node."""
    frequencies = evidence.frequencies
    rare = np.flatnonzero(frequencies <= max(_RARE, frequencies[-1]))
    words = evidence.text.words.take(rare)
    affixes, _ = Vocabulary.empty().including(Attributes(Vocabulary.empty(), AFFIXES).forms(words))
    cases = np.ascontiguousarray(Attributes(affixes, AFFIXES).table(words)[:-1].T)
    trie = build(cases, classes[rare], classes.max() + 1)[0]
    trie = trie.pruned(trie.totals() >= _MIN_WORDS)[0]
    nodes = owners_of(trie.entries)
    places = np.empty(len(nodes), np.int64)
    places[np.lexsort((-trie.counts, nodes))] = np.arange(len(nodes)) - trie.entries[nodes]
    trie = _with_entries(trie, places < MAX_CANDIDATES)
    kept, values = Vocabulary.empty().including(affixes.strings.take(trie.values))
    return kept, trie._replace(values=values)


def _with_entries(trie: Trie, kept: Flags) -> Trie:
    entries = np.append(0, np.cumsum(kept))[trie.entries].astype(np.int32)
    return trie._replace(entries=entries, classes=trie.classes[kept], counts=trie.counts[kept])


def _trigrams(text: RawText, classes: I32) -> Trie:
    """The trigrams of the words' main classes, without the rarest histories if there are many."""
    n_states = int(classes.max()) + 2
    counts = add_up(partial(_count_trigrams, classes=classes), text).tocoo()
    cases = np.array(divmod(counts.row, n_states), np.int32)
    trie = build(cases, counts.col.astype(np.int32), n_states, counts.data.astype(np.int32))[0]
    wanted = np.zeros(trie.n_nodes, bool)
    wanted[np.argsort(-trie.totals(), kind="stable")[: MAX_TRANSITIONS // n_states]] = True
    return trie.pruned(wanted)[0]


def _count_trigrams(batch: Sentences, classes: I32) -> Sparse:
    """`counts[history, class]`. A history is the last class and the one before, as two digits."""
    tags, boundary, ends = classes[batch.words.ids], classes.max() + 1, batch.offsets[1:] - 1
    last, earlier = (shifted(tags, batch.offsets, offset, boundary) for offset in (-1, -2))
    histories = np.append(last, tags[ends]) * (boundary + 1) + np.append(earlier, last[ends])
    following = np.append(tags, np.full(len(ends), boundary))
    return count_pairs(histories, following, ((boundary + 1) ** 2, boundary + 1))
