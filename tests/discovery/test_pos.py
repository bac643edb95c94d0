"""Word classes: on a made-up language whose classes are known, and on real text."""

import dataclasses
import json
import os
import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mbtag.base.errors import ModelError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.corpus.reading import read_corpus
from mbtag.corpus.request import Field, Request
from mbtag.discovery.pos import discover, word_lists_from_text
from mbtag.discovery.text import RawText
from mbtag.metrics.clusters import score_clusters

STEMS = ["".join(letters) for letters in product("bdgkl", "aeiou", "mnprstvz")]
ENDINGS = {"noun": "os", "verb": "it", "adjective": "ul"}
CLOSED = {"article": ["ha", "hi"], "pronoun": ["yo", "ye"], "stop": ["."]}
PATTERNS = [
    "article noun verb article noun stop",
    "pronoun verb article adjective noun stop",
    "article adjective noun verb stop",
]


def made_up(n_sentences, seed=0):
    """Sentences and their tags. `fix` is both a noun and a verb."""
    draw = random.Random(seed)

    def word(tag):
        if tag in CLOSED:
            return draw.choice(CLOSED[tag])
        if tag != "adjective" and draw.random() < 0.02:
            return "fix"
        return STEMS[int(len(STEMS) * draw.random() ** 3)] + ENDINGS[tag]

    tags = [draw.choice(PATTERNS).split() for _ in range(n_sentences)]
    return [list(map(word, row)) for row in tags], Column.of(tag for row in tags for tag in row)


@pytest.fixture(scope="module")
def tagger():
    return discover(RawText.of(made_up(3000)[0]), classes=6)


def tags_of(tagger, sentence):
    return tagger.label(Sentences.of([sentence.split()])).tolist()


def test_the_classes_of_a_made_up_language_are_found(tagger):
    sentences, gold = made_up(500, seed=1)
    assert score_clusters(gold, tagger.label(Sentences.of(sentences)))["one_to_one"] > 0.995


def test_it_finds_how_many_classes_there_are():
    sentences, gold = made_up(3000)
    scores = score_clusters(gold, discover(RawText.of(sentences)).label(Sentences.of(sentences)))
    assert scores["classes"] <= 12 and scores["many_to_one"] > 0.99


def test_an_ambiguous_word_is_tagged_by_its_context(tagger):
    assert len(tagger.describe_word("fix")["classes"]) == 2
    assert tags_of(tagger, "yo fix ha fix .") == tags_of(tagger, "yo bamit ha bamos .")


def test_new_words_are_guessed_by_their_endings_and_first_words_by_their_lower_case(tagger):
    assert not tagger.describe_word("xxos")["known"]
    assert tags_of(tagger, "Yo xxit ha xxul xxos .") == tags_of(tagger, "yo bamit ha bamul bamos .")


@given(
    st.lists(st.sampled_from(["fix", "ha", "yo", "q", "7", "bamit", "."]), min_size=1, max_size=5)
)
def test_viterbi_finds_the_likeliest_path(tagger, words):
    batch, lattice = Sentences.of([["fix"], words]), tagger._lattice
    entries = tagger._entries(batch.words, batch.offsets[:-1])[1:]
    choices = [range(lattice.entries[entry], lattice.entries[entry + 1]) for entry in entries]
    scores = {}
    for path in product(*choices):
        states = [6, 6, *lattice.classes[list(path)].tolist(), 6]
        steps = zip(states, states[1:], states[2:], strict=False)
        moves = sum(lattice.transitions[lattice.histories[a, b], c] for a, b, c in steps)
        scores[tuple(states[2:-1])] = moves + lattice.scores[list(path)].sum()
    found = tuple(tagger.label(batch).ids[1:].tolist())
    assert scores[found] == pytest.approx(max(scores.values()), abs=1e-3)


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.sampled_from([*"aAb7.é", "ab"]), min_size=1), min_size=1),
    st.none() | st.integers(1, 9),
)
def test_any_text_gives_a_sound_model_with_the_classes_asked_for(sentences, n_classes):
    text = RawText.of(sentences)
    found = discover(text, classes=n_classes)
    found.check()
    if n_classes:
        assert min(n_classes, text.lowered().words.size) <= found.n_classes <= n_classes
    assert found.label(Sentences.of([*sentences, ["new"]])).ids.min() >= 0
    assert len(found.label(Sentences.of([])).ids) == 0


def test_a_class_outside_the_model_is_refused(tagger):
    with pytest.raises(ModelError):
        dataclasses.replace(tagger, n_classes=5).check()


def test_tags_are_projected_onto_words_that_the_corpus_lacks():
    sentences, tags = made_up(60, seed=2)
    raw = Sentences.of(made_up(3000)[0])
    lists = word_lists_from_text(lambda: [raw], Sentences.of(sentences), 0, tags)
    words, values = lists[-1]
    new = set(words.tolist()) - {word for sentence in sentences for word in sentence}
    pairs = [(w[-2:], v) for w, v in zip(words.tolist(), values.tolist(), strict=True) if w in new]
    endings, found = map(Column.of, zip(*pairs, strict=True))
    assert len(pairs) > 200 and score_clusters(endings, found)["many_to_one"] > 0.95


@pytest.mark.parametrize(("corpus", "least"), [("fr_sequoia", 0.78), ("tr_imst", 0.58)])
def test_other_languages(shared, corpus, least):
    request = Request(labels=(Field.named("upos"),))
    sentences = read_corpus([shared / f"corpora/{corpus}-train.conllu.gz"], request).sentences
    found = discover(RawText.read([sentences]), classes=45).label(sentences)
    assert len(np.unique(found.ids)) == 45
    assert score_clusters(sentences.columns["upos"], found)["many_to_one"] > least


def test_the_command_line(mbtag, tmp_path):
    sentences, tags = made_up(1000)
    text = "".join(" ".join(sentence) + "\n" for sentence in sentences)
    for threads in "13":
        settings = {**os.environ, "MBTAG_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
        mbtag("discover", "pos", "--classes", 6, "-o", tmp_path / threads, input=text, env=settings)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    assert "ha hi" in mbtag("inspect", tmp_path / "1").stdout.replace("hi ha", "ha hi")
    labels = iter(tags.tolist())
    gold = "\n".join(" ".join(f"{word}/{next(labels)}" for word in row) for row in sentences)
    scores = json.loads(mbtag("eval", tmp_path / "1", "-", "--json", input=gold).stdout)
    assert scores["many_to_one"] > 0.98
