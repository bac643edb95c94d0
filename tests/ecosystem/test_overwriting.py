"""A slip in naming an output costs no file, and an ordinary rerun still works."""

import subprocess
import sys

import pytest

from mbtag.base.errors import UsageError


@pytest.fixture
def run(mbtag, model, data, tmp_path):
    """Run a command beside the model `m` and two corpora. A refusal must change no file."""
    (tmp_path / "m").write_bytes(model.read_bytes())
    for name in "a.conllu", "b.conllu":
        (tmp_path / name).write_bytes((data / "test.conllu").read_bytes())

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def run(command, status=0, **options):
        before = contents()
        result = mbtag(*command.split(), cwd=tmp_path, status=status, **options)
        assert status == 0 or contents() == before
        return result.stderr

    return run


@pytest.mark.parametrize(
    "start",
    ["tag m", "convert --to text", "select m", "annotate m", "graph build", "classify apply m"],
)
def test_a_wildcard_after_o_replaces_no_corpus(run, start):
    assert "wildcard" in run(f"{start} -o a.conllu b.conllu", 2)


@pytest.mark.parametrize("start", ["tag m", "convert --to text", "annotate m --to xml"])
def test_a_wildcard_with_one_match_empties_no_corpus(run, start):
    assert "standard input is empty" in run(f"{start} -o a.conllu", 2)


def test_wildcards_over_folders_and_endings(run, tmp_path):
    for name in "x/1.txt", "y/1.txt", "y/2.text":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("The owl sleeps .\n")
    assert "wildcard" in run("tag m -o x/1.txt y/1.txt", 2)
    assert "wildcard" in run("tag m -o y/1.txt y/2.text", 2)


def test_reruns_replace_their_output(run, tmp_path):
    output = tmp_path / "0.conllu"
    run("tag m -o 0.conllu a.conllu b.conllu")
    run("tag m --confidence -o 0.conllu a.conllu b.conllu")
    assert "Confidence" in output.read_text()
    assert "wildcard" in run("convert --to text -o 0.conllu a.conllu b.conllu", 2)
    output.write_text("corrected")
    assert "wildcard" in run("tag m -o 0.conllu a.conllu b.conllu", 2)
    run("tag m a.conllu -o 0.conllu")
    assert "\tNOUN\t" in output.read_text()


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        ("train -o", "model"),
        ("discover pos -o", "model"),
        ("classify train -o", "model"),
        ("audit --report", "report"),
        ("eval m --report", "report"),
        ("cv --draw", "drawing"),
        ("tune -o", "recipe"),
    ],
)
def test_a_corpus_is_known_by_its_content(run, tmp_path, start, kind):
    (tmp_path / "a.pos").write_text("owl\tNOUN\n")
    assert f"is no {kind}" in run(f"{start} a.pos b.conllu", 2)


@pytest.mark.parametrize(
    "command",
    [
        "eval m a.conllu --report out",
        "tune a.conllu --trials 1 --recipe igtree -o out",
        "train a.conllu --recipe igtree -o out",
    ],
)
def test_a_file_replaces_one_of_its_kind(run, command):
    run(command)
    run(command)


@pytest.mark.parametrize("ending", ["svg", "png", "pdf"])
def test_a_drawing_replaces_a_drawing(tmp_path, ending):
    from mbtag.base.overwriting import refuse_overwriting
    from mbtag.workbench.drawing import Canvas

    path = tmp_path / f"a.{ending}"
    with Canvas(str(path))._axes(1, 1) as (_, image):
        pass
    path.write_bytes(image.getvalue())
    refuse_overwriting(path, [], "drawing")
    path.write_bytes(image.getvalue().replace(b"matplotlib", b"a camera"))
    with pytest.raises(UsageError, match="no drawing"):
        refuse_overwriting(path, [], "drawing")


def test_text_and_models_never_replace_each_other(run, tagger, tmp_path):
    tagger.save(tmp_path / "other")
    assert "is a model" in run("tag m a.conllu -o other", 2)
    with pytest.raises(UsageError, match="is a model"):
        tagger.tag_file(tmp_path / "a.conllu", tmp_path / "other")
    with pytest.raises(UsageError, match="is no model"):
        tagger.save(tmp_path / "a.conllu")
    assert "/dev/stdout" in run("train a.conllu -o -", 2)


def test_mbtg_keeps_an_edited_list(run, tmp_path):
    for word in "owl", "fox":
        (tmp_path / "c").write_text(f"the D\n{word} N\n<utt>\n" * 3)
        run("mbtg -T c")
    assert "fox" in (tmp_path / "c.lex").read_text()
    for name in "c.lex", "c.lex.ambi.05", "c.settings":
        (tmp_path / name).write_text("edited\n")
        assert f"{name} exists, and was edited" in run("mbtg -T c", 2)
        (tmp_path / name).unlink()


@pytest.mark.parametrize("option", ["", "-o -", "-o /dev/stdout", "-o /dev/fd/1"])
def test_appending_to_a_file(model, tmp_path, option):
    def append(source):
        command = [sys.executable, "-m", "mbtag", "tag", model, source, *option.split()]
        with (tmp_path / "log").open("ab") as log:
            return subprocess.run(command, stdout=log, cwd=tmp_path, timeout=60).returncode

    (tmp_path / "log").write_text("A dog\n")
    (tmp_path / "text").write_text("The owl\n")
    assert (append("text"), append("log")) == (0, 2)
    assert (tmp_path / "log").read_text() == "A dog\nThe/DET owl/NOUN\n"


def test_text_is_not_appended_to_a_model(model, tmp_path):
    other = tmp_path / "other.mbt"
    other.write_bytes(model.read_bytes())
    with other.open("ab") as file:
        command = [sys.executable, "-m", "mbtag", "tag", model]
        assert subprocess.run(command, input=b"The owl\n", stdout=file).returncode == 2
    assert other.read_bytes() == model.read_bytes()
