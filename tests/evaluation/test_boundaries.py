import pytest

from mbtag.base.errors import DataError
from mbtag.metrics.boundaries import cuts_of, score_boundaries


def test_scores_are_micro_averaged_over_cuts():
    gold = [["un", "kind", "ly"], ["owl", "s"], ["owl"]]
    predicted = [["unkind", "ly"], ["o", "w", "l", "s"], ["owl"]]
    assert score_boundaries(gold, predicted).summary() == {
        "words": 3,
        "word_accuracy": 1 / 3,
        "boundary_precision": 2 / 4,
        "boundary_recall": 2 / 3,
        "boundary_f1": 4 / 7,
    }


def test_the_ends_of_a_word_are_no_cuts():
    assert cuts_of(["", "žá", "", "dá", ""]) == {2}


def test_nothing_scores_zero():
    assert set(score_boundaries([], []).summary().values()) == {0}


def test_different_words_are_refused():
    with pytest.raises(DataError, match="owls"):
        score_boundaries([["owl", "s"]], [["cat", "s"]])
