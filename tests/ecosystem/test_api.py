"""The Python API gives what the commands give, from files and from lists."""

import json
import pickle
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mbtag as library
from mbtag import DataError, ModelError, UsageError


def test_import_loads_no_library():
    code = "import sys, mbtag; sys.exit(bool({'numpy', 'click'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert all(hasattr(library, name) for name in library.__all__)


def test_same_model_tags_and_report_as_the_commands(mbtag, tagger, model, data, words, tmp_path):
    mbtag("train", data / "train.conllu", "-o", tmp_path / "cli.mbt")
    assert (tmp_path / "cli.mbt").read_bytes() == tagger.to_bytes()
    text = "".join(" ".join(sentence) + "\n" for sentence in words)
    lines = mbtag("tag", model, "--format", "text", input=text).stdout.splitlines()
    assert tagger.tag_many(words) == [[t.rsplit("/")[-1] for t in line.split()] for line in lines]
    report = json.loads(mbtag("eval", model, data / "test.conllu", "--json").stdout)
    assert library.evaluate(tagger, data / "test.conllu") == report
    tagger.tag_file(data / "test.conllu", tmp_path / "out.conllu")
    expected = mbtag("tag", model, data / "test.conllu").stdout
    assert (tmp_path / "out.conllu").read_text("utf-8") == expected


def test_lists_train_and_score_as_files_do(tagger, rows, gold, words, data):
    listed = library.train(iter(rows), column=3)
    assert listed.tag_many(words) == tagger.tag_many(words)
    tags = tagger.tag_many(words)
    correct = sum(
        a == b for s, t in zip(gold, tags, strict=True) for (_, a), b in zip(s, t, strict=True)
    )
    assert library.evaluate(tagger, gold)["correct"] == correct
    assert library.evaluate(listed, gold, column=2)["correct"] == correct


def test_one_sentence_is_tagged_as_in_a_batch(tagger, words, rows):
    odd = st.sampled_from(["", " ", "a\0b", "\n", "cafe\u0301", "\u0301", "İ", "ß" * 1500])
    token = st.sampled_from([row[0] for one in rows for row in one]) | st.text(max_size=9) | odd

    @given(st.lists(st.lists(token, max_size=12), max_size=5))
    def check(sentences):
        assert [tagger.tag(one) for one in sentences] == tagger.tag_many(sentences)

    check()
    flat = [word for sentence in words for word in sentence] * 3
    sentences = [*words, *(flat[:n] for n in (99, 100, 101)), ["x" * 38] * 100, ["a\0b", ""]]
    assert [tagger.tag(one) for one in sentences] == tagger.tag_many(sentences)


def test_one_sentence_follows_the_lexicon_and_the_chunk_grammar(chunked, words, tmp_path):
    (tmp_path / "lexicon").write_text("blorf\tO\nzib\tB-NP\n")
    tagger = library.train(chunked, lexicon=tmp_path / "lexicon")
    sentences = [["The", "blorf", "zib"], *words, *(one[::-1] for one in words)]
    assert [tagger.tag(one) for one in sentences] == tagger.tag_many(sentences)
    assert tagger.tag(sentences[0])[1:] == ["O", "B-NP"]


def test_shapes_of_input(tagger, words):
    tags = tagger.tag(words[0])
    assert tagger.tag_many([[], words[0], []]) == [[], tags, []]
    assert tagger.tag([]) == tagger.tag_many([]) == tagger.rank([]) == []
    for sentence in tuple(words[0]), iter(words[0]), np.array(words[0]):
        assert tagger.tag(sentence) == tags
    many = [one for _ in range(300) for one in words]
    assert tagger.tag_many(iter(many)) == tagger.tag_many(words) * 300


def test_normal_forms_are_one_word():
    tagger = library.train([[("café", "A"), ("cafe", "B")], [("cafe", "B"), ("café", "A")]] * 30)
    assert tagger.tag([unicodedata.normalize("NFD", "café"), "cafe"]) == ["A", "B"]


def test_threads_share_a_fresh_model(model, tagger, words):
    shared, expected = library.load(model), tagger.tag_many(words) * 20

    def work(i):
        sentences = words * 20
        return shared.tag_many(sentences) if i % 2 else [shared.tag(one) for one in sentences]

    with ThreadPoolExecutor(8) as pool:
        assert all(result == expected for result in pool.map(work, range(16)))


def test_rank_and_pickle(tagger, words):
    ranked = tagger.rank(words[0], 3)
    assert [next(iter(row)) for row in ranked] == tagger.tag(words[0])
    assert all(len(row) == 3 and 0.3 < sum(row.values()) < 1.001 for row in ranked)
    assert pickle.loads(pickle.dumps(tagger)).tag_many(words) == tagger.tag_many(words)
    with pytest.raises(ModelError, match="cut off"):
        library.Tagger.from_bytes(tagger.to_bytes()[:-9])


def test_features_cascade(chunker):
    sentence = [("Zork", "DET"), ("blap", "NOUN"), ("frobs", "VERB")]
    assert chunker.tag(sentence) == ["B-NP", "I-NP", "O"]
    with pytest.raises(DataError, match="tuple of 2 strings"):
        chunker.tag(["The", "owl"])


def test_several_columns(data, rows):
    tagger = library.train(data / "train.conllu", column=["upos", "lemma"])
    words, lemmas, tags, *_ = map(list, zip(*rows[0], strict=True))
    assert tagger.columns == ("upos", "lemma")
    assert tagger.annotate([[], words]) == {"upos": [[], tags], "lemma": [[], lemmas]}
    assert tagger.tag(words, "lemma") == lemmas


def test_raw_text(tagger):
    tagged = tagger.tag_text("The owl sleeps. The dog barks.")
    assert [[word for word, _ in one] for one in tagged] == [
        ["The", "owl", "sleeps", "."],
        ["The", "dog", "barks", "."],
    ]
    assert tagged[0][0] == ("The", "DET")
    assert tagger.tag_text("") == []


def test_a_model_of_letters_answers_for_words(tmp_path):
    syllables = ["ba", "ko", "mi", "tu", "le", "so"]
    (tmp_path / "words").write_text("".join(f"{a}-{b}\n" for a in syllables for b in syllables))
    tagger = library.train(tmp_path / "words", format="letters")
    assert tagger.tag(["bako", "tumi"]) == ["ba-ko", "tu-mi"]


def test_discover_gives_the_commands_model(mbtag, rows, tmp_path):
    sentences = [[row[0] for row in sentence] for sentence in rows]
    (tmp_path / "text").write_text("".join(" ".join(one) + "\n" for one in sentences), "utf-8")
    mbtag("discover", "pos", tmp_path / "text", "--classes", 6, "--seed", 2, "-o", tmp_path / "m")
    for text in sentences, tmp_path / "text":
        found = library.discover("pos", text, classes=6, seed=2)
        assert found.to_bytes() == (tmp_path / "m").read_bytes()
    assert len({tag for one in found.tag_many(sentences) for tag in one}) == 6


def test_discover_from_counts(mbtag, tmp_path):
    counts = {a + b: 9 for a in ("walk", "jump", "kick", "play") for b in ("", "s", "ed", "ing")}
    (tmp_path / "list").write_text("".join(f"{word}\t9\n" for word in counts))
    mbtag("discover", "morphs", "--counts", tmp_path / "list", "-o", tmp_path / "m")
    assert library.discover("morphs", counts=counts).to_bytes() == (tmp_path / "m").read_bytes()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t: t.tag("The owl"), UsageError, "list of tokens"),
        (lambda t: t.tag_many(["The", "owl"]), UsageError, "list of tokens"),
        (lambda t: t.tag([["The", "owl"], ["It", "sleeps"]]), DataError, "as a string"),
        (lambda t: t.tag(["The", None]), DataError, "found None"),
        (lambda t: t.tag(["\ud800"]), DataError, "not valid Unicode"),
        (lambda t: t.tag(["a"], "lemma"), UsageError, "fills upos"),
        (lambda t: library.train([]), DataError, "empty"),
        (lambda t: library.train([["The", "owl"]]), DataError, "tuple of 2"),
        (lambda t: library.train([[("a", 1)]]), DataError, "tuple of 2"),
        (lambda t: library.train([[("a", "A")], [("b", "B\n")]]), DataError, "<sentences>:2"),
        (lambda t: library.train([[("a", "A")]], column="upos"), UsageError, "its number"),
        (lambda t: library.train([[("a", "A")]], colum=2), UsageError, "colum"),
        (lambda t: library.evaluate(t, []), DataError, "empty"),
        (lambda t: library.discover("pos", []), DataError, "empty"),
        (lambda t: library.discover("tags", [["a"]]), UsageError, "kinds are"),
        (lambda t: library.discover("pos", [["a"]], longest=3), UsageError, "longest"),
        (lambda t: library.discover("pos", [["a"]], using=t), UsageError, "is not one"),
    ],
)
def test_mistakes_are_named(tagger, call, error, message):
    with pytest.raises(error, match=message):
        call(tagger)
