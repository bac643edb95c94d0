"""The back ends of kernels and their cache, in real processes."""

import math
import os
import subprocess
import sys
import types

import numpy as np
import pytest

from mbtag.base.arrays import I64, U8
from mbtag.base.jit import cache as kernel_cache
from mbtag.base.jit import linker
from mbtag.base.jit.intrinsics import count_ones, eight_bytes
from mbtag.base.jit.kernels import kernel
from mbtag.base.jit.njit import JittedKernel

PROGRAM = """
import sys
from mbtag.base.jit.kernels import kernel

def helper(n):
    return n + {step}

@kernel
def step(n: int) -> int:
    return helper(n)

print(step(1), "compiled" if "numba" in sys.modules else "cached")
"""


def start(step=1, prelude="", **settings):
    environment = {**os.environ, "MBTAG_BACKEND": ""}
    environment.update({name: str(value) for name, value in settings.items()})
    command = [sys.executable, "-c", prelude + PROGRAM.format(step=step)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, env=environment, **pipes)


def answer(process):
    return process.communicate()[0].split()


def test_first_runs_at_once_then_damage_then_an_edit_then_a_swap(tmp_path):
    runs = [start(MBTAG_CACHE=tmp_path) for _ in range(4)]
    assert [answer(run)[0] for run in runs] == ["2"] * 4
    assert answer(start(MBTAG_CACHE=tmp_path, NUMBA_OPT=2)) == ["2", "cached"]
    (entry,) = tmp_path.glob("step_*")
    entry.write_bytes(entry.read_bytes()[:-20])
    assert answer(start(MBTAG_CACHE=tmp_path)) == ["2", "compiled"]
    assert answer(start(step=2, MBTAG_CACHE=tmp_path)) == ["3", "compiled"]
    (other,) = set(tmp_path.glob("step_*")) - {entry}
    entry.write_bytes(other.read_bytes())
    assert answer(start(MBTAG_CACHE=tmp_path)) == ["2", "compiled"]


def test_a_home_that_cannot_be_written(tmp_path):
    (tmp_path / "home").touch()  # unlike permissions, a file in the way also stops root
    settings = {"HOME": tmp_path / "home", "TMPDIR": tmp_path, "XDG_CACHE_HOME": ""}
    assert answer(start(MBTAG_CACHE="", **settings)) == ["2", "compiled"]
    assert answer(start(MBTAG_CACHE="", **settings)) == ["2", "cached"]


def test_code_that_others_can_write_is_not_used(tmp_path):
    folder = tmp_path / "cache"
    settings = {"MBTAG_CACHE": folder, "TMPDIR": tmp_path}
    assert answer(start(**settings)) == ["2", "compiled"]
    (entry,) = folder.glob("step_*")
    entry.chmod(0o666)
    assert answer(start(**settings)) == ["2", "compiled"]
    assert answer(start(**settings)) == ["2", "cached"]
    folder.chmod(0o777)
    output, notes = start(**settings).communicate()
    assert output.split() == ["2", "compiled"]
    assert f"{folder} is not used" in notes


@pytest.mark.parametrize("back_end", ["linker", "njit"])
def test_kernels_are_compiled_even_if_numba_is_told_not_to(tmp_path, back_end):
    run = start(2**63 - 1, MBTAG_CACHE=tmp_path, MBTAG_BACKEND=back_end, NUMBA_DISABLE_JIT=1)
    assert answer(run)[0] == str(-(2**63))  # Python's integers would not wrap around


@pytest.mark.parametrize(
    "change",
    [
        "import numba.np.arrayobj as m; del m.populate_array",
        "import mbtag.base.jit.linker as m; m._DATA_FIELD += 8",
        "import mbtag.base.jit.linker as m; m.C_FUNCTIONS += ('no_such_function',)",
    ],
)
def test_a_failed_assumption_names_the_other_back_end(tmp_path, change):
    run = start(prelude=change, MBTAG_CACHE=tmp_path)
    assert "MBTAG_BACKEND=njit" in run.communicate()[1]
    assert run.returncode == 1


def test_another_calling_convention_is_noticed():
    from mbtag.base.jit import compiler

    module = compiler.llvm.parse_assembly("declare i64 @entry(ptr)")
    with pytest.raises(compiler.AssumptionError, match="calling convention"):
        compiler._check_convention(module.get_function("entry"))


def _gamma(x: float) -> float:
    return math.gamma(x)


def test_a_helper_that_a_later_run_would_lack_is_refused():
    with pytest.raises(linker.LinkerError, match="needs numba_gamma"):
        linker.LinkedKernel(_gamma)


@pytest.mark.parametrize(
    ("expression", "one", "another"),
    [
        ("X[0]", np.zeros(2000), np.eye(1, 2000, 1000)[0]),
        ("X[0]", (1, 2), (1, 2.0)),
        ("X(0)", np.int64, np.uint64),
        ("X.LIMIT", 1, 2),
        ("(lambda: X)()", 1, 2),
    ],
)
def test_the_key_covers_every_constant(expression, one, another):
    def key(value):
        if expression == "X.LIMIT":
            module = types.ModuleType("settings")
            module.LIMIT, value = value, module
        return kernel_cache.key_of(eval(f"lambda: {expression}", {"X": value}))

    assert key(one) == key(one) != key(another)


def _ones(data: U8, start: int) -> int:
    return count_ones(eight_bytes(data, start))


def _word(data: U8, start: int) -> int:
    return eight_bytes(data, start)


@pytest.mark.parametrize("back_end", [linker.LinkedKernel, JittedKernel])
def test_both_back_ends_have_the_machine_instructions(back_end):
    data = np.random.default_rng(0).bytes(40) + bytes(8) + b"\xff" * 8
    ones, word = back_end(_ones), back_end(_word)
    for start in range(len(data) - 7):
        args = np.frombuffer(data, np.uint8), start
        piece = data[start : start + 8]
        assert ones.run(ones.prepare(args), args) == int.from_bytes(piece).bit_count()
        assert word.run(word.prepare(args), args) == int.from_bytes(piece, "little", signed=True)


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
