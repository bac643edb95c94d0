"""Senses and semantic classes, on a text whose topics are known, and what they are built on."""

import dataclasses
import json
import random
import re
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import csr_array

from mbtag.base import container
from mbtag.base.errors import DataError, ModelError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Symbols
from mbtag.discovery import classes, senses
from mbtag.discovery.meaning.contexts import ContextSpace
from mbtag.discovery.meaning.families import heads_of
from mbtag.discovery.text import RawText
from mbtag.graphs.embedding import k_means, positive_pmi, reduced
from mbtag.graphs.similarity import unit_rows
from mbtag.models import Model

TOPICS = {topic: [f"{topic}{i}" for i in range(100)] for topic in ("river", "money", "café")}


def sentence(chance, topic):
    has_bank = topic != "café" and chance.random() < 0.15
    nouns = TOPICS[topic][:25] if has_bank else TOPICS[topic]
    words = [w for _ in range(4) for w in (chance.choice(["a", "of"]), chance.choice(nouns))]
    if has_bank:
        words[chance.choice([1, 3, 5, 7])] = "bank"
    return [*words, "."]


@pytest.fixture(scope="module")
def lines():
    chance = random.Random(0)
    return [sentence(chance, topic) for _ in range(1000) for topic in TOPICS]


@pytest.fixture(scope="module")
def models(lines):
    text = RawText.of(lines)
    return {"senses": senses.discover(text), "classes": classes.discover(text, classes=3)}


def labels(model, sentences):
    batch = Sentences.of(sentences)
    return batch.split(model.label(batch).tolist())


def labels_of_bank(model, topic):
    chance = random.Random(1)
    sentences = [[*sentence(chance, topic)[:-1], "of", "bank"] for _ in range(40)]
    return {found[-1] for found in labels(model, sentences)}


def test_no_sense_mixes_two_topics(models):
    river, money = (labels_of_bank(models["senses"], topic) for topic in ("river", "money"))
    assert river.isdisjoint(money)
    assert river | money == {"1", "2"}


def test_words_of_one_topic_have_one_sense(models):
    assert models["senses"].describe()["words_with_several_senses"] == 1


def test_each_sense_is_shown_by_its_own_topic(mbtag, models, lines, tmp_path):
    text, model, drawing = tmp_path / "text.txt", tmp_path / "model", tmp_path / "bank.svg"
    text.write_text("".join(" ".join(line) + "\n" for line in lines), encoding="utf-8")
    Model.of(models["senses"]).save(model)
    result = mbtag("inspect", model, "--word", "bank", "--text", text, "--draw", drawing, "--json")
    report = json.loads(result.stdout)
    for sense in report["senses"]:
        examples = [row for row in report["examples"] if row["sense"] == sense["sense"]]
        shown = [sense["similar"], sense["neighbours"], *(row["context"] for row in examples)]
        assert len(examples) == 3 and all(shown)
        assert len(set(re.findall("river|money|café", " ".join(shown)))) == 1
        assert "bank" in lines[examples[0]["line"] - 1]
        assert sense["neighbours"].split()[0] in drawing.read_text(encoding="utf-8")


def test_classes_are_listed_in_full_and_renamed(mbtag, models, tmp_path):
    model, names = tmp_path / "model", tmp_path / "names.csv"
    Model.of(models["classes"]).save(model)
    members = json.loads(mbtag("inspect", model, "--json").stdout)["members"]
    assert sum(map(len, members.values())) == 301
    assert all(set(name.split("+")) < set(words) for name, words in members.items())
    money = next(name for name in members if "money" in name)
    names.write_text(f"\ufeffclass,name\r\n{money},town\r\nCafé7,town\r\n", encoding="utf-8")
    mbtag("rename", model, names, "-o", model)
    assert mbtag("tag", model, input="money1\ncafé1\n").stdout.count("town") == 2
    for content, message in (
        ("heron\tbirds", "neither a class nor a member"),
        ("river1\tfresh water", "without spaces"),
        ("river1\twater\nriver2\tland", "already named 'water'"),
    ):
        names.write_text(content)
        assert message in mbtag("rename", model, names, "-o", model, status=1).stderr


def test_a_class_is_a_topic(models):
    found = [{labels(models["classes"], [[w]])[0][0] for w in words} for words in TOPICS.values()]
    for topic, (name,) in zip(TOPICS, found, strict=True):
        assert name.count(topic) == 3


def test_context_chooses_between_the_classes_of_a_word(models):
    model = models["classes"]
    for topic in ("river", "money"):
        assert labels_of_bank(model, topic) == set(labels(model, [[f"{topic}1"]])[0])


@pytest.mark.parametrize("kind", ["senses", "classes"])
def test_function_words_punctuation_and_new_words_get_no_label(models, kind):
    assert labels(models[kind], [["a", ".", "unseen"]]) == [["_"] * 3]
    assert labels(models[kind], []) == []


@pytest.mark.parametrize("kind", ["senses", "classes"])
def test_case_normal_form_and_batching_change_nothing(models, lines, kind):
    model, some = models[kind], lines[:30]
    respelled = [[unicodedata.normalize("NFD", word.upper()) for word in line] for line in some]
    assert [labels(model, [line])[0] for line in respelled] == labels(model, some)


@pytest.mark.parametrize("module", [senses, classes])
def test_threads_do_not_change_the_model(lines, module, monkeypatch):
    stored = []
    for n_threads in "13":
        monkeypatch.setenv("MBTAG_THREADS", n_threads)
        stored.append(container.to_bytes(module.discover(RawText.of(lines))))
    assert stored[0] == stored[1]


@pytest.mark.parametrize("module", [senses, classes])
@pytest.mark.parametrize("text", [[["owl"]], [["owl"] * 50], [["a", "b"], ["c", "."]]])
def test_the_smallest_texts_give_a_model(module, text):
    assert labels(module.discover(RawText.of(text)), text)[0][0] != "_"


@pytest.mark.parametrize("module", [senses, classes])
def test_a_text_without_letters_is_refused(module):
    with pytest.raises(DataError, match="no words with letters"):
        module.discover(RawText.of([["1", "2", "."]]))


def test_a_model_whose_parts_disagree_is_refused(models):
    chooser = models["senses"].chooser
    space, candidates = chooser.space, chooser.candidates
    for damaged in (
        dataclasses.replace(chooser, families=chooser.families + 1),
        dataclasses.replace(chooser, space=space._replace(topics=space.topics[:, 1:])),
        space._replace(roles=space.roles[1:]),
        candidates._replace(rows=candidates.rows + 1),
        candidates._replace(offsets=np.append(0, candidates.offsets)),
    ):
        with pytest.raises(ModelError):
            damaged.check()


def test_named_words_from_the_command_line(mbtag, lines, tmp_path):
    text, words, model = tmp_path / "text.txt", tmp_path / "words.txt", tmp_path / "model"
    text.write_text("".join(" ".join(line) + "\n" for line in lines), encoding="utf-8")
    words.write_bytes(b"\xef\xbb\xbfBank\r\n\r\nheron\r\n")
    result = mbtag("discover", "senses", text, "--words", words, "--senses", 2, "-o", model)
    assert "lacks 1 of the named words, such as 'heron'" in result.stderr
    shown = json.loads(mbtag("inspect", model, "--word", "bank", "--json").stdout)["senses"]
    assert len(shown) == 2 and sum(sense["share"] for sense in shown) == pytest.approx(1)
    assert mbtag("tag", model, input="river1 of a bank\n").stdout.count("/_") == 3

    words.write_text("\n".join(TOPICS["river"] + TOPICS["money"]))
    result = mbtag(
        "discover", "classes", text, "--words", words, "--classes", 2, "-o", model, "--json"
    )
    rows = json.loads(result.stdout)["classes"]
    found = [(row["words"], *{word[:5] for word in row["commonest"].split()}) for row in rows]
    assert sorted(found) == [(100, "money"), (100, "river")]

    words.write_text("heron\n")
    result = mbtag("discover", "classes", text, "--words", words, "-o", model, status=1)
    assert "none of the named words" in result.stderr


def test_only_endings_that_keep_the_meaning_make_families():
    stems = [f"{letter}olt" for letter in "bcdfghjk"]
    words = [stem + ending for ending in ("", "s", "ix") for stem in stems]
    vectors = np.eye(16, dtype=np.float32)[[*range(8), *range(16)]]
    heads = heads_of(Symbols.of(words), vectors, np.ones(24, bool))
    assert heads.tolist() == [*range(8), *range(8), *range(16, 24)]


def test_families_are_not_chained():
    words = [letter + "olt" + ending for ending in ("", "s", "ed") for letter in "bcdfghjk"]
    # Each form is like the next, but the last is nothing like the first.
    steps = np.array([[1, 0], [1, 1], [0, 1]])
    heads = heads_of(Symbols.of(words), unit_rows(np.kron(steps, np.eye(8))), np.ones(24, bool))
    assert heads.tolist() == [*range(8), *range(8), *range(16, 24)]


def test_contexts_against_a_plain_sum():
    chance = np.random.default_rng(0)
    topics, roles = (chance.integers(-99, 99, shape, np.int8) for shape in ((6, 5), (8, 3)))
    space = ContextSpace(topics, roles, chance.random(7, np.float32), chance.random(3, np.float32))
    words, offsets = chance.integers(MISSING, 6, 20, np.int32), np.array([0, 1, 9, 20])
    expected = []
    for first, end in pairwise(offsets):
        for token in range(first, end):
            near = [i for i in range(first, end) if abs(i - token) <= 3 and words[i] != MISSING]
            topic = sum(
                (space.topic_weights[i - token + 3] * topics[words[i]] for i in near), np.zeros(5)
            )
            rows = [
                7 if not first <= i < end else words[i] % 7 for i in range(token - 1, token + 2)
            ]
            parts = space.role_weights[:, np.newaxis] * roles[rows]
            expected.append([*127 * unit_rows([topic])[0], *parts.ravel()])
    assert np.allclose(
        space.contexts(words, offsets, np.arange(20)), unit_rows(expected), atol=1e-5
    )


def test_positive_pmi_by_hand():
    pmi = positive_pmi(csr_array([[3, 1], [1, 3]])).toarray()
    assert np.allclose(pmi, np.log(1.5) * np.eye(2))


def test_reduction_keeps_the_cosines_of_a_matrix_of_low_rank():
    chance = np.random.default_rng(0)
    matrix = (chance.random((40, 4)) @ chance.random((4, 30))).astype(np.float32)
    exact, found = unit_rows(matrix), unit_rows(reduced(csr_array(matrix), 8, seed=0))
    assert np.allclose(exact @ exact.T, found @ found.T, atol=0.05)


def test_k_means_finds_separate_clouds():
    chance, truth = np.random.default_rng(0), np.arange(90) % 3
    vectors = unit_rows(np.eye(3)[truth] + chance.normal(0, 0.1, (90, 3)))
    clusters, centres = k_means(vectors, 3, chance, tries=5)
    assert (centres.argmax(axis=1)[clusters] == truth).all()
