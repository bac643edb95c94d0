"""The model: a vector for each word, and the contexts that are significant for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array, F32x2, Flags, are_offsets, are_within
from mbtag.base.errors import DataError, require
from mbtag.base.parallel import slices
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.discovery.meaning.contexts import I8x2
from mbtag.discovery.pos.tagger import MAX_CLASSES, class_names
from mbtag.features.attributes import find_lowered
from mbtag.graphs.graph import Graph
from mbtag.graphs.similarity import cosine_graph, unit_rows

# How each kind of context is shown, in the order of their numbers. `_` is the word itself.
CONTEXTS = ("{} _", "_ {}", "{} * _", "_ * {}", "_ ~ {}")

_SIDES = {"left": 0, "right": 1}  # their places in CONTEXTS
_SHOWN_CONTEXTS = 5
_SHOWN_NEIGHBOURS = 8  # of one word class
_SHOWN_WORDS = 20
_WORDS_AT_ONCE = 256
_NOT_YET = -2


@dataclass(frozen=True)
class Thesaurus:
    """Words are numbered from the commonest down. A content word's label is its nearest word."""

    kind: ClassVar[str] = "thesaurus"

    forms: Symbols  # in lower case
    entries: I32  # [form] its word
    words: Symbols  # as they are most often written
    frequencies: I64  # [word]
    content: Flags  # [word] whether it is a content word
    word_classes: I32  # [word] its commonest induced part of speech
    vectors: I8x2  # [word, dimension]
    contexts: Graph  # from a word to `kind of context * number of words + other word`, by G2

    def find(self, words: Column) -> I32:
        """For each token, whatever its case, the number of its word or MISSING."""
        return np.append(self.entries, np.int32(MISSING))[find_lowered(self._index, words)]

    @cached_property
    def unit_vectors(self) -> F32x2:
        return unit_rows(self.vectors)

    def similarities(self, some: Sequence[str], others: Sequence[str]) -> F32:
        """The cosine of each pair of words. It is NaN if the thesaurus lacks either."""
        firsts, seconds = self.find(Column.of(some)), self.find(Column.of(others))
        cosines = np.einsum("ij,ij->i", self.unit_vectors[firsts], self.unit_vectors[seconds])
        cosines[(firsts == MISSING) | (seconds == MISSING)] = np.nan
        return cosines

    def graph(self, n_nearest: int, words: Array | None = None) -> Graph:
        """Arcs from each word to its nearest. Among some `words`, node i is `words[i]`."""
        return cosine_graph(self.vectors if words is None else self.vectors[words], n_nearest)

    def nearest(self, word: int, n_nearest: int) -> tuple[Array, F32]:
        """The most similar words and their cosines."""
        cosines = self._cosines(np.array([word]))[0]
        order = np.argsort(-cosines, kind="stable")[:n_nearest]
        order = order[cosines[order] > 0]
        return order, cosines[order]

    def label(self, sentences: Sentences) -> Column:
        words = self.find(sentences.words)
        new = np.unique(words[self._labels[words] == _NOT_YET])
        for block in slices(len(new), _WORDS_AT_ONCE):
            cosines = self._cosines(new[block])
            best = cosines.argmax(axis=1)
            self._labels[new[block]] = np.where(cosines.max(axis=1) > 0, best, MISSING)
        return Column(self._labels[words], self.words)

    def describe(self) -> dict[str, Any]:
        content = np.flatnonzero(self.content)
        shown = content[len(content) // 100 :][:_SHOWN_WORDS]  # the commonest tell the least
        return {
            "words": self.words.size,
            "dimensions": self.vectors.shape[1],
            "examples": [
                {"word": self.words.at(word), "similar": self._spelled(self.nearest(word, 8)[0])}
                for word in shown
            ],
        }

    def describe_word(self, word: str, n_nearest: int = 10) -> dict[str, Any]:
        number = int(self.find(Column.of([word]))[0])
        if number == MISSING:
            raise DataError(
                f"the thesaurus lacks {word!r}; it has the {self.words.size:,} commonest words "
                "of its text"
            )
        return {
            "word": self.words.at(number),
            "count": int(self.frequencies[number]),
            "similar": [
                {
                    "word": self.words.at(other),
                    "similarity": round(float(cosine), 4),
                    "shared_contexts": self._shared_contexts(number, other),
                }
                for other, cosine in zip(*self.nearest(number, n_nearest), strict=True)
            ],
            "neighbours": [row for side in _SIDES for row in self._neighbours(number, side)],
        }

    def check(self) -> None:
        n_words, (offsets, targets, weights) = self.words.size, self.contexts
        by_word = self.frequencies, self.content, self.word_classes, self.vectors, offsets[1:]
        require(n_words > 0 and all(len(array) == n_words for array in by_word), "word list")
        require(self.forms.size == len(self.entries) and are_within(self.entries, n_words), "forms")
        require(are_within(self.word_classes, MAX_CLASSES), "word classes")
        require(are_offsets(offsets, len(targets)) and len(targets) == len(weights), "contexts")
        require(are_within(targets, len(CONTEXTS) * n_words), "contexts")
        require(np.isfinite(weights).all(), "contexts")

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.forms)

    @cached_property
    def _labels(self) -> I32:
        """Filled as words are met, since all pairs would take longer than the rest of learning."""
        return np.append(np.where(self.content, _NOT_YET, MISSING), MISSING).astype(np.int32)

    @cached_property
    def _whole_vectors(self) -> tuple[F32x2, F32]:
        """And their lengths. Sums of whole numbers are exact, however BLAS divides them."""
        vectors = self.vectors.astype(np.float32)
        return vectors, np.maximum(np.linalg.norm(vectors, axis=1), 1)

    def _cosines(self, words: Array) -> F32x2:
        """Of some words with all words, but 0 with themselves."""
        vectors, lengths = self._whole_vectors
        cosines = vectors[words] @ vectors.T
        cosines /= lengths
        cosines /= lengths[words, np.newaxis]
        cosines[np.arange(len(words)), words] = 0
        return cosines

    def _spelled(self, words: Array) -> list[str]:
        return self.words.take(words).tolist()

    def _shared_contexts(self, word: int, other: int) -> list[str]:
        """Those that are the most significant for both words, each with a different word."""
        own, own_weights = self.contexts.neighbours(word)
        others, other_weights = self.contexts.neighbours(other)
        shared, in_own, in_other = np.intersect1d(own, others, return_indices=True)
        order = np.argsort(-np.minimum(own_weights[in_own], other_weights[in_other]), kind="stable")
        shown: dict[int, str] = {}
        for context in shared[order].tolist():
            kind, neighbour = divmod(context, self.words.size)
            shown.setdefault(neighbour, CONTEXTS[kind].format(self.words.at(neighbour)))
        # Function words and punctuation show grammar, and say little of meaning.
        telling_first = sorted(shown, key=lambda neighbour: not self.content[neighbour])
        return [shown[neighbour] for neighbour in telling_first[:_SHOWN_CONTEXTS]]

    def _neighbours(self, word: int, side: str) -> list[dict[str, Any]]:
        """A row for each word class, the one with the most significant neighbour first."""
        kinds, words = np.divmod(self.contexts.neighbours(word)[0], self.words.size)
        words = words[kinds == _SIDES[side]]
        classes, names = self.word_classes[words], class_names(MAX_CLASSES)
        return [
            {
                "side": side,
                "class": names.at(number),
                "words": self._spelled(words[classes == number][:_SHOWN_NEIGHBOURS]),
            }
            for number in dict.fromkeys(classes.tolist())
        ]
