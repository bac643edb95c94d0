"""Lemmas that exist, lexicons with lemmas, and what is said of each lemma."""

import json
from itertools import product
from pathlib import Path

import pytest

import mbtag as api
from mbtag.base.errors import UsageError
from mbtag.workbench.differences import differing

TRAIN = Path(__file__).parents[2] / "data" / "train.conllu"
STEMS = ["".join(letters) for letters in product("bdgkmpst", "aiou", "lnr", "dkpt")]
# Nothing in a stem tells whether its verb ends in e.
VERBS = {stem: stem + "e" if i % 7 < 3 else stem for i, stem in enumerate(STEMS)}


def sentence(word, lemma):
    return [("they", "PRON", "they"), (word, "VERB", lemma), (".", "PUNCT", ".")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lemmas")
    (folder / "lexicon").write_text("geese\tNOUN goose\nfled\tVERB flee\n", "utf-8")
    api.train(TRAIN, column="upos,lemma", lexicon=folder / "lexicon").save(folder / "model")
    return folder / "model"


def test_a_new_form_gets_the_lemma_that_exists():
    corpus = [sentence(stem + "ing", lemma) for stem, lemma in VERBS.items()]
    corpus += [sentence(stem + "ed", VERBS[stem]) for stem in STEMS[::2]]
    tagger = api.train(corpus, column="2,lemma:3")
    found = tagger.tag_many([["they", stem + "ed", "."] for stem in STEMS[1::2]], "lemma")
    assert [lemmas[1] for lemmas in found] == [VERBS[stem] for stem in STEMS[1::2]]


def test_listed_lemmas_are_given_and_others_are_marked(mbtag, model):
    options = "--confidence", "--mark-unknown", "--format", "columns"
    output = mbtag("tag", model, *options, input="The\ngeese\nfled\nthe\nzorbs\n.\n").stdout
    rows = [line.split("\t") for line in output.strip().split("\n")]
    assert [row[2] for row in rows] == ["the", "goose", "flee", "the", "zorb", "."]
    assert [row[6] for row in rows] == ["known"] * 4 + ["invented", "known"]
    assert float(rows[0][5]) > float(rows[4][5])
    tagger = api.load(model)
    assert tagger.has_lemma("goose") and not tagger.has_lemma("zorb")
    assert next(iter(tagger.rank_lemmas(["The", "geese"])[1])) == "goose"


def test_retagging_drops_the_marks(mbtag, model):
    text = "1\tzorbs" + "\t_" * 8 + "\n\n"
    marked = mbtag("tag", model, "--confidence", "--mark-unknown", input=text).stdout
    assert "LemmaOrigin=invented" in marked and "LemmaConfidence=0." in marked
    assert mbtag("tag", model, input=marked).stdout == mbtag("tag", model, input=text).stdout


def test_a_lexicon_must_suit_the_columns(tmp_path):
    (tmp_path / "lemmas").write_text("geese\tgoose\n", "utf-8")
    (tmp_path / "tags").write_text("geese\tNOUN\n", "utf-8")
    alone = api.train(TRAIN, column="lemma", lexicon=tmp_path / "lemmas", tokeniser=False)
    assert alone.tag(["Geese", "sleep"]) == ["goose", "sleep"]
    with pytest.raises(UsageError, match="lemmas, not tags"):
        api.train(TRAIN, lexicon=tmp_path / "lemmas")
    with pytest.raises(UsageError, match="tags, not lemmas"):
        api.train(TRAIN, column="lemma", lexicon=tmp_path / "tags")


@pytest.mark.parametrize(
    "word", ["https://example.org/Owls", "Info@example.ing", "www.Owls.fr", "❤️", "1984", "x" * 5000]
)
def test_addresses_and_signs_are_their_own_lemmas(model, word):
    tagger = api.load(model)
    assert tagger.tag(["The", word, "sleeps", "."], "lemma")[1] == word


def test_the_answers_do_not_depend_on_earlier_batches(model):
    text = [["The", stem + ending, "sleeps", "."] for stem in STEMS for ending in ("s", "ed")]
    tagger = api.load(model)
    tagger.tag_many(text[::3], "lemma")
    assert tagger.tag_many(text, "lemma") == api.load(model).tag_many(text, "lemma")


def test_the_workbench_speaks_of_lemmas(mbtag, model):
    question = "The zorbs sleep .", "--word", "zorbs", "--column", "lemma", "--versus", "zorbs"
    text = mbtag("explain", model, *question).stdout
    assert "zorb: invented" in text and "zorb beat zorbs" in text and "|" not in text
    rows = mbtag("audit", TRAIN, "--column", "lemma", "--json").stdout
    assert "lower|" not in rows and json.loads(rows)


def test_only_the_features_that_differ_are_shown():
    assert differing("Case=Nom|Number=Sing", "Case=Acc|Number=Sing") == ("Case=Nom", "Case=Acc")
    assert differing("NOUN+Case=Nom|Number=Sing", "ADJ+Case=Nom|Number=Sing") == ("NOUN", "ADJ")
    assert differing("Case=Nom|Poss=Yes", "Case=Nom") == ("Poss=Yes", "_")
    assert differing("VBD|VBN", "VBD") == ("VBD|VBN", "VBD")
