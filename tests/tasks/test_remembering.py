"""On its own training text, a model gives each word a label that the word has had."""

import json
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import mbtag as api
from mbtag.base.sentences import Sentences
from mbtag.corpus.reading import read_tagged
from mbtag.tagging.reminders import CONFIDENCE, Reminders

DATA = Path(__file__).parents[2] / "data"
RECIPES = ["forest", "igtree", "mbt", "frog"]
SPANS = {
    "iob2": lambda n: ["B", *"I" * (n - 1)],
    "bioes": lambda n: ["B", *"I" * (n - 2), "E"] if n > 1 else ["S"],
}


def forgotten(gold, found):
    """The tokens whose label is none that their word has in the sentences of (word, label)."""
    had = defaultdict(set)
    for word, label in (token for sentence in gold for token in sentence):
        had[word].add(label)
    return [
        (word, label)
        for sentence, labels in zip(gold, found, strict=True)
        for (word, _), label in zip(sentence, labels, strict=True)
        if label not in had[word]
    ]


def words_of(corpus):
    return [[token[0] for token in sentence] for sentence in corpus]


def column_of(corpus, number):
    return [[(token[0], token[number]) for token in sentence] for sentence in corpus]


def random_word(draw):
    return "".join(draw.choices("abé", k=draw.randint(1, 5)))


def noise(seed):
    """Up to fifty sentences of a word, two tags and a lemma, with no rule that could be learnt."""
    draw = random.Random(seed)

    def token():
        word = random_word(draw)
        return word, draw.choice("NNNVAD"), draw.choice("xyz"), draw.choice([word, "be", word[0]])

    return [[token() for _ in range(draw.randint(1, 9))] for _ in range(draw.randint(1, 50))]


def by_every_path(tagger, text):
    tagger = api.Tagger.from_bytes(tagger.to_bytes())
    tags = tagger.tag_many(text)
    assert [tagger.tag(sentence) for sentence in text] == tags
    for n_best in (1, 3):
        ranked = [tagger.rank(sentence, n_best) for sentence in text]
        assert [[next(iter(token)) for token in sentence] for sentence in ranked] == tags
        assert all(sum(token.values()) < 1.001 for sentence in ranked for token in sentence)
    return tags


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("seed", range(4))
def test_tags_are_remembered(recipe, seed):
    corpus = column_of(noise(seed), 1)
    assert not forgotten(corpus, by_every_path(api.train(corpus, recipe=recipe), words_of(corpus)))


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("seed", range(4))
def test_several_columns_and_lemmas_are_remembered(recipe, seed):
    corpus = noise(seed)
    found = api.train(corpus, recipe=recipe, column="2,3,lemma").annotate(words_of(corpus))
    assert len(found) == 3
    for number, labels in enumerate(found.values(), 1):
        assert not forgotten(column_of(corpus, number), labels)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("scheme", SPANS)
@pytest.mark.parametrize("seed", range(4))
def test_span_tags_are_remembered_and_stay_well_formed(recipe, scheme, seed):
    draw = random.Random(seed)

    def phrase():
        kind = draw.choice(["PER", "LOC", None, None])
        return [f"{role}-{kind}" for role in SPANS[scheme](draw.randint(1, 4))] if kind else ["O"]

    corpus = [
        [(random_word(draw), tag) for _ in range(draw.randint(1, 5)) for tag in phrase()]
        for _ in range(draw.randint(5, 50))
    ]
    found = by_every_path(api.train(corpus, recipe=recipe), words_of(corpus))
    assert not forgotten(corpus, found)
    for tags in found:
        for before, tag in zip(["O", *tags], tags, strict=False):
            assert tag[0] not in "IE" or before in ("B" + tag[1:], "I" + tag[1:])


@pytest.mark.parametrize("n_sentences", [1, 3, 5, 10, 20, 50])
def test_the_start_of_the_sample_corpus_is_remembered(n_sentences):
    blocks = (DATA / "train.conllu").read_text("utf-8").split("\n\n")[:n_sentences]
    rows = [[line.split("\t") for line in block.splitlines()] for block in blocks]
    corpus = [[(row[1], row[3]) for row in block if row[0].isdigit()] for block in rows]
    assert not forgotten(corpus, by_every_path(api.train(corpus), words_of(corpus)))


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_small_corpus_is_remembered_even_where_words_have_several_tags(recipe):
    corpus = [[("x", "A"), ("up", "U")], [("x", "B"), ("down", "D")], [("x", "B")]] * 30
    found = by_every_path(api.train(corpus, recipe=recipe), words_of(corpus[:3]))
    assert found == [["A", "U"], ["B", "D"], ["B"]]


@pytest.mark.parametrize("column", ["lemma", "2,lemma"])
@pytest.mark.parametrize("before", [[], ["they"], ["she"]])
def test_an_irregular_form_keeps_its_lemma_in_any_context(column, before):
    draw = random.Random(0)
    stems = ["".join(draw.choices("bdgklmaiou", k=4)) + "e" for _ in range(300)]
    verbs = [(stem + "d", "VERB", stem) for stem in stems]
    corpus = [[("they", "PRON", "they"), verb, (".", "PUNCT", ".")] for verb in verbs]
    corpus.append([*((word, "PRON", word) for word in before), ("said", "VERB", "say")])
    tagger = api.train(corpus, column=column)
    assert tagger.tag(["they", "said", "."], "lemma") == ["they", "say", "."]


def test_a_treebank_is_remembered(shared):
    path = shared / "corpora/la_perseus-train.conllu.gz"
    model = api.train(path, column="upos,feats,lemma", tokeniser=False).model
    request = model.request()._replace(labels=tuple(output.field for output in model.outputs))
    corpus = read_tagged([path], request)
    for field, found in model.label(corpus.inputs(request)):
        gold = corpus.sentences.columns[field.name].normalized().tolist()
        pairs = list(zip(corpus.sentences.words.tolist(), gold, strict=True))
        assert len(forgotten([pairs], [found.tolist()])) <= len(pairs) / 1000


def test_in_a_large_corpus_a_slip_holds_only_in_its_context(tmp_path):
    draw = random.Random(0)
    nouns = ["".join(draw.choices("bdgklmaiou", k=6)) + "ness" for _ in range(4000)]
    corpus = [[("the", "DET"), (noun, "NOUN"), (".", "PUNCT")] for noun in nouns]
    corpus.append([("the", "DET"), ("kindness", "PUNCT"), (".", "PUNCT")])
    (tmp_path / "endings.toml").write_text('[[pass]]\ntrees = ["suffix2"]\n')
    tagger = api.train(corpus, recipe=str(tmp_path / "endings.toml"))
    assert tagger.rank(["the", "kindness", "."], 1)[1] == {"PUNCT": pytest.approx(CONFIDENCE)}
    assert tagger.tag(["the", "kindness"]) == ["DET", "NOUN"]


@pytest.mark.parametrize("recipe", ["forest", "igtree"])
def test_corrections_hold_in_a_large_corpus_even_among_the_same_five_words(recipe):
    def sentence(number, tag, lemma):
        words = f"w{number} and the old saw cuts it".split()
        return [(word, tag, lemma) if word == "saw" else (word, "X", word) for word in words]

    corpus = [sentence(i, "NOUN", "saw") for i in range(1500)]
    corpus[::100] = [sentence(i, "VERB", "see") for i in range(0, 1500, 100)]
    tagger = api.train(corpus, recipe=recipe, column="2,lemma")
    for number, labels in enumerate(tagger.annotate(words_of(corpus)).values(), 1):
        assert labels == [[token[number] for token in tokens] for tokens in corpus]
    assert tagger.tag(["new", "and", "the", "old", "saw", "cuts", "it"])[4] == "NOUN"


def test_a_corrected_copy_overrules_the_original_but_not_a_majority():
    others = [[("saw", "VERB"), (f"w{i}", "X")] for i in range(20)]
    old, new = [("saw", "VERB"), (".", "X")], [("saw", "NOUN"), (".", "X")]
    assert api.train([*others, old, new]).tag(["saw", "."])[0] == "NOUN"
    assert api.train([*others, old, old, new]).tag(["saw", "."])[0] == "VERB"


def test_keys_are_those_in_saved_models():
    keys = np.array([0x5CA7C80A3CCE73DC, 0x529D4AFE3B800000])  # `owl` after `the`; `é` anywhere
    reminders = Reminders().including(keys, np.array([1, 2], np.int32))
    assert reminders.recall(Sentences.of([["the", "owl"], ["owl", "é"]])).tolist() == [-1, 1, -1, 2]


def test_explain_says_when_a_reminder_decided(mbtag, tmp_path):
    corpus, path = tmp_path / "odd.conllu", tmp_path / "odd.mbt"
    text = (DATA / "train.conllu").read_text("utf-8")
    corpus.write_text(text.replace("\tthe\tthe\tDET\t", "\tthe\tthe\tNOUN\t", 1), "utf-8")
    api.train(corpus).save(path)
    rows = corpus.read_text("utf-8").splitlines()
    (line,) = (i for i, row in enumerate(rows, 1) if "\tthe\tNOUN\t" in row)
    arguments = "explain", path, "--at", f"{corpus}:{line}"
    (report,) = json.loads(mbtag(*arguments, "--json").stdout)
    assert report["remembered"] and report["winner"] != "NOUN"
    assert report["tag"] == report["candidates"][0]["tag"] == "NOUN"
    assert "A reminder from the training corpus" in mbtag(*arguments).stdout
