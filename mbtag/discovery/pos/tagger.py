"""A trigram tagger over induced classes, with a guesser for words that the text lacked."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, U8, F32x2, F64x2, I32x2, are_within, owners_of
from mbtag.base.errors import require
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.features.attributes import Attributes, form_of
from mbtag.features.vocabulary import Vocabulary, WordList
from mbtag.memory.trie import Arcs, Trie

MAX_CLASSES = 1000
MAX_CANDIDATES = 4  # classes of one word
MAX_TRANSITIONS = 1 << 22  # histories times classes
AFFIXES = ("capital", "digit", "suffix1", "suffix2", "suffix3", "suffix4")

_SHOWN_WORDS = 20


def class_names(n_classes: int) -> Symbols:
    return Symbols.of(f"C{number + 1}" for number in range(n_classes))


class _Lattice(NamedTuple):
    """An entry is a node of the lexicon, a node of the guesser, or last the sentence boundary."""

    entries: I32  # [entry + 1] its range of candidates
    classes: I32  # [candidate]
    scores: F32  # [candidate] log P(class | word) - log P(class)
    histories: I32x2  # [class before last, last class] a row of `transitions`
    transitions: F32x2  # [history, class] log probabilities


@dataclass(frozen=True)
class PosTagger:
    """Classes are numbered from the largest down. In `trigrams`, one more is the boundary."""

    kind: ClassVar[str] = "pos"

    n_classes: int
    words: Symbols  # commonest first
    nodes: I32x2  # [word] its node in `lexicon`: inside a sentence, and at the start of one
    lexicon: Trie  # of one level, with the tokens in each class
    affixes: Vocabulary
    guesser: Trie  # over AFFIXES, with the rare words in each class
    trigrams: Trie  # over the last class and the one before it, with the next class

    @cached_property
    def names(self) -> Symbols:
        return class_names(self.n_classes)

    def label(self, sentences: Sentences) -> Column:
        entries = self._entries(sentences.words.normalized(), sentences.offsets[:-1])
        longest = int(np.diff(sentences.offsets).max(initial=0))
        back = np.empty((longest + 1) * MAX_CANDIDATES**2, np.uint8)
        classes = np.empty(len(entries), np.int32)
        best = np.empty((2, MAX_CANDIDATES**2))
        _viterbi(self._lattice, sentences.offsets, entries, best, back, classes)
        return Column(classes, self.names)

    def word_list(self) -> WordList:
        """Each word with its commonest class."""
        return WordList(self.words, Column(self._main_classes, self.names))

    def describe(self) -> dict[str, Any]:
        tokens = self.lexicon.distribution(0)
        members = [np.flatnonzero(self._main_classes == c) for c in range(self.n_classes)]
        return {
            "words": self.words.size,
            "ambiguous_words": int((np.diff(self.lexicon.entries)[self.nodes[:, 0]] > 1).sum()),
            "classes": [
                {
                    "class": self.names.at(number),
                    "tokens": tokens.get(number, 0),
                    "words": len(words),
                    "commonest": " ".join(self.words.take(words[:_SHOWN_WORDS]).tolist()),
                }
                for number, words in enumerate(members)
            ],
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        column = Column.of([word]).normalized()
        entry = int(self._entries(column, np.empty(0, np.int64))[0])
        known = entry < self.lexicon.n_nodes
        trie, node = (
            (self.lexicon, entry) if known else (self.guesser, entry - self.lexicon.n_nodes)
        )
        counts = trie.distribution(node)
        return {
            "word": word,
            "known": known,
            "classes": [
                {"class": self.names.at(c), "share": counts[c] / sum(counts.values())}
                for c in sorted(counts, key=lambda c: -counts[c])
            ],
        }

    def check(self) -> None:
        require(0 < self.n_classes <= MAX_CLASSES, "number of classes")
        require(self.nodes.shape == (self.words.size, 2), "lexicon")
        require(are_within(self.nodes, self.lexicon.n_nodes, 1), "lexicon")
        for trie, first in ((self.lexicon, 1), (self.guesser, 0)):
            widths = np.diff(trie.entries)[first:]
            require(are_within(widths, MAX_CANDIDATES + 1, 1), "classes of a word")
            require(are_within(trie.classes, self.n_classes) and trie.counts.all(), "classes")
        trigrams, n_states = self.trigrams, self.n_classes + 1
        require(trigrams.n_nodes * n_states <= MAX_TRANSITIONS, "number of trigrams")
        require(are_within(trigrams.classes, n_states), "trigrams")
        require(are_within(trigrams.values, n_states), "trigrams")

    def _entries(self, words: Column, starts: I64) -> I32:
        """For each token, its entry in the lattice."""
        found = self._index.find(words.types)
        by_type = np.empty((len(found), 2), np.int32)
        by_type[found != MISSING] = self.nodes[found[found != MISSING]]
        if len(unknown := np.flatnonzero(found == MISSING)):
            spellings = words.types.take(unknown)
            cases = np.ascontiguousarray(self._attributes.table(spellings)[:-1].T)
            by_type[unknown] = self._arcs.descend(cases)[:, np.newaxis] + self.lexicon.n_nodes
            lower = self._index.find(form_of(spellings, "lower"))
            by_type[unknown[lower != MISSING], 1] = self.nodes[lower[lower != MISSING], 0]
        entries = by_type[:, 0][words.ids]
        entries[starts] = by_type[words.ids[starts], 1]
        return entries

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.words)

    @cached_property
    def _attributes(self) -> Attributes:
        return Attributes(self.affixes, AFFIXES)

    @cached_property
    def _arcs(self) -> Arcs:
        return Arcs.of(self.guesser)

    @cached_property
    def _main_classes(self) -> I32:
        lexicon = self.lexicon
        order = np.lexsort((-lexicon.counts, owners_of(lexicon.entries)))
        return lexicon.classes[order[lexicon.entries[self.nodes[:, 0]]]].astype(np.int32)

    @cached_property
    def _lattice(self) -> _Lattice:
        lexicon, guesser = self.lexicon, self.guesser
        histories, chances = _transitions(self.trigrams, self.n_classes + 1)
        ends = np.append(guesser.entries, guesser.entries[-1] + 1)[1:] + lexicon.entries[-1]
        classes = np.concatenate([lexicon.classes, guesser.classes, [self.n_classes]])
        # A word's total is the same for all its classes, so counts serve as probabilities.
        counts = np.concatenate([lexicon.counts, guesser.counts, [1]])
        return _Lattice(
            np.append(lexicon.entries, ends).astype(np.int32),
            classes.astype(np.int32),
            np.log(counts / chances[0, classes]).astype(np.float32),
            histories,
            np.log(chances),
        )


def _transitions(trigrams: Trie, n_states: int) -> tuple[I32x2, F32x2]:
    """The node for each history, and each node's distribution, smoothed as by Witten and Bell."""
    chances = np.zeros((trigrams.n_nodes, n_states), np.float32)
    chances[owners_of(trigrams.entries), trigrams.classes] = trigrams.counts
    chances[0] = (chances[0] + 1) / (chances[0] + 1).sum()
    depths, spare = trigrams.depths(), np.diff(trigrams.entries) + 1
    histories = np.zeros((n_states, n_states), np.int32)
    for depth in (1, 2):
        nodes = np.flatnonzero(depths == depth)
        parents = trigrams.parents[nodes]
        smoothed = chances[nodes] + spare[nodes, np.newaxis] * chances[parents]
        chances[nodes] = smoothed / smoothed.sum(axis=1, keepdims=True)
        if depth == 1:
            histories[:, trigrams.values[nodes]] = nodes
        else:
            histories[trigrams.values[nodes], trigrams.values[parents]] = nodes
    return histories, np.maximum(chances, np.float32(1e-30))


@kernel
def _viterbi(
    lattice: _Lattice, offsets: I64, entries: I32, best: F64x2, back: U8, out: I32
) -> None:
    """A state is a candidate for a token and one for the token before, as two digits."""
    starts, classes, wide = lattice.entries, lattice.classes, MAX_CANDIDATES
    boundary = len(starts) - 2
    for sentence in range(len(offsets) - 1):
        first, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        older = old = boundary
        best[1, 0] = 0
        for step in range(length + 1):
            new = entries[first + step] if step < length else boundary
            before, now = best[1 - step % 2], best[step % 2]
            for j in range(starts[old + 1] - starts[old]):
                for k in range(starts[new + 1] - starts[new]):
                    top, choice = -np.inf, 0
                    for i in range(starts[older + 1] - starts[older]):
                        history = lattice.histories[
                            classes[starts[older] + i], classes[starts[old] + j]
                        ]
                        score = before[i * wide + j]
                        score += lattice.transitions[history, classes[starts[new] + k]]
                        if score > top:
                            top, choice = score, i
                    now[j * wide + k] = top + lattice.scores[starts[new] + k]
                    back[(step * wide + j) * wide + k] = choice
            older, old = old, new
        j = k = 0
        for i in range(starts[older + 1] - starts[older]):
            if best[length % 2, i * wide] > best[length % 2, j * wide]:
                j = i
        for step in range(length, 0, -1):
            out[first + step - 1] = classes[starts[entries[first + step - 1]] + j]
            j, k = back[(step * wide + j) * wide + k], j
