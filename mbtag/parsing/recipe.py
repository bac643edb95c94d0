"""The parser's trees and settings, which `recipe.toml` holds."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mbtag.memory.forest.fitted_votes import Schedule


class ForestSettings(NamedTuple):
    trees: tuple[str, ...]  # see `features.py`
    schedule: Schedule
    fewest_cases: int  # what a node below a tree's first level needs, to be grown
    least_vote: float  # and what it needs, to be kept


class PassSettings(NamedTuple):
    backward: bool
    forest: ForestSettings


class ParserRecipe(NamedTuple):
    passes: tuple[PassSettings, ...]
    relations: ForestSettings


@cache
def built_in() -> ParserRecipe:
    settings = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

    def forest(section: dict[str, Any]) -> ForestSettings:
        return ForestSettings(
            trees=tuple(tree for name in section["trees"] for tree in settings["trees"][name]),
            schedule=Schedule(**section["schedule"], averaged=True),
            fewest_cases=section["fewest_cases"],
            least_vote=section["least_vote"],
        )

    passes = tuple(PassSettings(one["backward"], forest(one)) for one in settings["pass"])
    return ParserRecipe(passes=passes, relations=forest(settings["relations"]))
