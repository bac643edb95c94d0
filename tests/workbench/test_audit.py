import json
import random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mbtag.base.symbols import Column
from mbtag.tagging.recipes import load_recipe
from mbtag.workbench.audit import NO_TOKEN, Findings, Occurrences
from mbtag.workbench.dataset import Dataset


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 2)), min_size=1), st.integers(0, 2))
def test_occurrences_agree_with_a_plain_search(pairs, tag):
    keys, tags = np.array(pairs, np.int32).T
    tokens = np.flatnonzero(tags >= 0)
    found, asked = Occurrences(keys, tags, 3), np.full(len(tokens), tag)
    answers = found.count(tokens, asked), found.total(tokens), found.first(tokens, asked)
    for token, count, total, first in zip(tokens, *answers, strict=True):
        same = [i for i in tokens if keys[i] == keys[token]]
        assert total == len(same) - 1
        assert count == sum(tags[i] == tag for i in same if i != token)
        assert first == next((i for i in same if tags[i] == tag), NO_TOKEN)


def test_planted_errors_come_first_with_their_places(mbtag, toy_sentences, columns):
    sentences = [list(sentence) for sentence in toy_sentences]
    sentences[10][0] = ("the", "V")
    sentences[150][1] = ("fish", "V")  # a tag that the word does have elsewhere
    sentences[20][1] = ("owl", "_")
    files = columns(sentences[:100], "a.conllu"), columns(sentences[100:], "b.conllu")
    rows = json.loads(mbtag("audit", *files, "--top", 2, "--json").stdout)
    assert {(r["file"], r["line"], r["present"], r["proposed"]) for r in rows} == {
        (str(files[0]), 71, "V", "D"),
        (str(files[1]), 352, "V", "N"),
    }
    (row,) = (row for row in rows if row["word"] == "the")
    assert row["context"].startswith("[the] ")
    assert row["evidence"]["word_as_present"] == 0
    assert row["evidence"]["word_as_proposed"] == sum(s.count(("the", "D")) for s in sentences)
    assert f"{files[0]}:71: the: V -> D" in mbtag("audit", *files).stdout


def test_a_flawless_corpus_has_nothing_to_list(mbtag, toy_sentences, columns, tmp_path):
    result = mbtag("audit", columns(toy_sentences), "--json", "--report", tmp_path / "a.html")
    assert json.loads(result.stdout) == []


def test_nine_in_ten_of_the_top_500_are_errors_planted_in_brown(shared):
    study = Dataset.read([shared / "corpora/brown-train.txt.gz"])
    tags, chance = study.gold.ids.copy(), random.Random(7)
    planted = chance.sample(range(len(tags)), len(tags) // 100)
    n_tags = study.gold.types.size
    for token in planted:
        tags[token] = (tags[token] + chance.randrange(1, n_tags)) % n_tags
    noisy = study.corpus.sentences.with_column(study.field.name, Column(tags, study.gold.types))
    study = study._replace(corpus=study.corpus._replace(sentences=noisy))
    suspects = Findings(study, load_recipe("forest")).suspects
    assert np.isin(suspects.tokens[:500], planted).mean() >= 0.9


def test_a_report_never_replaces_the_corpus(mbtag, toy_sentences, columns):
    corpus = columns(toy_sentences)
    assert "also an input" in mbtag("audit", corpus, "--report", corpus, status=2).stderr
    assert corpus.read_text().startswith("the\tD\n")
