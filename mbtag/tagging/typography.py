"""Read an unknown word's quotes and dashes as the training corpus types them.

A word processor turns `n't` into its curly form, which would otherwise be a new word.
"""

from collections.abc import Callable

import numpy as np

from mbtag.base.arrays import Flags
from mbtag.base.symbols import Symbols

# Apostrophes, double quotes and dashes.
_FAMILIES = ("'’‘ʼ‚´", '"“”„«»', "-‐‑–—−")
_RARE = 1 / 4  # of the words with a family's usual mark; a commoner mark has a use of its own


class Typography:
    def __init__(self, known_words: Symbols) -> None:
        text = known_words.data.tobytes().decode()
        self._usual: dict[str, str] = {}
        for family in _FAMILIES:
            usual = max(family, key=text.count)
            rare = (mark for mark in family if text.count(mark) < _RARE * text.count(usual))
            self._usual |= dict.fromkeys(rare, usual)
        self._table = str.maketrans(self._usual)
        self._last_bytes = np.isin(np.arange(256), [mark.encode()[-1] for mark in self._usual])

    def concerns(self, text: str) -> bool:
        return not self._usual.keys().isdisjoint(text)

    def respelled(self, words: Symbols, knows: Callable[[Symbols], Flags]) -> Symbols:
        """The words, with the usual marks in those that are not known as they stand."""
        text = words.data.tobytes().decode()
        if not any(mark in text for mark in self._usual):
            return words
        doubtful = words.holding(self._last_bytes[words.data])
        doubtful = doubtful[~knows(words.take(doubtful))]
        spellings = (word.translate(self._table) for word in words.take(doubtful).tolist())
        return words.replacing(doubtful, Symbols.of(spellings))
