"""The model: each word's senses, among which its context decides."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import F32, I32, Array, I32x2, are_within, owners_of
from mbtag.base.errors import require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.discovery.meaning.contexts import MAX_CANDIDATES, Disambiguator

_NUMBERS = Symbols.of(str(number + 1) for number in range(MAX_CANDIDATES))
_SHOWN_WORDS = 20
_SHOWN_CUES = 8


@dataclass(frozen=True)
class Senses:
    """The forms of a word share its senses, which are numbered from the commonest down."""

    kind: ClassVar[str] = "senses"

    chooser: Disambiguator  # a candidate is a sense
    shares: F32  # [sense] of its word's tokens
    cues: I32x2  # [sense, rank] its most significant neighbours, then MISSING
    similar: I32x2 | None = None  # [sense, rank] likewise, words like it; older files lack this
    spellings: Symbols | None = None  # [word] in its usual case; older files lack this

    def label(self, sentences: Sentences) -> Column:
        senses = self.chooser.choose(sentences.words, sentences.offsets)
        return Column(self._numbers[senses], _NUMBERS)

    @cached_property
    def _numbers(self) -> I32:
        offsets = self.chooser.candidates.offsets
        numbers = np.arange(offsets[-1]) - offsets[owners_of(offsets)]
        return np.append(numbers, MISSING).astype(np.int32)

    def describe(self) -> dict[str, Any]:
        n_senses = np.diff(self.chooser.candidates.offsets)
        ambiguous = np.flatnonzero(n_senses > 1)
        # The very commonest words are the least telling.
        shown = ambiguous[min(100, max(len(ambiguous) - _SHOWN_WORDS, 0) // 20) :][:_SHOWN_WORDS]
        return {
            "words": len(n_senses),
            "words_with_several_senses": len(ambiguous),
            "senses": len(self.shares),
            "examples": [
                {"word": " ".join(self._forms(family)[:1]), **row}
                for family in shown
                for row in self._rows(family)
            ],
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        family = self.family_of(word)
        forms = [] if family == MISSING else self._forms(family)
        return {"word": word, "forms": forms, "senses": self._rows(family)}

    def family_of(self, word: str) -> int:
        return int(self.chooser.find(Column.of([word]))[1][0])

    def spelled(self, words: Array) -> list[str]:
        spellings = self.chooser.words if self.spellings is None else self.spellings
        return spellings.take(words[words != MISSING]).tolist()

    def _forms(self, family: int) -> list[str]:
        return self.spelled(np.flatnonzero(self.chooser.families == family))

    def _rows(self, family: int) -> list[dict[str, Any]]:
        similar = self.cues[:, :0] if self.similar is None else self.similar
        return [
            {
                "sense": str(number),
                "share": float(self.shares[sense]),
                "similar": " ".join(self.spelled(similar[sense])),
                "neighbours": " ".join(self.spelled(self.cues[sense, :_SHOWN_CUES])),
            }
            for number, sense in enumerate(self.chooser.candidates_of(family), 1)
        ]

    def check(self) -> None:
        require(len(self.chooser.candidates.rows) == len(self.shares) == len(self.cues), "senses")
        require(are_within(self.shares, 2), "shares of senses")
        require(are_within(self.cues, self.chooser.words.size, MISSING), "neighbours of senses")
        if self.similar is not None:
            require(len(self.similar) == len(self.cues), "similar words")
            require(are_within(self.similar, self.chooser.words.size, MISSING), "similar words")
        if self.spellings is not None:
            require(self.spellings.size == self.chooser.words.size, "spellings")
