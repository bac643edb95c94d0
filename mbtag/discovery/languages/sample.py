"""The sentences from which languages are learnt, as matrices."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array, F32x2, offsets_of, owners_of
from mbtag.base.errors import DataError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, intern
from mbtag.discovery.languages.identifier import (
    FIRST_WORD,
    ORDER,
    Scores,
    ngrams,
    node_scores,
    telling_words,
    word_scores,
)
from mbtag.discovery.text import RawText
from mbtag.graphs.counting import count_pairs
from mbtag.graphs.graph import Sparse
from mbtag.memory.trie import ROOT, Arcs, Trie, build

_MAX_TOKENS = 1_500_000
_MAX_NODES = 200_000
_MIN_WORDS = 5  # without capitals, in a sentence to learn from


class SentenceSample(NamedTuple):
    drawn: Sentences  # from the text, in random order
    sentences: Sentences  # those that are distinct prose, with only their telling words
    tokens: Sparse  # [sentence, word] weights
    trie: Trie  # of the n-grams and words that recur
    depths: I32  # [node]
    places: Sparse  # [word, node] the deepest node of each place, and the word's own
    lengths: I64  # [word] its places

    @staticmethod
    def of(text: RawText, random: np.random.Generator) -> "SentenceSample":
        from scipy.sparse import csr_array

        order = random.permutation(text.whole.n_sentences)
        sizes = np.cumsum(np.diff(text.whole.offsets)[order])
        drawn = text.whole.take(order[: np.searchsorted(sizes, _MAX_TOKENS) + 1])
        sentences, weights = _distinct(drawn)
        shape = sentences.n_sentences, sentences.words.types.size
        tokens = csr_array((weights, sentences.words.ids.copy(), sentences.offsets.copy()), shape)
        tokens.sum_duplicates()
        trie, places, lengths = _features(sentences.words)
        return SentenceSample(drawn, sentences, tokens, trie, trie.depths(), places, lengths)

    @property
    def weights(self) -> F32:
        """The total of each sentence's words."""
        return self.tokens.sum(axis=1)

    def word_counts(self, languages: Array, n_languages: int) -> Sparse:
        """`counts[language, word]`, by weight. Sentences whose language is MISSING are left out."""
        members = count_pairs(languages, np.arange(len(languages)), (n_languages, len(languages)))
        return members.astype(np.float32) @ self.tokens

    def node_counts(self, languages: Array, n_languages: int) -> F32x2:
        """`counts[node, language]`, each with those of the nodes below it."""
        counts = (self.word_counts(languages, n_languages) @ self.places).T.toarray(order="C")
        for depth in range(ORDER, 1, -1):
            nodes = np.flatnonzero(self.depths == depth)
            parents = self.trie.parents[nodes]
            firsts = np.flatnonzero(np.diff(parents, prepend=-1))
            counts[parents[firsts]] += np.add.reduceat(counts[nodes], firsts)
        counts[ROOT] = 0
        return counts

    def scores(self, counts: F32x2, sentences: slice) -> Scores:
        """What a model with these node counts says of some sentences."""
        tokens = self.tokens[sentences]
        words = np.flatnonzero(np.bincount(tokens.indices))
        sums = self.places[words] @ node_scores(self.trie, self.depths, counts)
        tokens = tokens[:, words]
        return Scores(*(tokens @ scores for scores in word_scores(sums, self.lengths[words])))


def _distinct(drawn: Sentences) -> tuple[Sentences, F32]:
    """Boilerplate must count once, or its words would be the most significant of all."""
    words, weights = telling_words(drawn.words.types)
    ids = drawn.words.mapped(words.ids)
    telling = ids != MISSING
    if not telling.any():
        raise DataError("the text has no words made of letters, so it shows no language")
    offsets = np.unique(offsets_of(telling)[drawn.offsets])
    every = Sentences(offsets, Column(ids[telling], words.types))
    same = intern(every.words.ids.view(np.uint8), 4 * offsets[:-1], 4 * offsets[1:])
    firsts = np.unique(same.ids, return_index=True)[1]
    weights = weights[drawn.words.ids[telling]]
    # Headings, addresses and lists of names would pass for languages of their own.
    plain = np.diff(offsets_of(weights == 1)[offsets])[firsts]
    prose = firsts[plain >= min(_MIN_WORDS, np.median(plain))]
    return every.take(prose), weights[every.tokens_of(prose)]


def _features(words: Column) -> tuple[Trie, Sparse, I64]:
    letters, offsets = ngrams(words.types)
    whole = np.full((ORDER, words.types.size), MISSING, np.int32)
    whole[0] = FIRST_WORD + np.arange(words.types.size)
    cases = np.hstack([letters, whole])
    owners = np.append(owners_of(offsets), np.arange(words.types.size))
    repeats = words.frequencies().astype(np.int32)[owners]
    trie = build(cases, np.zeros(len(owners), np.int32), 1, repeats)[0]
    totals = trie.totals()
    least = np.sort(totals)[-_MAX_NODES] if len(totals) > _MAX_NODES else 1
    trie = trie.pruned(totals > least)[0]
    places = count_pairs(owners, Arcs.of(trie).descend(cases), (words.types.size, trie.n_nodes))
    return trie, places.astype(np.float32), np.diff(offsets)
