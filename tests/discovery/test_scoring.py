"""`eval` gives each kind of discovered model the scores that suit its labels."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import mbtag
from mbtag.cli.discover import command
from mbtag.discovery import PROCEDURES, Procedure, phrases

TEXT = Path(__file__).parents[2] / "data/train.conllu"
WORDS = ["The", "owl", "sees", "a", "mouse", "."]


@pytest.fixture(scope="module")
def parser():
    return mbtag.discover("brackets", TEXT)


@pytest.fixture(scope="module")
def cutter():
    return mbtag.discover("morphs", TEXT, threshold=1e9)


def test_brackets_score_in_full_against_their_own_output(parser, tmp_path):
    parser.tag_file(TEXT, tmp_path / "gold.conllu")
    assert mbtag.evaluate(parser, tmp_path / "gold.conllu")["bracket_f1"] == 1


def test_gold_labels_and_punctuation_do_not_count(parser):
    plain = ["((*", "*)", "(*", "(*", "*))", "*)"]
    labelled = ["(S(NP*", "*)", "(VP(V*)", "(NP*", "*)", "*))"]
    first, second = (
        mbtag.evaluate(parser, [list(zip(WORDS, gold, strict=True))]) for gold in (plain, labelled)
    )
    assert first == second
    assert first["tokens"] == 5 and first["bracket_recall"] >= 1 / 4


@pytest.mark.parametrize(
    ("gold", "message"),
    [("DET NOUN", ":1: expected brackets"), ("((* *)", ":2: the brackets"), ("*) (*", ":1: the b")],
)
def test_faulty_trees_are_refused_with_their_line(parser, tmp_path, gold, message):
    (tmp_path / "gold.tsv").write_text("The\t{}\nowl\t{}\n".format(*gold.split()))
    with pytest.raises(mbtag.DataError, match=message):
        mbtag.evaluate(parser, tmp_path / "gold.tsv")


@pytest.mark.parametrize("format", [None, "letters"])
def test_cuts_are_scored_on_a_word_list(cutter, tmp_path, format):
    (tmp_path / "gold.tsv").write_text("owls\towl+s\nunkind\tun kind\nowl\towl\nbarn\t_\n")
    scores = mbtag.evaluate(cutter, tmp_path / "gold.tsv", format=format)
    assert (scores["words"], scores["word_accuracy"], scores["boundary_recall"]) == (3, 1 / 3, 0)


def test_pieces_must_make_up_their_word(cutter):
    with pytest.raises(mbtag.DataError, match="expected 'owls' with"):
        mbtag.evaluate(cutter, [[("owls", "NOUN")]])


def test_senses_are_mapped_for_each_word():
    senses = mbtag.discover("senses", TEXT, senses=1)
    scores = mbtag.evaluate(senses, [[("the", "_"), ("owl", "bird"), ("book", "volume")]] * 5)
    assert (scores["tokens"], scores["words"], scores["mapped_accuracy"]) == (10, 2, 1)


def test_a_new_procedure_needs_no_command_of_its_own(monkeypatch, tmp_path):
    monkeypatch.setitem(PROCEDURES, "idioms", Procedure("idiom", "chunks"))
    module = SimpleNamespace(DISCOVERER=phrases.DISCOVERER)
    monkeypatch.setitem(sys.modules, "mbtag.discovery.idioms", module)
    result = CliRunner().invoke(command, ["idioms", str(TEXT), "-o", str(tmp_path / "m")])
    assert result.exit_code == 0, result.output
    assert set(mbtag.load(tmp_path / "m").tag(WORDS)) <= {"O", "B-MWU", "I-MWU"}


@pytest.mark.parametrize(
    ("kind", "setting"),
    [("pos", {"classes": 0}), ("phrases", {"longest": 99}), ("brackets", {"branching": "up"})],
)
def test_python_refuses_the_values_that_the_command_refuses(kind, setting):
    with pytest.raises(mbtag.UsageError, match="must be"):
        mbtag.discover(kind, TEXT, **setting)


def test_python_splits_languages_as_the_command_does(tmp_path):
    mbtag.discover("languages", TEXT, split=tmp_path / "python")
    arguments = ["languages", str(TEXT), "-o", str(tmp_path / "m"), "--split", str(tmp_path / "c")]
    assert CliRunner().invoke(command, arguments).exit_code == 0
    assert (tmp_path / "python/L1.conllu").read_bytes() == (tmp_path / "c/L1.conllu").read_bytes()


def test_a_run_with_a_list_replaces_its_own_model(tmp_path):
    (tmp_path / "counts").write_text("walk\t3\nwalks\t2\n")
    arguments = ["morphs", "--counts", str(tmp_path / "counts"), "-o", str(tmp_path / "m")]
    assert [CliRunner().invoke(command, arguments).exit_code for _ in range(2)] == [0, 0]
