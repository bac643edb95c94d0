import json
import re
from pathlib import Path

import numpy as np
import pytest

from mbtag.base import container
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.reading import read_corpus
from mbtag.corpus.request import Field, Request
from mbtag.features.vocabulary import WordList
from mbtag.tagging.forest.explanation import Replay
from mbtag.tagging.forest.sentence import SentenceTagger
from mbtag.tagging.forest.training import Training
from mbtag.tagging.recipes import load_recipe

DATA = Path(__file__).parents[2] / "data"


def corpus_of(text):
    pairs = [[token.rsplit("/", 1) for token in line.split()] for line in text.splitlines()]
    tags = Column.of(None if tag == "_" else tag for line in pairs for _, tag in line)
    return Sentences.of([[word for word, _ in line] for line in pairs]), tags


def trained(text, **options):
    return load_recipe("forest").train(*corpus_of(text), **options)


def tags_for(tagger, line):
    return " ".join(tagger.label(Sentences.of([line.split()])).tolist())


@pytest.fixture(scope="module")
def sample():
    request = Request(labels=(Field.named("upos"),))
    sentences = read_corpus([DATA / "train.conllu"], request).sentences
    return sentences, sentences.columns["upos"]


@pytest.fixture(scope="module")
def tagger(sample):
    return load_recipe("forest").train(*sample)


@pytest.mark.parametrize(
    "text",
    [
        "owl/N",
        "a/X b/X c/X",
        "Owls/NOUN hunt/VERB ./PUNCT",
        "the/D owl/N sleeps/V\na/D mouse/N runs/V\nit/P hides/V well/A",
        "the/D can/N can/M rust/V\n" * 50,  # no word is rare
        "a/N(soort,ev) b/A;B c/. d/== e/rare",
    ],
)
def test_a_tiny_corpus_is_remembered(text):
    sentences, tags = corpus_of(text)
    tagger = trained(text)
    assert tagger.label(sentences).tolist() == tags.tolist()
    assert tags_for(tagger, "unseen") in tags.tolist()


def test_words_fall_into_the_groups_of_their_frequencies():
    lines = [f"the/D n{i % 8}/N v{i}/V" for i in range(40)]
    tagger, sentence = trained("\n".join(lines)), Sentences.of([["the", "n1", "v1", "new"]])
    groups = [Replay(tagger, sentence, token).group for token in range(4)]
    assert groups == ["frequent", "rare", "seen once or twice", "unknown"]


def test_missing_tags_are_not_learnt():
    tagger = trained("the/D owl/_ sleeps/V\nthe/_ cat/N\nzz/_")
    assert sorted(tagger.tags.tolist()) == ["D", "N", "V"]
    assert tagger.knows(Column.of(["the", "owl", "cat", "zz"])).tolist() == [
        True,
        False,
        True,
        False,
    ]


def test_the_right_context_decides_as_well_as_the_left():
    lines = ["x/A up/U", "x/B down/D", "left/L y/A", "right/R y/B"]
    text = "\n".join(f"{line} {number}/N" for number in range(30) for line in lines)
    tagger = trained(text)
    assert tagger.label(corpus_of(text)[0]).tolist() == corpus_of(text)[1].tolist()


def test_thousands_of_tags():
    numbers = np.random.RandomState(0).permutation(np.repeat(np.arange(3000), 4)).reshape(-1, 10)
    text = "\n".join(" ".join(f"w{n}/T{n}" for n in line) for line in numbers)
    assert tags_for(trained(text), "w0 w70 w2999") == "T0 T70 T2999"


def test_a_corpus_without_sentence_ends_still_has_folds():
    phrases = np.random.RandomState(0).choice(["x/A up/U", "x/B down/D"], 2000)
    sentences, tags = corpus_of(" ".join(phrases))
    training = Training(load_recipe("forest"), sentences, tags, (), {})
    held_out = Column(training.held_out(1).tags[:, 0].copy(), training.tagger.tags)
    assert np.mean(np.array(held_out.tolist()) == tags.tolist()) > 0.99


def test_the_model_is_the_same_for_any_number_of_threads(sample, monkeypatch):
    contents = set()
    for n_threads in "13":
        monkeypatch.setenv("MBTAG_THREADS", n_threads)
        contents.add(container.to_bytes(load_recipe("forest").train(*sample)))
    assert len(contents) == 1


def test_tags_do_not_depend_on_batches_or_on_what_came_before(sample, tagger):
    random, known = np.random.RandomState(1), sample[0].words.types.tolist()
    words = [*known, *(word + ending for word in known for ending in ("s", "ing"))]
    text = [random.choice(words, 8).tolist() for _ in range(300)]
    alone = [tags_for(tagger, " ".join(sentence)).split() for sentence in text]
    for part in (slice(0, 60), slice(40, 300), slice(0, 300)):
        batch = Sentences.of(text[part])
        assert batch.split(tagger.label(batch).tolist()) == alone[part]


@pytest.mark.parametrize("n_best", [1, 3, 40])
def test_a_ranking_is_led_by_the_label_and_falls(sample, tagger, n_best):
    sentences = Sentences.of([["The", "glorp", "can", "book", "that", "."]])
    tags, probabilities = tagger.rank(sentences, n_best)
    assert tags[:, 0].tolist() == tagger.label(sentences).ids.tolist()
    assert ((tags >= 0).sum(axis=1) == min(n_best, tagger.tags.size)).all()
    assert (np.diff(probabilities, axis=1) <= 0).all()
    assert (probabilities.sum(axis=1) < 1.001).all()


def test_a_lexicon_decides_unknown_words_only():
    text = "\n".join(f"the/D n{i}/N will/M v{i}/V\nwill/M v{i}x/V the/D n{i}x/N" for i in range(50))
    entries = WordList(Symbols.of(["glorp", "the", "zib"]), Column.of(["D", "N", "N;V"]))
    assert tags_for(trained(text), "the glorp") == "D N"
    informed = trained(text, word_lists={"lexicon": entries})
    assert tags_for(informed, "the glorp") == "D D"
    assert tags_for(informed, "the zib will zib") == "D N M V"


def test_the_printed_recipe_trains_the_same_model(mbtag, tmp_path):
    first, second, recipe = (tmp_path / name for name in ("a.mbt", "b.mbt", "recipe.toml"))
    mbtag("train", DATA / "train.conllu", "-o", first)
    recipe.write_text(mbtag("inspect", first, "--recipe").stdout)
    mbtag("train", DATA / "train.conllu", "--recipe", recipe, "-o", second)
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("[[pass]]\ntrees = ['word-1']", "the first pass sees only the word"),
        ("[[pass]]\ntrees = ['wrod']", "unknown attribute 'wrod'"),
        ("[[pass]]\ntree = ['word']", "unknown setting 'tree'"),
        ("[[pass]]\ntrees = 'word'", "list of strings"),
        ("candidates = 1\n[[pass]]\ntrees = ['word']", "candidates must be from"),
        ("trees = [", "recipe.toml"),
        ("", "[[pass]]"),
    ],
)
def test_a_bad_recipe_file_is_named(mbtag, tmp_path, recipe, message):
    (tmp_path / "recipe.toml").write_text(recipe)
    command = "train", DATA / "train.conllu", "--recipe", "recipe.toml", "-o", "m"
    assert message in mbtag(*command, status=1, cwd=tmp_path).stderr


def test_a_recipe_that_reads_an_absent_column_is_refused(mbtag, tmp_path):
    (tmp_path / "r").write_text("[[pass]]\ntrees = ['word']\n[[pass]]\ntrees = ['@xpos-1']")
    command = "train", DATA / "train.conllu", "--recipe", "r", "-o", "m"
    assert "reads @xpos" in mbtag(*command, status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    "recipe",
    [
        "[[pass]]\ntrees = ['word']",
        "[[pass]]\nrare_trees = ['suffix2']\n[[pass]]\ntrees = ['@ @-1', 'list(word)']",
        "rare_frequency = 0\n[[pass]]\nrare_trees = ['word']\n[[pass]]\ntrees = ['tag-1 word']",
    ],
)
def test_a_short_recipe_works(sample, tmp_path, recipe):
    (tmp_path / "recipe.toml").write_text(recipe)
    tagger = load_recipe(str(tmp_path / "recipe.toml")).train(*sample)
    tagger.check()
    assert np.mean(np.array(tagger.label(sample[0]).tolist()) == sample[1].tolist()) > 0.2


@pytest.mark.parametrize(
    ("treebank", "column", "best_peer"),
    [("en_ewt", "upos", 0.9509), ("hu_szeged", "upos", 0.9345), ("tr_imst", "upos+feats", 0.7919)],
)
def test_more_accurate_than_the_best_peer(mbtag, shared, tmp_path, treebank, column, best_peer):
    train, test = (shared / f"corpora/{treebank}-{split}.conllu.gz" for split in ("train", "test"))
    mbtag("train", train, "--column", column, "-o", tmp_path / "m")
    report = json.loads(mbtag("eval", tmp_path / "m", test, "--json").stdout)
    assert report["accuracy"] > best_peer
    if treebank == "en_ewt":
        assert report["calibration_error"] < 0.01
        assert (tmp_path / "m").stat().st_size < 8e6


def test_tags_then_chunks_through_a_pipe(mbtag, shared, tmp_path):
    train, test = (shared / f"corpora/conll2000-{split}.txt.gz" for split in ("train", "test"))
    mbtag("train", train, "--features", 2, "-o", tmp_path / "chunks")
    assert json.loads(mbtag("eval", tmp_path / "chunks", test, "--json").stdout)["span_f1"] > 0.9386
    mbtag("train", test, "--column", 2, "-o", tmp_path / "pos")
    words = "\n".join((DATA / "sample.txt").read_text().split()) + "\n"
    tagged = mbtag("tag", tmp_path / "pos", input=words).stdout
    chunked = mbtag("tag", tmp_path / "chunks", input=tagged).stdout
    chunks = "".join(line.split()[2] + " " for line in chunked.splitlines())
    assert re.fullmatch(r"(O |B-(\w+) (I-\2 )*)+", chunks)


@pytest.mark.parametrize(("learnt", "given"), [("'", "’"), ("’", "'")])
def test_quotes_of_another_style_change_no_probability(sample, learnt, given):
    sentences, tags = sample
    words = Column.of(word.replace("'", learnt) for word in sentences.words.tolist())
    tagger = load_recipe("forest").train(sentences._replace(words=words), tags)
    line = "We did n't book O'Hara 's table ."
    own, other = (line.replace("'", mark).split() for mark in (learnt, given))
    np.testing.assert_equal(*(tagger.rank(Sentences.of([one]), 3) for one in (own, other)))
    assert SentenceTagger(tagger).label(other) is None  # it leaves them to `label`


@pytest.mark.parametrize(
    ("learnt", "given"),
    [
        ("find", "ﬁnd"),
        ("people", "peo\xadple"),
        ("ספר", "\u200fספר"),
        ("și", "şi"),
        ("\u06a9تاب", "\u0643ت\u0640اب"),
        ("，", ","),
        ("...", "…"),
    ],
)
def test_a_word_typed_another_way_is_the_same_word(learnt, given):
    tagger = trained(f"the/D {learnt}/X\nthe/D owl/N\nthe/D cat/N\n" * 9)
    own, other = (Sentences.of([["the", word, "\u200e"]]) for word in (learnt, given))
    np.testing.assert_equal(tagger.rank(own, 3), tagger.rank(other, 3))


def test_quotes_that_the_corpus_tells_apart_stay_apart():
    plain = " ".join(f"{letter}'/N" for letter in "abcdefgh")
    tagger = trained("".join(f"{n}/N {plain} '/OPEN\n{n}/N {plain} ’/CLOSE\n" for n in range(20)))
    assert tags_for(tagger, "h' '") == "N OPEN"
    assert tags_for(tagger, "h’ ’") == "N CLOSE"
