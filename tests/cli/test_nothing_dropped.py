"""What a user gives is used or refused, and never dropped in silence."""

import json
from pathlib import Path

import pytest
import spacy
from spacy.training import Example

import mbtag as library
from mbtag.base.symbols import Column
from mbtag.memory.neighbours.learner import Learner
from mbtag.tables.model import TableModel

TRAIN = Path(__file__).parents[2] / "data" / "train.conllu"


def tagged(tags, words="Ann Mary Lee saw Rome"):
    return list(zip(words.split(), tags.split(), strict=True))


@pytest.mark.parametrize(
    "tags", ["B_PER I_PER I_PER O B_LOC", "B-PER M-PER E-PER O S-LOC", "B-PER M-PER E-PER O W-LOC"]
)
def test_other_notations_are_spans(tags):
    tagger = library.train([tagged(tags)] * 5, recipe="igtree")
    gold = tagged(tags.replace("LOC", "ORG"))
    report = library.evaluate(tagger, [gold])
    assert report["span_f1"] == 0.5
    assert {row["span"] for row in report["per_span"]} == {"PER", "LOC", "ORG"}


@pytest.mark.parametrize("stray", ["0", "o", "PER", "b-PER", "B-"])
def test_a_stray_tag_among_spans_is_named_by_its_line(stray, tmp_path):
    sentence, path = "Ann\tB-PER\nLee\tI-PER\nsleeps\tO\n\n", tmp_path / "names.tsv"
    path.write_text(sentence * 5)
    tagger = library.train(path, recipe="igtree")
    path.write_text(sentence * 5 + sentence.replace("\tO", f"\t{stray}"))
    for use in library.train, lambda gold: library.evaluate(tagger, gold):
        with pytest.raises(library.DataError, match=f"names.tsv:23: found '{stray}'"):
            use(path)


def test_a_tag_that_only_looks_like_a_span_is_a_tag():
    corpus = [tagged("N N I-ADJ V 0")] * 3
    assert "span_f1" not in library.evaluate(library.train(corpus, recipe="igtree"), corpus)


def test_all_lexicons_are_used_in_any_case_and_strange_tags_are_counted(mbtag, tmp_path):
    (tmp_path / "a").write_text("zorp\tADP\nblick\tNUON\nQuux\tDET\nquux\tADV\n")
    (tmp_path / "b").write_text("Frob\tPRON\n")
    lexicons = "--lexicon", tmp_path / "a", "--lexicon", tmp_path / "b"
    notes = mbtag("train", TRAIN, *lexicons, "-o", tmp_path / "m").stderr
    assert "1 of 4 words" in notes and "'NUON' for 'blick'" in notes
    tags = library.load(tmp_path / "m").tag(["Zorp", "zorp", "ZORP", "frob", "Quux", "quux"])
    assert tags == ["ADP", "ADP", "ADP", "PRON", "DET", "ADV"]
    assert mbtag("cv", TRAIN, *lexicons, "--recipe", "igtree").stderr.count("NUON") == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "train x -o m --column upos --column=xpos",
            "give it once, with commas",
        ),
        ("tag m -o a --output b", "--output is given 2 times"),
        ("discover pos x -o m --seed 1 --seed 2", "--seed is given 2 times"),
        ("classify cv x --learner ib1 --learner igtree", "--learner is given 2 times"),
    ],
)
def test_an_option_of_one_value_is_refused_twice(mbtag, line, message):
    assert message in mbtag(*line.split(), status=2).stderr


def test_a_threshold_changes_the_forest_and_a_pattern_says_that_it_does_not(capsys):
    corpus = [tagged("ann mary lee see rome")] * 3
    recipe = library.train(corpus, rare_frequency=3).model.labeller.recipe
    assert (recipe.family, recipe.rare_frequency) == ("forest", 3)
    plain, changed = (
        library.train(corpus, column="lemma", **settings).model.outputs[0].tagger.recipe
        for settings in ({}, {"rare_frequency": 3})
    )
    assert (changed.passes, changed.rare_frequency) == (plain.passes, 3)
    assert not capsys.readouterr().err
    assert library.train(corpus, beam=2).model.labeller.recipe.beam == 2
    assert "no --beam, so this trains the recipe igtree" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["compounds", "morphs"])
def test_a_count_list_gives_the_commands_model(mbtag, kind, tmp_path):
    counts = tmp_path / "counts.tsv"
    counts.write_text("view\t90\npoint\t80\nviewpoint\t3\nviews\t20\npoints\t30\n")
    mbtag("discover", kind, counts, "-o", tmp_path / "m")
    assert library.discover(kind, counts).to_bytes() == (tmp_path / "m").read_bytes()


def test_a_generator_may_reuse_its_lists():
    corpus = [tagged("A B", "a b"), tagged("C", "c"), tagged("D E A", "d e a")]

    def reusing(sentences):
        sentence, rows = [], [[], [], []]
        for tokens in sentences:
            sentence.clear()
            for token, row in zip(tokens, rows, strict=False):
                row[:] = token
                sentence.append(token if isinstance(token, str) else row)
            yield sentence

    tagger = library.train(corpus, recipe="igtree")
    assert library.train(reusing(corpus), recipe="igtree").to_bytes() == tagger.to_bytes()
    words = [[word for word, _ in sentence] for sentence in corpus]
    assert tagger.tag_many(reusing(words)) == [["A", "B"], ["C"], ["D", "E", "A"]]


def test_a_numeric_feature_must_hold_numbers():
    table = Learner.parse("ib1 metric=numeric"), [Column.of(["1", "n/a"])], Column.of("ab")
    with pytest.raises(library.DataError, match="'n/a'"):
        TableModel.train(*table)
    assert TableModel.train(*table, lenient=True).classifier.metrics == ("overlap",)


def test_tune_counts_trials_by_default(mbtag):
    report = json.loads(mbtag("tune", TRAIN, "--recipe", "igtree", "--json").stdout)
    assert report["trials"] == 30


def test_spacy_scores_what_the_model_fills():
    nlp = spacy.blank("xx")
    nlp.add_pipe("mbtag").tagger = library.train(TRAIN, column="upos,feats", recipe="igtree")
    assert "token.pos" in nlp.get_pipe_meta("mbtag").assigns
    reference = nlp("The owl sleeps .")
    reference[0].pos_ = "X"
    scores = nlp.evaluate([Example(nlp.make_doc(reference.text), reference)])
    assert (scores["pos_acc"], scores["morph_acc"]) == (0.75, 1)
    assert "tag_acc" not in scores
