"""`train --teacher`. Any model can teach, so a forest from more data does it here."""

from pathlib import Path

import numpy as np
import pytest

from mbtag import DataError, UsageError, evaluate, load, train
from mbtag.base.arrays import owners_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column
from mbtag.corpus.reading import read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.tagging.forest import training
from mbtag.tagging.forest.silver import pool
from mbtag.tagging.protocol import Silver


@pytest.fixture(scope="module")
def english(shared):
    path = shared / "corpora/en_ewt-dev.conllu.gz"
    sentences = read_tagged([path], Request(labels=(Field.named("upos"),))).sentences
    tokens = zip(sentences.words.tolist(), sentences.columns["upos"].tolist(), strict=True)
    return sentences.split(list(tokens))


@pytest.fixture(scope="module")
def gold(english):
    return english[::16]


@pytest.fixture(scope="module")
def teacher(english):
    return train(english[::2])


@pytest.fixture(scope="module")
def raw(english, tmp_path_factory):
    return written(english[::2], tmp_path_factory.mktemp("teacher"))


def written(sentences, folder):
    lines = ("".join(f"{word}\n" for word, _ in sentence) for sentence in sentences)
    (folder / "raw.tsv").write_text("\n".join(lines), "utf-8")
    return folder / "raw.tsv"


def apart(sentences):
    words = Sentences.of([[word for word, _ in sentence] for sentence in sentences])
    return words, Column.of(tag for sentence in sentences for _, tag in sentence)


def test_a_student_is_a_plain_forest_with_far_fewer_errors(english, gold, teacher, raw):
    student, test = train(gold, teacher=teacher, raw=raw), english[1::2]
    found, plain = (1 - evaluate(one, test)["accuracy"] for one in (student, train(gold)))
    assert found < 0.7 * plain
    assert student.model.labeller.kind == "forest"


def test_gold_outranks_a_teacher_with_other_conventions(english, gold, teacher, raw):
    changed = [
        [(word, "PRON" if word == "the" else "X" if tag == "INTJ" else tag) for word, tag in one]
        for one in gold
    ]
    student = train(changed, teacher=teacher, raw=raw)
    sentences = [[word for word, _ in sentence] for sentence in english[1::2]]
    words, tags = (np.concatenate(part) for part in (sentences, student.tag_many(sentences)))
    assert np.mean(tags[words == "the"] == "PRON") > 0.95
    assert "INTJ" not in tags


def test_only_gold_tokens_fit_the_weights(gold, teacher, raw, monkeypatch):
    n_examples, fit = [], training.fit

    def counting(evidence, cases, *others):
        n_examples.append(len(cases))
        return fit(evidence, cases, *others)

    monkeypatch.setattr(training, "fit", counting)
    train(gold, teacher=teacher, raw=raw, tokeniser=False)
    assert 0 < max(n_examples) <= sum(map(len, gold))


def test_a_word_of_one_gold_fold_is_tagged_in_no_other_fold(english, gold):
    pooled, tags, division = pool(*apart(gold), Silver(*apart(english[1::2])))
    folds, words = division.folds[owners_of(division.offsets)], pooled.words.lowered().ids
    n_checked = 0
    for word in np.unique(words[: division.n_gold]):
        tokens = np.flatnonzero((words == word) & (tags.ids != MISSING))
        if len(set(folds[tokens[tokens < division.n_gold]])) == 1:
            assert len(set(folds[tokens])) == 1
            n_checked += tokens[-1] >= division.n_gold
    assert n_checked > 50


def test_the_gold_sentences_are_no_raw_text(gold, teacher, tmp_path):
    with pytest.raises(DataError, match="no sentence that the gold corpus lacks"):
        train(gold, teacher=teacher, raw=written(gold, tmp_path))


def test_a_teacher_of_other_tags_is_refused(gold, teacher, raw):
    lowered = [[(word, tag.lower()) for word, tag in sentence] for sentence in gold]
    with pytest.raises(UsageError, match="it has other tags"):
        train(lowered, teacher=teacher, raw=raw)


def test_the_command_teaches_several_columns(mbtag, tmp_path):
    data, columns = Path(__file__).parents[2] / "data", ("--column", "upos,feats,lemma")
    teacher, student = tmp_path / "teacher.mbt", tmp_path / "student.mbt"
    train(data / "train.conllu", column=columns[1]).save(teacher)
    arguments = "train", data / "test.conllu", *columns, "--teacher", teacher
    assert "--raw" in mbtag(*arguments, "-o", student, status=2).stderr
    notes = mbtag(*arguments, "--raw", data / "train.conllu", "-o", student).stderr
    assert "tokens for upos, feats" in notes and "alone teaches lemma" in notes
    plain = train(data / "test.conllu", column=columns[1])
    found, before = (evaluate(one, data / "train.conllu") for one in (load(student), plain))
    for column in ("upos", "feats"):
        assert found["columns"][column]["accuracy"] > before["columns"][column]["accuracy"]
