"""Read an unknown word as the training corpus types it.

A word processor turns `n't` into its curly form, a PDF has ligatures, a web page soft hyphens, and
keyboards differ in letters that look alike. Each would otherwise make a new word.
"""

from collections.abc import Callable
from unicodedata import normalize

import numpy as np

from mbtag.base.arrays import Flags
from mbtag.base.symbols import Symbols
from mbtag.features.letters import CURLY_APOSTROPHES, CURLY_QUOTES

_FAMILIES = (
    f"'{CURLY_APOSTROPHES}ʼ‚´",
    f'"{CURLY_QUOTES}«»',
    "-‐‑–—−",
    *(",，", ";；", ":：", "!！", "?？", "(（", ")）"),  # narrow and wide
    *("şș", "ţț", "ŞȘ", "ŢȚ"),  # Romanian, with a cedilla or a comma
    *("\u064a\u06cc", "\u0643\u06a9"),  # yeh and kaf, from an Arabic or a Persian keyboard
)
# These only ever give way: the ellipsis and ligatures, and then what is not seen or only stretches
# a word: the soft hyphen, marks of direction, spaces without width, and the tatweel.
_PLAIN = {mark: normalize("NFKC", mark) for mark in "…ﬀﬁﬂﬃﬄﬅﬆĳĲ"} | dict.fromkeys(
    "\xad\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069\u200b\u2060\ufeff\u0640", ""
)
_RARE = 1 / 4  # of the words with a family's usual mark; a commoner mark has a use of its own
_STRAY = 1 / 1000  # of all the letters of known words


class Typography:
    def __init__(self, known_words: Symbols) -> None:
        text = known_words.data.tobytes().decode()
        codes = np.frombuffer(text.encode("utf-16-le"), "<u2")  # one pass, for a quick start
        counts = np.bincount(codes, minlength=1 << 16)
        self._usual = {
            mark: plain
            for mark, plain in _PLAIN.items()
            if not counts[ord(mark)]
            or counts[ord(mark)] <= (_RARE if plain else _STRAY) * text.count(plain)
        }
        for family in _FAMILIES:
            usual = max(family, key=lambda mark: counts[ord(mark)])
            rare = (mark for mark in family if counts[ord(mark)] < _RARE * counts[ord(usual)])
            self._usual |= dict.fromkeys(rare, usual)
        self._table = str.maketrans(self._usual)
        self._last_bytes = np.isin(np.arange(256), [mark.encode()[-1] for mark in self._usual])

    def concerns(self, text: str) -> bool:
        return not self._usual.keys().isdisjoint(text)

    def normalized(self, words: Symbols, knows: Callable[[Symbols], Flags]) -> Symbols:
        """The words, with the usual marks in those that are not known as they stand."""
        text = words.data.tobytes().decode()
        if not any(mark in text for mark in self._usual):
            return words
        doubtful = words.holding(self._last_bytes.take(words.data))
        doubtful = doubtful[~knows(words.take(doubtful))]
        return words.changed(doubtful, lambda word: word.translate(self._table) or word)
