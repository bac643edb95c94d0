"""The model: each word's candidate classes, among which its context decides."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import I32
from mbtag.base.errors import require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.discovery.meaning.contexts import Disambiguator

MAX_CLASSES = 2000

_SHOWN_WORDS = 20


@dataclass(frozen=True)
class SemanticClasses:
    """Classes are numbered from the largest down. A word's first candidate is its main class."""

    kind: ClassVar[str] = "classes"

    chooser: Disambiguator  # a prototype is a class

    @property
    def n_classes(self) -> int:
        return len(self.chooser.candidates.prototypes)

    @cached_property
    def names(self) -> Symbols:
        return Symbols.of(f"S{number}" for number in range(1, self.n_classes + 1))

    def label(self, sentences: Sentences) -> Column:
        chosen = self.chooser.choose(sentences.words, sentences.offsets)
        classes = np.append(self.chooser.candidates.rows, np.int32(MISSING))
        return Column(classes[chosen], self.names)

    def describe(self) -> dict[str, Any]:
        candidates = self.chooser.candidates
        return {
            "words": int((self.chooser.families != MISSING).sum()),
            "ambiguous_words": int((np.diff(candidates.offsets) > 1).sum()),
            "classes": [self._row(number) for number in range(self.n_classes)],
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        family = self.chooser.find(Column.of([word]))[1][0]
        classes = self.chooser.candidates.rows[self.chooser.candidates_of(family)]
        return {"word": word, "classes": [self._row(number) for number in classes]}

    def _row(self, number: int) -> dict[str, Any]:
        members = np.flatnonzero(self._main_classes == number)
        commonest = " ".join(self.chooser.words.take(members[:_SHOWN_WORDS]).tolist())
        return {"class": self.names.at(number), "words": len(members), "commonest": commonest}

    @cached_property
    def _main_classes(self) -> I32:
        offsets, rows, *_ = self.chooser.candidates
        return np.append(rows[offsets[:-1]], MISSING)[self.chooser.families]

    def check(self) -> None:
        require(self.n_classes <= MAX_CLASSES, "number of classes")
