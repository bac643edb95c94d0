"""What keeps tagging quick and its memory flat must not change its answers."""

import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mbtag as api
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.reading import read_corpus
from mbtag.corpus.request import Request
from mbtag.tagging.forest import profiles
from mbtag.tagging.reminders import Reminders

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture
def tagger():
    return api.train(DATA / "train.conllu", tokeniser=False).model.labeller


@pytest.fixture(scope="module")
def text():
    return read_corpus([DATA / "train.conllu", DATA / "test.conllu"], Request()).sentences


def test_profiles_are_the_same_in_parts_and_from_the_cache(tagger, text, monkeypatch):
    monkeypatch.setattr(profiles, "_MIN_WORDS", 10**6)
    expected = tagger.rank(text, 3)
    monkeypatch.setattr(profiles, "_MIN_WORDS", 1)
    monkeypatch.setattr(profiles, "_WORDS_AT_ONCE", 7)
    tagger.rank(text.take(np.arange(20)), 3)
    for _ in range(2):
        assert all(map(np.array_equal, tagger.rank(text, 3), expected))


def test_a_stream_of_new_words_leaves_little_behind(tagger, monkeypatch):
    monkeypatch.setattr(profiles, "_MAX_BYTES", 500_000)
    batches = [Sentences.of([[f"w{i}x{j}" for j in range(500)]]) for i in range(30)]
    tagger.label(batches.pop())
    tracemalloc.start()
    for batch in batches:
        tagger.label(batch)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 700_000


def test_if_every_tag_fits_the_forest_gives_its_own(tagger, text):
    tags, _ = tagger.first_fitting(text, lambda _, tags: np.ones(len(tags), bool))
    assert tags.tolist() == replace(tagger, reminders=Reminders()).label(text).ids.tolist()


def test_a_tag_that_is_no_candidate_is_found_if_only_it_fits(tagger, text):
    wanted = np.arange(text.n_tokens) % (tagger.tags.size + 1) - 1

    def fit(tokens, tags):
        return tags == wanted[tokens]

    assert tagger.tags.size <= 16 and MISSING in wanted
    candidates = tagger.decode(text, 1).table(16)[0]
    assert ((candidates != wanted[:, np.newaxis]).all(axis=1) & (wanted != MISSING)).any()
    assert tagger.first_fitting(text, fit)[0].tolist() == wanted.tolist()


def test_types_are_mapped_a_few_at_a_time(monkeypatch):
    monkeypatch.setattr("mbtag.base.symbols._TYPES_AT_ONCE", 2)

    def upper(words):
        assert words.size <= 2
        return Symbols.of(map(str.upper, words.tolist()))

    column = Column.of(["a", "b", None, "A", "c", "d", "a"]).map_types(upper)
    assert column.tolist() == list("AB_ACDA") and column.types.tolist() == list("ABCD")
    assert Column.of([None]).map_types(upper).tolist() == ["_"]
