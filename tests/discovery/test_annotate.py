"""`discover all`, `annotate` and its three writers."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.corpus.output.layers import Layer, write_json_lines
from mbtag.corpus.output.nested_xml import Elements, start_tags, write_xml
from mbtag.discovery import PROCEDURES
from mbtag.models import load_model

DATA = Path(__file__).parents[2] / "data"
SAMPLE = DATA / "sample.txt"
NAMES = [
    "language",
    "pos",
    "base",
    "similar",
    "sense",
    "class",
    "mwu",
    "compound",
    "morphs",
    "bracket",
    "topic",
]


@pytest.fixture(scope="module")
def folder(mbtag, tmp_path_factory):
    folder = tmp_path_factory.mktemp("all") / "models"
    mbtag("discover", "all", DATA / "train.conllu", "-o", folder)
    return folder


def test_each_layer_is_what_its_model_gives(mbtag, folder):
    batch = Sentences.of(map(str.split, SAMPLE.read_text(encoding="utf-8").splitlines()))
    labellers = [load_model(folder / f"{kind}.mbt").labeller for kind in PROCEDURES]
    expected = {"word": batch.words.tolist()}
    expected |= {n: model.label(batch).tolist() for n, model in zip(NAMES, labellers, strict=True)}

    columns = mbtag("annotate", folder, SAMPLE, "--header").stdout
    rows = [line.split("\t") for line in columns.splitlines() if line]
    assert {name: values for name, *values in zip(*rows, strict=True)} == expected
    assert columns.count("\n\n") == batch.n_sentences

    lines = mbtag("annotate", folder, SAMPLE, "--to", "jsonl").stdout.splitlines()
    objects = list(map(json.loads, lines))
    assert [found["words"] for found in objects] == batch.split(expected["word"])
    for name in NAMES[1:-1]:
        assert [label or "_" for found in objects for label in found[name]] == expected[name]

    root = ElementTree.fromstring(mbtag("annotate", folder, SAMPLE, "--to", "xml").stdout)
    assert [s.get("language") for s in root] == [found["language"] for found in objects]
    for name in ("pos", "sense", "class", "compound", "morphs"):
        assert [w.get(name, "_") for w in root.iter("w")] == expected[name]
    whole = [span for span in root.iter("bracket") if span.get("part", "I") == "I"]
    assert len(whole) == "".join(expected["bracket"]).count("(") - batch.n_sentences


def test_a_chunker_reads_the_tagger_before_it(mbtag, folder, tmp_path):
    corpus, tagger, chunker = tmp_path / "a.tsv", tmp_path / "pos.mbt", tmp_path / "1 <b>.mbt"
    corpus.write_text("the\tD\tB-N&P\nowl\tN\tI-N&P\nsleeps\tV\tO\n\n" * 20)
    mbtag("train", corpus, "--column", 2, "-o", tagger)
    mbtag("train", corpus, "--features", 2, "-o", chunker)
    output = tmp_path / "out.xml"
    mbtag("annotate", folder / "pos.mbt", tagger, chunker, "-o", output, input="the owl sleeps\n")
    (chunk,) = ElementTree.parse(output).iter("chunk")
    assert chunk.attrib == {"layer": "layer_1__b_", "type": "N&P"}
    assert [(w.text, w.get("pos_2")) for w in chunk] == [("the", "D"), ("owl", "N")]
    # The layers of a folder never stand in for a feature.
    result = mbtag("annotate", folder, chunker, SAMPLE, status=1)
    assert "from the input" in result.stderr


def test_empty_input(mbtag, folder):
    assert len(ElementTree.fromstring(mbtag("annotate", folder, "--to", "xml").stdout)) == 0


def test_mistakes_are_named_and_lose_nothing(mbtag, folder, tmp_path):
    model = folder / "pos.mbt"
    before = model.read_bytes()
    assert "also an input" in mbtag("annotate", folder, SAMPLE, "-o", model, status=2).stderr
    assert "needs a folder" in mbtag("discover", "all", SAMPLE, "-o", model, status=2).stderr
    assert "empty" in mbtag("discover", "all", "-o", folder, status=1).stderr
    assert model.read_bytes() == before
    assert "name models first" in mbtag("annotate", SAMPLE, SAMPLE, model, status=2).stderr
    assert "no .mbt files" in mbtag("annotate", tmp_path, SAMPLE, status=2).stderr


awkward = st.text(
    st.sampled_from("a<>&\"'\\]\t\r\n\x01\x1f\x7f\x85\u2028\ufffe\uffffé😀"), min_size=1
)


@given(st.lists(st.lists(awkward, min_size=1), min_size=1))
def test_any_text_stays_text(sentences):
    batch = Sentences.of(sentences)
    layers = [Layer("first", "sentences", batch.words), Layer("copy", "words", batch.words)]
    lines = write_json_lines(batch, layers).tobytes().decode().splitlines()
    expected = [{"words": words, "first": words[0], "copy": words} for words in sentences]
    assert list(map(json.loads, lines)) == expected

    root = ElementTree.fromstring(b"<t>" + write_xml(batch, layers, []).tobytes() + b"</t>")
    stand_ins = str.maketrans("\x01\x1f\ufffe\uffff", "␁␟\ufffd\ufffd")
    words = [word.translate(stand_ins) for word in batch.words.tolist()]
    assert [(w.text, w.get("copy")) for w in root.iter("w")] == [(word, word) for word in words]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).map(sorted), max_size=12))
def test_crossing_spans_are_cut_into_parts_that_add_up(spans):
    elements = [
        Elements(np.array([first]), np.array([last]), start_tags(f"e{i}", [], 1), f"</e{i}>")
        for i, (first, last) in enumerate(spans)
    ]
    root = ElementTree.fromstring(write_xml(Sentences.of(["0123456789"]), [], elements).tobytes())
    for i, (first, last) in enumerate(spans):
        parts = list(root.iter(f"e{i}"))
        assert [int(w.text) for part in parts for w in part.iter("w")] == [*range(first, last + 1)]
        marks = "".join(part.get("part", "") for part in parts)
        assert marks == ("" if len(parts) == 1 else "I" + "M" * (len(parts) - 2) + "F")
        if not any(a < first <= b < last or first < a <= last < b for a, b in spans):
            assert len(parts) == 1


def test_a_missing_label_is_null():
    layer = Layer("sense", "words", Column.of(["1", None]))
    line = write_json_lines(Sentences.of([["a", "b"]]), [layer]).tobytes()
    assert line == b'{"words":["a","b"],"sense":["1",null]}\n'
