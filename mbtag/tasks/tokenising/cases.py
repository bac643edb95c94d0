"""What the tokeniser's forest sees of each unit."""

import numpy as np

from mbtag.base.arrays import U8
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.batches import NEWLINE
from mbtag.corpus.prose import characters as roles
from mbtag.corpus.prose.habits import CASE, LEADS_ON
from mbtag.corpus.prose.units import Units

COLUMNS = ("unit", "kind", "since", "until")

_HABITS = CASE | LEADS_ON
_KINDS = Symbols.of(f"{role}:{n}" for role in range(roles.N_ROLES) for n in range(_HABITS + 1))
_STEPS = (1, 2, 3, 5, 9, 16, 30)  # of distances, in units
_STEP_OF = np.searchsorted(_STEPS, np.arange(_STEPS[-1] + 1), side="right").astype(np.int32)
_DISTANCES = Symbols.of(map(str, range(len(_STEPS) + 1)))


def cases_of(units: Units, habits: U8) -> Sentences:
    """A sentence for each paragraph, whose words are the units' keys.

    `unit` is the unit in lower case, `kind` its role and habits, and `since` and `until` how far
    it is from the marks that surely end sentences.
    """
    kinds = units.roles.astype(np.int32) * (_HABITS + 1) + (habits & _HABITS)
    is_mark = (units.roles == roles.STOP) | (units.roles == roles.TERMINAL)
    marks = np.flatnonzero((is_mark & (units.gaps > 0)) | (units.gaps == NEWLINE))
    sizes, places = np.diff(marks, prepend=-1), np.arange(len(kinds))
    until = marks.repeat(sizes) - places
    since = sizes.repeat(sizes) - until - 1
    columns = {
        "unit": units.words,
        "kind": Column(kinds, _KINDS),
        "since": Column(_STEP_OF.take(since, mode="clip"), _DISTANCES),
        "until": Column(_STEP_OF.take(until, mode="clip"), _DISTANCES),
    }
    return Sentences(units.paragraphs, units.keys, columns)
