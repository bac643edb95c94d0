"""`tag --out-dir`: each file as `tag` alone gives it, and a rerun does only what is due."""

import gzip

import pytest

from mbtag.api.out_dir import FolderJob
from mbtag.api.tag import Extras, Options
from mbtag.base.errors import UsageError
from mbtag.base.journal import JOURNAL


@pytest.fixture
def inputs(data, tmp_path):
    folder = tmp_path / "in"
    (folder / "deep").mkdir(parents=True)
    (folder / "a.txt").write_text("The owl sleeps .\n")
    (folder / "deep/a.txt").write_text("A dog barks .\n")
    (folder / "b.conllu.gz").write_bytes(gzip.compress((data / "test.conllu").read_bytes()))
    (folder / "empty.txt").touch()
    (folder / ".hidden").write_bytes(b"\xff")
    return folder


def test_a_bad_file_costs_only_itself(mbtag, model, inputs, data, tmp_path):
    out = tmp_path / "out"
    (inputs / "bad.txt").write_bytes(b"fine .\nca\xfe .\n")
    result = mbtag("tag", model, inputs, "--out-dir", out, status=1)
    assert "bad.txt:2" in result.stderr and "1 failed" in result.stderr
    names = {path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file()}
    assert names == {JOURNAL, "a.txt", "deep/a.txt", "b.conllu.gz", "empty.txt"}
    expected = mbtag("tag", model, data / "test.conllu", input=b"").stdout
    assert gzip.decompress((out / "b.conllu.gz").read_bytes()) == expected
    (inputs / "bad.txt").write_text("The dog .\n")
    (out / "a.txt").write_text("corrected")
    result = mbtag("tag", model, inputs, "--out-dir", out)
    assert "tagged 1 file" in result.stderr and "skipped 4" in result.stderr
    assert (out / "a.txt").read_text() == "corrected"


def test_what_is_due(tagger, chunker, inputs):
    out = inputs / "out"  # and its files are no input to the next run

    def due(model=tagger.model, force=False, **options):
        job = FolderJob(model, [inputs], out, Options(**options), force)
        return [task.name for task in job.tasks], job

    everything, job = due()
    steps = job.run()
    next(steps)
    steps.close()
    with (out / JOURNAL).open("a") as journal:
        journal.write('\n["half a li')
    assert due()[0] == everything[1:]
    assert not any(due()[1].run())
    assert due()[0] == []
    assert due(chunker.model)[0] == due(extras=Extras(True))[0] == due(force=True)[0] == everything
    (out / "empty.txt").unlink()
    (inputs / "a.txt").write_text("The cat sleeps well .\n")
    assert due()[0] == ["a.txt", "empty.txt"]


def test_corrections_stay_whatever_else_changes(
    mbtag, model, tagger, inputs, tmp_path, monkeypatch
):
    out = tmp_path / "out"
    mbtag("tag", model, inputs, "--out-dir", out)
    (out / "a.txt").write_text("corrected")
    (inputs / "a.txt").write_text("The cat sleeps well .\n")
    result = mbtag("tag", model, inputs, "--out-dir", out, "--confidence")
    assert f"kept {out / 'a.txt'}" in result.stderr and "tagged 3 files" in result.stderr
    monkeypatch.setattr("mbtag.api.out_dir.__version__", "99")
    job = FolderJob(tagger.model, [inputs], out, Options())
    (out / "deep/a.txt").write_text("corrected meanwhile")
    assert ["during this run" in fault for fault in job.run() if fault] == [True]
    assert (out / "a.txt").read_text() == "corrected"
    assert (out / "deep/a.txt").read_text() == "corrected meanwhile"
    assert not any(FolderJob(tagger.model, [inputs], out, Options(), force=True).run())
    assert (out / "a.txt").read_text().startswith("The/DET cat/")


def test_the_output_of_another_input_stays(tagger, inputs, tmp_path):
    assert not any(FolderJob(tagger.model, [inputs / "a.txt"], inputs / "out", Options()).run())
    moved = inputs.rename(tmp_path / "moved")
    assert FolderJob(tagger.model, [moved / "a.txt"], moved / "out", Options()).n_finished == 1
    with pytest.raises(UsageError, match="was made from"):
        FolderJob(tagger.model, [moved / "deep/a.txt"], moved / "out", Options())


def test_raw_text_gets_the_ending_of_its_output(tagger, tmp_path):
    prose = b"The owl sleeps, they say. The dog barks.\n"
    for name in "a.txt", "b.txt", "b.md":
        (tmp_path / name).write_bytes(prose)
    (tmp_path / "c.txt.gz").write_bytes(gzip.compress(prose))
    out = tmp_path / "out"
    assert not any(FolderJob(tagger.model, [tmp_path], out, Options()).run())
    names = {JOURNAL, "a.conllu", "b.txt.conllu", "b.md.conllu", "c.conllu.gz"}
    assert {path.name for path in out.iterdir()} == names
    assert b"\n2\towl\t" in gzip.decompress((out / "c.conllu.gz").read_bytes())


def test_refusals_change_nothing(tagger, inputs, tmp_path):
    (tmp_path / "link").symlink_to(inputs)
    before = {path: path.read_bytes() for path in inputs.rglob("*") if path.is_file()}
    for paths, folder, force, message in [
        ([inputs / "a.txt"], tmp_path / "link", True, "also an input"),
        ([inputs / "a.txt", inputs / "deep/a.txt"], tmp_path / "out", True, "would both"),
        ([inputs / "a.txt"], inputs / "deep", False, "--force"),
        ([inputs / "a.txt"], inputs / "empty.txt", False, "takes a folder"),
        ([], tmp_path / "out", False, "needs files"),
    ]:
        with pytest.raises(UsageError, match=message):
            FolderJob(tagger.model, paths, folder, Options(), force)
    assert before == {path: path.read_bytes() for path in inputs.rglob("*") if path.is_file()}
    assert not (tmp_path / "out").exists()
