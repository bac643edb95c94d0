"""Where words and sentences end in any language, unless a corpus shows otherwise.

A rule finds some units, and says what may follow them. Later rules overrule earlier ones.
"""

from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, Flags, ranges
from mbtag.corpus.batches import NEWLINE, SPACE
from mbtag.corpus.prose.characters import (
    ADDRESS,
    APOSTROPHE,
    CAPITAL,
    CAPITALS,
    CLOSING,
    COLON,
    COMMA,
    DASH,
    HYPHEN,
    N_ROLES,
    NUMBER,
    OPENING,
    QUOTE,
    RAISED,
    SMALL,
    STOP,
    SYLLABLE,
    TERMINAL,
    UNCASED,
    lack_vowels,
)
from mbtag.corpus.prose.habits import (
    ABBREVIATION,
    CASE,
    CLIPPED,
    LISTED,
    LOWER,
    NAME,
    OPENER,
    SCARCE,
    UNKNOWN,
)
from mbtag.corpus.prose.units import JOIN, SENTENCE_END, TOKEN_END, Units

_REACH = 6  # the most units that a rule looks away
_LONGEST_ABBREVIATION = 4  # letters, for a word that is only guessed to be one
_LONGEST_ASIDE = 8  # units in brackets or quotes, among which only punctuation ends a sentence
_WORDS = SMALL, CAPITAL, CAPITALS, UNCASED


class Verdict(NamedTuple):
    """What follows these units is at least `least` and at most `most`."""

    units: I64
    least: int
    most: int

    def apply(self, after: U8) -> None:
        after[self.units] = np.minimum(np.maximum(after[self.units], self.least), self.most)


def _joins(*units: I64) -> Verdict:
    return Verdict(np.concatenate(units), JOIN, JOIN)


def _cuts(*units: I64) -> Verdict:
    return Verdict(np.concatenate(units), TOKEN_END, SENTENCE_END)


def _goes_on(*units: I64) -> Verdict:
    return Verdict(np.concatenate(units), JOIN, TOKEN_END)


def _ends(*units: I64) -> Verdict:
    return Verdict(np.concatenate(units), SENTENCE_END, SENTENCE_END)


class Prose:
    """Units as rules see them. Arrays are padded, so that a rule may look past either end."""

    def __init__(self, units: Units, habits: U8) -> None:
        padding = np.zeros(_REACH, np.uint8)
        self.units = units
        self.roles = np.append(units.roles, padding)
        self.gaps = np.append(units.gaps, padding + NEWLINE)
        self.lengths = np.append(units.lengths, padding)
        self.habits = np.append(habits, padding)
        self.signs = np.append(units.signs, padding)
        self._marks = np.flatnonzero(units.roles >= ADDRESS)
        self._mark_roles = units.roles[self._marks]

    def find(self, *roles: int) -> I64:
        """The addresses or signs that have one of these roles."""
        return self._marks[_among(roles).take(self._mark_roles)]

    def is_(self, units: I64, *roles: int) -> Flags:
        return _among(roles).take(self.roles.take(units))

    def touches(self, units: I64, *roles: int) -> Flags:
        """Whether one of these roles follows without a space."""
        return (self.gaps[units] == 0) & self.is_(units + 1, *roles)

    def follows(self, units: I64, *roles: int) -> Flags:
        """Whether one of these roles comes before, without a space."""
        return (self.gaps[units - 1] == 0) & self.is_(units - 1, *roles)

    def case(self, units: I64) -> U8:
        return self.habits[units] & CASE

    def between(self, marks: I64, *roles: int) -> I64:
        return marks[self.follows(marks, *roles) & self.touches(marks, *roles)]

    def next_word(self, units: I64) -> I64:
        """The unit after each, past any quotes, brackets and dashes that open."""
        following = units + 1
        for _ in range(2):
            opens = self.is_(following, OPENING, DASH, HYPHEN) & (self.gaps[following] != NEWLINE)
            following = following + opens
        return following

    def opens_sentence(self, units: I64) -> Flags:
        """Whether a word has a capital that only the start of a sentence would give it."""
        is_initial = (self.lengths[units] == 1) & self.touches(units, STOP)
        return self.is_(units, CAPITAL) & (self.case(units) == OPENER) & ~is_initial

    @cached_property
    def word_stops(self) -> I64:
        """The single full stops after a word that stands free."""
        stops = self.find(STOP)
        stops = stops[self.follows(stops, *_WORDS) & ~self.touches(stops, STOP)]
        return stops[~self.follows(stops - 1, NUMBER, APOSTROPHE)]

    @cached_property
    def terminals(self) -> tuple[I64, I64]:
        """The last of each run of signs such as `?!`, and the last quote or footnote after it."""
        marks = self.find(STOP, TERMINAL)
        marks = marks[~self.touches(marks, STOP, TERMINAL)]
        lasts, going = marks.copy(), np.arange(len(marks))
        for _ in range(_REACH):
            at = lasts[going]
            steps = np.where(self.before_footnote(at), 3, self.touches(at, CLOSING, RAISED))
            lasts[going] += steps
            going = going[steps > 0]
            if not len(going):
                break
        return marks, lasts

    def before_footnote(self, units: I64) -> Flags:
        """Whether `[1]` follows without a space. If the corpus lacks `[`, it is read as `(`."""
        signs = self.signs[units + 1]
        opens = (self.gaps[units] == 0) & ((signs == ord("[")) | (signs == ord("(")))
        return opens & self.touches(units + 1, NUMBER, SMALL) & self.touches(units + 2, CLOSING)


@cache
def _among(roles: tuple[int, ...]) -> Flags:
    table = np.zeros(N_ROLES, bool)
    table[list(roles)] = True
    return table


def _stops(prose: Prose) -> Iterator[Verdict]:
    """A sentence ends at its mark, unless a small letter follows."""
    marks, lasts = prose.terminals
    following = prose.next_word(lasts)
    begins = prose.is_(following, CAPITAL, CAPITALS, UNCASED, SYLLABLE)
    is_terminal = prose.is_(marks, TERMINAL)
    is_apart = (prose.gaps[lasts] == SPACE) | (is_terminal & ~prose.touches(lasts, DASH, HYPHEN))
    is_plain = ~prose.follows(marks, OPENING) & (prose.habits[marks - 1] & ABBREVIATION == 0)
    # An ellipsis or the stop of an ordinal may stand before a name or a noun.
    is_doubtful = ~is_terminal & prose.follows(marks, STOP, NUMBER)
    is_doubtful &= prose.is_(marks - 1, STOP) | (prose.lengths[marks - 1] <= 2)
    is_doubtful &= prose.case(following) < LOWER
    ends = begins & is_apart & is_plain & ~is_doubtful
    is_clear = (prose.case(following) >= LOWER) & (prose.lengths[marks - 1] > _LONGEST_ABBREVIATION)
    yield _ends(lasts[ends & is_terminal])
    yield _ends(lasts[ends & ~is_terminal & is_clear])
    yield _ends(lasts[ends & ~is_terminal & ~is_clear])


def _exclamations(prose: Prose) -> Iterator[Verdict]:
    """`Yes! We go`: even a corpus that often goes on after such marks may end these."""
    marks = prose.find(TERMINAL)
    marks = marks[(prose.gaps[marks] == SPACE) & prose.is_(marks + 1, CAPITAL, CAPITALS)]
    yield _ends(marks[prose.case(marks + 1) >= LOWER])


def _small_letters(prose: Prose) -> Iterator[Verdict]:
    """No sentence begins with a small letter. After a number, the stop makes an ordinal."""
    stops = prose.find(STOP)
    stops = stops[(prose.gaps[stops] == SPACE) & prose.is_(stops + 1, SMALL)]
    is_short = prose.lengths[stops - 1] <= 2
    ordinals = stops[is_short & prose.follows(stops, NUMBER) & (prose.gaps[stops - 2] > 0)]
    yield _joins(ordinals - 1)
    yield _goes_on(ordinals)
    yield _goes_on(stops[is_short & prose.follows(stops, *_WORDS)])
    yield _goes_on(stops[prose.follows(stops, *_WORDS)])


def _no_capitals(prose: Prose) -> Iterator[Verdict]:
    """Where a paragraph's sentences do not begin with capitals, their marks must do."""
    marks, lasts = prose.terminals
    spaced = (prose.gaps[lasts] == SPACE) & (prose.habits[marks - 1] & (ABBREVIATION | LISTED) == 0)
    spaced &= ~prose.follows(marks, STOP, NUMBER) & (prose.lengths[marks - 1] > 2)
    lasts, offsets = lasts[spaced], prose.units.paragraphs
    owners, following = np.searchsorted(offsets, lasts, side="right") - 1, prose.next_word(lasts)
    small, capital = (
        np.bincount(owners[prose.is_(following, role)], minlength=len(offsets) - 1)
        for role in (SMALL, CAPITAL)
    )
    begins_small = prose.is_(offsets[:-1], SMALL)
    in_small = (begins_small & (small > capital)) | (small > 2 * capital + 4)
    yield _ends(lasts[in_small[owners] & prose.is_(following, SMALL)])


def _hyphens(prose: Prose) -> Iterator[Verdict]:
    hyphens = prose.between(prose.find(HYPHEN), *_WORDS)
    yield _joins(hyphens - 1, hyphens)


def _apostrophes(prose: Prose) -> Iterator[Verdict]:
    marks = prose.find(APOSTROPHE)
    marks = marks[prose.follows(marks, NUMBER, *_WORDS) & prose.touches(marks, *_WORDS)]
    yield _joins(marks - 1, marks)


def _within_numbers(signs: bytes) -> Callable[[Prose], Iterator[Verdict]]:
    def rule(prose: Prose) -> Iterator[Verdict]:
        marks = prose.between(prose.find(STOP, COMMA, COLON, APOSTROPHE), NUMBER)
        marks = marks[np.isin(prose.signs[marks], list(signs))]
        # A date such as `July 4,1776` must not speak against `1250,50`.
        is_short = prose.lengths[marks + 1] <= 3
        for some in (marks[is_short & (prose.lengths[marks - 1] > 2)], marks[is_short], marks):
            yield _joins(some - 1, some)

    return rule


def _codes(prose: Prose) -> Iterator[Verdict]:
    """`3D` and `A4`."""
    numbers = np.flatnonzero(prose.roles == NUMBER)
    before = numbers[prose.follows(numbers, CAPITAL, CAPITALS)] - 1
    yield _joins(before, numbers[prose.touches(numbers, CAPITAL, CAPITALS)])


def _ellipses(prose: Prose) -> Iterator[Verdict]:
    stops = prose.find(STOP)
    inner = stops[prose.touches(stops, STOP)]
    yield _joins(inner)
    firsts = inner[prose.touches(inner + 1, STOP) & ~prose.follows(inner, STOP)]
    yield _cuts(firsts - 1, inner[~prose.touches(inner + 1, STOP)] + 1)


def _elisions(prose: Prose) -> Iterator[Verdict]:
    """The apostrophes of `'tis` and `goin'`, which are not a pair of quotes."""
    marks = prose.find(APOSTROPHE, OPENING, CLOSING)
    marks = marks[(prose.signs[marks] == ord("'")) & ~np.isin(marks, prose.between(marks, *_WORDS))]
    firsts, lasts = marks[:-1], marks[1:]
    pairs = prose.is_(firsts, OPENING) & ~prose.is_(lasts, OPENING)
    pairs &= prose.is_(lasts, CLOSING) | (lasts - firsts <= _LONGEST_ASIDE)
    pairs &= np.diff(np.searchsorted(prose.units.paragraphs, marks, side="right")) == 0
    quotes = np.append(firsts[pairs], lasts[pairs])
    lone = np.setdiff1d(marks, quotes)
    yield _joins(lone[prose.follows(lone, *_WORDS)] - 1)
    yield _joins(lone[prose.is_(lone, OPENING) & prose.touches(lone, SMALL)])
    yield _cuts(firsts[pairs], lasts[pairs] - 1)


def _hosts(prose: Prose) -> Iterator[Verdict]:
    """`lemonde.fr` and `notes.txt`."""
    stops = prose.between(prose.find(STOP), SMALL)
    stops = stops[(prose.lengths[stops + 1] <= 4) & (prose.lengths[stops + 1] > 1)]
    yield _joins(stops - 1, stops)


def _shortened(stops: I64, prose: Prose) -> Iterator[Verdict]:
    """These stops belong to their words, and end a sentence only before a typical first word."""
    yield _joins(stops[prose.gaps[stops] != NEWLINE] - 1)
    stops = stops[~prose.touches(stops, CLOSING)]
    opens = prose.opens_sentence(prose.next_word(stops))
    yield _goes_on(stops[~opens])


def _initials(prose: Prose) -> Iterator[Verdict]:
    """`J. R. Firth`."""
    stops = prose.word_stops
    stops = stops[prose.is_(stops - 1, CAPITAL) & (prose.lengths[stops - 1] == 1)]
    stops = stops[prose.is_(stops + 1, CAPITAL, CAPITALS) & (prose.gaps[stops] != NEWLINE)]
    yield from _shortened(stops[~prose.opens_sentence(stops + 1)], prose)


def _dotted(prose: Prose) -> Iterator[Verdict]:
    """`U.S.A.`, `e.g.` and `Ph.D.`."""
    stops = prose.word_stops
    stops = stops[prose.lengths[stops - 1] <= 2]
    inner = stops[prose.touches(stops, *_WORDS) & np.isin(stops + 2, stops)]
    yield _joins(inner - 1, inner, inner + 1)
    yield from _shortened(inner + 2, prose)


def _single_letters(prose: Prose) -> Iterator[Verdict]:
    """`z. B.` and `p. 12`."""
    stops = prose.word_stops
    stops = stops[(prose.lengths[stops - 1] == 1) & prose.is_(stops - 1, SMALL, UNCASED)]
    stops = stops[(prose.gaps[stops] == SPACE) & ~prose.follows(stops - 1, HYPHEN)]
    yield from _shortened(stops[~prose.opens_sentence(prose.next_word(stops))], prose)


def _titles(prose: Prose) -> Iterator[Verdict]:
    """A short new word with a capital and a stop, before a name: `Prof. Finch`."""
    stops = prose.word_stops
    words = stops - 1
    is_new = (prose.case(words) == UNKNOWN) | (prose.habits[words] & SCARCE > 0)
    is_title = prose.is_(words, CAPITAL) & is_new & (prose.lengths[words] > 1)
    # After a first name, it is rather a surname.
    is_title &= ~prose.is_(words - 1, CAPITAL, HYPHEN, NUMBER) | (prose.case(words - 1) >= LOWER)
    is_title &= (prose.lengths[words] <= _LONGEST_ABBREVIATION) & (prose.gaps[stops] == SPACE)
    is_title &= prose.is_(stops + 1, CAPITAL)
    is_clipped, following = prose.habits[words] & CLIPPED > 0, prose.case(stops + 1)
    yield from _shortened(stops[is_title & is_clipped & (following != OPENER)], prose)
    yield from _shortened(stops[is_title & ~is_clipped & (following <= NAME)], prose)


def _without_vowels(prose: Prose) -> Iterator[Verdict]:
    """`Sgt. Finch` and `TP. HCM`."""
    stops = prose.word_stops
    lengths = prose.lengths[stops - 1]
    is_short = prose.is_(stops - 1, CAPITAL) & (lengths > 1) & (lengths <= _LONGEST_ABBREVIATION)
    before_capitals = (lengths == 2) & prose.is_(stops + 1, CAPITALS)
    for fits in (is_short, before_capitals):
        some = stops[fits & (prose.gaps[stops] == SPACE)]
        yield from _shortened(some[lack_vowels(prose.units.words.take(some - 1))], prose)


def _before_small(prose: Prose) -> Iterator[Verdict]:
    """A short new word whose stop stands before a small letter, a number or a comma."""
    stops = prose.word_stops
    stops = stops[(prose.case(stops - 1) == UNKNOWN) & (prose.gaps[stops] != NEWLINE)]
    is_short = prose.lengths[stops - 1] <= _LONGEST_ABBREVIATION
    goes_on = is_short & prose.is_(stops + 1, SMALL, NUMBER) & (prose.gaps[stops] == SPACE)
    yield from _shortened(stops[goes_on | prose.touches(stops, COMMA, COLON)], prose)


def _flagged(flag: int) -> Callable[[Prose], Iterator[Verdict]]:
    def rule(prose: Prose) -> Iterator[Verdict]:
        stops = prose.word_stops
        stops = stops[prose.habits[stops - 1] & flag > 0]
        yield from _shortened(stops, prose)
        if flag == LISTED:
            is_listed = prose.habits[stops + 1] & flag > 0
            yield _joins(stops[prose.touches(stops, *_WORDS) & is_listed])

    return rule


def _last_stops(prose: Prose) -> Iterator[Verdict]:
    """A full stop at the end is a token, unless its word is known to be an abbreviation."""
    stops = prose.find(STOP)
    stops = stops[prose.follows(stops, NUMBER, *_WORDS) & ~prose.follows(stops - 1, STOP)]
    is_last = (prose.gaps[stops] == NEWLINE) | prose.opens_sentence(stops + 1)
    is_last |= prose.touches(stops, CLOSING)
    is_plain = prose.habits[stops - 1] & (ABBREVIATION | LISTED) == 0
    in_code = prose.follows(stops - 1, NUMBER)
    yield _cuts(stops[is_last & in_code] - 1)
    yield _cuts(stops[is_last & is_plain & (prose.lengths[stops - 1] > _LONGEST_ABBREVIATION)] - 1)
    begins_line = (prose.gaps[stops - 2] == NEWLINE) & prose.is_(stops - 1, NUMBER)
    yield _cuts(stops[is_last & is_plain & ~begins_line] - 1)
    yield _cuts(stops[is_last & is_plain & (prose.case(stops - 1) == OPENER)] - 1)


def _numbered_items(prose: Prose) -> Iterator[Verdict]:
    """`1.` at the start of a paragraph is no sentence."""
    stops = prose.find(STOP)
    yield _goes_on(stops[prose.follows(stops, NUMBER) & (prose.gaps[stops - 2] == NEWLINE)])


def _closers(prose: Prose) -> Iterator[Verdict]:
    """A closing quote, a bracket or a footnote stays with its sentence, and so does a comma."""
    marks, lasts = prose.terminals
    yield _goes_on(ranges(marks, lasts - marks))
    yield _goes_on(prose.find(CLOSING, COMMA) - 1)
    noted = lasts[prose.is_(lasts, RAISED) | ((lasts > marks) & prose.before_footnote(lasts - 3))]
    yield _ends(noted[prose.is_(noted + 1, CAPITAL, CAPITALS) & (prose.gaps[noted] == SPACE)])


def _openers(prose: Prose) -> Iterator[Verdict]:
    yield _goes_on(prose.find(OPENING))


def _asides(prose: Prose) -> Iterator[Verdict]:
    """A few words in quotes or brackets, without a mark that ends a sentence, end none."""
    marks = prose.find(OPENING, CLOSING, QUOTE, STOP, TERMINAL)
    firsts, lasts = marks[:-1], marks[1:]
    pairs = prose.is_(firsts, OPENING) & prose.is_(lasts, CLOSING)
    pairs &= lasts - firsts <= _LONGEST_ASIDE
    firsts, lasts = firsts[pairs], lasts[pairs]
    yield _goes_on(ranges(firsts, lasts - firsts))
    goes_on = prose.is_(lasts + 1, SMALL) & prose.is_(firsts - 1, *_WORDS)
    yield _goes_on(firsts[goes_on] - 1, lasts[goes_on])


def _reported(prose: Prose) -> Iterator[Verdict]:
    """`"Why?" she asked` is one sentence."""
    marks, lasts = prose.terminals
    yield _goes_on(
        lasts[(lasts > marks) & prose.is_(lasts + 1, SMALL) & prose.is_(marks, TERMINAL)]
    )


def _addresses(prose: Prose) -> Iterator[Verdict]:
    addresses = prose.find(ADDRESS)
    yield _cuts(addresses - 1, addresses)


RULES: dict[str, Callable[[Prose], Iterator[Verdict]]] = {
    "stops": _stops,
    "exclamations": _exclamations,
    "small_letters": _small_letters,
    "hyphens": _hyphens,
    "apostrophes": _apostrophes,
    "elisions": _elisions,
    "decimals": _within_numbers(b".'"),
    "decimals_with_commas": _within_numbers(b","),
    "times": _within_numbers(b":"),
    "codes": _codes,
    "ellipses": _ellipses,
    "hosts": _hosts,
    "before_small": _before_small,
    "no_capitals": _no_capitals,
    "last_stops": _last_stops,
    "initials": _initials,
    "single_letters": _single_letters,
    "dotted": _dotted,
    "titles": _titles,
    "without_vowels": _without_vowels,
    "abbreviations": _flagged(ABBREVIATION),
    "listed": _flagged(LISTED),
    "numbered_items": _numbered_items,
    "closers": _closers,
    "openers": _openers,
    "asides": _asides,
    "reported": _reported,
    "addresses": _addresses,
}


def verdicts(prose: Prose) -> Iterator[tuple[str, Verdict]]:
    """Each verdict, under a name such as `initials 2`, by which a model records those it drops."""
    for name, rule in RULES.items():
        for number, verdict in enumerate(rule(prose), 1):
            units = verdict.units
            yield f"{name} {number}", verdict._replace(units=units[prose.gaps[units] != NEWLINE])


def apply_rules(prose: Prose, after: U8, overruled: Collection[str] = ()) -> None:
    """Correct `after`, which says what follows each unit."""
    for name, verdict in verdicts(prose):
        if name not in overruled:
            verdict.apply(after)
