"""The model: it turns tokens into units, chunks those, and nests the chunks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from mbtag.base.arrays import I32, F64x2, Flags, I32x2, are_within
from mbtag.base.errors import require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.discovery.brackets import chunker, trees
from mbtag.discovery.brackets.punctuation import BREAK, WORD, marks_of
from mbtag.discovery.pos.tagger import PosTagger
from mbtag.features.attributes import find_lowered

Branching = Literal["right", "left"]

_SHOWN_WORDS = 4


@dataclass(frozen=True)
class ChunkerAlphabet:
    """What the chunker sees of a token: 0 for punctuation, a common word itself, or its class."""

    pos: PosTagger
    words: Symbols  # in lower case

    @property
    def size(self) -> int:
        return 1 + self.words.size + self.pos.n_classes

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.words)

    def of(self, sentences: Sentences) -> tuple[I32, Flags]:
        """For each token, its unit, and whether it ends a stretch."""
        words = sentences.words.normalized()
        own = find_lowered(self._index, words)
        units = 1 + np.where(own != MISSING, own, self.pos.label(sentences).ids + self.words.size)
        marks = marks_of(words.types)[words.ids]
        return np.where(marks != WORD, chunker.STOP, units).astype(np.int32), marks == BREAK

    def names(self) -> list[str]:
        classes = [
            f"{row['class']} ({' '.join(row['commonest'].split(' ')[:_SHOWN_WORDS])})"
            for row in self.pos.describe()["classes"]
        ]
        return ["", *self.words.tolist(), *classes]


@dataclass(frozen=True)
class Brackets:
    kind: ClassVar[str] = "brackets"

    units: ChunkerAlphabet
    steps: F64x2  # [unit, state * 4 + next state] the chunker's weights
    branching: Branching
    pairs: I32x2  # [rank] the two units that are most often joined, and how often; for `inspect`

    def label(self, sentences: Sentences) -> Column:
        units, breaks = self.units.of(sentences)
        joined = chunker.joined(self.steps, units, sentences.offsets)
        are_words = units != chunker.STOP
        return trees.column(sentences.offsets, are_words, breaks, joined, self.branching == "left")

    def describe(self) -> dict[str, Any]:
        names = self.units.names()
        return {
            "branching": self.branching,
            "word_classes": self.units.pos.n_classes,
            "common_words": self.units.words.size,
            "commonest_joins": [
                {"first": names[first], "second": names[second], "count": count}
                for first, second, count in self.pairs.tolist()
            ],
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        unit = self.units.of(Sentences.of([[word]]))[0][0]
        names = self.units.names()
        return {
            "word": word,
            "seen_as": names[unit] or "punctuation",
            "joins_after": [names[first] for first, second, _ in self.pairs if second == unit],
            "joins_before": [names[second] for first, second, _ in self.pairs if first == unit],
        }

    def check(self) -> None:
        require(self.steps.shape == (self.units.size, chunker.N_STATES**2), "chunker")
        require(are_within(self.steps, 2), "chunker")
        require(self.pairs.shape[1] == 3, "joins")
        require(are_within(self.pairs[:, :2], self.units.size), "joins")
