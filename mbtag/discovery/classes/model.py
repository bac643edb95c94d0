"""The model: each word's candidate classes, among which its context decides."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import I32
from mbtag.base.errors import require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols, distinct
from mbtag.discovery.meaning.contexts import Disambiguator

MAX_CLASSES = 2000

_SHOWN_WORDS = 10


@dataclass(frozen=True)
class SemanticClasses:
    """Classes are numbered from the largest down. A word's first candidate is its main class."""

    kind: ClassVar[str] = "classes"

    chooser: Disambiguator  # a prototype is a class
    class_names: Symbols | None = None  # [class] may repeat; in older files they are S1, S2...
    spellings: Symbols | None = None  # [word] in its usual case; older files lack this

    @property
    def n_classes(self) -> int:
        return len(self.chooser.candidates.prototypes)

    @cached_property
    def names(self) -> Symbols:
        if self.class_names is not None:
            return self.class_names
        return Symbols.of(f"S{number}" for number in range(1, self.n_classes + 1))

    def label(self, sentences: Sentences) -> Column:
        chosen = self.chooser.choose(sentences.words, sentences.offsets)
        labels = self._labels
        by_candidate = np.append(labels.ids[self.chooser.candidates.rows], np.int32(MISSING))
        return Column(by_candidate[chosen], labels.types)

    def classes_called(self, name: str) -> list[int]:
        """Those with this name, or else the main class of this word."""
        words = Column.of([name]).normalized()
        names, word = self.names.tolist(), self.chooser.find(words)[0][0]
        if found := [number for number, own in enumerate(names) if own == words.types.at(0)]:
            return found
        is_member = word != MISSING and self._main_classes[word] != MISSING
        return [int(self._main_classes[word])] if is_member else []

    def renamed(self, names: Mapping[int, str]) -> "SemanticClasses":
        new = (names.get(number, old) for number, old in enumerate(self.names.tolist()))
        return replace(self, class_names=Symbols.of(new))

    def describe(self) -> dict[str, Any]:
        candidates = self.chooser.candidates
        return {
            "words": int((self.chooser.families != MISSING).sum()),
            "ambiguous_words": int((np.diff(candidates.offsets) > 1).sum()),
            "classes": [self._row(number) for number in range(self.n_classes)],
            "members": self._members(range(self.n_classes)),
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        family = self.chooser.find(Column.of([word]))[1][0]
        classes = self.chooser.candidates.rows[self.chooser.candidates_of(family)]
        rows = [self._row(number) for number in classes]
        return {"word": word, "classes": rows, "members": self._members(classes)}

    def _row(self, number: int) -> dict[str, Any]:
        members = self._words_of(number)
        commonest = " ".join(members[:_SHOWN_WORDS])
        return {"class": self.names.at(number), "words": len(members), "commonest": commonest}

    def _members(self, classes: Iterable[int]) -> dict[str, list[str]]:
        members: dict[str, list[str]] = {}
        for number in classes:
            members.setdefault(self.names.at(number), []).extend(self._words_of(number))
        return members

    def _words_of(self, number: int) -> list[str]:
        spellings = self.chooser.words if self.spellings is None else self.spellings
        return spellings.take(np.flatnonzero(self._main_classes == number)).tolist()

    @cached_property
    def _labels(self) -> Column:
        return distinct(self.names)

    @cached_property
    def _main_classes(self) -> I32:
        offsets, rows, *_ = self.chooser.candidates
        return np.append(rows[offsets[:-1]], MISSING)[self.chooser.families]

    def check(self) -> None:
        require(self.n_classes <= MAX_CLASSES, "number of classes")
        require(self.names.size == self.n_classes, "names of classes")
        if self.spellings is not None:
            require(self.spellings.size == self.chooser.words.size, "spellings")
