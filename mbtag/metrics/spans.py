"""Span scores for chunk tags, by conlleval's rules: only an exact span is correct."""

from typing import Any

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.notations import Spans, chunk_spans
from mbtag.base.symbols import MISSING, Column
from mbtag.metrics.counts import precision_recall
from mbtag.metrics.tags import Aligned, scores_by_label


def match_spans(aligned: Aligned, offsets: I64) -> tuple[list[str], Spans, Spans, Spans]:
    """The names of the kinds of span, then the gold, the predicted and the correct spans."""
    kinds, gold = chunk_spans(Column(aligned.gold, aligned.tags), offsets)
    predicted = np.where(aligned.scored, aligned.predicted, np.int32(MISSING))
    _, found = chunk_spans(Column(predicted, aligned.tags), offsets)
    _, i, j = np.intersect1d(gold.firsts, found.firsts, assume_unique=True, return_indices=True)
    same = i[(gold.lasts[i] == found.lasts[j]) & (gold.kinds[i] == found.kinds[j])]
    return kinds, gold, found, Spans(*(array[same] for array in gold))


def score_spans(aligned: Aligned, offsets: I64) -> dict[str, Any]:
    names, *spans = match_spans(aligned, offsets)
    totals = precision_recall(*(len(some.kinds) for some in spans))
    by_kind = scores_by_label("span", names, *(some.kinds for some in spans))
    return {f"span_{name}": value for name, value in totals.items()} | {"per_span": by_kind}
