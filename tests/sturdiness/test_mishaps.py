"""A kill, a full disk or a closed stream costs no data and gives no traceback."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from mbtag.base.container import MAGIC

MODELS = Path(__file__).with_name("models")
TEXT, PROSE, TAGGED = (MODELS / "inputs" / name for name in ("text.txt", "raw.txt", "tagged.tsv"))
TRAIN = ["train", TAGGED, "--recipe", "igtree", "-o"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")

# The signal comes when the new model is written and has yet to take the old one's name.
KILLED_WHILE_SAVING = """
import os, sys
from mbtag.__main__ import main

def strike(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("model"):
        os.kill(os.getpid(), {signal})

sys.addaudithook(strike)
main()
"""


def redirected(redirection, *arguments):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-m", "mbtag", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_a_kill_during_a_save_leaves_the_old_model(tmp_path, stop):
    (tmp_path / "model").write_bytes(MAGIC + b"old")
    command = [sys.executable, "-c", KILLED_WHILE_SAVING.format(signal=int(stop)), *TRAIN, "model"]
    result = subprocess.run(
        command,
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # in spite of nohup
    )
    assert (tmp_path / "model").read_bytes() == MAGIC + b"old"
    assert b"Traceback" not in result.stderr
    if stop == signal.SIGKILL:
        assert result.returncode == -stop
    else:
        assert result.returncode == 128 + stop
        assert list(tmp_path.iterdir()) == [tmp_path / "model"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["tag", MODELS / "igtree.mbt", TEXT],
        ["inspect", MODELS / "igtree.mbt"],
        [*TRAIN, "/dev/full"],
    ],
)
def test_a_full_disk_is_an_error(arguments):
    result = redirected(">/dev/full", *arguments)
    assert result.returncode == 1
    assert result.stderr.endswith("No space left on device\n")
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_notes_that_have_nowhere_to_go_are_dropped(redirection, tmp_path):
    result = redirected(redirection, "tag", MODELS / "igtree.mbt", PROSE)
    assert (result.returncode, result.stdout[:2]) == (0, "# ")
    assert redirected(redirection, "discover", "pos", TEXT, "-o", tmp_path / "m").returncode == 0
    assert redirected(redirection, "tag", "--no-such-option").returncode == 2
