"""Cluster scores, by hand and against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import v_measure_score
from sklearn.metrics.cluster import contingency_matrix

from mbtag.base.symbols import Column
from mbtag.metrics.clusters import score_clusters


def test_by_hand():
    scores = score_clusters(Column.of([*"NNNNVV", None]), Column.of([*"aabb", "b", None, "c"]))
    assert (scores["tokens"], scores["classes"]) == (6, 3)
    assert scores["many_to_one"] == pytest.approx(5 / 6)
    assert scores["one_to_one"] == pytest.approx(3 / 6)
    assert scores["perplexity"] == pytest.approx((1.5**2 * 3) ** (1 / 6))


@given(st.lists(st.tuples(st.sampled_from("NVA"), st.sampled_from("abcde")), min_size=1))
def test_against_libraries(pairs):
    gold, found = zip(*pairs, strict=True)
    scores = score_clusters(Column.of(gold), Column.of(found))
    table = contingency_matrix(gold, found)
    assert scores["v_measure"] == pytest.approx(v_measure_score(gold, found), abs=1e-9)
    best = np.sum(table[linear_sum_assignment(table, maximize=True)])
    assert scores["one_to_one"] == pytest.approx(best / len(gold))
