"""Corpora at the edge of sense get a result or a message from every command."""

from pathlib import Path

import pytest

from mbtag.cli import SECTIONS
from mbtag.discovery import PROCEDURES


def word(number):
    return "".join("abcdefghij"[int(digit)] for digit in str(number))


def corpus(n_tokens, n_words, n_tags, length):
    rows = (f"{word(i % n_words)}\tT{i % n_tags}\n" for i in range(n_tokens))
    return "".join(row + "\n" * (i % length == length - 1) for i, row in enumerate(rows))


CORPORA = {
    "empty": "",
    "one token": corpus(1, 1, 1, 1),
    "one tag": corpus(120, 37, 1, 5),
    "one word": corpus(120, 1, 3, 5),
    "one sentence": corpus(3000, 101, 3, 3000),
    "a tag for every two tokens": corpus(300, 70, 150, 10),
}

# What must work on any corpus that has a token, each with the commands that use its result.
CERTAIN = [
    *(
        line
        for recipe in ("mbt", "forest")
        for line in (
            f"train c.tsv --recipe {recipe} -o {recipe}",
            f"tag {recipe} c.tsv --n-best 3",
            f"eval {recipe} c.tsv",
            f"inspect {recipe} --tree",
            f"explain {recipe} a b --position 1",
            f"select {recipe} c.tsv",
        )
    ),
    *(f"discover {kind} c.tsv -o {kind}" for kind in PROCEDURES),
    f"annotate {' '.join(PROCEDURES)} c.tsv --to xml",
    "similar thesaurus --to edges",
    "similar thesaurus --to word2vec",
    f"similar thesaurus {word(0)}",
    "rename classes names.tsv -o named",
    "convert c.tsv --to conllu",
    "graph build c.tsv -o edges",
    "graph cluster edges",
    "classify train c.tsv --no-header -o table",
    "classify apply table c.tsv",
    "timbl -f c.tsv -t c.tsv -o -",
    "mbtg -T c.tsv -e EL -s settings",
    "mbt -s settings -T c.tsv",
]
NEED_SEVERAL_SENTENCES = [
    "compare mbt forest c.tsv --resamples 100",
    "audit c.tsv",
    "cv c.tsv --recipe igtree --folds 2 --sizes 2",
    "tune c.tsv --recipe igtree --trials 1",
]


def test_no_command_is_left_out():
    tried = {line.split()[0] for line in CERTAIN + NEED_SEVERAL_SENTENCES}
    assert tried == {name for names in SECTIONS.values() for name in names} - {"download"}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", CORPORA)
def test_every_command_copes(command, name):
    Path("c.tsv").write_text(CORPORA[name])
    # The last word is not among the commonest, which count as function words and have no class.
    last_word = max(CORPORA[name].split()[::2], default="")
    Path("names.tsv").write_text(f"{last_word}\tlast\n")
    wordings = {tuple(sentence.split()[::2]) for sentence in CORPORA[name].split("\n\n")}
    for line in CERTAIN + NEED_SEVERAL_SENTENCES:
        status, _, message = command(line)
        must_work = name != "empty" and (line in CERTAIN or len(wordings) >= 20)
        assert status == 0 or (message and not must_work), f"{line}: {message}"


def test_a_model_may_have_its_recipes_name(command):
    Path("c.tsv").write_text(CORPORA["one token"])
    assert [command("train c.tsv --recipe mbt -o mbt")[0] for _ in range(2)] == [0, 0]
