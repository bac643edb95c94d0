"""`cv`, `tune`, `compare` and the Makefile's recipes."""

import json
import os
import statistics
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbtag.base.errors import DataError, UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.metrics.crossvalidation import split
from mbtag.metrics.significance import Tally, paired_bootstrap
from mbtag.tagging.recipes import load_recipe
from mbtag.workbench import tune as tuning
from mbtag.workbench.compare import compare
from mbtag.workbench.cv import cross_validate
from mbtag.workbench.dataset import Dataset
from mbtag.workbench.tune import climb


@given(st.lists(st.integers(1, 300), min_size=4), st.integers(2, 4), st.none() | st.integers(0, 9))
def test_each_sentence_is_tested_once_and_never_trained_on_then(lengths, n_folds, seed):
    sentences = Sentences.of([str(i)] * length for i, length in enumerate(lengths))
    folds = split(sentences, Column.of(["N"] * sum(lengths)), n_folds, seed)
    everything = list(range(len(lengths)))
    assert sorted(np.concatenate([fold.test for fold in folds])) == everything
    for train, test in folds:
        assert len(test) and sorted([*train, *test]) == everything
    assert len(folds) == n_folds


def test_a_fold_scores_as_train_and_eval_do(mbtag, data, tmp_path):
    corpus = data / "train.conllu"
    report = json.loads(mbtag("cv", corpus, "--folds", 3, "--sizes", 3, "--json").stdout)
    accuracies = [fold["accuracy"] for fold in report["folds"]]
    assert report["accuracy"]["mean"] == pytest.approx(statistics.mean(accuracies))
    assert report["accuracy"]["sd"] == pytest.approx(statistics.stdev(accuracies))
    curve = [point["accuracy"]["mean"] for point in report["curve"]]
    assert curve[0] < curve[1] < curve[2] == report["accuracy"]["mean"]
    study, blocks = Dataset.read([corpus]), corpus.read_text().split("\n\n")
    for name, numbers in split(study.corpus.sentences, study.gold, 3)[1]._asdict().items():
        (tmp_path / name).write_text("".join(blocks[i] + "\n\n" for i in numbers))
    mbtag("train", tmp_path / "train", "-o", tmp_path / "m")
    scores = json.loads(mbtag("eval", tmp_path / "m", tmp_path / "test", "--json").stdout)
    assert scores["accuracy"] == accuracies[1]


def test_pooled_answers_stand_at_their_own_tokens(toy_sentences, columns):
    untagged = [(word, "_") for word, _ in toy_sentences[0]]
    sentences = [untagged, *toy_sentences[:40], [("the", "X"), ("owl", "N")], *toy_sentences[40:]]
    second = columns(sentences[20:], "b.conllu")
    study = Dataset.read([columns(sentences[:20], "a.conllu"), second])
    evaluation = cross_validate(
        study, load_recipe("igtree"), folds=4, sizes=1, shuffle=True
    ).evaluation
    wrong = np.flatnonzero(
        np.array(evaluation.gold.tolist()) != evaluation.prediction.tags.tolist()
    )
    assert [evaluation.corpus.place(token) for token in wrong] == [(str(second), 21 * 7 + 1)]


def test_too_few_sentences_for_the_folds(mbtag, toy_sentences, columns):
    assert "found 3" in mbtag("cv", columns(toy_sentences[:3]), status=1).stderr


def test_tune_mends_a_poor_recipe_and_repeats_itself(mbtag, data, tmp_path):
    (tmp_path / "poor.toml").write_text('family = "pattern"\nunknown = "Fa"\n')
    arguments = "tune", data / "train.conllu", "--recipe", tmp_path / "poor.toml", "--trials", 20
    report = json.loads(mbtag(*arguments, "--json", "-o", tmp_path / "tuned.toml").stdout)
    assert report["trials"] == 20
    assert report["check"]["after"] > report["check"]["before"]
    assert load_recipe(str(tmp_path / "tuned.toml")).unknown != "Fa"
    assert mbtag(*arguments).stdout == (tmp_path / "tuned.toml").read_text()


def test_the_search_never_sees_the_check_and_stops_in_time(data, monkeypatch):
    clock, searched = [0], set()

    def loss(study, recipe):
        clock[0] += 1
        searched.update(study.corpus.lines.tolist())
        return 1

    monkeypatch.setattr(tuning, "monotonic", lambda: clock[0])
    monkeypatch.setattr(tuning, "_brier_score", loss)
    study, start = Dataset.read([data / "train.conllu"]), load_recipe("forest")
    recipe, report = tuning.tune(study, start, seconds=20)
    assert 15 < clock[0] <= 18
    assert len(searched) + report["check"]["tokens"] == study.corpus.sentences.n_tokens
    assert not searched & set(study.take(tuning._keep_back(study).test).corpus.lines.tolist())
    assert recipe == start and not report["improved"]


@pytest.mark.parametrize("name", ["forest", "frog"])
def test_every_change_gives_a_recipe_that_loads_and_trains(data, tmp_path, name):
    losses = (0.9**n for n in range(1000))
    *_, last = islice(climb(load_recipe(name), lambda _: next(losses), 0), 60)
    (tmp_path / "r.toml").write_text(last.best.to_text())
    assert load_recipe(str(tmp_path / "r.toml")) == last.best != load_recipe(name)
    study = Dataset.read([data / "train.conllu"])
    assert study.predict(last.best, split(study.corpus.sentences, study.gold, 2)[0]).known.any()


def test_the_interval_is_paired_and_as_wide_as_theory_says():
    chance, sizes = np.random.default_rng(0), np.full(1000, 10)
    shared, gains = chance.integers(1, 10, 1000), chance.integers(-1, 2, 1000)
    found = paired_bootstrap(Tally(shared, sizes), Tally(shared + gains, sizes))
    margin = 1.96 * gains.std() / 10 / 1000**0.5
    assert found.difference == pytest.approx(gains.mean() / 10)
    assert (found.high - found.low) / 2 == pytest.approx(margin, rel=0.1)
    assert paired_bootstrap(Tally(shared, sizes), Tally(shared, sizes)) == (0, 0, 0, 1, False)


def test_four_lucky_sentences_prove_nothing():
    sizes = np.full(25, 10)
    found = paired_bootstrap(Tally(sizes - (np.arange(25) < 4), sizes), Tally(sizes, sizes))
    assert (found.p_value, found.significant) == (0.125, False)


def test_a_model_and_its_output_are_the_same_system(mbtag, data, tmp_path):
    gold, model, output = data / "test.conllu", tmp_path / "x.mbt", tmp_path / "out.conllu"
    mbtag("train", data / "train.conllu", "--column", "xpos", "-o", model)
    mbtag("tag", model, gold, "-o", output)
    report = json.loads(mbtag("compare", output, model, gold, gold, "--json").stdout)
    same, perfect = report["differences"]
    assert (same["difference"], same["tokens_won"], same["significant"]) == (0, 0, False)
    assert perfect["difference"] == pytest.approx(1 - report["systems"][0]["accuracy"])
    assert perfect["low"] > 0 and perfect["tokens_lost"] == 0


def test_spans_are_compared_too_and_other_text_is_refused(columns):
    right, cut = [("a", "B-X"), ("b", "I-X"), ("c", "O")], [("a", "B-X"), ("b", "O"), ("c", "O")]
    gold, half = columns([right] * 4), columns([right, cut] * 2, "half.tsv")
    differences = compare([gold, half], [gold])["differences"]
    assert {d["measure"]: d["difference"] for d in differences} == pytest.approx(
        {"accuracy": -1 / 6, "span_f1": -0.5}
    )
    with pytest.raises(DataError, match=r"other.tsv:1: expected 'a'"):
        compare([gold, columns([right[::-1]] * 4, "other.tsv")], [gold])


def test_models_of_different_columns_are_not_compared(mbtag, models, data, tmp_path):
    mbtag("train", data / "train.conllu", "--column", "xpos", "-o", tmp_path / "x.mbt")
    with pytest.raises(UsageError, match="different columns"):
        compare([models["forest"], tmp_path / "x.mbt"], [data / "test.conllu"])


def test_make_runs_each_step_once_and_again_only_for_a_changed_file(peer, data, tmp_path):
    corpus, test = (tmp_path / name for name in ("train.conllu", "test.conllu"))
    for path in (corpus, test):
        path.write_bytes((data / path.name).read_bytes())
    settings = {
        "CORPUS": corpus,
        "TEST": test,
        "BUILD": tmp_path / "build",
        "PYTHON": sys.executable,
    }
    settings |= {"READY": os.devnull, "RECIPES": "igtree", "FOLDS": 2, "TUNE_SECONDS": 0.1}

    def steps(*more):
        command = [peer("make"), "-j4", "experiments", *(f"{k}={v}" for k, v in settings.items())]
        run = subprocess.run(
            [*command, "-o", os.devnull, *more], cwd=data.parent, capture_output=True, text=True
        )
        assert run.returncode == 0, run.stderr
        return sorted(line.split()[3] for line in run.stdout.splitlines() if " -m mbtag " in line)

    everything = ["audit", "compare", "cv", "eval", "eval", "train", "train", "tune"]
    assert steps() == everything
    assert steps() == []
    assert steps("-n", "-W", test) == ["compare", "eval", "eval"]
    assert steps("-n", "-W", corpus) == steps("-n", "COLUMN=xpos") == everything
