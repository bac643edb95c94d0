import unicodedata
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbtag.base.errors import UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.features.attributes import form_of
from mbtag.features.vocabulary import Vocabulary, WordList
from mbtag.features.window import Feature, Windowing

words = st.text("aZéȺßİ7٣- .中́😀", min_size=1, max_size=15)


def lower(word):
    return "".join(letter.lower()[0] for letter in word)


def shape(word):
    kinds = {"Lu": "X", "Ll": "x", "Lo": "a", "Nd": "d", "Mn": ""}
    letters = "".join(kinds.get(unicodedata.category(letter), letter) for letter in word)
    return "".join(letter for letter, _ in groupby(letters))[:8]


SLOW_FORMS = {
    "word": lambda word: word,
    "lower": lower,
    "title": lambda word: word[0].title()[0] + lower(word[1:]),
    "prefix3": lambda word: lower(word)[:3],
    "suffix2": lambda word: lower(word)[-2:],
    "shape": shape,
    "length": lambda word: str(min(len(word), 12)),
    "first2": lambda word: "_" + (word[1:2] or "="),
    "last3": lambda word: "_" + (word[-3:-2] or "="),
    "hyphen": lambda word: "_H" if "-" in word else "_0",
    "capital": lambda word: "_C" if word[0].isupper() else "_0",
    "digit": lambda word: "_N" if any(map(str.isdecimal, word)) else "_0",
}


@pytest.mark.parametrize("name", SLOW_FORMS)
@given(batch=st.lists(words, max_size=5))
def test_forms_are_those_of_python_strings(name, batch):
    assert form_of(Symbols.of(batch), name).tolist() == list(map(SLOW_FORMS[name], batch))


def values_of(features, sentences, lists=None):
    features = [Feature.parse(text) for text in features]
    vocabulary = Vocabulary.empty().with_lists(lists or {})
    vocabulary, _ = vocabulary.including(Windowing(vocabulary, features).strings_in(sentences))
    cases = Windowing(vocabulary, features).window(sentences).cases(range(len(features)))
    return [[vocabulary.strings.at(value) for value in row] for row in cases]


def test_stems_and_parts_are_looked_up_in_the_lexicon():
    lists = {"folded": WordList(Symbols.of(["walk", "wal", "king"]), Column.of("VXN"))}
    features = ["stem", "ending", "folded(stem)", "head", "firstpart", "lastpart"]
    assert values_of(features, Sentences.of([["Walking", "ex-co-king", "-a"]]), lists) == [
        ["walk", "", ""],
        ["ing", "", ""],
        ["V", "", ""],
        ["king", "king", ""],
        ["", "ex", ""],
        ["", "king", ""],
    ]


def test_typeset_quotes_lower_to_plain_ones():
    assert form_of(Symbols.of(["N’T", "“"]), "lower").tolist() == ["n't", '"']


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=4), min_size=1, max_size=4))
def test_no_offset_crosses_into_another_sentence(text):
    upper = Column.of(word.upper() for sentence in text for word in sentence)
    found = values_of(["word-2", "@2+1"], Sentences.of(text).with_column("2", upper))
    assert found[0] == [word for one in text for word in ["==", "==", *one][: len(one)]]
    assert found[1] == [word.upper() for one in text for word in [*one[1:], "=="]]


@pytest.mark.parametrize("feature", ["suffix", "word3", "wrod", "nolist(word)", "word+21"])
def test_a_bad_feature_is_refused(feature):
    with pytest.raises(UsageError):
        values_of([feature], Sentences.of([["a"]]))
