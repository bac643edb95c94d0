"""The thesaurus, on a text in which two groups of words each have their own contexts."""

import dataclasses
import json
import random

import numpy as np
import pytest

import mbtag as package
from mbtag.base.errors import ModelError
from mbtag.base.symbols import Column
from mbtag.discovery import thesaurus
from mbtag.discovery.text import RawText

METALS, DRINKS = ["Iron", "Copper", "Silver", "Lead"], ["wine", "beer", "milk", "cider"]


@pytest.fixture(scope="module")
def lines():
    chance = random.Random(0)
    frames = [(METALS, ["molten", "rusty"], "bars"), (DRINKS, ["chilled", "sour"], "bottles")]
    return [
        ["the", chance.choice(before), chance.choice(words), after, "."]
        for words, before, after in frames * 200
    ]


@pytest.fixture(scope="module")
def path(lines, tmp_path_factory):
    path = tmp_path_factory.mktemp("thesaurus") / "thesaurus.mbt"
    package.discover("thesaurus", lines).save(path)
    return path


def test_similar_words_their_contexts_and_the_neighbours(mbtag, path):
    found = json.loads(mbtag("similar", path, "IRON", "--top", 3, "--json").stdout)
    assert found == package.similar(path, "iron", top=3)
    assert {found["word"], *(row["word"] for row in found["similar"])} == set(METALS)
    assert all({"molten _", "_ bars"} <= set(row["shared_contexts"]) for row in found["similar"])
    sides = {(row["side"], word) for row in found["neighbours"] for word in row["words"]}
    assert sides == {("left", "molten"), ("left", "rusty"), ("right", "bars")}


def test_a_label_is_the_nearest_word(path):
    nearest = package.similar(path, "wine")["similar"][0]["word"]
    assert package.load(path).tag(["Wine", ".", "heron"]) == [nearest, "_", "_"]


def test_both_exports_hold_the_same_cosines(mbtag, path):
    head, *rows = map(str.split, mbtag("similar", path, "--to", "word2vec").stdout.splitlines())
    vectors = {word: np.array(numbers, float) for word, *numbers in rows}
    assert list(map(int, head)) == [len(vectors), len(vectors["wine"])]
    edges = mbtag("similar", path, "--to", "edges", "--top", 3).stdout.splitlines()
    edges = list(map(str.split, edges))
    assert {other for word, other, _ in edges if word == "wine"} == set(DRINKS[1:])
    for word, other, weight in edges:
        assert vectors[word] @ vectors[other] == pytest.approx(float(weight), abs=0.01)


def test_refusals(mbtag, path):
    assert "lacks 'heron'" in mbtag("similar", path, "heron", status=1).stderr
    assert "either a WORD" in mbtag("similar", path, status=2).stderr
    model = package.load(path).model.labeller
    with pytest.raises(ModelError):
        dataclasses.replace(model, entries=model.entries + 1).check()


def test_forms_with_one_base_share_an_entry(lines):
    model = thesaurus.discover(RawText.of(lines), base_forms={"beer": "ale", "cider": "ale"})
    assert model.words.take(model.find(Column.of(["Beer", "cider"]))).tolist() == ["ale"] * 2
    same, unlike, unknown = model.similarities(["beer"] * 3, ["cider", "iron", "heron"])
    assert same == pytest.approx(1) and unlike < 0.5 and np.isnan(unknown)
