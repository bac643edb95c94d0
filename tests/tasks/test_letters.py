"""Word lists: how they are read and written, and the commands on them."""

import json
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mbtag as api
from mbtag.base.errors import DataError, UsageError
from mbtag.base.symbols import Symbols
from mbtag.corpus.letter_labels import read_cuts, spell, split
from mbtag.corpus.reading import read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.metrics.boundaries import score_boundaries

DATA = Path(__file__).parents[2] / "data"
TRAIN, TEST = DATA / "hyphens_train.tsv", DATA / "hyphens_test.tsv"
ROWS = [line.split("\t") for line in TRAIN.read_text().splitlines()]


def vowels(word):
    return "".join("V" if letter in "aeiou" else "-" for letter in word)


@pytest.fixture
def write(tmp_path):
    def write(text, name="list.tsv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.fixture(scope="module")
def model(tmp_path_factory, mbtag):
    path = tmp_path_factory.mktemp("letters") / "hyphens.mbt"
    assert "letters in" in mbtag("train", TRAIN, "--format", "letters", "-o", path).stderr
    return path


def read(path, column=None, format="letters"):
    return read_tagged([path], Request(format, None, (Field.named(column)._replace(name="tag"),)))


@pytest.mark.parametrize(
    ("text", "letters", "labels"),
    [
        ("Owlet\tOwl-et", "owlet", "join join cut(-) join join"),
        ("owlet owl+et\n", "owlet", "join join cut(+) join join"),
        ("owl-et\n", "owlet", "join join cut(-) join join"),
        ("owls\towl @@s\t17\n", "owls", "join join cut( @@) join"),
        ("x-ray\tx-ra-y\n", "x-ray", "join join join cut(-) join"),
        ("e\u0301te\u0301\té-té\n", "été", "cut(-) join join"),
        ("knee\t-ni-\n", "knee", "- n i -"),
        ("an\tɑ\u0303-\n", "an", "ɑ\u0303 -"),
        ("ox\tAA  K_S\n", "ox", "AA K_S"),
        (unicodedata.normalize("NFD", "한글\t한-글\n"), "한글", "cut(-) join"),
    ],
)
def test_an_answer_becomes_a_label_for_each_letter(write, text, letters, labels):
    sentences = read(write(text)).sentences
    assert sentences.words.tolist() == list(letters)
    assert " ".join(sentences.columns["tag"].tolist()) == labels


@given(st.lists(st.lists(st.text("abÉß字𐐀", min_size=1, max_size=4), min_size=1), min_size=1))
def test_cuts_are_spelt_as_they_were_read(words):
    letters, answers = split(Symbols.of(map("".join, words))), list(map("-".join, words))
    labels, fits = read_cuts(letters, Symbols.of(answers))
    assert fits.all()
    assert spell(letters, labels).tolist() == answers


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("owlet\towl-it", "'owlet' with a mark such as - at each cut, found 'owl-it'"),
        ("owlet\towlet-", "at each cut"),
        ("owlet", "expected 2 columns"),
        ("o" * 70_000 + "\to", "64 KiB"),
    ],
    ids=["misspelt", "stray mark", "no answer", "too long"],
)
def test_a_bad_line_is_named(write, line, message):
    with pytest.raises(DataError, match=f"list.tsv:4: .*{message}"):
        read(write(f"ab\ta-b\n\ncd\tc-d\n{line}\nef\te-f\n"))


@pytest.mark.parametrize("line", ["owlet,owl-et", "owlet;owl-et", '"owlet"\t"owl-et"'])
def test_csv_is_not_taken_for_hyphenated_words(write, line):
    with pytest.raises(DataError, match="tab-separated"):
        read(write(f"{line}\n"))


def test_a_symbol_too_few_is_not_shifted_onto_other_letters(write):
    with pytest.raises(DataError, match=r":3: expected a symbol for each of the 4 letters"):
        read(write("cat\tk@t\ndog\tdcg\nknee\tni\n"))


def test_several_answers_need_a_choice(write):
    path = write("cat\tk@t\t>1<\t0\nknee\t-ni-\t>>1<\t1\n")
    with pytest.raises(DataError, match="choose --column 2 or --column 3"):
        read(path)
    assert "".join(read(path, "3").sentences.columns["tag"].tolist()) == ">1<>>1<"


@pytest.mark.parametrize(
    ("answer", "format"),
    [
        (lambda word, cut: cut, "letters"),
        (lambda word, cut: cut.replace("-", " "), "letters"),
        (lambda word, cut: vowels(word), "letters"),
        (lambda word, cut: "NOUN", "columns"),
        (lambda word, cut: word.removesuffix("ness"), "columns"),
        (lambda word, cut: word, "columns"),
    ],
)
def test_only_word_lists_are_taken_for_them(write, answer, format):
    path = write("".join(f"{word}\t{answer(word, cut)}\n" for word, cut in ROWS))
    assert read(path, format=None).format == format


def test_lists_as_people_save_them_give_the_same_model(write, model):
    text = "\ufeff" + "\r\n\r\n".join(f"{word.title()} \t{cut}" for word, cut in ROWS)
    assert api.train(write(text), format="letters").to_bytes() == model.read_bytes()
    assert api.train(TRAIN).to_bytes() == model.read_bytes()


def test_tag_adds_the_answer_and_changes_nothing_else(mbtag, model):
    text = "\ufeffButter\r\n\r\nwell-known for butter\nbu\u0308tter\nI\n字字"
    found = mbtag("tag", model, input=text.encode()).stdout.decode()
    assert re.sub(r"\t[^\r\n]+", "", found) == text
    answers = re.findall(r"\t([^\r\n]+)", found)
    assert answers[0] == "But-ter"
    assert not re.search("--|- | -", answers[1])
    assert answers[2:4] == ["bu\u0308t-ter", "I"]
    assert mbtag("tag", model).stdout == ""


def test_eval_counts_what_tag_writes(mbtag, model, write):
    tagged = mbtag("tag", model, TEST).stdout
    _, gold, found = zip(*(line.split("\t") for line in tagged.splitlines()), strict=True)
    expected = score_boundaries(*([one.split("-") for one in side] for side in (gold, found)))
    assert 0.5 < expected.summary()["word_accuracy"] < 1
    for arguments in ([model, TEST], ["--tagged", write(tagged)]):
        report = json.loads(mbtag("eval", *arguments, "--json").stdout)
        assert expected.summary().items() <= report.items()


def test_words_in_running_text_get_their_answers(mbtag, model):
    found = mbtag("tag", model, "--format", "text", input="butter , kindness\n").stdout
    assert found == "butter/but-ter ,/, kindness/kind-ness\n"
    assert api.load(model).tag(["butter", "", "Butter"]) == ["but-ter", "_", "But-ter"]


def test_symbols_and_cuts_in_one_model(write):
    path = write("".join(f"{word}\t{vowels(word)}\t{cut}\n" for word, cut in ROWS))
    tagger = api.train(path, column="2,3")
    tagger.tag_file(write("butter\n", "words"), path.with_name("out"))
    assert path.with_name("out").read_text() == "butter\t-V--V-\tbut-ter\n"
    assert api.evaluate(tagger, path)["columns"]["2"]["letter_accuracy"] > 0.99


def test_the_wrong_kind_of_list_or_model_is_refused(write, model):
    symbols = write("".join(f"{word}\t{vowels(word)}\n" for word, _ in ROWS))
    with pytest.raises(DataError, match="gold answers are a symbol for each letter"):
        api.evaluate(model, symbols)
    with pytest.raises(DataError, match="train on one kind"):
        api.train([TRAIN, symbols])
    with pytest.raises(DataError, match="not all the other files are"):
        api.train([write("owls\tNOUN\nsleep\tVERB\n\n", "tags.tsv"), TRAIN])
    with pytest.raises(UsageError, match="this model tags words"):
        api.evaluate(api.train(symbols, format="columns", recipe="igtree"), TEST, format="letters")


def test_igtree_looks_at_a_window_of_letters():
    assert api.train(TRAIN, recipe="igtree").model.labeller.recipe.known == "wwwFWwww"


def test_phonemes_beat_timbl(shared):
    tagger = api.train(shared / "discovery/nettalk_train.tsv.gz", column=2)
    assert api.evaluate(tagger, shared / "discovery/nettalk_test.tsv.gz")["accuracy"] >= 0.925
