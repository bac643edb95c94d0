"""Rules that make several words of one token: did + n't of didn't, and de + le of du."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.errors import require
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

    @property
    def clitic(self) -> tuple[str, ...] | None:
        """For a rule such as that of `n't`: the letters before the sign, the sign, and the rest."""
        match = _CLITIC.fullmatch(self.back)
        return match.groups() if match and self.has_stem and not self.front else None

    def check(self) -> None:
        words = (*self.before, *self.after)
        require(len(words) + self.has_stem > 1, "split")
        require(all(word and word == " ".join(word.split()) for word in words), "split")


def clitic_endings(splits: Iterable[SplitRule], units: Units) -> Iterator[I64]:
    """For each rule, the last unit of each word that ends with its clitic, if it has one."""
    signs = units.signs[1:-1]
    marks = np.flatnonzero((signs == ord("'")) | (signs == ord("-"))) + 1
    marks = marks[(units.gaps[marks - 1] == 0) & (units.gaps[marks] == 0)]
    marks = marks[units.roles[marks - 1] < NUMBER]
    backs = units.words.take(marks + 1)
    back_ids = {word: number for number, word in enumerate(backs.types.tolist())}
    for split in splits:
        if split.clitic is None:
            yield marks[:0]
            continue
        letters, sign, ending = split.clitic
        own = marks[(units.signs[marks] == ord(sign)) & (backs.ids == back_ids.get(ending, -1))]
        if letters:
            ids, fronts = units.words.take(own - 1)
            own = own[np.array([word.endswith(letters) for word in fronts.tolist()], bool)[ids]]
        yield own + 1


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
