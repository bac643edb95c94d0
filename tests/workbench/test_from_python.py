import json

import pytest

import mbtag as library
from mbtag import UsageError

SENTENCE = "We book a table ."


@pytest.fixture
def printed(mbtag):
    return lambda *arguments: json.loads(mbtag(*arguments, "--json").stdout)


def test_explain_returns_what_the_command_prints(printed, models, data):
    model, corpus = models["forest"], data / "train.conllu"
    found = library.explain(model, SENTENCE, word="book", corpus=corpus)
    assert found == printed("explain", model, SENTENCE, "--word", "book", "--corpus", corpus)
    (listed,) = library.explain(library.load(model), SENTENCE.split(), position=2, corpus=corpus)
    assert listed == found[0] | {"file": "<sentences>"}
    assert [report["word"] for report in library.explain(model, at=(corpus, 4))] == ["owl"]


def test_a_tagger_of_tuples_is_explained_from_them(toy_sentences):
    corpus = [[(word, tag.lower(), tag) for word, tag in one] for one in toy_sentences]
    tagger = library.train(corpus, features=2)
    (report,) = library.explain(tagger, [("the", "d"), ("fish", "n")], word="fish", corpus=corpus)
    assert report["tag"] == "N"
    assert report["patterns"][0]["examples"][0]["file"] == "<sentences>"
    with pytest.raises(UsageError, match="as a tuple"):
        library.explain(tagger, "the fish")


def test_audit_takes_files_and_sentences(printed, toy_sentences, columns):
    sentences = [list(sentence) for sentence in toy_sentences]
    sentences[10][0] = ("the", "V")
    assert library.audit(columns(sentences), top=1) == printed(
        "audit", columns(sentences), "--top", 1
    )
    (row,) = library.audit(sentences, top=1)
    assert (row["line"], row["present"], row["proposed"]) == (11, "V", "D")


def test_cv_takes_files_and_sentences(printed, toy_sentences, columns):
    path, options = columns(toy_sentences), {"recipe": "igtree", "folds": 3, "sizes": 2}
    report = library.cv(path, **options)
    assert report == printed("cv", path, "--recipe", "igtree", "--folds", 3, "--sizes", 2)
    assert library.cv(toy_sentences, **options)["curve"] == report["curve"]


def test_compare_takes_files_and_taggers(printed, models, data):
    paths, gold = [models["igtree"], models["forest"]], data / "test.conllu"
    report = library.compare(paths, gold)
    assert report == printed("compare", *paths, gold)
    loaded = library.compare(list(map(library.load, paths)), gold)
    assert loaded["signature"] == report["signature"]
    assert loaded["differences"][0]["low"] == report["differences"][0]["low"]


def test_convert_returns_what_the_command_prints(mbtag, data):
    path = data / "test.conllu"
    assert library.convert(path, "columns") == mbtag("convert", path, "--to", "columns").stdout


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("cv", ["a"], {"folds": 1}, "from 2 for folds"),
        ("cv", ["a"], {"sizes": 1.5}, "for sizes"),
        ("audit", ["a"], {"top": -1}, "for top"),
        ("compare", ["a", "b"], {}, "two taggers"),
        ("compare", [["a", "b"], "c"], {"resamples": 0}, "for resamples"),
        ("compare", [["a", "b"], "-"], {}, "must be a file"),
    ],
)
def test_wrong_options_are_refused_before_any_reading(name, arguments, options, message):
    with pytest.raises(UsageError, match=message):
        getattr(library, name)(*arguments, **options)
