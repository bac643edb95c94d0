"""All the strings that a model knows, under one numbering, and word lists over them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, Flags, are_within
from mbtag.base.errors import require
from mbtag.base.symbols import Column, Index, Symbols, distinct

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
        """A vocabulary that also has these strings, and their ids. No id changes."""
        merged = distinct(Symbols.concatenate([self.strings, strings]))
        return Vocabulary(merged.types, self.lists), merged.ids[self.strings.size :]

    def with_lists(self, lists: Mapping[str, WordList]) -> "Vocabulary":
        vocabulary = self
        for name, word_list in lists.items():
            vocabulary, words = vocabulary.including(word_list.words)
            vocabulary, values = vocabulary.including(word_list.values.types)
            entries = np.full(words.max(initial=0) + 1, NOTHING, np.int32)
            entries[words] = np.maximum(word_list.values.mapped(values), NOTHING)
            vocabulary = Vocabulary(vocabulary.strings, {**vocabulary.lists, name: entries})
        return vocabulary

    def members(self, name: str) -> Flags:
        """By string id, whether a list has that word. Empty if there is no such list."""
        return self.lists.get(name, np.empty(0, np.int32)) != NOTHING

    def check(self) -> None:
        require(self.strings.size > PADDING, "vocabulary")
        require(all(are_within(ids, self.strings.size) for ids in self.lists.values()), "word list")
