"""What a corpus or raw text shows of each word: its case, and what stands after it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mbtag.base.arrays import U8
from mbtag.base.errors import require
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.features.attributes import form_of

# A word's habits are one of these cases, plus any of the flags below.
UNKNOWN, SEEN, NAME, MIXED, LOWER, OPENER = range(6)  # an opener is lower, and begins sentences
CASE = 7  # the mask
LEADS_ON = 8  # it is common, and another word nearly always follows, as after an article
ABBREVIATION = 16  # in the corpus, it mostly keeps a full stop
LISTED = 32  # an abbreviation that the user gave, or that raw text showed
SCARCE = 64  # it was seen just a few times, and never before a pause
CLIPPED = 128  # a long common word begins with it, as `professor` does with `prof`


@dataclass(frozen=True)
class WordHabits:
    words: Symbols = field(default_factory=lambda: Symbols.of([]))  # as units spell them, sorted
    habits: U8 = field(default_factory=lambda: np.zeros(0, np.uint8))

    @staticmethod
    def of(words: Symbols, habits: U8) -> "WordHabits":
        order = words.byte_order()
        order = order[habits[order] > 0]
        return WordHabits(words.take(order), habits[order])

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.words)

    def find(self, words: Symbols) -> U8:
        ids = self._index.find(words)
        found = np.zeros(words.size, np.uint8)
        found[ids != MISSING] = self.habits[ids[ids != MISSING]]
        return found

    def including(self, other: "WordHabits") -> "WordHabits":
        """With the other's words and lists. Where both know a word, these habits stay."""
        words = Column(np.arange(self.words.size, dtype=np.int32), self.words)
        more = Column(np.arange(other.words.size, dtype=np.int32), other.words)
        types = Column.concatenate([words, more]).types
        own, theirs = self.find(types), other.find(types)
        return WordHabits.of(
            types, np.where(own & CASE, own | theirs & (LISTED | CLIPPED), own | theirs)
        )

    def with_abbreviations(self, abbreviations: Iterable[str]) -> "WordHabits":
        """Each is given with or without its last full stop. Of `Ph.D.`, both parts are listed."""
        parts = (part.strip() for entry in abbreviations for part in entry.split("."))
        words = spelled_as_units(filter(None, parts)).types
        return self.including(WordHabits.of(words, np.full(words.size, LISTED, np.uint8)))

    def check(self) -> None:
        require(len(self.habits) == self.words.size, "tokeniser's words")
        require(((self.habits & CASE) <= OPENER).all(), "tokeniser's words")


def spelled_as_units(words: Iterable[str]) -> Column:
    column = Column.of(words).normalized()
    return column.retyped(form_of(column.types, "lower"))
