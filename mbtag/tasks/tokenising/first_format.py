"""What a tokeniser from release 0.1 does not store, and its forest's lexicon can tell."""

from typing import Any

import numpy as np

from mbtag.corpus.prose.habits import LOWER, MIXED, NAME, WordHabits, spelled_as_units
from mbtag.corpus.prose.respelling import LONG_DASH, TYPESET
from mbtag.corpus.prose.rules import RULES
from mbtag.tagging.forest.tagger import ForestTagger

# Such a model cannot tell whether a rule holds in its corpus, so it gets only the safest.
_SAFE = ("decimals", "last_stops 1", "listed", "closers", "openers", "asides", "addresses")


def missing_fields(forest: ForestTagger) -> dict[str, Any]:
    keys = forest.vocabulary.strings.take(forest.lexicon.words).tolist()
    units = sorted({key[:-2] for key in keys} - {""})
    words = spelled_as_units(units)
    small, capital = (
        np.bincount(words.ids, [has(unit[0]) for unit in units], words.types.size) > 0
        for has in (str.islower, str.isupper)
    )
    habits = np.select([small & capital, capital], [MIXED, NAME], LOWER).astype(np.uint8)
    signs = [unit for unit in units if len(unit) == 1 and unit not in TYPESET]
    names = (f"{name} {number}" for name in RULES for number in range(1, 6))
    return {
        "words": WordHabits.of(words.types, habits),
        "signs": (*signs, *([LONG_DASH] if "-_-" in keys else [])),
        "overruled": tuple(name for name in names if not name.startswith(_SAFE)),
    }
