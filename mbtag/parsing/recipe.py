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


class ParserRecipe(NamedTuple):
    moves: ForestSettings
    relations: ForestSettings
    pointer_trees: tuple[str, ...]  # further trees for the moves, if there is an encoder


@cache
def built_in() -> ParserRecipe:
    settings = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

    def forest(section: dict[str, Any]) -> ForestSettings:
        return ForestSettings(
            trees=tuple(section["trees"]),
            schedule=Schedule(**section["schedule"], averaged=True),
            fewest_cases=section["fewest_cases"],
            least_vote=section["least_vote"],
        )

    return ParserRecipe(
        moves=forest(settings["moves"]),
        relations=forest(settings["relations"]),
        pointer_trees=tuple(settings["pointer"]["trees"]),
    )
