"""A short slice of `make fuzz`."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/fuzz.py"


@pytest.mark.skipif(sys.platform != "linux", reason="needs limits on memory and time")
def test_altered_files_and_models_get_a_result_or_a_refusal():
    command = [sys.executable, SCRIPT, "--inputs", "700"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    _, accepted, _, refused, *_ = result.stderr.splitlines()[-1].split()
    assert int(accepted) > 100 < int(refused) == 700 - int(accepted)
