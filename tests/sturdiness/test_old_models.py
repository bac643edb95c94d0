"""Models from earlier releases open, and answer as they did then. See make_models.py."""

import runpy
from difflib import SequenceMatcher
from pathlib import Path

import pytest

from mbtag.models import stored_kinds

MAKER = runpy.run_path(str(Path(__file__).with_name("make_models.py")))
MODELS = MAKER["MODELS"]


@pytest.mark.parametrize("name", MAKER["COMMANDS"])
def test_an_old_model_answers_as_before(command, name):
    assert command(["inspect", MODELS / f"{name}.mbt"])[0] == 0
    status, answer, _ = command(MAKER["applying"](name))
    recorded = (MODELS / f"{name}.out").read_text("utf-8")
    assert status == 0
    # Another processor adds up in another order, and so may break a near tie the other way.
    assert SequenceMatcher(None, answer.split(), recorded.split(), False).ratio() >= 0.97


def test_there_is_one_of_each_kind():
    stored = b"".join(path.read_bytes() for path in MODELS.glob("*.mbt"))
    for kind in stored_kinds():
        assert b"\xa4kind%c%b" % (0xA0 + len(kind), kind.encode()) in stored  # as msgpack


def test_an_adapted_later_column_has_a_confidence(command):
    arguments = MAKER["applying"]("adapted")
    plain = command(arguments)[1].split()
    tokens = [token.rpartition("/") for token in command([*arguments, "--confidence"])[1].split()]
    assert [labelled for labelled, _, _ in tokens] == plain
    assert all(0 < float(confidence) <= 1 for _, _, confidence in tokens)
