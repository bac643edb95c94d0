"""Fixtures for all tests: the command, the shared corpora and the peers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

# Kernels are compiled with bounds checks here and in every subprocess, unless this is set to 0.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("NUMBA_OPT", "0")  # as the command does
os.environ.setdefault("SCIPY_ARRAY_API", "1")  # or scikit-learn skips one of its checks

settings.register_profile("quick", deadline=None, derandomize=True, database=None, max_examples=60)
settings.load_profile("quick")


def _lacking(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of corpora that may not be redistributed."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        _lacking("needs the corpora in ../shared")
    return folder


@pytest.fixture(scope="session")
def peer():
    """`peer("timbl")` is the path of that program."""
    return lambda name: shutil.which(name) or _lacking(f"needs {name} on the PATH")


@pytest.fixture(scope="session")
def mbtag():
    """`mbtag("tag", model, input="...")` runs the real command and checks its exit status."""

    def run(*arguments, input="", status=0, **options):
        text = {"encoding": "utf-8"} if isinstance(input, str) else {}
        command = [sys.executable, "-m", "mbtag", *map(str, arguments)]
        result = subprocess.run(command, input=input, capture_output=True, **text, **options)
        assert "Traceback" not in str(result.stderr), result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session", autouse=True)
def _subprocesses_use_this_checkout():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        yield
