"""Scores that would only say that the wrong columns were compared."""

from dataclasses import replace
from pathlib import Path

import pytest

import mbtag
from mbtag.api.evaluate import evaluate_file

DATA = Path(__file__).parents[2] / "data"


def test_gold_of_another_tag_set_is_refused(tmp_path):
    tagger = mbtag.train([[("owls", "NOUN")]] * 3, recipe="igtree")
    gold = tmp_path / "gold.tsv"
    gold.write_text("owls\tNOUN\towl\n\n" * 20)
    with pytest.raises(mbtag.DataError, match=r"'NOUN'.*'owl'.*--column"):
        mbtag.evaluate(tagger, gold)
    with pytest.raises(mbtag.DataError, match="--tagged-column"):
        evaluate_file(gold, [])
    with pytest.raises(mbtag.DataError, match="'owl'"):
        mbtag.evaluate(tagger, gold, column=3)
    with pytest.raises(mbtag.DataError, match="--tagged-column"):
        evaluate_file(gold, [gold], column="2", tagged_column="3")
    assert mbtag.evaluate(tagger, gold, column=2)["accuracy"] == 1


def test_tag_sets_that_share_a_name_are_still_two():
    words = ["the", "owl", "sleeps"]
    penn, stts = (
        [list(zip(words, tags.split(), strict=True))] * 70 for tags in ("DT NN VBZ", "ART NN VVFIN")
    )
    with pytest.raises(mbtag.DataError, match="'ART'"):
        mbtag.evaluate(mbtag.train(penn, recipe="igtree"), stts)


def test_a_copy_of_the_gold_upos_is_no_perfect_score(tmp_path):
    gold, tagged = DATA / "test.conllu", tmp_path / "tagged.conllu"
    tagged.write_text(gold.read_text("utf-8").replace("\tNN\t", "\tVB\t"), "utf-8")
    with pytest.raises(mbtag.UsageError, match="--column xpos"):
        evaluate_file(tagged, [gold])
    assert evaluate_file(tagged, [gold], column="xpos").report()["accuracy"] < 1
    assert evaluate_file(gold, [gold]).report()["accuracy"] == 1


def test_a_column_that_was_never_tagged_is_no_perfect_score(mbtag, tmp_path):
    gold = DATA / "test.conllu"
    tagged = gold.read_text("utf-8").replace("\tNOUN\t", "\tVERB\t")
    for column in "xpos", "upos,lemma":
        run = mbtag("eval", "--tagged", "-", gold, "--column", column, input=tagged, status=2)
        assert "--column upos" in run.stderr
    (tmp_path / "tagged.conllu").write_text(tagged, "utf-8")
    evaluation = evaluate_file(
        tmp_path / "tagged.conllu", [gold], column="xpos", tagged_column="xpos"
    )
    assert evaluation.report()["accuracy"] == 1


def test_tags_that_are_each_seen_once_are_no_tag_set():
    with pytest.raises(mbtag.DataError, match="column is probably wrong"):
        mbtag.train([[("owl", f"T{i}")] for i in range(51_105)])


def test_words_beside_their_tags_are_no_corpus():
    corpus = [(["Owls", "fly"], ["NOUN", "VERB"]), (["We", "like", "it"], ["PRON", "VERB", "PRON"])]
    with pytest.raises(mbtag.DataError, match="zip"):
        mbtag.train(corpus)


@pytest.mark.parametrize("recipe", ["forest", "igtree"])
def test_a_feature_of_another_tag_set_is_refused(recipe):
    corpus = [[("the", "DT", "DET"), ("owl", "NN", "NOUN")]] * 20
    tagger = mbtag.train(corpus, features=2, recipe=recipe)
    older = mbtag.Tagger(replace(tagger.model, tag_sets={}))
    for model, feature in (tagger, "NOUN"), (older, "SUBST"):
        assert model.tag([("the", "DT"), ("owl", "NN")] * 10)[:2] == ["DET", "NOUN"]
        for use in model.tag, model.rank:
            with pytest.raises(mbtag.DataError, match=f"never saw values such as '{feature}'"):
                use([("owl", feature)] * 6)


def test_a_feature_as_open_as_lemmas_may_be_new():
    corpus = [[(f"w{i}s", f"w{i}", "NOUN")] for i in range(60)]
    tagger = mbtag.train(corpus, features=2, recipe="igtree")
    assert tagger.tag([("owls", "owl")] * 20) == ["NOUN"] * 20


def test_one_of_several_columns_is_scored_against_its_own_gold(tmp_path):
    gold = tmp_path / "gold.tsv"
    gold.write_text("owls\tNOUN\tNNS\towl\nflew\tVERB\tVBD\tfly\n\n" * 5)
    tagger = mbtag.train(gold, column="2,3,lemma:4", recipe="igtree")
    for column in "2", "3", "4", "upos", "xpos", "lemma", "2,4", "2,3,4":
        assert mbtag.evaluate(tagger, gold, column=column)["accuracy"] == 1, column
