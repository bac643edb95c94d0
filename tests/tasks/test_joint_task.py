"""A task that fills two columns needs its two classes and one row, and nothing else."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest

import mbtag
from mbtag.base.arrays import owners_of
from mbtag.base.symbols import Column
from mbtag.metrics.tags import Aligned, share
from mbtag.tasks import TASKS, TaskEntry
from mbtag.tasks.task import JointLabeller, Learnt, Task

DATA = Path(__file__).parents[2] / "data"
WORDS = ["The", "owl", "sleeps", "."]


@dataclass(frozen=True)
class Chain(JointLabeller):
    """Hangs each word from the one before, with a relation that follows from its tag."""

    kind: ClassVar[str] = "chains"

    tag_column: str
    relations: dict[str, str]

    def label_all(self, sentences):
        heads = np.arange(sentences.n_tokens) - sentences.offsets[owners_of(sentences.offsets)]
        tags = sentences.columns[self.tag_column].tolist()
        return Column.of(map(str, heads)), Column.of(self.relations[tag] for tag in tags)

    def describe(self):
        return {"relations": len(self.relations)}

    def describe_word(self, word):
        return {"word": word}


class ChainTask(Task):
    def learn(self, data):
        name = data.earlier[0].name
        tags, relations = data.as_tagged.columns[name].tolist(), data.gold[1].tolist()
        return Learnt(Chain(data.fields, name, dict(zip(tags, relations, strict=True))))

    def score_jointly(self, corpus, fields, answers):
        head, relation = (
            Aligned.of(corpus.sentences.columns[field.name], answers[field.name]).correct
            for field in fields
        )
        return {"uas": share(head), "las": share(head & relation)}


ENTRY = TaskEntry(f"{__name__}:ChainTask", ("head", "deprel"), labeller=f"{__name__}:Chain")


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.delitem(TASKS, "dependencies")
    monkeypatch.setitem(TASKS, "chains", ENTRY)


def conllu(heads=(0, 1, 2, 3), relations=("det", "nsubj", "root", "punct"), tags=None):
    rows = zip(WORDS, tags or ("DET", "NOUN", "VERB", "PUNCT"), heads, relations, strict=True)
    lines = (
        f"{i}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"
        for i, (word, tag, head, relation) in enumerate(rows, 1)
    )
    return "".join(lines) + "\n"


@pytest.fixture
def tagger(registered, tmp_path):
    (tmp_path / "train.conllu").write_text(conllu(), encoding="utf-8")
    trained = mbtag.train(tmp_path / "train.conllu", column="deprel,upos,head", recipe="igtree")
    trained.save(tmp_path / "model")
    return mbtag.load(tmp_path / "model")


def test_python_gets_both_columns(tagger):
    assert tagger.columns == ("upos", "head", "deprel")
    assert tagger.annotate([WORDS, WORDS[:2]])["head"] == [["0", "1", "2", "3"], ["0", "1"]]
    assert tagger.tag(WORDS, "deprel") == ["det", "nsubj", "root", "punct"]
    assert tagger.describe()["head,deprel"]["relations"] == 4


def test_both_columns_are_written(tagger, tmp_path):
    (tmp_path / "in.conllu").write_text(conllu("____", "____", "____"), encoding="utf-8")
    tagger.tag_file(tmp_path / "in.conllu", tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_text(encoding="utf-8") == conllu()


def test_the_task_brings_its_own_scores(tagger, tmp_path):
    gold = tmp_path / "gold.conllu"
    gold.write_text(conllu((0, 1, 2, 1), ("det", "obj", "root", "punct")), encoding="utf-8")
    for column in (None, "head,deprel"):
        report = mbtag.evaluate(tagger, gold, column=column)
        assert (report["uas"], report["las"]) == (3 / 4, 2 / 4)
        assert report["columns"]["deprel"]["accuracy"] == 3 / 4
    assert mbtag.evaluate(tagger, gold, column="deprel")["accuracy"] == 3 / 4


def test_numbered_columns_serve_too():
    sentence = [("Owls", "N", "0", "top"), ("sleep", "V", "1", "next")]
    tagger = mbtag.train([sentence], column=[2, "head", "deprel"], recipe="igtree")
    assert tagger.tag(["Owls", "sleep"], "deprel") == ["top", "next"]
    assert mbtag.evaluate(tagger, [sentence])["las"] == 1


def test_python_is_told_its_name_for_an_option(tagger):
    with pytest.raises(mbtag.UsageError, match="the model fills upos,head,deprel") as caught:
        mbtag.evaluate(tagger, DATA / "test.conllu", column="xpos")
    assert caught.value.__notes__ == ["In Python, --column is the argument `column`."]


def test_the_commands_need_no_change(tmp_path):
    def run(*arguments, input=""):
        command = [sys.executable, __file__, *map(str, arguments)]
        done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    gold, model = tmp_path / "gold.conllu", tmp_path / "model"
    gold.write_text(conllu(), encoding="utf-8")
    run("train", gold, "--column", "upos,head,deprel", "--recipe", "igtree", "-o", model)
    assert run("tag", model, input=conllu("____", "____", "____")) == conllu()
    assert json.loads(run("eval", model, gold, "--json"))["las"] == 1
    (tmp_path / "other.conllu").write_text(conllu((0, 1, 1, 1)), encoding="utf-8")
    scoring = "--tagged", tmp_path / "other.conllu", "--tagged-column", "head,deprel"
    report = json.loads(run("eval", *scoring, "--column", "head,deprel", gold, "--json"))
    assert report["uas"] == 0.5


if __name__ == "__main__":  # `mbtag` with the task
    from mbtag.__main__ import main

    del TASKS["dependencies"]
    TASKS["chains"] = ENTRY
    main()
