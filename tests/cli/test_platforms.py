"""Other locales, and Windows as far as it can be imitated."""

import ast
import errno
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from mbtag import cli
from mbtag.cli.shared.windows import expand_wildcards
from mbtag.corpus import pipes

ROOT = Path(__file__).parents[2]


def test_a_report_is_the_same_in_an_ascii_locale(mbtag, tmp_path):
    model = tmp_path / "m.mbt"
    mbtag("train", ROOT / "data/test.conllu", "-o", model)
    pages = []
    for utf8 in "01":
        locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": utf8}
        page = tmp_path / f"{utf8}.html"
        arguments = model, ROOT / "data/train.conllu", "--report", page
        mbtag("eval", *arguments, env={**os.environ, **locale})
        pages.append(page.read_bytes())
    assert pages[0] == pages[1]
    assert not pages[0].isascii()


def lacks_encoding(call):
    """Ruff's rule for this misses a path whose type it cannot infer."""
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
    if any(keyword.arg in ("encoding", "mode") for keyword in call.keywords):
        return False
    if name == "read_text":
        return not call.args
    if name == "write_text":
        return len(call.args) == 1 and ast.unparse(call.func) != "formatter.write_text"
    if name == "open":
        is_method = isinstance(call.func, ast.Attribute)
        modes = call.args[:1] if is_method else call.args[1:2]
        return all(isinstance(mode, ast.Constant) and "b" not in mode.value for mode in modes)
    return name == "TextIOWrapper"


def test_no_text_file_is_opened_in_the_encoding_of_the_locale():
    faults = [
        f"{path}:{node.lineno}"
        for path in ROOT.glob("mbtag/**/*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and lacks_encoding(node)
    ]
    assert not faults
    for code in ("p.read_text()", "p.write_text(t)", "open(p)", "p.open('w')", "open(p, 'a')"):
        assert lacks_encoding(ast.parse(code, mode="eval").body)


def test_wildcards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.txt", "a.txt", "[1]c.tsv", "x"):
        Path(name).touch()
    assert expand_wildcards(["*.txt", "[1]?.tsv"]) == ["a.txt", "b.txt", "[1]c.tsv"]
    unchanged = ["*.gz", "[ab].txt", "Can you ?", "?", "%PATH%"]
    assert expand_wildcards(unchanged) == unchanged


@pytest.mark.parametrize(("filename", "status"), [(None, 0), ("a<b.txt", 1)])
def test_windows_expands_arguments_and_ends_quietly_at_a_closed_output(
    monkeypatch, filename, status
):
    def make_context(_name, arguments):
        assert arguments == sorted(map(str, ROOT.glob("data/t*.conllu")))
        raise OSError(errno.EINVAL, "Invalid argument", filename)

    monkeypatch.setattr(cli, "_ON_WINDOWS", True)
    monkeypatch.setattr(cli.group, "make_context", make_context)
    monkeypatch.setattr(sys, "argv", ["mbtag", str(ROOT / "data/t*.conllu")])
    assert cli._status_of_command() == status


@pytest.mark.parametrize(
    ("waiting", "patience", "readable"),
    [([5], 0, True), ([0, 5], 0, False), ([0, 0, 5], 10, True), ([None], 0, True)],
)
def test_a_windows_pipe_is_polled(monkeypatch, waiting, patience, readable):
    def peek(_handle):
        if (n_bytes := waiting.pop(0)) is None:
            raise BrokenPipeError
        return n_bytes, 0

    monkeypatch.setattr(pipes, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setitem(sys.modules, "_winapi", SimpleNamespace(PeekNamedPipe=peek))
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=int))
    with Path(__file__).open("rb") as file:
        assert pipes.is_readable(file.fileno(), patience) == readable
