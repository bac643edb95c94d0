"""The wheel, the extras and shell completion. scripts/check_install.sh tries whole installs."""

import os
import shlex
import subprocess
import sys
import tomllib
import zipfile

import pytest

from mbtag.base import extras


@pytest.fixture(scope="module")
def unpacked(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(command, cwd=data.parent, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def files_in(root):
    paths = (path for path in (root / "mbtag").rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(root).as_posix() for path in paths if path.is_file()}


def test_the_wheel_holds_every_file(unpacked, data):
    assert files_in(unpacked) == files_in(data.parent)
    assert {"mbtag/py.typed", "mbtag/tagging/recipes/tasks/lemmas.toml"} <= files_in(unpacked)


def test_spacy_finds_the_component_in_the_wheel(unpacked, model, tmp_path):
    code = f"""if True:
        import spacy, sys
        nlp = spacy.blank("xx")
        nlp.add_pipe("mbtag", config={{"model": {str(model)!r}}})
        nlp.to_disk("saved")
        print(spacy.load("saved")("The owl")[0].pos_, sys.modules["mbtag"].__file__)
    """
    environment = {**os.environ, "PYTHONPATH": str(unpacked)}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert output.decode().strip() == f"DET {unpacked / 'mbtag/__init__.py'}"


def test_the_table_of_extras_is_pyprojects(data):
    project = tomllib.loads((data.parent / "pyproject.toml").read_text("utf-8"))["project"]
    declared = project["optional-dependencies"]
    assert declared["all"] == [f"mbtag[{','.join(sorted(extras.EXTRAS.keys() - {'encoder'}))}]"]
    for name, modules in extras.EXTRAS.items():
        assert list(modules.values()) == declared[name]


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match="needs the dask extra") as caught:
        extras.require_extra("dask", "--scheduler")
    command = shlex.split(str(caught.value).partition("with: ")[2])
    assert command == ["pip", "install", extras.EXTRAS["dask"]["distributed"]]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("tag --out-", "plain,--out-dir"),
        ("tag --format ver", "plain,vertical"),
        ("tag e", "file,e"),
    ],
)
def test_completion(mbtag, line, expected):
    request = {"COMP_WORDS": f"mbtag {line}", "COMP_CWORD": str(len(line.split()))}
    result = mbtag(env={**os.environ, **request, "_MBTAG_COMPLETE": "bash_complete"})
    assert result.stdout.split() == [expected]
