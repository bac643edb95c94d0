import json

import numpy as np
import pytest

from mbtag.base.sentences import Sentences
from mbtag.models import load_model
from mbtag.workbench.select import choose, select


def order(lines, unknown):
    sentences = Sentences.of(line.split() for line in lines)
    known = np.array([word not in unknown for word in sentences.words.tolist()])
    return [lines[choice.sentence] for choice in choose(sentences, 0.5 * ~known, known)]


def test_a_word_that_is_common_in_the_pool_comes_first_but_only_once():
    lines = ["a y", "a x", "b x", "a x", "a b"]
    assert order(lines, {"x", "y"}) == ["a x", "a y", "b x", "a b"]


def test_doubt_counts_for_each_token_and_not_for_each_sentence():
    assert order(["x y" + " a" * 20, "z a"], {"x", "y", "z"})[0] == "z a"


def test_the_budget_is_met_with_whole_sentences_copied_from_the_pool(mbtag, models, data, tmp_path):
    pool, chosen = data / "test.conllu", tmp_path / "next.conllu"
    result = mbtag("select", models["forest"], pool, "--tokens", 40, "-o", chosen, "--json")
    rows, blocks = json.loads(result.stdout), chosen.read_text().split("\n\n")[:-1]
    sizes = [row["tokens"] for row in rows]
    assert sum(sizes[:-1]) < 40 <= sum(sizes)
    lines, originals = pool.read_text().split("\n"), pool.read_text().split("\n\n")
    for row, block in zip(rows, blocks, strict=True):
        assert block in originals
        assert lines[row["line"] - 1] in block
        assert lines[row["line"] - 1].split("\t")[:2] == ["1", row["text"].split()[0]]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "\ufeffZork blims xa .\r\nThe owl sleeps .", "Zork blims xa .\n"),
        ("a.txt", "The owl sleeps. Zork\nblims xa. We sleep.", "Zork blims xa .\n"),
        ("a.tsv", "The\nowl\n\nZork\nblims", "Zork\nblims\n\n"),
        (
            "a.vrt",
            "<p>\n<s>\nThe\n</s>\n<s>\nZork\nblims\n</s>\n</p>\n",
            "<s>\nZork\nblims\n</s>\n",
        ),
    ],
)
def test_a_sentence_keeps_its_format(models, tmp_path, name, text, expected):
    (tmp_path / name).write_bytes(text.encode())
    (best,) = select(load_model(models["forest"]), [tmp_path / name], top=1)
    assert best.text.decode() == expected


def test_a_pipe_and_an_empty_pool(mbtag, models):
    output = mbtag("select", models["forest"], input="The owl sleeps .\nZork \x1b[2J .\n").stdout
    assert output.splitlines()[2].endswith("Zork \\u001b[2J .")
    assert "no sentences" in mbtag("select", models["forest"], status=1).stderr
