"""A short slice of `make fuzz`, and what longer runs have found."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mbtag.base.errors import ModelError
from mbtag.models import load_model

SCRIPT = Path(__file__).parents[2] / "scripts/fuzz.py"


@pytest.mark.skipif(sys.platform != "linux", reason="needs limits on memory and time")
def test_altered_files_and_models_get_a_result_or_a_refusal():
    command = [sys.executable, SCRIPT, "--inputs", "700"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    _, accepted, _, refused, *_ = result.stderr.splitlines()[-1].split()
    assert int(accepted) > 100 < int(refused) == 700 - int(accepted)


def test_the_name_of_a_word_list_is_no_regular_expression(tmp_path):
    model = load_model(Path(__file__).with_name("models") / "chunks.mbt")
    output = model.outputs[0]._replace(labeller=replace(model.labeller, lists=("\\lexicon",)))
    replace(model, outputs=(output,)).save(tmp_path / "m")
    with pytest.raises(ModelError, match="damaged"):
        load_model(tmp_path / "m")
