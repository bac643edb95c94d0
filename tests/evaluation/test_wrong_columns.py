"""Scores that would only say that the wrong columns were compared."""

from pathlib import Path

import pytest

import mbtag
from mbtag.api.scoring import try_file

DATA = Path(__file__).parents[2] / "data"


def test_gold_of_another_tag_set_is_refused_unless_its_column_is_named(tmp_path):
    tagger = mbtag.train([[("owls", "NOUN")]] * 3, recipe="igtree")
    gold = tmp_path / "gold.tsv"
    gold.write_text("owls\tNOUN\towl\n\n" * 20)
    with pytest.raises(mbtag.DataError, match=r"'NOUN'.*'owl'.*--column"):
        mbtag.evaluate(tagger, gold)
    with pytest.raises(mbtag.DataError, match="--tagged-column"):
        try_file(gold, [])
    assert [mbtag.evaluate(tagger, gold, column=n)["accuracy"] for n in (2, 3)] == [1, 0]


def test_a_copy_of_the_gold_upos_is_no_perfect_score(tmp_path):
    gold, tagged = DATA / "test.conllu", tmp_path / "tagged.conllu"
    tagged.write_text(gold.read_text("utf-8").replace("\tNN\t", "\tVB\t"), "utf-8")
    with pytest.raises(mbtag.UsageError, match="--column xpos"):
        try_file(tagged, [gold])
    assert try_file(tagged, [gold], column="xpos").report()["accuracy"] < 1
    assert try_file(gold, [gold]).report()["accuracy"] == 1


def test_words_beside_their_tags_are_no_corpus():
    corpus = [(["Owls", "fly"], ["NOUN", "VERB"]), (["We", "like", "it"], ["PRON", "VERB", "PRON"])]
    with pytest.raises(mbtag.DataError, match="zip"):
        mbtag.train(corpus)


@pytest.mark.parametrize("recipe", ["forest", "igtree"])
def test_a_feature_of_another_tag_set_gets_one_note(recipe, capsys):
    corpus = [[("the", "DT", "B-NP"), ("owl", "NN", "I-NP")]] * 20
    for feature, n_notes in (("NN", 0), ("NOUN", 1)):
        chunker = mbtag.train(corpus, features=2, recipe=recipe)
        for _ in range(2):
            chunker.tag([("owl", feature)] * 20)
        assert capsys.readouterr().err.count("never saw values such as") == n_notes


def test_one_of_several_columns_is_scored_against_its_own_gold(tmp_path):
    gold = tmp_path / "gold.tsv"
    gold.write_text("owls\tNOUN\tNNS\towl\nflew\tVERB\tVBD\tfly\n\n" * 5)
    tagger = mbtag.train(gold, column="2,3,lemma:4", recipe="igtree")
    for column in "2", "3", "4", "upos", "xpos", "lemma", "2,4", "2,3,4":
        assert mbtag.evaluate(tagger, gold, column=column)["accuracy"] == 1, column
