"""`tag --lexicon` and its like in Python."""

import pytest

import mbtag as library


@pytest.fixture
def lexicon(tmp_path):
    def write(text):
        (tmp_path / "lexicon.tsv").write_text(text)
        return tmp_path / "lexicon.tsv"

    return write


def test_known_and_unknown_words_get_their_listed_tags_and_lemmas(mbtag, treebank, lexicon):
    path = lexicon("the\tVERB thee\nzorp\tADP zorpen\n")
    text = "Zorp\nthe\nzorp\n.\n"
    output = mbtag("tag", treebank, "--lexicon", path, "--confidence", input=text).stdout
    rows = [line.split("\t") for line in output.splitlines()]
    assert [(row[1], row[3]) for row in rows] == [
        ("ADP", "zorpen"),
        ("VERB", "thee"),
        ("ADP", "zorpen"),
        ("PUNCT", "."),
    ]
    assert rows[1][4] == "1.000"


@pytest.mark.parametrize("recipe", ["forest", "igtree", "mbt"])
def test_context_picks_among_the_listed_tags(data, lexicon, recipe):
    tagger = library.train(data / "train.conllu", recipe=recipe, tokeniser=False)
    path = lexicon("zorp\tADP\tNOUN\nthe\tPRON\tDET\n")
    assert tagger.tag(["the", "zorp", "sleeps", "."], lexicon=path)[:2] == ["DET", "NOUN"]


def test_a_kept_tag_outranks_the_lexicon_and_picks_the_lemma(treebank, lexicon):
    path = lexicon("saw\tVERB\tsee\nsaw\tNOUN\tsaw\nthe\tDET\tthe\n")
    keep = {"upos": [["X", "NOUN"], [], [None, "VERB"]], "lemma": [[None, "_"], [], ["mine", ""]]}
    sentences = [["the", "saw"], [], ["the", "saw"]]
    found = library.load(treebank).annotate(sentences, keep=keep, lexicon=path)
    assert found["upos"] == [["X", "NOUN"], [], ["DET", "VERB"]]
    assert found["lemma"] == [["the", "saw"], [], ["mine", "see"]]


def test_a_capital_inside_a_sentence_frees_a_word_that_the_model_knows(lexicon):
    tagger = library.train([[("a", "D"), ("Bill", "NAME")], [("a", "D"), ("fee", "N")]])
    assert tagger.tag(["Bill", "a", "Bill"], lexicon=lexicon("bill\tN\n")) == ["N", "D", "NAME"]


def test_a_lexicon_that_can_bind_nothing_is_refused(upos, lexicon):
    with pytest.raises(library.DataError, match="none of the lexicon's tags"):
        upos.tag(["owl"], lexicon=lexicon("owl\tNN\n"))


def test_keep_needs_a_value_for_each_token(upos):
    assert upos.tag(["The", "owl"], keep=[None, "MINE"]) == ["DET", "MINE"]
    with pytest.raises(library.DataError, match="each of its 2 tokens"):
        upos.tag(["The", "owl"], keep=["DET"])


def test_a_folder_is_tagged_again_when_the_lexicon_changes(mbtag, treebank, lexicon, tmp_path):
    (tmp_path / "a.tsv").write_text("zorp\n")
    for tag in ("ADP", "VERB"):
        options = "--lexicon", lexicon(f"zorp\t{tag}\n"), "--out-dir", tmp_path / "out"
        mbtag("tag", treebank, tmp_path / "a.tsv", *options)
        assert (tmp_path / "out" / "a.tsv").read_text().split("\t")[1] == tag
