import json
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbtag.base.errors import ModelError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Symbols
from mbtag.discovery.phrases import Phrases, discover
from mbtag.discovery.text import RawText

PLANTED = ["Hồng Kông", "Rio de Janeiro"]


@pytest.fixture(scope="module")
def lines():
    """Words in random order, so that only the planted phrases attract each other."""
    rng = random.Random(0)
    words, weights = [f"w{i}" for i in range(400)], [1 / (i + 10) for i in range(400)]
    lines = [rng.choices(words, weights, k=12) for _ in range(2000)]
    for line, phrase in zip(lines, PLANTED * 20, strict=False):
        line.insert(rng.randrange(13), phrase)
    return [" ".join(line) for line in lines]


@pytest.fixture(scope="module")
def model(lines):
    return discover(RawText.of(line.split() for line in lines))


def marks(model, *lines):
    labels = model.label(Sentences.of(line.split() for line in lines)).tolist()
    return "".join(label[0] for label in labels)


def scores(lines):
    found = discover(RawText.of(line.split() for line in lines)).describe()["phrases"]
    return {row["phrase"]: row["score"] for row in found}


def listing(phrases):
    """A model of one-letter words, from a score for each phrase."""
    ids = [["abcd".index(c) for c in phrase] + [-1] * (3 - len(phrase)) for phrase in phrases]
    values = np.array(list(phrases.values()), np.float32)
    ones = np.ones(len(ids), np.int64)
    return Phrases(Symbols.of("abcd"), np.array(ids, np.int32).T, ones, values, 10.0)


def test_whole_phrases_rank_above_their_fragments(model):
    best = model.describe()["phrases"][:2]
    assert {(row["phrase"], row["count"]) for row in best} == {(p.lower(), 20) for p in PLANTED}
    assert [row["phrase"] for row in model.describe_word("Rio Janeiro")["phrases"]] == [
        "rio de janeiro"
    ]
    assert model.describe_word("owl")["phrases"] == []


def test_marking_ignores_case_and_normal_form_and_stops_at_sentence_ends(model):
    assert marks(model, "to RIO de janeiro Ho\u0302\u0300ng Kông") == "OBIIBI"
    assert marks(model, "Hồng", "Kông") == "OO"


@pytest.mark.parametrize(
    ("phrases", "expected"),
    [
        ({"ab": 50, "bc": 90}, "OBIO"),
        ({"ab": 50, "bc": 90, "cd": 50}, "BIBI"),
        ({"ab": 500, "abc": 50}, "BIIO"),
        ({"ab": 50, "abc": 9}, "BIOO"),
        ({"ab": 9}, "OOOO"),
    ],
)
def test_overlaps_are_settled_by_the_best_total(phrases, expected):
    assert marks(listing(phrases), "a b c d") == expected


def test_a_solid_spelling_triples_the_score(lines):
    plain, solid = (scores([*lines, word])["hồng kông"] for word in ("owl", "hồng-kông"))
    assert solid == pytest.approx(3 * plain, rel=1e-4)


@given(st.lists(st.lists(st.sampled_from("abcAd,1"), min_size=1), min_size=1))
def test_counts_agree_with_a_slow_count(sentences):
    slow = Counter(
        " ".join(sentence[start:end]).lower()
        for sentence in sentences
        for end in range(len(sentence) + 1)
        for start in range(end)
    )
    model = discover(RawText.of(sentences))
    model.check()
    for row in model.describe()["phrases"]:
        assert row["count"] == slow[row["phrase"]] >= 2
        assert row["phrase"].replace(" ", "").isalpha()
    assert "OI" not in "O" + marks(model, *map(" ".join, sentences))


def test_a_phrase_of_unknown_words_is_refused(model):
    with pytest.raises(ModelError):
        replace(model, words=Symbols.of("a")).check()


def test_commands_give_the_whole_ranking_and_the_marks(mbtag, lines, model, tmp_path):
    path = tmp_path / "model"
    mbtag("discover", "phrases", "--format", "text", "-o", path, input="\n".join(lines))
    report = json.loads(mbtag("inspect", path, "--json").stdout)
    assert report["phrases"] == model.describe()["phrases"]
    tagged = mbtag("tag", path, "--format", "text", input="in Hồng Kông\n")
    assert tagged.stdout == "in/O Hồng/B-MWU Kông/I-MWU\n"
