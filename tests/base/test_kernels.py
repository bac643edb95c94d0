"""The kernel cache, in real processes."""

import os
import subprocess
import sys

import numpy as np
import pytest

from mbtag.base.arrays import I64
from mbtag.base.kernels import kernel

PROGRAM = """
import sys
from mbtag.base.kernels import kernel

def helper(n):
    return n + {step}

@kernel
def step(n: int) -> int:
    return helper(n)

print(step(1), "compiled" if "numba" in sys.modules else "cached")
"""


def start(step=1, **settings):
    environment = {**os.environ, **{name: str(value) for name, value in settings.items()}}
    command = [sys.executable, "-c", PROGRAM.format(step=step)]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def answer(process):
    return process.communicate()[0].split()


def test_first_runs_at_once_then_damage_then_an_edit(tmp_path):
    runs = [start(MBTAG_CACHE=tmp_path) for _ in range(8)]
    assert [answer(run)[0] for run in runs] == ["2"] * 8
    assert answer(start(MBTAG_CACHE=tmp_path)) == ["2", "cached"]
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:-20])
    assert answer(start(MBTAG_CACHE=tmp_path)) == ["2", "compiled"]
    assert answer(start(step=2, MBTAG_CACHE=tmp_path)) == ["3", "compiled"]


def test_a_home_that_cannot_be_written(tmp_path):
    (tmp_path / "home").touch()  # unlike permissions, a file in the way also stops root
    settings = {"HOME": tmp_path / "home", "TMPDIR": tmp_path, "XDG_CACHE_HOME": ""}
    assert answer(start(MBTAG_CACHE="", **settings)) == ["2", "compiled"]
    assert answer(start(MBTAG_CACHE="", **settings)) == ["2", "cached"]


@kernel
def _item(values: I64, i: int) -> int:
    return values[i]


def test_arguments_and_bounds_are_checked():
    assert _item(np.arange(5), 3) == 3
    for wrong in (np.arange(5, dtype=np.int32), np.arange(10)[::2]):
        with pytest.raises(TypeError, match="contiguous"):
            _item(wrong, 3)
    if os.environ["NUMBA_BOUNDSCHECK"] == "1":
        with pytest.raises(IndexError):
            _item(np.arange(5), 5)
