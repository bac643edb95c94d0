"""Unsupervised parsing: the chunker and the trees against plain twins, and real text."""

import gzip
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbtag.base.arrays import offsets_of
from mbtag.base.notations import bracket_spans
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.discovery import brackets
from mbtag.discovery.brackets import chunker, trees
from mbtag.discovery.brackets.punctuation import BREAK, MARK, WORD, marks_of
from mbtag.discovery.text import RawText
from mbtag.metrics.induced import mapped_accuracy, score_brackets


def tree(*sentences, leftward=False):
    """In a sentence, `w` is a word, `+` a word joined to the last, `,` a break and `"` a mark."""
    tokens = np.array(list("".join(sentences)))
    flags = np.isin(tokens, ["w", "+"]), tokens == ",", tokens == "+"
    return trees.column(offsets_of(list(map(len, sentences))), *flags, leftward)


def test_trees_by_hand():
    assert tree("w+ww+,").tolist() == ["((*", "*)", "(*", "(*", "*))", "*)"]
    assert tree("w+ww", leftward=True).tolist() == ["(((*", "*)", "*)", "*)"]
    assert tree("ww,ww").tolist() == ["((*", "*)", "*", "(*", "*))"]
    assert tree("w", ",").tolist() == ["(*)", "(*)"]


@given(st.lists(st.from_regex(r'(w\+*|[,"]){1,8}', fullmatch=True), min_size=1), st.booleans())
def test_brackets_balance_in_each_sentence_and_ignore_batching(sentences, leftward):
    alone = [tree(sentence, leftward=leftward).tolist() for sentence in sentences]
    assert tree(*sentences, leftward=leftward).tolist() == list(itertools.chain(*alone))
    for labels in alone:
        depths = np.cumsum([label.count("(") - label.count(")") for label in labels])
        assert (depths[:-1] > 0).all() and depths[-1] == 0
    spans = list(zip(*bracket_spans(tree(*sentences, leftward=leftward)), strict=True))
    assert len(set(spans)) == len(spans) and all(first < last for first, last in spans)


def test_a_huge_sentence_has_short_labels():
    assert max(map(len, tree("w" * 200_000).types.tolist())) < 60


def test_forward_backward_against_all_paths():
    steps = np.random.default_rng(0).random((3, 16)) * chunker.ALLOWED.ravel()
    stream = np.array([0, 1, 2, 2, 1, 0, 2, 1, 0], np.int32)
    counts, inside, total = np.zeros((3, 16)), np.zeros(len(stream)), 0
    for path in itertools.product(*([1, 2, 3] if unit else [0] for unit in stream)):
        cells = stream[:-1], 4 * np.array(path[:-1]) + path[1:]
        weight = steps[cells].prod()
        np.add.at(counts, cells, weight)
        inside += weight * (np.array(path) == chunker.INSIDE)
        total += weight
    found = chunker.expect(steps, stream)
    assert np.allclose(found[0], counts / total) and np.allclose(found[1], inside / total)


def test_punctuation_of_any_script():
    for mark, words in ((BREAK, ", 。 । ؟ ... -- – ("), (MARK, '" « `` -'), (WORD, "'s % $ é 1.")):
        assert set(marks_of(Symbols.of(words.split()))) == {mark}


@pytest.fixture(scope="module")
def treebank(shared):
    with gzip.open(shared / "discovery/brackets_en.tsv.gz", "rt", encoding="utf-8") as file:
        return [line.rstrip("\n").split("\t") for line in file]


def test_short_english_sentences_reach_the_target(treebank):
    model = brackets.discover(RawText.of(row[1].split() for row in treebank))
    short = [row for row in treebank if int(row[0]) <= 10]
    skipped = ", . : `` '' -LRB- -RRB- # $"
    scored = np.array([tag not in skipped.split() for row in short for tag in row[2].split()])
    gold = [
        [start + int(end) for end in span.split("-")]
        for row, start in zip(short, offsets_of([int(row[0]) for row in short]), strict=False)
        for span in row[3].split()
    ]
    batch = Sentences.of(row[1].split() for row in short)
    assert score_brackets(np.array(gold).T, model.label(batch), batch.offsets, scored)["f1"] > 0.73
    assert model.describe()["branching"] == "right"
    assert model.describe_word("The")["joins_before"]


def test_english_backward_branches_left(treebank):
    text = RawText.of(row[1].split()[::-1] for row in treebank[:300])
    assert brackets.discover(text).branching == "left"
    assert brackets.discover(text, branching="right").branching == "right"


@pytest.mark.parametrize("text", [[["owl"]], [[".", ","]], [["owl"] * 3]])
def test_the_smallest_texts_give_a_model(text):
    model = brackets.discover(RawText.of(text))
    assert model.label(Sentences.of([["new", "words"]])).tolist() == ["(*", "*)"]
    assert model.label(Sentences.of([])).tolist() == []


def test_bracket_scores_by_hand():
    found = Column.of(["((*", "*)", "(*", "(*", "*)))"])
    scored = np.array([True, True, True, True, False])
    scores = score_brackets(np.array([[0, 0, 1], [4, 2, 4]]), found, np.array([0, 5]), scored)
    assert scores == pytest.approx({"precision": 2 / 3, "recall": 2 / 3, "f1": 2 / 3})


def test_mapped_accuracy_gives_nothing_for_a_cluster_of_one():
    gold = Column.of("aaaaaaabbb")
    assert mapped_accuracy(gold, Column.of("xxxxxxxyyy")) == 1
    assert mapped_accuracy(gold, Column.of("0123456789")) == 0.7
