"""Name the language of each sentence: naive Bayes over its words and their letter n-grams."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array, F32x2, I32x2, are_within, offsets_of, owners_of
from mbtag.base.errors import require
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols, distinct
from mbtag.features.attributes import form_of
from mbtag.features.letters import CAPITAL, DIGIT, KIND, UNCASED, character_table
from mbtag.memory.trie import ROOT, Arcs, Trie

MAX_LANGUAGES = 200
MAX_CELLS = 1 << 26  # nodes times languages
ORDER = 4  # letters in the longest n-gram
FIRST_WORD = 0x110000  # in the trie, a word's value is this plus its id; letters are code points

_EDGE = ord(" ")
_SMOOTHING = 0.1
_WORD_WEIGHT = 3.0  # a whole word counts as this many n-grams
_CAPITAL_WEIGHT = 0.3  # names travel between languages
_MAX_AGAINST = 12.0  # what one word, such as a loan, can take from a language
_MIN_LEAD = 1.0
# A sentence is in no known language if its likelihood is below this share of the usual one, even
# with an allowance that spares short sentences.
_STRANGE, _ALLOWANCE = 0.85, 2.5
_SHOWN_WORDS = 12


def _letters(words: Symbols) -> tuple[Array, I64]:
    """The words' code points, and the range of each word."""
    codes = np.frombuffer(words.data.tobytes().decode().encode("utf-32-le"), np.int32)
    return codes, offsets_of((words.data & 0xC0) != 0x80)[words.offsets]


def telling_words(types: Symbols) -> tuple[Column, F32]:
    """Each type in lower case, and its weight. One with digits or without letters is MISSING."""
    codes, offsets = _letters(types)
    kinds = character_table(types.data)[codes, KIND]
    letters, digits, capitals = (
        np.diff(offsets_of(flags)[offsets]) > 0
        for flags in (kinds <= UNCASED, kinds == DIGIT, kinds == CAPITAL)
    )
    telling = letters & ~digits
    lower = distinct(form_of(types, "lower"))
    words = Column(np.where(telling, lower.ids, np.int32(MISSING)), lower.types)
    return words, np.where(capitals, _CAPITAL_WEIGHT, 1).astype(np.float32) * telling


def ngrams(words: Symbols) -> tuple[I32x2, I64]:
    """A case for each place in each word, whose edges count as letters, and each word's range."""
    codes, offsets = _letters(words)
    codes = np.insert(codes, np.concatenate([offsets[:-1], offsets[1:]]), _EDGE)
    offsets = offsets + 2 * np.arange(len(offsets))
    n_left = np.repeat(offsets[1:], np.diff(offsets)) - np.arange(len(codes))
    cases = [np.where(n_left > i, np.roll(codes, -i), np.int32(MISSING)) for i in range(ORDER)]
    return np.array(cases, np.int32), offsets


class Scores(NamedTuple):
    """For each of some items and each language. Both add up, from places to sentences."""

    votes: F32x2
    likelihoods: F32x2


def node_scores(trie: Trie, depths: I32, counts: F32x2) -> F32x2:
    """`scores[node, language]` for a place whose longest known n-gram is that node, or a word."""
    is_word = trie.values >= FIRST_WORD
    scores = np.empty(counts.shape, np.float32)
    for level, nodes in enumerate([is_word, *((depths == d + 1) & ~is_word for d in range(ORDER))]):
        own = counts[nodes]
        # Smoothing by shares, not counts, gives large and small languages the same floor.
        totals = own.sum(axis=0) + 1
        floor = np.float32(_SMOOTHING / (len(own) + 100))
        scores[nodes] = np.log1p(own / (totals * floor))
        if level:
            scores[ROOT] = 0
            scores[nodes] += scores[trie.parents[nodes]]
    scores[is_word] *= _WORD_WEIGHT
    return scores


def word_scores(sums: F32x2, lengths: Array) -> Scores:
    """From the sums of `node_scores` over each word's places and the word itself."""
    tempered = sums / np.sqrt(lengths, dtype=np.float32)[:, np.newaxis]
    votes = np.maximum(tempered - tempered.max(axis=1, keepdims=True), np.float32(-_MAX_AGAINST))
    return Scores(votes, sums / (ORDER * lengths[:, np.newaxis]).astype(np.float32))


def decide(sums: Scores, weights: Array, usual: Array) -> I32:
    """The language of each sentence, or MISSING, from the weighted sums over its words."""
    best, rows = sums.votes.argmax(axis=1), np.arange(len(weights))
    close = (sums.votes > sums.votes[rows, best, np.newaxis] - _MIN_LEAD).sum(axis=1) > 1
    strange = sums.likelihoods[rows, best] < (usual[best] * _STRANGE) * weights - _ALLOWANCE
    return np.where(close | strange | (weights == 0), MISSING, best).astype(np.int32)


@dataclass(frozen=True)
class LanguageIdentifier:
    """Languages are numbered from the largest down."""

    kind: ClassVar[str] = "languages"

    words: Symbols  # in lower case
    trie: Trie  # n-grams and words, with their counts in each language
    shares: F32  # [language] of the sentences
    usual: F32  # [language] the median likelihood of a sentence, for each word

    @cached_property
    def names(self) -> Symbols:
        return Symbols.of(f"L{number + 1}" for number in range(len(self.shares)))

    def label(self, sentences: Sentences) -> Column:
        languages = self.identify(sentences)
        return Column(np.repeat(languages, np.diff(sentences.offsets)), self.names)

    def identify(self, sentences: Sentences) -> I32:
        """For each sentence, its language or MISSING."""
        if not sentences.n_tokens:
            return np.empty(0, np.int32)
        ids, types = sentences.words.normalized()
        words, weights = telling_words(types)
        by_type = [scores[words.ids] for scores in self._score(words.types)]
        table = np.hstack([*by_type, np.ones((len(weights), 1), "f")]) * weights[:, np.newaxis]
        sums = _sums(table, ids, sentences.offsets)
        return decide(Scores(*np.hsplit(sums[:, :-1], 2)), sums[:, -1], self.usual)

    def describe(self) -> dict[str, Any]:
        counts = self._counts[self._word_nodes]
        return {
            "undecided": max(1 - float(self.shares.sum()), 0.0),
            "languages": [
                {"language": name, "share": share, "commonest": self._commonest(column)}
                for name, share, column in zip(
                    self.names.tolist(), self.shares.tolist(), counts.T, strict=True
                )
            ],
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        words, _ = telling_words(Column.of([word]).normalized().types)
        known = self._index.find(words.types)[0]
        votes = self._score(words.types).votes[0]
        if words.ids[0] == MISSING:
            votes = np.zeros_like(votes)
        counts = self._counts[self._word_nodes[known]] if known != MISSING else np.zeros_like(votes)
        return {
            "word": word,
            "known": bool(known != MISSING),
            "languages": [
                {"language": self.names.at(i), "count": int(counts[i]), "vote": float(votes[i])}
                for i in np.argsort(-votes, kind="stable").tolist()
            ],
        }

    def check(self) -> None:
        trie, n_languages = self.trie, len(self.shares)
        require(0 < n_languages == len(self.usual) <= MAX_LANGUAGES, "number of languages")
        require(np.isfinite(self.shares).all() and np.isfinite(self.usual).all(), "languages")
        require(trie.n_nodes * n_languages <= MAX_CELLS, "number of n-grams")
        require(are_within(trie.classes, n_languages) and trie.depths().max() <= ORDER, "n-grams")
        listed = trie.values[self._word_nodes] - FIRST_WORD
        require(np.array_equal(listed, np.arange(self.words.size)), "words")

    def _commonest(self, counts: Array) -> str:
        words = np.argsort(-counts, kind="stable")[:_SHOWN_WORDS]
        return " ".join(self.words.take(words[counts[words] > 0]).tolist())

    def _score(self, words: Symbols) -> Scores:
        cases, offsets = ngrams(words)
        sums = _sums(self._node_scores, self._arcs.descend(cases), offsets)
        sums += self._node_scores[np.append(self._word_nodes, ROOT)[self._index.find(words)]]
        return word_scores(sums, np.diff(offsets))

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.words)

    @cached_property
    def _arcs(self) -> Arcs:
        return Arcs.of(self.trie)

    @cached_property
    def _word_nodes(self) -> I64:
        return np.flatnonzero(self.trie.values >= FIRST_WORD)

    @cached_property
    def _counts(self) -> F32x2:
        counts = np.zeros((self.trie.n_nodes, len(self.shares)), np.float32)
        counts[owners_of(self.trie.entries), self.trie.classes] = self.trie.counts
        return counts

    @cached_property
    def _node_scores(self) -> F32x2:
        return node_scores(self.trie, self.trie.depths(), self._counts)


def _sums(table: F32x2, rows: I32, offsets: I64) -> F32x2:
    """For each range of `rows`, the sum of those rows of `table`."""
    # A sparse product is as fast, but `tag` would have to wait for the import of scipy.
    sums = np.zeros((len(offsets) - 1, table.shape[1]), np.float32)
    _add_rows(table, rows, offsets, sums)
    return sums


@kernel
def _add_rows(table: F32x2, rows: I32, offsets: I64, sums: F32x2) -> None:
    """Add to `sums[i]` the rows of `table` that `rows[offsets[i]:offsets[i + 1]]` names."""
    for item in range(len(sums)):
        for row in rows[offsets[item] : offsets[item + 1]]:
            for column in range(table.shape[1]):
                sums[item, column] += table[row, column]
