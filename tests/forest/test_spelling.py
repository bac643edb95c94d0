"""Text in another spelling is read as the corpus spells it."""

from itertools import permutations, product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mbtag as api
from mbtag.base.errors import DataError
from mbtag.base.sentences import Sentences

TRAIN = Path(__file__).parents[2] / "data" / "train.conllu"


def trained(text, **options):
    corpus = [[tuple(token.split("/")) for token in line.split()] for line in text]
    return api.train(corpus, column="2,lemma:3", **options)


def read_as(tagger, text):
    return " ".join(tagger.model.labeller.respelled(Sentences.of([text.split()])).tolist())


@pytest.fixture(scope="module")
def english():
    return api.train(TRAIN, column="upos,lemma", tokeniser=False)


@pytest.fixture(scope="module")
def turkish():
    subjects = ["Işıklar/NOUN/ışık", "Kızlar/NOUN/kız", "İnsanlar/NOUN/insan", "Ali/PROPN/Ali"]
    places = ["Ankara'da/PROPN/Ankara", "ırmakta/NOUN/ırmak", "köyde/NOUN/köy", "içeride/ADV/içeri"]
    verbs = ["yanıyor/VERB/yan", "görünüyor/VERB/görün", "çalışıyor/VERB/çalış"]
    return trained(" ".join(words) + " ./PUNCT/." for words in product(subjects, places, verbs))


@pytest.mark.parametrize(
    "text",
    [
        "IŞIKLAR ANKARA'DA YANIYOR .",
        "ışıklar ankara'da yanıyor .",
        "Isiklar Ankara'da yaniyor .",
        "ISIKLAR ANKARA’DA YANIYOR .",
        "Işık\xadlar Ankara’da yanıyor\u200b .",
    ],
)
def test_lost_case_and_accents_come_back(turkish, text):
    assert read_as(turkish, text) == "Işıklar Ankara'da yanıyor ."
    assert turkish.tag(text.split()) == ["NOUN", "PROPN", "VERB", "PUNCT"]
    assert turkish.tag(text.split(), "lemma") == ["ışık", "Ankara", "yan", "."]


@pytest.mark.parametrize(
    ("odd", "plain"),
    [("chil\xaddren", "children"), ("owls\u200b", "owls"), ("ſleep", "sleep"), ("ōwls", "owls")],
)
def test_marks_and_old_letters_spoil_nothing(english, odd, plain):
    assert english.annotate([["The", odd, "."]]) == english.annotate([["The", plain, "."]])


def test_a_foreign_name_keeps_its_accents(english):
    assert read_as(english, "I met Müller and Erdoğan .") == "I met Müller and Erdoğan ."


def test_strange_signs_and_numbers_are_tagged_as_their_like():
    words = ["duo/NUM/duo", "rosae/NOUN/rosa", "+/SYM/+", "sunt/VERB/sum", "./PUNCT/."]
    tagger = trained(map(" ".join, permutations(words)))
    tags = tagger.tag(["12", "rosæ", "🦉", "§", "»"])
    assert tags == ["NUM", "NOUN", "SYM", "SYM", "PUNCT"]


def test_a_table_adds_equivalences(tmp_path):
    text = ["vir/NOUN/vir venit/VERB/venio", "iuvenis/NOUN/iuvenis videt/VERB/video"]
    (tmp_path / "table").write_text("u v\nU V\ni j\n", "utf-8")
    tagger = trained(text, spelling=tmp_path / "table")
    assert tagger.tag(["juuenis", "uenit"], "lemma") == ["iuvenis", "venio"]
    assert read_as(tagger, "jam") == "iam"
    (tmp_path / "table").write_text("u v\nj\n", "utf-8")
    with pytest.raises(DataError, match=":2: expected spellings"):
        trained(text, spelling=tmp_path / "table")


WORDS = ["IŞIKLAR", "ankara'da", "yaniyor", "koyde", "Ali", "İÇERİDE", "ß", "ΟΔΟΣ", "🦉", "7", "."]
words = st.sampled_from(WORDS) | st.text("aIİıiẞßǅŉæ\u0301\xad’1.", min_size=1, max_size=4)


@settings(max_examples=60)
@given(st.lists(st.lists(words, min_size=1, max_size=5), min_size=1, max_size=4))
def test_a_sentence_is_read_alike_alone_and_in_a_batch(turkish, text):
    for column in turkish.columns:
        assert [turkish.tag(one, column) for one in text] == turkish.tag_many(text, column)
