"""The levels of a forest's trees, for `inspect`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mbtag.memory.forest.fitting import Weights
from mbtag.memory.forest.trees import BASE, Forest
from mbtag.memory.forest.vote_table import N_BUCKETS
from mbtag.memory.trie import ROOT
from mbtag.tagging.forest.layout import FeatureLayout


def describe_levels(
    layout: FeatureLayout, forests: Sequence[Forest], weights: Weights
) -> list[dict[str, Any]]:
    """Each level's size, and its mean weight in the last pass for unknown and frequent words."""
    means = weights.votes.reshape(len(weights.votes), -1, N_BUCKETS).mean(axis=2).astype(float)
    rows: list[dict[str, Any]] = []
    for number, forest in enumerate(forests):
        levels = forest.levels
        sizes = np.bincount(forest.node_levels()[forest.trie.parents > ROOT], None, len(levels))
        for level in range(len(levels)):
            rare_only = levels[level, BASE] > 0
            rows.append(
                {
                    "pass": number + 1,
                    "features": " ".join(map(str, layout.path(number, level))),
                    "case_base": "rare words" if rare_only else "all words",
                    "nodes": int(sizes[level]),
                    "weight_unknown": round(means[0, len(rows)], 3),
                    "weight_frequent": None if rare_only else round(means[-1, len(rows)], 3),
                }
            )
    return rows
