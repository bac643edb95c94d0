"""All the strings that a model knows, under one numbering, and word lists over them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, Flags, are_within, offsets_of
from mbtag.base.errors import require
from mbtag.base.symbols import MISSING, Column, Index, Symbols, intern

NOTHING = 0  # the id of "": what a word list says of a word that it lacks
PADDING = 1  # the id of "==": every value beyond the ends of a sentence


class WordList(NamedTuple):
    """A value for each of some distinct words, such as its ambiguity class or its cluster."""

    words: Symbols
    values: Column


@dataclass(frozen=True)
class Vocabulary:
    """Feature values are ids of `strings`. `lists[name][word]` is one too, and may stop short."""

    strings: Symbols
    lists: dict[str, I32]

    @staticmethod
    def empty() -> "Vocabulary":
        return Vocabulary(Symbols.of(["", "=="]), {})

    @cached_property
    def index(self) -> Index:
        return Index.of(self.strings)

    def including(self, strings: Symbols) -> tuple["Vocabulary", I32]:
        """A vocabulary that also has these strings, and their ids. No id changes.

        The new ones are numbered in byte order, so that a model does not spell out its corpus.
        """
        ids = self.index.find(strings)
        lacking = np.flatnonzero(ids == MISSING)
        if not len(lacking):
            return self, ids
        new = intern(strings.data, strings.offsets[lacking], strings.offsets[lacking + 1])
        new = new.by_spelling()
        ids[lacking] = self.strings.size + new.ids
        return Vocabulary(Symbols.concatenate([self.strings, new.types]), self.lists), ids

    def with_lists(self, lists: Mapping[str, WordList]) -> "Vocabulary":
        parts = [part for one in lists.values() for part in (one.words, one.values.types)]
        vocabulary, ids = self.including(Symbols.concatenate([Symbols.of([]), *parts]))
        pieces = iter(np.split(ids, offsets_of([part.size for part in parts])[1:]))
        extended = Vocabulary(vocabulary.strings, dict(self.lists))
        if vocabulary is self:
            vars(extended)["index"] = self.index
        for name, one in lists.items():
            words, values = next(pieces), next(pieces)
            extended.lists[name] = np.full(words.max(initial=0) + 1, NOTHING, np.int32)
            extended.lists[name][words] = np.maximum(one.values.mapped(values), NOTHING)
        return extended

    def members(self, name: str) -> Flags:
        """By string id, whether a list has that word. Empty if there is no such list."""
        return self.lists.get(name, np.empty(0, np.int32)) != NOTHING

    def check(self) -> None:
        require(self.strings.size > PADDING, "vocabulary")
        require(all(are_within(ids, self.strings.size) for ids in self.lists.values()), "word list")
