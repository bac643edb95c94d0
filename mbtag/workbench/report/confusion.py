"""Views of a confusion matrix that stay readable with a thousand tags."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.notations import coarse_tags
from mbtag.base.symbols import MISSING, Column
from mbtag.metrics.tags import Aligned, confusions

_MAX_TAGS = 24
_SHADES = 6
_MAX_PARTS = 20


class HeatMap(NamedTuple):
    """The tags with the most errors. A last row and column may hold all others."""

    title: str
    names: list[str]
    ids: list[int]  # for the filter; empty if the names are not whole tags
    counts: list[list[int]]  # [gold, predicted]
    shades: list[list[int]]
    n_others: int


def heat_maps(aligned: Aligned) -> list[HeatMap]:
    """One of the tags, after one of their first parts if there are many tags and fewer of those."""
    maps = [_heat_map("Whole tags", aligned, linked=True)]
    first_parts = coarse_tags(aligned.tags)
    gold, predicted = (Column(ids, aligned.tags).retyped(first_parts) for ids in aligned[:2])
    if aligned.tags.size > _MAX_TAGS and 2 < gold.types.size <= aligned.tags.size / 2:
        coarse = Aligned(gold.ids, predicted.ids, gold.types)
        maps.insert(0, _heat_map("By the first part of the tag", coarse, linked=False))
    return maps


def _heat_map(title: str, aligned: Aligned, linked: bool) -> HeatMap:
    answered = aligned.scored & (aligned.predicted != MISSING)
    gold, predicted, n_tags = aligned.gold[answered], aligned.predicted[answered], aligned.tags.size
    both = np.concatenate([gold, predicted])
    uses = np.bincount(both, minlength=n_tags)
    errors = np.bincount(both[np.tile(gold != predicted, 2)], minlength=n_tags)
    shown = np.lexsort((-uses, -errors))[: min(_MAX_TAGS, np.count_nonzero(uses))]
    n_others = int(np.count_nonzero(uses)) - len(shown)
    places = np.full(n_tags, len(shown))
    places[shown] = np.arange(len(shown))
    # In the corner, a right answer must not be counted with confusions among the other tags.
    kept = (gold != predicted) | (places[gold] < len(shown))
    counts = np.zeros((len(shown) + (n_others > 0),) * 2, np.int64)
    np.add.at(counts, (places[gold[kept]], places[predicted[kept]]), 1)
    among_shown = counts[: len(shown), : len(shown)]
    most = (among_shown - np.diag(np.diag(among_shown))).max(initial=1)
    shades = np.ceil(_SHADES * np.sqrt(np.minimum(counts / most, 1))).astype(int)
    names, ids = aligned.tags.take(shown).tolist(), shown.tolist() if linked else []
    return HeatMap(title, names, ids, counts.tolist(), shades.tolist(), n_others)


def parts_of(tag: str) -> list[str]:
    """`NOUN+Case=Nom|Number=Sing` as its parts, with the marks between them."""
    return re.split(r"([|+])", tag)


def part_confusions(aligned: Aligned) -> list[dict[str, Any]]:
    """For tags such as `NOUN+Case=Nom|Number=Sing`, the features that are most often wrong."""

    def features(tag: str) -> dict[str, str]:
        return dict(part.split("=", 1) for part in parts_of(tag) if "=" in part[1:])

    def rest(tag: str) -> list[str]:
        return [part for part in parts_of(tag)[::2] if "=" not in part[1:] and part != "_"]

    counts: Counter[tuple[str, str, str]] = Counter()
    for row in confusions(aligned, None):
        gold, predicted = features(row["gold"]), features(row["predicted"])
        if rest(row["gold"]) != rest(row["predicted"]):  # then every feature differs
            continue
        for name in sorted(gold.keys() | predicted.keys()):
            if gold.get(name) != predicted.get(name):
                counts[name, gold.get(name, "none"), predicted.get(name, "none")] += row["count"]
    return [
        {"feature": name, "gold": gold, "predicted": predicted, "count": count}
        for (name, gold, predicted), count in counts.most_common(_MAX_PARTS)
    ]
