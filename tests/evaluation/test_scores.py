"""Token and span scores, against hand counts and a slow twin of conlleval."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbtag.base.arrays import offsets_of
from mbtag.base.symbols import Column
from mbtag.metrics.features import per_feature
from mbtag.metrics.scores import Prediction, score
from mbtag.metrics.spans import score_spans
from mbtag.metrics.tags import Aligned


def test_scores_counted_by_hand():
    gold = Column.of(["N", "V", None, "N", "N", None])
    known = np.array([True, False, True, True, False, False])
    confidence = np.array([1, 0.75, 0.5, 1, 0.75, 0.5], np.float32)
    prediction = Prediction(Column.of("NVVNVN"), known, confidence)
    report = score(gold, prediction, offsets_of([3, 2, 1]))
    assert (report["tokens"], report["missing_tags"], report["sentences"]) == (4, 2, 2)
    assert (report["accuracy"], report["sentence_accuracy"]) == (0.75, 0.5)
    assert (report["known_accuracy"], report["unknown_accuracy"]) == (1, 0.5)
    assert report["calibration_error"] == pytest.approx(0.125)
    rows = [(row["tag"], row["precision"], row["recall"]) for row in report["per_tag"]]
    assert rows == [("N", 1, 2 / 3), ("V", 0.5, 1)]
    assert report["confusions"] == [{"gold": "N", "predicted": "V", "count": 1}]
    assert "span_f1" not in report


def test_features_counted_by_hand():
    gold = Column.of(["N+Case=Nom|Number=Sing", "N+Case=Acc", "V+_", None, "N+Case=Acc"])
    found = Column.of(["A+Case=Nom", "N+Case=Nom", "V+Mood=Ind", "N+Case=Nom", None])
    rows = [list(row.values())[:4] for row in per_feature(Aligned.of(gold, found))]
    assert rows == [["Case", 3, 2, 1], ["Number", 1, 0, 0], ["Mood", 0, 1, 0]]
    assert per_feature(Aligned.of(Column.of("N="), Column.of("=N"))) == []


def spans_of(sentences):
    spans = []
    for number, tags in enumerate(sentences):
        for i, (before, tag) in enumerate(zip(["O", *tags], tags, strict=False)):
            if tag[0] in "IE" and before[0] in "BI" and before[2:] == tag[2:]:
                spans[-1][-1] = i
            elif tag != "O":
                spans.append([tag[2:], number, i, i])
    return set(map(tuple, spans))


tags = st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B", "E-A", "S-A"])


@given(st.lists(st.lists(st.tuples(tags, tags), min_size=1, max_size=6), min_size=1, max_size=6))
def test_span_f1_matches_the_twin(pairs):
    sides = [[[pair[side] for pair in sentence] for sentence in pairs] for side in (0, 1)]
    columns = [Column.of(tag for sentence in side for tag in sentence) for side in sides]
    report = score_spans(Aligned.of(*columns), offsets_of(list(map(len, pairs))))
    gold, found = map(spans_of, sides)
    assert report["span_precision"] == len(gold & found) / max(len(found), 1)
    assert report["span_recall"] == len(gold & found) / max(len(gold), 1)
