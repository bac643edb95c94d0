"""The changes to a forest's recipe that `tune` tries."""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mbtag.tagging.forest.recipe import ForestRecipe
from mbtag.tagging.recipes import Change

_OF_WORD = ("suffix1", "suffix2", "suffix3", "prefix2", "shape", "length", "class(word)", "ending")
_OF_FOCUS = ("lower", "class(word)", "suffix1", "suffix2", "suffix3", "shape", "tag")
_OF_NEIGHBOUR = ("lower", "tag", "coarse", "class(word)", "suffix1", "suffix2", "shape")


def variations(recipe: ForestRecipe, chance: random.Random) -> list[list[Change]]:
    return [_settings(recipe), _new_trees(recipe, chance), _fewer_trees(recipe, chance)]


def _in_pass(number: int, description: str, name: str, edit: Callable[[Any], Any]) -> Change:
    def apply(recipe: ForestRecipe) -> ForestRecipe:
        passes = list(recipe.passes)
        passes[number] = replace(passes[number], **{name: edit(getattr(passes[number], name))})
        changed = replace(recipe, passes=tuple(passes))
        changed.check()
        return changed

    return Change(f"pass {number + 1}: {description}", apply)


def _settings(recipe: ForestRecipe) -> list[Change]:
    def of_pass(number: int, name: str, value: float) -> Change:
        return _in_pass(number, f"{name} = {value}", name, lambda _: value)

    rare, percent, passes = recipe.rare_frequency, recipe.ambiguity_percent, recipe.passes
    return [
        *(of_pass(n, "fewest_cases", 1) for n in range(1, len(passes))),
        Change.of_setting("rare_frequency", min(2 * rare + 1, 1000)),
        Change.of_setting("rare_frequency", rare // 2),
        Change.of_setting("candidates", min(2 * recipe.candidates, 64)),
        *(of_pass(n, "cutoff", one.cutoff / 4) for n, one in enumerate(passes[:-1])),
        Change.of_setting("ambiguity_percent", min(2 * percent, 50.0)),
        Change.of_setting("ambiguity_percent", percent / 2),
        *(of_pass(n, "fewest_cases", one.fewest_cases + 1) for n, one in enumerate(passes)),
    ]


def _new_trees(recipe: ForestRecipe, chance: random.Random) -> list[Change]:
    def new_tree(number: int) -> Change:
        if number == 0:
            kind, features = "rare_trees", chance.sample(_OF_WORD, 2)
        else:
            kind = chance.choice(("trees", "trees", "rare_trees"))
            offsets = chance.choice(((-1,), (1,), (-1, 1), (1, -1), (-1, -2), (1, 2)))
            features = [f"{chance.choice(_OF_NEIGHBOUR)}{offset:+d}" for offset in offsets]
            features.insert(chance.randrange(2), chance.choice(_OF_FOCUS))
        tree = " ".join(features)
        return _in_pass(number, f"add {tree!r} to {kind}", kind, lambda trees: (*trees, tree))

    return [new_tree(chance.randrange(len(recipe.passes))) for _ in range(24)]


def _fewer_trees(recipe: ForestRecipe, chance: random.Random) -> list[Change]:
    def without(number: int, kind: str, tree: str) -> Change:
        description = f"drop {tree!r} from {kind}"
        return _in_pass(number, description, kind, lambda old: tuple(t for t in old if t != tree))

    changes = [
        without(number, kind, tree)
        for number, one in enumerate(recipe.passes)
        for kind in ("trees", "rare_trees")
        for tree in getattr(one, kind)
        if "@" not in tree and "list(" not in tree  # unused ones would cost a run for nothing
    ]
    return chance.sample(changes, min(len(changes), 4))
