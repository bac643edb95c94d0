"""`mbtag graph`, and the reader of edge lists."""

import gzip
import json

import pytest

from mbtag.base.errors import DataError
from mbtag.corpus.lists import edges
from mbtag.corpus.lists.edges import read_edges

CLEAN = "café\tb\t1.5\nb\t#\t2\n#\td\n"


def read(tmp_path, content):
    path = tmp_path / "edges.tsv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    nodes, *columns = read_edges(path)
    return [(nodes.at(a), nodes.at(b), weight) for a, b, weight in zip(*columns, strict=True)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("é", "e\u0301").replace("\n", " \n\n"),
        "# From\tTo\n" + CLEAN.replace("\n", "\t\n"),
        CLEAN.replace("\t", "  "),
        CLEAN.replace("\t", " \t "),
        CLEAN.replace("\n", "\r"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
@pytest.mark.parametrize("chunk_size", [1, 1000])
def test_files_as_people_save_them(tmp_path, monkeypatch, content, chunk_size):
    monkeypatch.setattr(edges, "CHUNK_SIZE", chunk_size)
    assert read(tmp_path, content) == [("café", "b", 1.5), ("b", "#", 2), ("#", "d", 1)]


@pytest.mark.parametrize(
    "line",
    ["a", "a,b,1", "a\tb\t1\t2", "a\t\t1", "a\tb\t-1", "a\tb\tnan", "a\tb\t1e99", "a\tb\t1,5"],
)
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(DataError, match=r"edges\.tsv:4: expected"):
        read(tmp_path, f"{CLEAN}{line}\n{CLEAN}")


def test_build_then_cluster(mbtag):
    text = "the red apple fell\nThe red apple grew\nun vin blanc doux\nun vin blanc sec\n" * 4
    built = mbtag("graph", "build", "--lower", "--format", "text", input=text).stdout
    assert "red\tthe\t22.18\n" in built and "the\tred" not in built  # 32 ln 2
    rows = json.loads(mbtag("graph", "cluster", "--json", input=built).stdout)
    groups = [{row["node"] for row in rows if row["cluster"] == n} for n in (1, 2)]
    assert groups == [
        {"the", "red", "apple", "fell", "grew"},
        {"un", "vin", "blanc", "doux", "sec"},
    ]
    assert mbtag("graph", "cluster", input="New York\tb\n").stdout == "New York\t1\nb\t1\n"
    assert mbtag("graph", "cluster", input="").stdout == ""


@pytest.mark.parametrize("relation", ["second-order", "context"])
def test_similarity_links_words_that_never_meet(mbtag, relation):
    frames = ["a _ ran", "my _ slept", "we _ it", "they _ us"]
    fillers = [("cat", "dog")] * 2 + [("heard", "saw")] * 2
    lines = [f.replace("_", w) for f, words in zip(frames, fillers, strict=True) for w in words]
    options = "--relation", relation, "--format", "text", "--top", 1, "--json"
    rows = json.loads(mbtag("graph", "build", *options, input="\n".join(lines * 9)).stdout)
    assert {("cat", "dog"), ("heard", "saw")} <= {(row["source"], row["target"]) for row in rows}
