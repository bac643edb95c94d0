"""What the tokeniser's forest sees of each unit."""

import numpy as np

from mbtag.base.arrays import I32, I64, U8, Flags
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.batches import NEWLINE, SPACE
from mbtag.corpus.prose import characters as roles
from mbtag.corpus.prose.habits import CASE, LEADS_ON
from mbtag.corpus.prose.units import Units

COLUMNS = ("unit", "kind", "since", "until", "opening", "depth")

_HABITS = CASE | LEADS_ON
_KINDS = Symbols.of(f"{role}:{n}" for role in range(roles.N_ROLES) for n in range(_HABITS + 1))
_STEPS = (1, 2, 3, 5, 9, 16, 30)  # of distances, in units
_STEP_OF = np.searchsorted(_STEPS, np.arange(_STEPS[-1] + 1), side="right").astype(np.int32)
_MAX_COMMAS = 2
_NUMBERS = Symbols.of(map(str, range(len(_STEPS) + 1)))


def cases_of(units: Units, habits: U8) -> Sentences:
    """A sentence for each paragraph, whose words are the units' keys.

    `unit` is the unit in lower case, and `kind` its role and habits. The other columns describe
    its stretch between two marks such as a full stop: how far it is from each (`since`, `until`),
    the kind of the first unit (`opening`), and the commas and the open brackets so far (`depth`).
    """
    found = units.roles
    kinds = found.astype(np.int32) * (_HABITS + 1) + (habits & _HABITS)
    is_mark = (found == roles.STOP) | (found == roles.TERMINAL)
    marks = np.flatnonzero((is_mark & (units.gaps > 0)) | (units.gaps == NEWLINE))
    sizes, places = np.diff(marks, prepend=-1), np.arange(len(kinds), dtype=np.int32)
    firsts = marks - sizes + 1
    since = places - firsts.astype(np.int32).repeat(sizes)
    until = marks.astype(np.int32).repeat(sizes) - places
    brackets = (found == roles.OPENING).astype(np.int8) - (found == roles.CLOSING)
    commas = np.minimum(_sums(found == roles.COMMA, firsts, sizes), _MAX_COMMAS)
    commas[_sums(brackets, firsts, sizes) > 0] += _MAX_COMMAS + 1
    columns = {
        "unit": units.words,
        "kind": Column(kinds, _KINDS),
        "since": Column(_STEP_OF.take(since, mode="clip"), _NUMBERS),
        "until": Column(_STEP_OF.take(until, mode="clip"), _NUMBERS),
        "opening": Column(kinds[firsts].repeat(sizes), _KINDS),
        "depth": Column(commas, _NUMBERS),
    }
    return Sentences(units.paragraphs, units.keys, columns)


def within_clauses(units: Units) -> Flags:
    """Whether each unit is a word or a number, with a space and then a small letter after it."""
    before_small = np.roll(units.roles, -1) == roles.SMALL
    return (units.roles <= roles.NUMBER) & before_small & (units.gaps == SPACE)


def _sums(values: Flags, firsts: I64, sizes: I64) -> I32:
    """Running sums, which begin afresh in each stretch."""
    sums = np.cumsum(values, dtype=np.int32)
    return sums - (sums[firsts] - values[firsts]).repeat(sizes)
