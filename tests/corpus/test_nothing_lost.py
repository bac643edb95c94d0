"""Tagging keeps every byte of a word, and leaves nothing stale or unsafe beside it."""

import re
from pathlib import Path

import numpy as np
import pytest

from mbtag.base.errors import DataError
from mbtag.base.symbols import Column
from mbtag.corpus.reading import read_corpus, rewrite
from mbtag.corpus.request import Field, Request
from mbtag.corpus.spacing import Tokens
from mbtag.discovery.spelling import with_cuts

MODEL = Path(__file__).parents[1] / "sturdiness/models/igtree.mbt"
TAG = Field.named(None)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "input").write_bytes(text.encode())
        return [tmp_path / "input"]

    return save


@pytest.fixture
def tagged(saved):
    """The text with the same value for every token."""

    def run(text, value="T", field=TAG, **request):
        def label(sentences):
            return [(field, Column.of([value] * sentences.n_tokens))]

        return b"".join(map(bytes, rewrite(label, saved(text), Request(**request)))).decode()

    return run


@pytest.mark.parametrize(
    "text",
    ["TCP/IP\nAC/DC\n", "I/O\n", "OS/X I/O\n", "and/or he/she km/h\n" * 40, "TCP/IP AC/DC\n" * 40],
)
def test_a_slash_in_a_word_is_kept(tagged, text):
    assert tagged(text, format="text", known_tags={"O", "X"}) == re.sub(r"(\s)", r"/T\1", text)


def test_a_doubtful_slash_is_asked_about(mbtag):
    text = "TCP/IP\nAC/DC\n"
    assert "--format tagged" in mbtag("tag", MODEL, input=text, status=1).stderr
    assert mbtag("tag", MODEL, "--format", "text", input=text).stdout.startswith("TCP/IP/")
    assert "IP" not in mbtag("tag", MODEL, "--format", "tagged", input=text).stdout
    assert mbtag("convert", "--format", "text", "--to", "raw", input=text).stdout == text


def test_certain_tags_are_replaced(tagged):
    assert tagged("The/DET TCP/IP/PROPN ./.\n") == "The/T TCP/IP/T ./T\n"
    assert tagged("The/DT owl/NN\n") == "The/T owl/T\n"
    assert tagged("de/lid uil/znw\n", known_tags={"lid", "znw"}) == "de/T uil/T\n"
    corpus = " ".join(f"w{i}/t{i % 7}" for i in range(40)) + "\n"
    assert tagged(corpus) == re.sub("/t.", "/T", corpus)


def test_an_untagged_word_among_tagged_ones_is_refused(tagged):
    with pytest.raises(DataError, match="TCP/IP"):
        tagged("The/DET owl/NOUN\nTCP/IP\n")


def test_text_is_never_misread(tagged, saved):
    for tag in ("S/NP", "noun sg"):
        with pytest.raises(DataError, match="cannot be read back"):
            tagged("owls fly\n", tag, format="text", known_tags={tag})
    assert tagged("al\n", "a el", format="text") == "al/a\xa0el\n"
    with pytest.raises(DataError, match="several values"):
        read_corpus(saved("The/DET/0.99 owl/NOUN/0.93\n" * 3), Request(labels=(TAG,)))


@pytest.mark.parametrize("text", ["word\tlemma\nowls\towl\n", '"owls"\t"owl"\n'])
@pytest.mark.parametrize("value", ["=1+1", "@SUM(1)", "-LRB-"])
def test_a_spreadsheet_gets_no_formula(tagged, saved, text, value):
    output = tagged(text, value)
    assert output.split()[-1].strip('"') == f"'{value}"
    corpus = read_corpus(saved(output), Request(labels=(TAG,)))
    assert corpus.sentences.columns["tag"].tolist() == [value]


def token(misc, lemma="_", upos="NOUN"):
    return f"1\towls\t{lemma}\t{upos}\t_\t_\t_\t_\t_\t{misc}\n\n"


def test_an_old_models_extras_are_dropped(tagged):
    extras, lemma = "Confidence=0.912|NBest=NOUN:0.912,VERB:0.080|Word=known", Field.named("lemma")
    assert tagged(token(extras)) == token("_", upos="T")
    own = "Word=owl|OldConfidence=0.5"
    assert tagged(token(f"{own}|{extras}")) == token(own, upos="T")
    assert tagged(token(extras), field=lemma) == token(extras, lemma="T")
    assert tagged(token(extras, lemma="owl"), field=lemma) == token("_", lemma="T")


def test_misc_keys_are_matched_whole(saved):
    word, blanks = (
        "\tx" + "\t_" * 7,
        ["CorrectSpaceAfter=No", "SpaceAfter=None", "A=b|SpaceAfter=No"],
    )
    words = "".join(f"1{word}\t{misc}\n\n" for misc in blanks)
    ranges = "".join(f"1-2{word}\t{misc}\n1{word}\t_\n2{word}\t_\n\n" for misc in blanks)
    sentences = read_corpus(saved(words + ranges), Request(spacing=True)).sentences
    assert Tokens.of(sentences).spaced.tolist() == [True, True, False] * 2


def test_a_sentence_that_is_cut_is_named(saved, capsys):
    read_corpus(saved("a b\n" + "owl " * 700_000), Request("text"))
    assert capsys.readouterr().err.count("input:2: no sentence") == 1


def test_a_plus_sign_is_no_cut():
    def before_last_letter(runs):
        return np.array(runs.ends[runs.ends - runs.starts > 1] - 1)

    cut = with_cuts(Column.of(["owls+cats", "C++"]), before_last_letter)
    assert cut.tolist() == [r"owl+s\+cat+s", r"C\+\+"]
