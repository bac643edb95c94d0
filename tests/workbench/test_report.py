"""The pages of `--report`, as headless Chromium shows them, and the drawings."""

import json
import os
import random
import subprocess
import xml.etree.ElementTree as ElementTree
from collections import Counter
from html.parser import HTMLParser

import numpy as np
import pytest

from mbtag.base.symbols import Column
from mbtag.metrics.tags import Aligned
from mbtag.workbench import report
from mbtag.workbench.charts import review_curve
from mbtag.workbench.report.confusion import heat_maps, part_confusions

MARKUP = ['<img/src=x/onerror="document.title=1">', "</script><script>document.title=1</script>"]
MARKUP += ["{{7*7}}", "&lt;", "<!--", "$\\frac$"]
SVG_TEXT = ".//{http://www.w3.org/2000/svg}text"


class Page(HTMLParser):
    """Each element as a dict of its attributes, with its `name` and all its `text`."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._open = [], []
        self.feed(html)

    def handle_starttag(self, name, attributes):
        self.elements.append(dict(attributes) | {"name": name, "text": ""})
        if name not in ("meta", "wbr", "input"):
            self._open.append(self.elements[-1])

    def handle_endtag(self, name):
        self._open.pop()

    def handle_data(self, text):
        for element in self._open[2:]:
            element["text"] += text

    def all(self, name):
        return [element for element in self.elements if element["name"] == name]

    def shown_errors(self):
        return [item for item in self.all("li") if "hidden" not in item]


@pytest.fixture
def browse(peer, tmp_path):
    """`browse(path, "#...")` is the page after its script has run."""
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", "--dump-dom"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [peer("chromium"), *flags, f"--user-data-dir={tmp_path / 'browser'}"]

    def run(path, fragment=""):
        address = path.as_uri() + fragment
        done = subprocess.run([*command, address], capture_output=True, timeout=180, check=True)
        return Page(done.stdout.decode())

    return run


def test_a_cell_leads_to_its_errors_among_a_thousand_tags(mbtag, columns, browse, tmp_path):
    chance, tags = random.Random(0), [f"T{i % 10}+Case={i}|Number=Sing" for i in range(1000)]
    pairs = [(tag, tag) for tag in tags] + [tuple(chance.sample(tags, 2)) for _ in range(300)]
    pairs += [(tags[7], tags[8])] * 13
    tagged = columns([[("w", *pair)] for pair in pairs])
    mbtag("eval", "--tagged", tagged, "--report", path := tmp_path / "r.html")
    written = Page(path.read_text(encoding="utf-8"))
    cells = [link for link in written.all("a") if "predicted=" in link["href"]]
    assert len([head for head in written.all("th") if head.get("scope") == "row"]) <= 2 * 25
    assert len(written.all("tr")) > 1000
    assert cells[0]["text"] == "13"
    shown = browse(path, cells[0]["href"]).shown_errors()
    assert [item["text"].split()[:3] for item in shown] == [[tags[7], "→", tags[8]]] * 13


def test_corpus_text_stays_text_in_either_direction(mbtag, columns, browse, tmp_path):
    hebrew = [("IBM", "X", "X"), ("קנתה", "פועל", "שם"), ("חברה", "שם", "שם")]
    sentences = [[(text, text, "N"), ("\u202eab", "N", text)] for text in MARKUP]
    tagged = columns([*sentences, hebrew], "<i>.tsv")
    mbtag("eval", "--tagged", tagged, "--report", path := tmp_path / "r.html")
    page = browse(path)
    assert len(page.shown_errors()) == 13
    assert {mark["text"] for mark in page.all("mark")} == {*MARKUP, "\\u202eab", "קנתה"}
    assert len(page.all("script")) == 1 and not page.all("img") and not page.all("i")
    assert not [key for element in page.elements for key in element if key[:2] == "on"]
    assert all(e.get("href", "#")[0] == "#" and "src" not in e for e in page.elements)
    assert Counter(p["dir"] for p in page.all("p") if "dir" in p) == {"ltr": 12, "rtl": 1}


def test_the_pages_of_cv_and_audit_agree_with_their_json(mbtag, data, tmp_path):
    corpus, path, image = data / "train.conllu", tmp_path / "r.html", tmp_path / "curve.svg"
    rows = json.loads(mbtag("audit", corpus, "--json", "--report", path).stdout)
    marks = Page(path.read_text(encoding="utf-8")).all("mark")
    assert [mark["text"] for mark in marks[:50]] == [row["word"] for row in rows]
    options = "--folds", 2, "--json", "--report", path, "--draw", image
    curve = json.loads(mbtag("cv", corpus, *options).stdout)["curve"]
    points = [circle["text"] for circle in Page(path.read_text(encoding="utf-8")).all("circle")]
    assert points[:5] == [f"{p['accuracy']['mean']:.2%} at {p['training_tokens']}" for p in curve]
    labels = {text.text for text in ElementTree.parse(image).iterfind(SVG_TEXT)}
    assert labels >= {str(point["training_tokens"]) for point in curve}


def test_induced_classes_get_a_page_too(mbtag, toy_sentences, columns, tmp_path):
    corpus, model, path = columns(toy_sentences), tmp_path / "pos.mbt", tmp_path / "r.html"
    mbtag("discover", "pos", corpus, "--classes", 3, "-o", model)
    scores = json.loads(mbtag("eval", model, corpus, "--json", "--report", path).stdout)
    n_errors = round((1 - scores["many_to_one"]) * scores["tokens"])
    assert len(Page(path.read_text(encoding="utf-8")).all("li")) == n_errors > 0


def test_heat_maps_lose_no_error():
    chance = random.Random(1)
    gold, predicted = ([f"T{chance.randrange(60)}" for _ in range(900)] for _ in range(2))
    aligned = Aligned.of(Column.of(gold), Column.of(predicted))
    (found,) = heat_maps(aligned)
    counts, pairs = np.array(found.counts), Counter(zip(gold, predicted, strict=True))
    assert counts.sum() - np.diag(counts)[:-1].sum() == aligned.wrong.sum()
    assert counts[:-1, :-1].tolist() == [[pairs[a, b] for b in found.names] for a in found.names]


def test_errors_by_feature():
    aligned = Aligned.of(
        Column.of(["N+Case=Nom|Num=Sg"] * 3), Column.of(["N+Num=Sg", "N+Num=Sg", "V+_"])
    )
    assert part_confusions(aligned) == [
        {"feature": "Case", "gold": "Nom", "predicted": "none", "count": 2}
    ]


def test_a_full_page_keeps_the_first_errors_and_some_of_each_pair(monkeypatch):
    monkeypatch.setattr(report, "MAX_ERRORS", 10)
    aligned = Aligned.of(Column.of("a" * 50 + "b"), Column.of("c" * 51))
    assert report.shortlist(aligned, np.arange(51)).tolist() == [*range(9), 50]


def test_checking_the_least_confident_tokens_mends_their_errors():
    (line,) = review_curve(np.arange(40), np.arange(40) >= 4).lines
    assert line.ys[:6] == pytest.approx([0.9, 0.925, 0.95, 0.975, 1, 1])


def test_the_top_of_a_tree_has_the_counts_of_the_corpus(mbtag, toy_sentences, columns, tmp_path):
    sentences = [[(MARKUP[-1] if w == "the" else w, t) for w, t in one] for one in toy_sentences]
    mbtag("train", columns(sentences), "-o", model := tmp_path / "m.mbt")
    options = "--tree", "lower word", "--depth", 1, "--top", 2, "--draw", tmp_path / "t.svg"
    root = json.loads(mbtag("inspect", model, *options, "--json").stdout)
    assert root["counts"] == Counter(tag for one in sentences for _, tag in one)
    assert [branch["condition"] for branch in root["branches"]] == [
        f"the word is “{word}”" for word in (MARKUP[-1], ".")
    ]
    assert root["branches"][1]["counts"] == {"P": 200}
    labels = [text.text for text in ElementTree.parse(tmp_path / "t.svg").iterfind(SVG_TEXT)]
    assert root["branches"][0]["condition"] in labels


@pytest.mark.parametrize("recipe", ["forest", "igtree"])
def test_a_model_shows_a_tree_without_being_told_which(mbtag, models, recipe):
    assert "  the word " in mbtag("inspect", models[recipe], "--tree").stdout
    assert "no tree" in mbtag("inspect", models[recipe], "--tree", "x", status=2).stderr


def test_a_neighbourhood_falls_into_senses(mbtag, tmp_path):
    senses = [("river", "shore", "<b>"), ("loan", "money", "credit")]
    edges = [("bank", word) for sense in senses for word in sense] + [("money", "far")]
    edges += [(sense[i - 1], sense[i]) for sense in senses for i in range(3)]
    (graph := tmp_path / "g.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in edges))
    options = "--word", "bank", "--draw", tmp_path / "g.svg", "--json"
    found = json.loads(mbtag("inspect", graph, *options).stdout)["neighbours"]
    clusters = {frozenset(n["word"] for n in found if n["cluster"] == c) for c in (1, 2)}
    assert clusters == set(map(frozenset, senses))
    labels = {text.text for text in ElementTree.parse(tmp_path / "g.svg").iterfind(SVG_TEXT)}
    assert labels >= {*senses[0], *senses[1]}
