"""Rules that make several words of one token: did + n't of didn't, and de + le of du."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, Flags
from mbtag.base.errors import require
from mbtag.base.symbols import Column
from mbtag.corpus.prose.characters import INVISIBLE, NUMBER
from mbtag.corpus.prose.units import Units, plain

_CLITIC = re.compile(r"(\w*)(['-])([^\W\d_]+)")
_VISIBLE = dict.fromkeys(map(ord, INVISIBLE))
_PLAIN = {code: plain(code) for code in range(0x2010, 0x2020)}


class SplitRule(NamedTuple):
    """A token that is `front`, a stem and `back` becomes `before`, the stem and `after`.

    All are in lower case. In a rule for one whole token, `front` is that token and has no stem.
    """

    front: str
    back: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    has_stem: bool

    def apply(self, token: str) -> list[str]:
        """The token's words: itself alone, if the rule does not fit it."""
        composed = unicodedata.normalize("NFC", token.translate(_VISIBLE))
        key = _folded(composed)
        stem = composed[len(self.front) : max(len(composed) - len(self.back), 0)]
        fits = key.startswith(self.front) and key.endswith(self.back)
        if not fits or bool(stem) != self.has_stem or stem != stem.strip():
            return [token]
        words = [*self.before, *[stem] * self.has_stem, *self.after]
        if "_" not in key:  # a treebank's stand-in for a word that is not written
            words = [word for word in words if word != "_"]
        if len(words) < 2:
            return [token]
        if _folded("".join(words)) == key:  # only cuts, so keep the letters as they are
            letters = iter(composed)
            return ["".join(next(letters) for _ in word) for word in words]
        if composed.isupper() and len(composed) > 1:
            return [word.upper() for word in words]
        return [words[0][0].title() + words[0][1:], *words[1:]] if composed[0].isupper() else words

    def endings_in(self, units: Units) -> I64:
        """For a rule such as that of `'ve`, the last unit of each word that ends so."""
        match = _CLITIC.fullmatch(self.back)
        if not match or self.front or not self.has_stem:
            return np.empty(0, np.int64)
        letters, sign, ending = match.groups()
        marks = np.flatnonzero(units.signs[1:-1] == ord(sign)) + 1
        marks = marks[(units.gaps[marks - 1] == 0) & (units.gaps[marks] == 0)]
        marks = marks[units.roles[marks - 1] < NUMBER]
        marks = marks[_are(units.words.take(marks + 1), ending.__eq__)]
        return marks[_are(units.words.take(marks - 1), lambda word: word.endswith(letters))] + 1

    def check(self) -> None:
        words = (*self.before, *self.after)
        require(len(words) + self.has_stem > 1, "split")
        require(all(word and word == " ".join(word.split()) for word in words), "split")


def splits_for(token: str, words: Sequence[str]) -> Iterator[SplitRule]:
    """Each rule that would give these words, the most particular last."""
    key = _folded(unicodedata.normalize("NFC", token))
    parts = tuple(_folded(unicodedata.normalize("NFC", " ".join(word.split()))) for word in words)
    if not all(parts) or ("_" in parts and len(parts) == 2 and "_" not in key):
        return
    for i, stem in enumerate(parts):
        if (at := key.rfind(stem) if i == len(parts) - 1 else key.find(stem)) >= 0:
            yield SplitRule(key[:at], key[at + len(stem) :], parts[:i], parts[i + 1 :], True)
    yield SplitRule(key, "", parts, (), False)


def _folded(text: str) -> str:
    """In lower case with plain quotes, letter for letter."""
    if text.isascii():
        return text.lower()
    return "".join(letter.lower()[0] for letter in text.translate(_PLAIN))


def _are(words: Column, holds: Callable[[str], bool]) -> Flags:
    return np.fromiter(map(holds, words.types.tolist()), bool)[words.ids]
