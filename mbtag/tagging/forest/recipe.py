"""A forest's recipe: its trees, pass by pass, and a few thresholds."""

import dataclasses
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from mbtag.base.errors import UsageError
from mbtag.features.attributes import Attribute
from mbtag.features.window import Feature
from mbtag.memory.forest.candidates import MAX_PASSES
from mbtag.tagging.recipes import Recipe, as_fields, check_ranges

# What earlier passes made of a token.
DECISIONS = {
    "tag": "the likeliest tag so far",
    "rival": "the second likeliest tag so far",
    "coarse": "the first part of the likeliest tag so far",
}
# The same, for composite tags. A tree with one of these is left out if the tags lack it.
AGREEMENT = {
    "case": "the case of the likeliest tag so far",
    "number": "the number of the likeliest tag so far",
    "gender": "the gender of the likeliest tag so far",
    "agreement": "the case, number and gender of the likeliest tag so far",
}
EVERY_COLUMN = "@"  # a tree with this feature is repeated for each `--features` column
EVERY_LIST = "list("  # and one with this for each word list from outside the corpus
ALL_WORDS, RARE_WORDS = range(2)  # the case bases

_MAX_FEATURES = 1000
_RANGES = {
    "ambiguity_percent": (0, 100),
    "rare_frequency": (0, 1_000_000),
    "candidates": (2, 64),
    "span_depth": (1, 1000),
    "epochs": (0, 100),
    "min_level_effect": (0, 10),
    "share_parts": (0, 1),
}
_PASS_RANGES = {
    "cutoff": (1e-6, 1),
    "fewest_cases": (1, 1000),
    "fewest_if_pure": (1, 1000),
    "min_node_effect": (0, 1000),
}


@dataclass(frozen=True)
class Pass:
    """A tree is its features, root first, separated by spaces."""

    trees: tuple[str, ...] = ()  # grown from all words
    rare_trees: tuple[str, ...] = ()  # grown from rare words; they vote on rare and unknown ones
    cutoff: float = 0.01  # after the pass, drop tags less likely than this share of the best
    fewest_cases: int = 1  # what a node below a tree's first level needs, to be kept
    fewest_if_pure: int = 1  # and what it needs if all cases at its parent have one tag
    min_node_effect: float = 0.0  # what a small node must have mattered in training, to be kept


@dataclass(frozen=True)
class ForestRecipe(Recipe):
    family: ClassVar[str] = "forest"
    ranks_held_out: ClassVar[bool] = True
    has_sentence_tagger: ClassVar[bool] = True

    passes: tuple[Pass, ...]
    ambiguity_percent: float = 5.0  # the share that a tag needs to be in an ambiguity class
    rare_frequency: int = 8  # a word seen this often or less is rare
    candidates: int = 16  # the most tags that survive the first pass
    span_depth: int = 1  # see `for_spans`
    epochs: int = 0  # rounds of correcting the votes; with none, they come from the counts alone
    min_level_effect: float = 0.0  # the points by which a level must move scores, to vote at all
    share_parts: int = 0  # with 1, those rounds also fit votes for the parts of composite tags

    def check(self) -> None:
        check_ranges(self, _RANGES)
        if not 1 <= len(self.passes) <= MAX_PASSES:
            raise UsageError(f"a recipe needs 1 to {MAX_PASSES} [[pass]] sections")
        for number, one in enumerate(self.passes):
            check_ranges(one, _PASS_RANGES)
            trees = [tree.split() for tree in (*one.trees, *one.rare_trees)]
            if not all(trees) or not 0 < sum(map(len, trees)) <= _MAX_FEATURES:
                raise UsageError(f"pass {number + 1} needs trees, of 1 to {_MAX_FEATURES} features")
            for name, offset in {Feature.parse(text) for tree in trees for text in tree}:
                is_attribute = name not in DECISIONS | AGREEMENT and not name.startswith("@")
                if is_attribute:
                    Attribute.parse(name)
                if number == 0 and (offset or not is_attribute):
                    raise UsageError(
                        f"the first pass sees only the word, not {Feature(name, offset)}"
                    )

    def for_spans(self) -> "ForestRecipe":
        """The recipe for chunk tags or further columns, where the word alone says less.

        With a `span_depth` above 1, cutoffs and the bars for pruning are that many times lower, and
        one case is enough for a node that tells tags apart.
        """
        if self.span_depth == 1:
            return self
        passes = tuple(
            dataclasses.replace(
                one,
                cutoff=max(one.cutoff / self.span_depth, 1e-6),
                min_node_effect=one.min_node_effect / self.span_depth,
                fewest_cases=1,
                fewest_if_pure=max(one.fewest_if_pure, min(one.fewest_cases, 2)),
            )
            for one in self.passes
        )
        min_level_effect = self.min_level_effect / self.span_depth
        return dataclasses.replace(
            self, passes=passes, min_level_effect=min_level_effect, span_depth=1
        )

    def without(self, names: Collection[str]) -> "ForestRecipe":
        """The recipe less the trees that read any of these features. No pass is left empty."""

        def others(trees: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(
                tree
                for tree in trees
                if not any(Feature.parse(text).name in names for text in tree.split())
            )

        passes = []
        for one in self.passes:
            fewer = dataclasses.replace(
                one, trees=others(one.trees), rare_trees=others(one.rare_trees)
            )
            passes.append(fewer if fewer.trees or fewer.rare_trees else one)
        return dataclasses.replace(self, passes=tuple(passes))

    def trees(
        self, number: int, columns: Sequence[str], lists: Sequence[str]
    ) -> Iterator[tuple[int, list[Feature]]]:
        """The case base and the features of each tree of a pass, given the columns and lists."""
        one = self.passes[number]
        for base, trees in ((ALL_WORDS, one.trees), (RARE_WORDS, one.rare_trees)):
            for tree in trees:
                features = [Feature.parse(text) for text in tree.split()]
                for name, _ in features:
                    if name.startswith("@") and name[1:] not in ("", *columns):
                        raise UsageError(f"the recipe reads {name}; add that column to --features")
                for column in columns if EVERY_COLUMN in dict(features) else [""]:
                    for word_list in lists if EVERY_LIST in tree else [""]:
                        yield base, [_filled(feature, column, word_list) for feature in features]

    def settings(self) -> dict[str, Any]:
        passes = [
            {name: getattr(one, name) for name in _PASS_RANGES}
            | {name: trees for name in ("trees", "rare_trees") if (trees := getattr(one, name))}
            for one in self.passes
        ]
        return {name: getattr(self, name) for name in _RANGES} | {"pass": passes}


def _filled(feature: Feature, column: str, word_list: str) -> Feature:
    name = f"@{column}" if feature.name == EVERY_COLUMN else feature.name
    return feature._replace(name=re.sub(r"^list\(", lambda _: f"{word_list}(", name))


def from_settings(settings: dict[str, Any]) -> ForestRecipe:
    passes = settings.pop("pass", [])
    if not isinstance(passes, list) or not all(isinstance(one, dict) for one in passes):
        raise UsageError("expected [[pass]] sections")
    recipe = ForestRecipe(
        tuple(Pass(**as_fields(Pass, one)) for one in passes),
        **as_fields(ForestRecipe, settings, "passes"),
    )
    recipe.check()
    return recipe
