"""How a recipe's trees read a window. Training, tagging and explaining share this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, I32x2
from mbtag.features.vocabulary import PADDING, Vocabulary
from mbtag.features.window import Feature, Windowing
from mbtag.memory.forest.trees import ABOVE, FEATURE, TOP, plan_levels
from mbtag.tagging.forest.recipe import AGREEMENT, DECISIONS, ForestRecipe

# Words fall into groups by frequency, each with its own weights. Their names directly follow
# PADDING in the vocabulary, and unknown words are in group 0.
GROUPS = ("unknown", "seen once or twice", "rare", "frequent")
N_BASES = np.array([2, 2, 2, 1], np.int32)  # [group] frequent words ask no tree of rare words
_GROUP, _WORD = Feature("frequency(word)"), Feature("word")


def groups_of(frequencies: I64, rare_frequency: int) -> I32:
    """The group of words that were seen at least once."""
    return np.where(frequencies > rare_frequency, 3, 1 + (frequencies > 2)).astype(np.int32)


class PassLayout(NamedTuple):
    levels: I32x2  # as in a Forest
    features: list[int]  # [feature of the forest] its number in the window


class FeatureLayout:
    def __init__(self, recipe: ForestRecipe, columns: Sequence[str], lists: Sequence[str]) -> None:
        numbers = {_GROUP: 0, _WORD: 1}
        self.passes = []
        for number in range(len(recipe.passes)):
            own: dict[Feature, int] = {}
            trees = [
                (base, [own.setdefault(feature, len(own)) for feature in features])
                for base, features in recipe.trees(number, columns, lists)
            ]
            in_window = [numbers.setdefault(feature, len(numbers)) for feature in own]
            self.passes.append(PassLayout(plan_levels(trees), in_window))
        self.features = list(numbers)
        self.agreement = [name for name in AGREEMENT if name in dict(self.features)]

    def path(self, number: int, level: int) -> list[Feature]:
        """The features from the root of a tree down to one of its levels, in a pass."""
        levels, features = self.passes[number]
        above, feature = levels[level, [ABOVE, FEATURE]]
        return [
            *(self.path(number, above) if above != TOP else []),
            self.features[features[feature]],
        ]

    def windowing(self, vocabulary: Vocabulary) -> Windowing:
        return Windowing(vocabulary, self.features, [*DECISIONS, *self.agreement])


def groups_in(table: I32x2) -> I32:
    """The group of each word type in a window's table."""
    return np.maximum(table[:-1, 0] - PADDING, 0)


def words_in(table: I32x2) -> I32:
    return table[:-1, 1]


def n_bases(groups: I32) -> I32:
    return N_BASES[groups]
