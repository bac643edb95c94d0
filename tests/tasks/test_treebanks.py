"""Lemmas, and models that fill several columns."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mbtag as api
from mbtag.base.errors import ModelError, UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.tagging.chooser import first_fitting_in
from mbtag.tagging.consistent import ConsistentTagger
from mbtag.tagging.protocol import Ranking
from mbtag.tagging.reminders import Reminders
from mbtag.tasks.lemmas import Lemmatiser
from mbtag.tasks.lemmatising.scripts import edit_scripts

DATA = Path(__file__).parents[2] / "data"
ALL = "upos,xpos,feats,lemma"


class Ranked:
    """A tagger whose ranking of each token is given."""

    reminders = Reminders()

    def __init__(self, tags, rows):
        self.tags, self.rows = tags, np.array(rows, np.int32)

    def first_fitting(self, sentences, fit):
        ranking = Ranking(self.rows, np.zeros(self.rows.shape, np.float32))
        return first_fitting_in(ranking, np.arange(len(self.rows)), fit)


def rows_of(text):
    rows = (line.split("\t") for line in text.splitlines())
    return [row for row in rows if row[0].isdecimal()]


def blanked(text, *fields):
    rows = (line.split("\t") for line in text.splitlines())
    return "".join(
        "\t".join("_" if i in fields else cell for i, cell in enumerate(row)) + "\n" for row in rows
    )


@pytest.mark.parametrize(
    ("word", "lemma", "script"),
    [
        ("Ponies", "pony", "lower|>|ies>y"),
        ("iPhones", "iPhone", "word|>|s>"),
        ("PARIS", "Paris", "title|>|>"),
        ("gespielt", "spielen", "lower|ge>|t>en"),
        ("went", "go", "lower|>|went>go"),
        ("U\u0308ber", "über", "lower|>|>"),
        (">|", "x", r"lower|>|\>\|>x"),
    ],
)
def test_scripts(word, lemma, script):
    assert edit_scripts(Column.of([word]), Column.of([lemma]))[0].tolist() == [script]


@given(st.lists(st.tuples(*[st.text("abAßİıΣ|>\\字", min_size=1, max_size=7)] * 2), min_size=1))
def test_a_word_and_its_script_give_its_lemma(pairs):
    words, lemmas = map(list, zip(*pairs, strict=True))
    tags, scripts = edit_scripts(Column.of(words), Column.of(lemmas))
    lemmatiser = Lemmatiser.of(Ranked(tags.types, tags.ids[:, np.newaxis]), tags.types, scripts)
    assert lemmatiser.label(Sentences.of([words])).tolist() == lemmas


def test_a_script_that_does_not_fit_gives_way():
    tags, scripts = edit_scripts(Column.of(["ponies", "owls"]), Column.of(["pony", "owl"]))
    words = ["Flies", "cats", "Sheep", "s"]
    lemmatiser = Lemmatiser(Ranked(tags.types, [[0, 1, MISSING]] * len(words)), scripts)
    assert lemmatiser.label(Sentences.of([words])).tolist() == ["fly", "cat", "Sheep", "s"]


def test_a_tag_that_disagrees_gives_way():
    def text(*upos):
        return Sentences.of([upos]).with_column("upos", Column.of(upos))

    names = Symbols.of(["VB", "NNS", "NN"])
    tagger = Ranked(names, [[0, 1], [0, MISSING], [1, 0]])
    seen = text("VERB", "NOUN", "NOUN", "NOUN"), ["upos"], Column.of(["VB", "NNS", "NN", "NN"])
    found = ConsistentTagger.of(tagger, *seen).label(text("NOUN", "NOUN", "VERB"))
    assert found.tolist() == ["NNS", "NN", "VB"]


@pytest.fixture(scope="module")
def treebank():
    return api.train(DATA / "train.conllu", column=ALL, tokeniser=False)


def test_lemmas_need_only_the_words(mbtag, tmp_path):
    mbtag("train", DATA / "train.conllu", "--column", "lemma", "-o", tmp_path / "m")
    found = mbtag("tag", tmp_path / "m", input="The herons were walking .\n").stdout
    assert found == "The/the herons/heron were/be walking/walk ./.\n"


def test_lemmas_in_numbered_columns():
    rows = [(row[1], row[2], row[3]) for row in rows_of((DATA / "train.conllu").read_text())]
    tagger = api.train([rows], column="lemma:2,3")
    assert tagger.annotate([["the", "herons"]]) == {
        "3": [["DET", "NOUN"]],
        "lemma": [["the", "heron"]],
    }
    assert api.evaluate(tagger, [rows])["columns"].keys() == {"2", "3"}


def test_upos_is_that_of_a_model_for_it_alone(treebank):
    words = [[row[1] for row in rows_of((DATA / "test.conllu").read_text())]]
    alone = api.train(DATA / "train.conllu", tokeniser=False)
    assert treebank.tag_many(words, "upos") == alone.tag_many(words)


def test_eval_of_one_column_has_the_details(treebank):
    whole = api.evaluate(treebank, DATA / "test.conllu")
    one = api.evaluate(treebank, DATA / "test.conllu", column="xpos")
    assert whole["accuracy"] < one["accuracy"] == whole["columns"]["xpos"]["accuracy"]
    assert "NN" in [row["tag"] for row in one["per_tag"]]
    with pytest.raises(UsageError, match="the model fills upos,xpos,feats,lemma"):
        api.evaluate(treebank, DATA / "test.conllu", column="deprel")


def test_a_blank_column_is_left_alone(tmp_path, capsys):
    (tmp_path / "t.conllu").write_text(blanked((DATA / "test.conllu").read_text(), 4))
    assert api.train(tmp_path / "t.conllu", column=ALL).columns == ("upos", "feats", "lemma")
    assert "the xpos column is blank" in capsys.readouterr().err


def test_scripts_that_do_not_match_the_tags_are_refused(treebank):
    *others, last = treebank.model.outputs
    short = replace(last.labeller, scripts=last.labeller.scripts.take(np.arange(2)))
    broken = api.Tagger(replace(treebank.model, outputs=(*others, last._replace(labeller=short))))
    with pytest.raises(ModelError, match="edit scripts"):
        api.Tagger.from_bytes(broken.to_bytes())


def test_the_official_scorer_agrees_and_the_columns_do(mbtag, shared, tmp_path):
    from udtools import udeval

    model, gold, output = (tmp_path / name for name in ("m", "gold.conllu", "output.conllu"))
    train, test = (shared / f"corpora/en_ewt-{part}.conllu.gz" for part in ("dev", "test"))
    gold.write_bytes(gzip.decompress(test.read_bytes()))
    mbtag("train", train, "--column", ALL, "--no-tokeniser", "-o", model)
    mbtag("tag", model, "-o", output, input=blanked(gold.read_text("utf-8"), 2, 3, 4, 5))
    official = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, output)))
    expected = {name: official[name].f1 for name in ("UPOS", "XPOS", "UFeats", "Lemmas", "AllTags")}
    assert min(expected.values()) > 0.8
    for arguments in ([model], ["--tagged", output, "--column", ALL]):
        report = json.loads(mbtag("eval", *arguments, gold, "--json").stdout)
        assert report["ud_scores"] == pytest.approx(expected, abs=1e-12)
    seen = {tuple(row[3:6]) for row in rows_of(gzip.decompress(train.read_bytes()).decode())}
    assert {tuple(row[3:6]) for row in rows_of(output.read_text("utf-8"))} <= seen
