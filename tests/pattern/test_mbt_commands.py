"""Where `mbtag mbtg` and `mbtag mbt` must do better than the originals."""

import shutil
import subprocess
import sys

import pytest

from mbtag.base.container import to_bytes
from mbtag.models import load_model

CORPUS = "The D\nowl N\nsleeps V\n<utt>\nA D\nmouse N\nruns V\n<utt>\n"
TREES = "-O-a1"


@pytest.fixture(scope="module")
def made(mbtag, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    (folder / "C").write_text(CORPUS)
    mbtag("mbtg", "-T", "C", TREES, cwd=folder)
    return folder


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made, tmp_path / "moved here")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("mbtg -T C -Z", 2, "-Z is not supported"),
        ("mbtg -T C -O-R3", 2, "-R3 is not supported"),
        ("mbtg -T C -p dfd", 2, "right of the focus"),
        ("mbtg -T C -s C", 2, "also an input"),
        ("mbtg -T C -l C.lex", 2, "both named"),
        ("mbtg -T C -O-a1 -L C.5paxes -M1", 2, "both named"),
        ("mbtg -T C -O-a1 -L C.top100 -M1 -s other", 2, "exists"),
        ("mbtg -T C -e EL", 1, "C:4: expected 2 fields, found 1"),
        ("mbtg -T absent", 1, "absent"),
        ("mbt -s C.settings -T C -o C", 2, "also an input"),
        ("mbt -s C.settings -T C.lex", 1, "C.lex:1: expected 2 fields, found 3"),
        ("mbt -s C.settings -O-a0", 2, "train it again"),
        ("mbt -s C.settings -v xx", 2, "-v takes"),
        ("mbt -s C", 1, "C:1: expected a setting"),
    ],
)
def test_refusals_change_nothing(mbtag, folder, arguments, status, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in mbtag(*arguments.split(), status=status, cwd=folder).stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_corpus_as_windows_saves_it_from_a_pipe(mbtag, folder):
    saved = "\ufeff" + CORPUS.replace(" ", " \t").replace("\n", "\r\n\r\n").removesuffix("\r\n\r\n")
    mbtag("mbtg", "-T", "-", TREES, input=saved.encode(), cwd=folder)
    # The models differ only in the checksum of their settings, which name the files.
    piped, clean = (load_model(folder / f"{name}.settings.mbt") for name in ("stdin", "C"))
    assert to_bytes(piped.labeller) == to_bytes(clean.labeller)


def test_other_encodings_and_line_ends(mbtag, folder):
    tag, text = ("mbt", "-s", folder / "C.settings"), "The owl".encode("utf-16")
    assert b"--encoding" in mbtag(*tag, input=text, status=1).stderr
    assert mbtag(*tag, "--encoding", "utf-16", input=text).stdout == b"The/D owl/N <utt>\n"
    old_mac = CORPUS.replace("\n", "\r").encode()
    assert b"6 words processed" in mbtag("mbtg", "-E", "-", input=old_mac, cwd=folder).stdout


def test_the_model_is_a_native_one(mbtag, folder):
    tagged = mbtag("tag", folder / "C.settings.mbt", "--format", "text", input="A owl\n")
    assert tagged.stdout == "A/D owl/N\n"


def test_tabbed(mbtag, tmp_path):
    (tmp_path / "C").write_text("Hà  Nội\tN p \nđẹp\tA\nEND\n", encoding="utf-8")
    mbtag("mbtg", "-T", "C", "--tabbed", "-e", "END", TREES, cwd=tmp_path)
    tagged = mbtag("mbt", "-s", tmp_path / "C.settings", "--tabbed", input="Hà  Nội\tđẹp\tEND\n")
    assert tagged.stdout == "Hà  Nội/N p đẹp/A END\n"


def test_sentences_are_whole_across_chunks(mbtag, folder):
    text = "A mouse x<utt>\nsleeps <utt> " * 60_000
    tagged = mbtag("mbt", "-s", folder / "C.settings", input=text).stdout.splitlines()
    assert len(tagged) == 60_000 and len(set(tagged)) == 1


def test_an_open_pipe_gets_its_answer(folder):
    command = [sys.executable, "-m", "mbtag", "mbt", "-s", folder / "C.settings"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=subprocess.DEVNULL) as process:
        for _ in range(2):
            process.stdin.write(b"The\nowl <utt>\n")
            process.stdin.flush()
            assert process.stdout.readline() == b"The/D owl/N <utt>\n"


def test_r_is_ignored(mbtag, tmp_path):
    (tmp_path / "corpus").write_text("The DET\nowl NOUN\nhunts VERB\n<utt>\n")
    (tmp_path / "other").write_text("owl VERB\n")
    mbtag("mbtg", "-T", "corpus", "-r", "other", cwd=tmp_path)
    flags = "-s", "corpus.settings", "-r", "other"
    result = mbtag("mbt", *flags, input="The owl hunts <utt>\n", cwd=tmp_path)
    assert result.stdout == "The/DET owl/NOUN hunts/VERB <utt>\n" and "no effect" in result.stderr
    assert (tmp_path / "other").read_text() == "owl VERB\n"
