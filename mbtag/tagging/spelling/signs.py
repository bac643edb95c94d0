"""Let a known sign or number stand in for one that is like nothing in the corpus."""

import re
import unicodedata
from collections.abc import Collection
from functools import cached_property

import numpy as np

from mbtag.base.arrays import U8
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.features.casing import HAS_DIGITS, HAS_LETTERS, kinds_in
from mbtag.tagging.spelling.known import KnownWords

# For each kind of sign, the kinds that may stand in for it, nearest first.
_SIMILAR = {
    "quote": ("quote", "bracket", "punctuation"),
    "bracket": ("bracket", "quote", "punctuation"),
    "dash": ("dash", "punctuation"),
    "punctuation": ("punctuation", "dash"),
    "currency": ("currency", "picture", "operator", "punctuation"),
    "operator": ("operator", "picture", "currency", "punctuation"),
    "picture": ("picture", "currency", "operator", "punctuation"),
}
_KINDS = {"Pi": "quote", "Pf": "quote", "Ps": "bracket", "Pe": "bracket", "Pd": "dash"}
_KINDS |= {"Po": "punctuation", "Pc": "punctuation", "Sc": "currency", "Sm": "operator"}
_EMOTICON = re.compile(r"[:;=]-?[()]+")
_NUMERAL_TAG = re.compile(r"(NUM|CD|CARD|TW)\b", re.IGNORECASE)
_ENOUGH_NUMBERS = 10  # different ones, for the trees to know what a number looks like


def usual_numeral(words: Column, tags: Column) -> str:
    """What stands in for numbers: nothing if the corpus has enough of them, or none to offer."""
    kinds, counts = kinds_in(words.types), words.frequencies()
    is_number = kinds & (HAS_DIGITS | HAS_LETTERS) == HAS_DIGITS
    if is_number.sum() >= _ENOUGH_NUMBERS:
        return ""
    if not is_number.any():
        # A corpus that spells out its numbers shows them only by their tags.
        numeral_tags = [i for i, tag in enumerate(tags.types.tolist()) if _NUMERAL_TAG.match(tag)]
        as_numeral = np.bincount(words.ids, np.isin(tags.ids, numeral_tags), len(counts))
        is_number = as_numeral > 0.9 * counts
    candidates = words.types.take(is_number).tolist()
    return max(zip(counts[is_number].tolist(), candidates, strict=True), default=(0, ""))[1]


def wordlike_signs(words: Column, tags: Column) -> tuple[str, ...]:
    """The signs that are tagged as words are, such as % as a noun. They stand for no other."""
    kinds, is_tagged = kinds_in(words.types), tags.ids != MISSING
    own, labels = words.ids[is_tagged], tags.ids[is_tagged]
    is_sign = kinds & (HAS_LETTERS | HAS_DIGITS) == 0
    is_for_words = 10 * np.bincount(labels, is_sign[own]) < np.bincount(labels)
    as_word = np.bincount(own, is_for_words[labels], len(kinds))
    return tuple(sorted(words.types.take(is_sign & (2 * as_word > words.frequencies())).tolist()))


class Signs:
    def __init__(self, known: KnownWords, numeral: str, wordlike: Collection[str]) -> None:
        self._known, self._numeral, self._wordlike = known, numeral, wordlike

    def concerns(self, word: str) -> bool:
        return self._stand_in(word) != word

    def with_stand_ins(self, words: Symbols, kinds: U8) -> Symbols:
        """`kinds` is what `kinds_in` says of the words, or of the first ones."""
        doubtful = np.flatnonzero(
            kinds & (HAS_LETTERS if self._numeral else HAS_LETTERS | HAS_DIGITS) == 0
        )
        doubtful = doubtful[self._known.index.find(words.take(doubtful)) == MISSING]
        strange = np.array(list(map(self.concerns, words.take(doubtful).tolist())), bool)
        return words.changed(doubtful[strange], self._stand_in)

    @cached_property
    def _signs(self) -> list[str]:
        """The known words without letters or digits, commonest first."""
        ids = np.flatnonzero(kinds_in(self._known.words) & (HAS_LETTERS | HAS_DIGITS) == 0)
        return self._known.words.take(
            ids[np.argsort(-self._known.counts[ids], kind="stable")]
        ).tolist()

    @cached_property
    def _characters(self) -> set[str]:
        return set("".join(self._signs))

    @cached_property
    def _commonest(self) -> dict[str, str]:
        """By kind."""
        return {
            _kind(sign): sign
            for sign in filter(None, reversed(self._signs))
            if sign not in self._wordlike
        }

    @cached_property
    def _currencies(self) -> list[str]:
        return [sign for sign in self._signs if sign and _kind(sign) == "currency"]

    def _stand_in(self, word: str) -> str:
        if not word or any(map(str.isalpha, word)):
            return word
        if any(map(str.isnumeric, word)):
            return self._numeral or (word if any(map(str.isdecimal, word)) else "12")
        if word[0] in self._characters:  # the trees know such signs by their first character
            return word
        if _kind(word) == "currency" and self._currencies:  # however those are tagged
            return self._currencies[0]
        kinds = (kind for kind in _SIMILAR[_kind(word)] if kind in self._commonest)
        return self._commonest.get(next(kinds, ""), word)


def _kind(sign: str) -> str:
    if sign[0] in "§¶†‡%‰&#@*":  # which Unicode counts as punctuation
        return "operator"
    if _EMOTICON.fullmatch(sign):
        return "picture"
    return "quote" if sign[0] in "\"'`" else _KINDS.get(unicodedata.category(sign[0]), "picture")
