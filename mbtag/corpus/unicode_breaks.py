"""Words and sentences by what is true of all writing, for when no tokeniser was learnt."""

from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

import numpy as np

from mbtag.base.arrays import I64, U8
from mbtag.base.progress import notify
from mbtag.corpus.prose.characters import ADDRESS, CAPITAL, SMALL, STOP, SYLLABLE, lack_vowels
from mbtag.corpus.prose.habits import CASE, NAME, SEEN, UNKNOWN, WordHabits
from mbtag.corpus.prose.rules import Prose, apply_rules
from mbtag.corpus.prose.units import JOIN, TOKEN_END, Units, units_of
from mbtag.corpus.spacing import Division, Tokeniser


@dataclass(frozen=True)
class RuleTokeniser:
    words: WordHabits = field(default_factory=WordHabits)

    def __call__(self, text: U8) -> Division:
        units = units_of(text)
        habits = self.words.find(units.words.types)[units.words.ids]
        if not (self.words.habits & CASE).any():
            habits |= _guessed_cases(units)
        after = plain_breaks(text, units)
        apply_rules(Prose(units, habits), after)
        return units.division(text, after)[0]

    def knowing(self, words: WordHabits) -> "RuleTokeniser":
        return replace(self, words=words)


@cache
def unicode_tokeniser() -> Tokeniser:
    notify("no tokeniser was learnt, so general rules split the text; a corpus's may differ")
    return RuleTokeniser()


def plain_breaks(text: U8, units: Units) -> U8:
    """What follows each unit, before any rule: letters and digits join, and so do like signs."""
    roles, signs = units.roles, units.signs
    is_word = ((roles < ADDRESS) & (roles != SYLLABLE)) | (signs == ord("_"))
    repeats = (signs[:-1] == signs[1:]) & np.isin(signs[1:], list(b".-*=!?"))
    joins = np.append((is_word[:-1] & is_word[1:]) | repeats, False) & (units.gaps == 0)
    syllables = np.flatnonzero((roles[:-1] == SYLLABLE) & (roles[1:] == SYLLABLE))
    if len(syllables):
        syllables = syllables[units.gaps[syllables] == 0]
        joins[syllables] = ~np.isin(units.ends[syllables], _dictionary_breaks(text))
    return np.where(joins, np.uint8(JOIN), np.uint8(TOKEN_END))


def _dictionary_breaks(text: U8) -> I64:
    """The edges of words by ICU, which has word lists for the scripts without spaces."""
    from icu4py.breakers import WordBreaker

    # ICU counts in UTF-16, where a character of four bytes is two units.
    firsts = np.flatnonzero(text & 0xC0 != 0x80)
    places = np.append(firsts.repeat(1 + (text[firsts] >= 0xF0)), len(text))
    segments = WordBreaker(text.tobytes().decode(), "").segments()
    return places[np.fromiter(chain.from_iterable(segments), np.int64)]


def _guessed_cases(units: Units) -> U8:
    """Where no word is known, rules would take too many for abbreviations.

    So only a word with a stop and no vowel is left unknown.
    """
    cases = np.full(len(units.roles), SEEN, np.uint8)
    cases[(units.roles == CAPITAL) & (units.lengths > 3)] = NAME
    stopped = np.flatnonzero(units.roles[1:] == STOP)
    stopped = stopped[
        np.isin(units.roles[stopped], (SMALL, CAPITAL)) & (units.lengths[stopped] < 5)
    ]
    cases[stopped[lack_vowels(units.words.take(stopped))]] = UNKNOWN
    return cases
