"""Search for a better recipe by hill climbing: try one change, and keep it if it helps."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

from mbtag.base.errors import UsageError
from mbtag.memory.neighbours.learner import Learner
from mbtag.tagging.forest.recipe import ForestRecipe
from mbtag.tagging.pattern.recipe import PatternRecipe
from mbtag.tagging.recipes import Recipe

# The share of the loss that a change must remove. Smaller gains are mostly luck.
_LEAST_GAIN = 0.003

_OF_WORD = ("suffix1", "suffix2", "suffix3", "prefix2", "shape", "length", "class(word)", "ending")
_OF_FOCUS = ("lower", "class(word)", "suffix1", "suffix2", "suffix3", "shape", "tag")
_OF_NEIGHBOUR = ("lower", "tag", "coarse", "class(word)", "suffix1", "suffix2", "shape")
_LEARNERS = ("igtree", "ib1", "ib1 metric=mvdm k=9 decay=inverse-linear", "ib1 k=3 decay=inverse")


class Change(NamedTuple):
    description: str
    apply: Callable[[Any], Recipe]


class Attempt(NamedTuple):
    change: str
    loss: float
    kept: bool
    best: Recipe


def climb(start: Recipe, loss_of: Callable[[Recipe], float], seed: int) -> Iterator[Attempt]:
    """The start, then one attempt after another, until no untried change is left."""
    best, least, tried = start, loss_of(start), {start.to_text()}
    yield Attempt("the starting recipe", least, True, best)
    chance, n_tried = random.Random(seed), 0
    while len(tried) > n_tried and least > 0:
        n_tried = len(tried)
        for description, apply in _changes(best, chance):
            try:
                recipe = apply(best)
                if recipe.to_text() in tried:
                    continue
                tried.add(recipe.to_text())
                loss = loss_of(recipe)
            except UsageError:  # the change went past a limit
                continue
            kept = loss < least * (1 - _LEAST_GAIN)
            if kept:
                best, least = recipe, loss
            yield Attempt(description, loss, kept, best)


def _changes(recipe: Recipe, chance: random.Random) -> list[Change]:
    """One round. The kinds of change take turns, so that a short search tries some of each."""
    if isinstance(recipe, ForestRecipe):
        kinds = [_forest_settings(recipe), _new_trees(recipe, chance), _fewer_trees(recipe, chance)]
    else:
        assert isinstance(recipe, PatternRecipe)
        kinds = [_pattern_settings(recipe), *(_patterns(recipe, n) for n in ("known", "unknown"))]
    return [change for turn in zip_longest(*kinds) for change in turn if change]


def _setting(name: str, value: Any) -> Change:
    return Change(f"{name} = {value}", lambda recipe: replace(recipe, **{name: value}))


def _in_pass(number: int, description: str, name: str, edit: Callable[[Any], Any]) -> Change:
    def apply(recipe: ForestRecipe) -> ForestRecipe:
        passes = list(recipe.passes)
        passes[number] = replace(passes[number], **{name: edit(getattr(passes[number], name))})
        changed = replace(recipe, passes=tuple(passes))
        changed.check()
        return changed

    return Change(f"pass {number + 1}: {description}", apply)


def _forest_settings(recipe: ForestRecipe) -> list[Change]:
    def of_pass(number: int, name: str, value: float) -> Change:
        return _in_pass(number, f"{name} = {value}", name, lambda _: value)

    rare, percent, passes = recipe.rare_frequency, recipe.ambiguity_percent, recipe.passes
    return [
        *(of_pass(n, "fewest_cases", 1) for n in range(1, len(passes))),
        _setting("rare_frequency", min(2 * rare + 1, 1000)),
        _setting("rare_frequency", rare // 2),
        _setting("candidates", min(2 * recipe.candidates, 64)),
        *(of_pass(n, "cutoff", one.cutoff / 4) for n, one in enumerate(passes[:-1])),
        _setting("ambiguity_percent", min(2 * percent, 50.0)),
        _setting("ambiguity_percent", percent / 2),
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


def _pattern_settings(recipe: PatternRecipe) -> list[Change]:
    return [
        *(_setting("unknown_learner", Learner.parse(text)) for text in _LEARNERS),
        *(_setting("rare_frequency", n) for n in (1, 2, 10)),
        *(_setting("frequent_words", n) for n in (50, 500)),
        *(_setting("ambiguity_percent", n) for n in (2.0, 10.0)),
        *(_setting("known_learner", Learner.parse(text)) for text in _LEARNERS),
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
