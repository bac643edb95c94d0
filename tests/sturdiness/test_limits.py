"""At each stated limit a command works, and past it refuses, in little memory."""

import os
import re
import sys
from pathlib import Path

import pytest

from mbtag.memory.forest.vote_table import VoteTable
from mbtag.models import load_model

MODELS = Path(__file__).with_name("models")
KIB, MIB = 1 << 10, 1 << 20

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs limits on memory and time")


@pytest.fixture
def capped(mbtag):
    """The command with 1 GiB, and with processor time enough to compile but not to hang."""
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1024 * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (200,) * 2)

    settings = {**os.environ, "MBTAG_THREADS": "2"}
    return lambda *arguments, **options: mbtag(*arguments, preexec_fn=cap, env=settings, **options)


def test_the_longest_line_with_the_longest_token(capped):
    line = ("x" * 64 * KIB + " " + "the owl " * 2 * MIB)[: 16 * MIB]
    tag = ["tag", MODELS / "igtree.mbt", "--format", "text"]
    assert capped(*tag, input=f"{line}\n").stdout.count("/") == line.count(" ") + 1
    assert "16 MiB" in capped(*tag, input=f"{line}x\n", status=1).stderr
    assert "64 KiB" in capped(*tag, input=f"x{line[:MIB]}\n", status=1).stderr


@pytest.mark.parametrize("format", ["conllu", "columns", "raw"])
def test_a_line_without_end_is_refused(command, format):
    Path("endless").write_text("x" * 17 * MIB)
    status, _, message = command(f"convert endless --format {format} --to text")
    assert status == 1 and "may hold" in message


def test_the_largest_tag_set(capped, tmp_path):
    rows = [f"w{i}\tT{i}\n" + "\n" * (i % 10 == 9) for i in range(65_536)]
    train = ["train", "--recipe", "igtree", "-o", tmp_path / "m"]
    assert "65,535 tags" in capped(*train, input="".join(rows), status=1).stderr
    capped(*train, input="".join(rows[1:] + rows[1:20_000]))
    last = "".join(rows[-6:])  # a whole sentence
    assert capped("tag", tmp_path / "m", input=re.sub("\t.*", "", last)).stdout == last


def test_confidence_among_thousands_of_tags(capped, tmp_path):
    # A word that is like none of these has a vote for every tag.
    corpus = "".join(f"{chr(ord('一') + i)}\tT{i}\n\n" for i in range(2000))
    corpus += "".join(f"{chr(ord('一') + 2000 + i)}\tT{i}\n\n" for i in range(2000))
    capped("train", "--recipe", "igtree", "-o", tmp_path / "m", input=corpus)
    output = capped("tag", tmp_path / "m", "--confidence", input="?\n\n" * 20_000 + "丁\n").stdout
    *unknown, known = output.split("\n\n")
    assert (len(unknown), len(set(unknown)), known.split()[:2]) == (20_000, 1, ["丁", "T1"])


def test_a_forest_with_thousands_of_tags_loads_in_proportion_to_its_counts(command):
    rows = (f"w{i % 200}\tT{i % 2000}\n" + "\n" * (i % 9 == 8) for i in range(4000))
    Path("corpus").write_text("".join(rows))
    assert command("train corpus -o m")[0] == 0
    for forest in load_model("m").labeller.forests:
        assert VoteTable.of(forest.trie, forest.votes, 2000).rows.size <= 32 * len(forest.votes)
    Path("text").write_text("w7\n")
    assert int(command("tag m text")[1].removeprefix("w7\tT")) % 200 == 7


def test_the_widest_window(command):
    train = ["train", MODELS / "inputs/tagged.tsv", "-o", "m", "--known"]
    assert command([*train, "d" * 20 + "f" + "a" * 20])[0] == 0
    assert command(["tag", "m", MODELS / "inputs/text.txt"])[0] == 0
    for pattern in ("d" * 21 + "f", "f" + "a" * 21):
        status, _, message = command([*train, pattern])
        assert status == 2 and "20" in message


def test_the_largest_seed(command):
    cv = ["cv", MODELS / "inputs/gold.conllu", "--recipe", "igtree", "--folds", 2, "--shuffle"]
    assert command([*cv, "--seed", 2**32 - 1])[0] == 0
    assert command([*cv, "--seed", 2**32])[0] == 2
