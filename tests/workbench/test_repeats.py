"""A copy of a sentence is no new evidence, in training or in an experiment."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mbtag as api
from mbtag.base import container
from mbtag.base.repeats import without_repeats
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.metrics.crossvalidation import split
from mbtag.tagging.forest.training import Training
from mbtag.tagging.recipes import load_recipe
from mbtag.workbench.audit import Findings
from mbtag.workbench.cv import cross_validate
from mbtag.workbench.dataset import Dataset
from mbtag.workbench.tune import tune

FOREST = load_recipe("forest")


def kept(corpus):
    """Of sentences of one word and its tag, such as `aN`."""
    sentences = Sentences.of([word] for word, _ in corpus)
    return [corpus[i] for i in without_repeats(sentences, Column.of(tag for _, tag in corpus))]


def test_copies_go_and_rival_annotations_keep_their_proportions():
    assert kept(["aN", "bV", "aN", "aN"]) == ["aN", "bV"]
    assert kept(["aN"] * 6 + ["aV"] * 2) == ["aN", "aN", "aN", "aV"]


@given(st.lists(st.sampled_from(["aN", "aV", "bN", "bV", "cN"]), min_size=1), st.integers(2, 4))
def test_a_corpus_given_again_is_the_corpus(corpus, times):
    assert kept(corpus * times) == kept(corpus)
    assert set(kept(corpus)) == set(corpus)


@pytest.fixture(params=["whole", "part"])
def files(request, data, tmp_path):
    """The sample corpus alone, and followed by a copy of all or a part of it."""
    path, copy = data / "train.conllu", tmp_path / "copy.conllu"
    blocks = path.read_text("utf-8").strip().split("\n\n")
    copy.write_text("\n\n".join(blocks[:: 1 if request.param == "whole" else 2]) + "\n\n", "utf-8")
    return [path], [path, copy]


@pytest.mark.parametrize("recipe", ["forest", "frog"])
def test_copies_do_not_change_the_model(files, recipe):
    once, again = (api.train(paths, recipe=recipe, column="upos,lemma").model for paths in files)
    assert container.to_bytes(once.outputs) == container.to_bytes(again.outputs)
    assert np.array_equal(once.tokeniser, again.tokeniser)


def test_copies_do_not_change_experiments(files):
    def results(study):
        report = cross_validate(study, FOREST, folds=3, sizes=2, shuffle=True).report
        attempts = tune(study, FOREST, trials=1).report["attempts"]
        suspects = [row for row in Findings(study, FOREST).rows() if not row["is_copy"]]
        return report["folds"], report["curve"], attempts, suspects

    once, again = (results(Dataset.read(paths)) for paths in files)
    assert once == again


def test_audit_lists_every_copy_of_an_error_and_its_page_starts_there(mbtag, tmp_path):
    right, wrong = "the\tD\nowl\tN\nw{}\tV\n\n", "the\tD\nowl\tV\nflies\tV\n\n"
    text = wrong + "".join(map(right.format, range(60))) + wrong
    (tmp_path / "a.tsv").write_text(text)
    (tmp_path / "b.tsv").write_text(right.format(0) + wrong)
    output = mbtag("audit", "a.tsv", "b.tsv", "--top", 1, "--report", "a.html", cwd=tmp_path).stdout
    places = [line.split(": ")[0] for line in output.splitlines() if "owl: V -> N" in line]
    assert places == ["a.tsv:2", "a.tsv:246", "b.tsv:6"]
    page = (tmp_path / "a.html").read_text()
    assert page.index("<mark>owl") < page.index("a.tsv:246, b.tsv:6") < page.index("<svg")


def test_sentences_of_the_same_words_share_a_fold():
    sentences = Sentences.of([[f"w{i}"] for i in range(60)] * 2)
    tags = Column.of(["N"] * 60 + ["V"] * 60)
    for seed in (None, 1):
        for train, test in split(sentences, tags, 5, seed):
            assert len(test) == 24 and not set(train % 60) & set(test % 60)
    # A word that its copy had shown would be taken, with certainty, for the copy's tag.
    tags = Column.of(np.random.RandomState(0).choice(["N", "V"], 60).tolist() * 2)
    held_out = Training(FOREST, sentences, tags, (), {}).held_out(1)
    assert held_out.probabilities.mean() < 0.8


def test_explain_finds_the_counts_of_a_corpus_with_copies(mbtag, files, tmp_path):
    api.train(files[1]).save(tmp_path / "m.mbt")
    corpus = [part for path in files[1] for part in ("--corpus", path)]
    result = mbtag("explain", tmp_path / "m.mbt", "The owl sleeps .", "--json", *corpus)
    assert any(pattern["examples"] for pattern in json.loads(result.stdout)[0]["patterns"])
    assert "counts differ" not in result.stderr
