"""A short slice of `make fuzz`, and what longer runs have found."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mbtag.base.errors import ModelError
from mbtag.models import load_model
from mbtag.tagging.lexicon import Lexicon

SCRIPT = Path(__file__).parents[2] / "scripts/fuzz.py"


@pytest.mark.skipif(sys.platform != "linux", reason="needs limits on memory and time")
def test_altered_files_and_models_get_a_result_or_a_refusal():
    command = [sys.executable, SCRIPT, "--inputs", "700"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    _, accepted, _, refused, *_ = result.stderr.splitlines()[-1].split()
    assert int(accepted) > 100 < int(refused) == 700 - int(accepted)


def with_stray_words(lexicon):
    return Lexicon(lexicon.trie._replace(values=lexicon.trie.values + 1_000_000))


@pytest.mark.parametrize(
    ("field", "alter"),
    [
        ("lists", lambda _: ("\\lexicon",)),
        ("lexicon", with_stray_words),
        ("listed", with_stray_words),
    ],
)
def test_an_altered_forest_is_refused(tmp_path, field, alter):
    model = load_model(Path(__file__).with_name("models") / "chunks.mbt")
    tagger = replace(model.labeller, **{field: alter(getattr(model.labeller, field))})
    replace(model, outputs=(model.outputs[0]._replace(labeller=tagger),)).save(tmp_path / "m")
    with pytest.raises(ModelError, match="damaged"):
        load_model(tmp_path / "m")
