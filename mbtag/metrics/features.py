"""Scores for each morphological feature of tags such as `NOUN|Case=Nom|Number=Sing`."""

import re
from collections import Counter
from typing import Any

import numpy as np

from mbtag.metrics.counts import precision_recall
from mbtag.metrics.tags import Aligned

_FEATURE = re.compile(r"(?:^|[|+;])([A-Za-z][\w\[\]]*)=([^|+;]+)")


def per_feature(aligned: Aligned) -> list[dict[str, Any]]:
    """A row for each feature, commonest first. It is correct where both tags give it one value."""
    features = [dict(_FEATURE.findall(tag)) for tag in aligned.tags.tolist()]
    if not any(features):
        return []
    features.append({})  # for MISSING
    both = np.stack([aligned.gold, aligned.predicted])[:, aligned.scored]
    pairs, counts = np.unique(both, axis=1, return_counts=True)
    gold, predicted, correct = Counter[str](), Counter[str](), Counter[str]()
    for (expected, found), count in zip(pairs.T.tolist(), counts.tolist(), strict=True):
        for name, value in features[expected].items():
            gold[name] += count
            if features[found].get(name) == value:
                correct[name] += count
        for name in features[found]:
            predicted[name] += count
    return [
        {
            "feature": name,
            "gold": gold[name],
            "predicted": predicted[name],
            "correct": correct[name],
        }
        | precision_recall(gold[name], predicted[name], correct[name])
        for name in sorted(gold | predicted, key=lambda name: (-gold[name], name))
    ]
