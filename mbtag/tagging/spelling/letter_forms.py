"""Read invisible marks, old letter forms and a user's equivalences as the corpus writes them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.symbols import MISSING, Symbols
from mbtag.features.casing import map_text
from mbtag.features.letters import base_letter
from mbtag.tagging.spelling.known import Groups, KnownWords

_OLD_FORMS = {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "ſ": "s", "ꝛ": "r", "ß": "ss", "ʒ": "z"}
_LONG_OR_SHORT = re.compile("[aeiouyæ][\u0304\u0306]+", re.IGNORECASE)
# Loose accents, the optional vowel signs of Hebrew and Arabic, and variation selectors.
_OPTIONAL_MARK = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\ufe00-\ufe0f]")
_STRAY = 1 / 1000  # of the occurrences of the usual spelling in known words


class LetterForms:
    """Only unknown words change."""

    def __init__(self, known: KnownWords, equivalences: Sequence[Sequence[str]]) -> None:
        self._known, self._text = known, known.words.data.tobytes().decode()
        self._replacements: dict[str, str] = {}  # of the characters that have turned up
        self._foreign: dict[str, bool] = {}  # likewise
        self._usual: dict[str, str] = {}  # for the other members of each equivalence
        for members in equivalences:
            usual = max(map(str.lower, members), key=self._text.count)
            for member in map(str.lower, members):
                if member != usual:
                    self._usual |= {member: usual, member.capitalize(): usual.capitalize()}
                    self._usual |= {member.upper(): usual.upper()} if len(member) > 1 else {}
        self._strays = {
            old: new for old, new in self._usual.items() if self._is_stray(old.lower(), new.lower())
        }
        # The corpus may have the old form, and the text the new.
        self._usual |= {
            old: new
            for old, new in _OLD_FORMS.items()
            if old not in self._usual and old in self._text and not self._is_stray(old, new)
        }
        self._members = _any_of([*self._usual, *self._usual.values()])

    def concerns(self, text: str) -> bool:
        if self._members.search(text):
            return True
        return not text.isascii() and any(
            self._replacement(sign) != sign or self._is_foreign(sign) for sign in set(text)
        )

    def plain(self, words: Symbols) -> Symbols:
        """Without what the corpus does not write."""
        changes = {sign: self._replacement(sign) for sign in _wide_characters(words)}
        changes = {old: new for old, new in changes.items() if new != old} | self._strays
        if not changes:
            return words
        doubtful = _holding(words, changes)
        doubtful = doubtful[self._known.index.find(words.take(doubtful)) == MISSING]
        replace = _replacer(changes)
        return words.changed(doubtful, lambda word: replace(word) or word)

    def matched(self, words: Symbols) -> Symbols:
        """With a known word for each that differs from it only in equivalent or foreign letters."""
        foreign = [sign for sign in _wide_characters(words) if self._is_foreign(sign)]
        if not (foreign or self._usual):
            return words
        doubtful = _holding(words, [*foreign, *self._usual, *self._usual.values()])
        doubtful = doubtful[self._known.index.find(words.take(doubtful)) == MISSING]
        if not len(doubtful):
            return words
        replace = _replacer({sign: base_letter(sign) for sign in foreign} | self._usual)
        groups = self._groups.keys.find(map_text(words.take(doubtful), replace))
        if (groups == MISSING).all():
            return words
        places = np.arange(words.size)
        places[doubtful[groups != MISSING]] = words.size + np.arange(np.sum(groups != MISSING))
        matches = self._known.words.take(self._groups.commonest[groups[groups != MISSING]])
        return Symbols.concatenate([words, matches]).take(places)

    @cached_property
    def _groups(self) -> Groups:
        words = self._known.words
        keys = map_text(words, _replacer(self._usual)) if self._usual else words
        return Groups.of(keys, self._known.counts)

    @cached_property
    def _alphabet(self) -> frozenset[str]:
        return frozenset(_wide_characters(self._known.words))

    def _is_foreign(self, sign: str) -> bool:
        if sign not in self._foreign:
            has_accent = base_letter(sign) != sign
            self._foreign[sign] = has_accent and self._alphabet.isdisjoint(sign + sign.lower()[0])
        return self._foreign[sign]

    def _is_stray(self, old: str, new: str) -> bool:
        return self._text.count(old) <= _STRAY * self._text.count(new)

    def _replacement(self, sign: str) -> str:
        if sign not in self._replacements:
            plain = _plain(sign)
            is_better = plain != sign and self._is_stray(sign.lower(), plain.lower())
            # A script that the corpus lacks is left as it is.
            is_written = not plain or plain.lower() in self._text
            self._replacements[sign] = plain if is_better and is_written else sign
        return self._replacements[sign]


def _plain(sign: str) -> str:
    category = unicodedata.category(sign)
    if category == "Cf" or _OPTIONAL_MARK.match(sign):
        return ""
    if _LONG_OR_SHORT.fullmatch(parts := unicodedata.normalize("NFD", sign)):
        sign = parts[0]
    if sign in _OLD_FORMS and sign not in "ßʒ":  # these two are letters of their own, too
        return _OLD_FORMS[sign]
    # Wide and styled letters and digits, and ligatures.
    return unicodedata.normalize("NFKC", sign) if category in ("Ll", "Lu", "Nd") else sign


def _wide_characters(words: Symbols) -> set[str]:
    return set(words.data[words.data > 127].tobytes().decode())


def _holding(words: Symbols, pieces: Iterable[str]) -> I64:
    """The words that may have one of the pieces, going by its last two bytes."""
    is_ending = np.zeros((256, 256), bool)  # [last byte, the one before]
    for piece in map(str.encode, pieces):
        is_ending[piece[-1], piece[-2] if len(piece) > 1 else slice(None)] = True
    marked = is_ending.any(axis=1).take(words.data)
    places = np.flatnonzero(marked)
    marked[places] = is_ending[words.data[places], words.data[places - 1]]
    return words.holding(marked)


def _any_of(pieces: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(pieces, key=len, reverse=True))) or "(?!)")


def _replacer(changes: dict[str, str]) -> Callable[[str], str]:
    if all(len(old) == 1 for old in changes):  # which spares each batch the making of a pattern
        table = str.maketrans(changes)
        return lambda text: text.translate(table)
    pattern = _any_of(changes)
    return lambda text: pattern.sub(lambda found: changes[found[0]], text)
