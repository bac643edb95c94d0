"""Span scores for chunk tags, by conlleval's rules: exact spans, and a stray I-X opens one."""

from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64
from mbtag.base.notations import CHUNK_ROLES, CHUNK_TAG
from mbtag.base.symbols import MISSING, Column
from mbtag.metrics.tags import Aligned, precision_recall, scores_by_label


class Spans(NamedTuple):
    firsts: I64
    lasts: I64
    kinds: I32


def match_spans(aligned: Aligned, offsets: I64) -> tuple[list[str], Spans, Spans, Spans]:
    """The names of the kinds of span, then the gold, the predicted and the correct spans."""
    names = aligned.tags.tolist()
    kinds = Column.of(match and (match[1] or "") for match in map(CHUNK_TAG.fullmatch, names))
    roles = [CHUNK_ROLES.get(name[:1], "O") for name in [*names, "O"]]  # the last is for MISSING
    opens, closes = np.isin(roles, ["B", "S"]), np.isin(roles, ["E", "S"])

    def spans(tags: I32) -> Spans:
        kind = Column(tags, aligned.tags).mapped(kinds.ids)
        gaps = np.ones(len(tags) + 1, bool)  # whether no span runs on into each token
        gaps[1:-1] = (kind[1:] != kind[:-1]) | opens[tags[1:]] | closes[tags[:-1]]
        gaps[offsets] = True
        firsts = np.flatnonzero(gaps[:-1] & (kind != MISSING))
        return Spans(firsts, np.flatnonzero(gaps[1:] & (kind != MISSING)), kind[firsts])

    gold = spans(aligned.gold)
    found = spans(np.where(aligned.scored, aligned.predicted, np.int32(MISSING)))
    _, i, j = np.intersect1d(gold.firsts, found.firsts, assume_unique=True, return_indices=True)
    same = i[(gold.lasts[i] == found.lasts[j]) & (gold.kinds[i] == found.kinds[j])]
    return kinds.types.tolist(), gold, found, Spans(*(array[same] for array in gold))


def score_spans(aligned: Aligned, offsets: I64) -> dict[str, Any]:
    names, *spans = match_spans(aligned, offsets)
    totals = precision_recall(*(len(some.kinds) for some in spans))
    by_kind = scores_by_label("span", names, *(some.kinds for some in spans))
    return {f"span_{name}": value for name, value in totals.items()} | {"per_span": by_kind}
