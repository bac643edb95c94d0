"""Run the ```sh and ```python blocks of each page, in order, in a folder that holds only data/.

A page's shell blocks share files, and its Python blocks also share names. A line that ends in
`# not tested` is left out: it installs, downloads, calls make or needs a server.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LEFT_OUT = re.compile(r"^(.*\\\n)*.*# not tested$", re.MULTILINE)
NEVER_RUN = re.compile(r"^\s*(make|pip|uv|pipx|git|curl|wget|dask)\b|mbtag download|-m (pip|venv)")


def blocks_of(page):
    """The language of each block, the line before its first, and its code."""
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        code = LEFT_OUT.sub(lambda left_out: "\n" * left_out[0].count("\n"), block[2])
        yield block[1], text.count("\n", 0, block.start(2)), code


@pytest.mark.parametrize("page", [p for p in PAGES if any(blocks_of(p))], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    program = tmp_path / ".bin/mbtag"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m mbtag "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv(
        "PATH", f"{program.parent}:{Path(sys.executable).parent}", prepend=os.pathsep
    )
    monkeypatch.chdir(tmp_path)
    if "import spacy" in page.read_text("utf-8") and not entry_points(
        group="spacy_factories", name="mbtag"
    ):
        import_module("mbtag.integrations.spacy")  # a bare checkout has no entry points
    names = {"__name__": "__main__"}
    for language, line, code in blocks_of(page):
        if language == "python":
            exec(compile("\n" * line + code, page, "exec"), names)
            continue
        unmarked = list(filter(NEVER_RUN.search, code.splitlines()))
        assert not unmarked, "end these lines with `# not tested`"
        command = ["bash", "-e", "-o", "pipefail", "-c", code]
        result = subprocess.run(command, input="", capture_output=True, encoding="utf-8")
        assert result.returncode == 0, f"{page.name}:{line}: {result.stderr}"


def anchors_of(page):
    text = re.sub(r"^```.*?^```$", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_and_named_sources_exist(page):
    text = page.read_text("utf-8")
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_of(target), f"{name}#{anchor}"
    for name in re.findall(r"`((?:[a-z]+/)+[a-z_]+\.(?:py|toml|mk|sh))`", text):
        assert (ROOT / name).exists() or (ROOT / "mbtag" / name).exists(), name
