"""The changes to a pattern recipe that `tune` tries."""

import random
from collections.abc import Callable
from dataclasses import replace

from mbtag.memory.neighbours.learner import Learner
from mbtag.tagging.pattern.recipe import PatternRecipe
from mbtag.tagging.recipes import Change

_LEARNERS = ("igtree", "ib1", "ib1 metric=mvdm k=9 decay=inverse-linear", "ib1 k=3 decay=inverse")


def variations(recipe: PatternRecipe, _chance: random.Random) -> list[list[Change]]:
    return [_settings(), _patterns(recipe, "known"), _patterns(recipe, "unknown")]


def _settings() -> list[Change]:
    return [
        *(Change.of_setting("unknown_learner", Learner.parse(text)) for text in _LEARNERS),
        *(Change.of_setting("rare_frequency", n) for n in (1, 2, 10)),
        *(Change.of_setting("frequent_words", n) for n in (50, 500)),
        *(Change.of_setting("ambiguity_percent", n) for n in (2.0, 10.0)),
        *(Change.of_setting("known_learner", Learner.parse(text)) for text in _LEARNERS),
    ]


def _patterns(recipe: PatternRecipe, name: str) -> list[Change]:
    """Add or drop one letter."""

    def edit(description: str, change: Callable[[str], str]) -> Change:
        return Change(
            f"{name}: {description}",
            lambda recipe: replace(recipe, **{name: change(getattr(recipe, name))}),
        )

    def before(letter: str) -> Change:
        return edit(f"add {letter} on the left", lambda pattern: letter + pattern)

    def after(letter: str) -> Change:
        return edit(f"add {letter} on the right", lambda pattern: pattern + letter)

    def drop(letter: str) -> Change:
        return edit(f"drop one {letter}", lambda pattern: pattern.replace(letter, "", 1))

    pattern = getattr(recipe, name)
    return [
        edit("add W", lambda pattern: pattern.replace("f", "fW").replace("F", "FW")),
        *(before(letter) for letter in "chn" if letter not in pattern and name == "unknown"),
        *map(after, "swa"),
        *map(before, "wdp"),
        *(drop(letter) for letter in dict.fromkeys(pattern) if letter not in "fF"),
    ]
