"""The text that discovery learns from."""

import numpy as np
import pytest

from mbtag.base.errors import DataError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.discovery.text import RawText


class Lengths:
    kind = "length"

    def label(self, sentences):
        return Column.of(str(len(w)) if len(w) > 1 else None for w in sentences.words.tolist())


def test_batches_get_one_numbering_and_earlier_columns():
    batches = [Sentences.of([["b", "cafe\u0301"]]), Sentences.of([]), Sentences.of([["café", "B"]])]
    text = RawText.read(iter(batches), [Lengths()])
    assert text.words.tolist() == ["café", "B", "b"]
    assert text.frequencies.tolist() == [2, 1, 1]
    for _ in range(2):
        (batch,) = text
        assert batch.offsets.tolist() == [0, 2, 4]
        assert batch.columns["length"].tolist() == ["_", "4", "4", "_"]
    assert text.lowered().whole.words.tolist() == ["b", "café", "café", "b"]
    assert np.array_equal(text.lowered().frequencies, [2, 2])


def test_a_model_may_mark_nothing():
    assert RawText.of(["ab"]).labelled(Lengths()).whole.columns["length"].tolist() == ["_", "_"]


def test_empty_text_is_refused():
    with pytest.raises(DataError, match="empty"):
        RawText.of([])
