"""The parser as users meet it, against the official scorer and validator."""

import io
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from udtools import udeval

import mbtag as library
from mbtag.workbench.arcs import as_lines

DATA = Path(__file__).parents[2] / "data"
TREES = DATA / "trees.conllu"
WORDS = ["The", "owl", "sleeps", "in", "the", "barn", "."]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("parser") / "all.mbt"
    library.train(TREES, column="all").save(path)
    return path


@pytest.fixture(scope="module")
def tagger(model):
    return library.load(model)


def sentence(*rows):
    """From `word head relation`, and optionally DEPS."""
    cells = ([*row.split(), "_"] for row in rows)
    line = "{}\t{}\t_\t_\t_\t_\t{}\t{}\t{}\t_\n"
    return "".join(line.format(i, *row) for i, row in enumerate(cells, 1)) + "\n"


def field(text, number):
    return [line.split("\t")[number] for line in text.splitlines() if line[:1].isdigit()]


def official(gold, answer):
    sides = (udeval.load_conllu(io.StringIO(p.read_text("utf-8")), "", {}) for p in (gold, answer))
    return {name: score.f1 for name, score in udeval.evaluate(*sides).items()}


def test_raw_text_becomes_valid_conllu(mbtag, model, tmp_path):
    text = "My sister didn't sleep. Oh!\n\nWe see " + "the old barn and " * 40 + "it.\n"
    output = tmp_path / "out.conllu"
    mbtag("tag", model, "--format", "raw", "--confidence", "-o", output, input=text)
    validator = Path(sys.executable).with_name("udvalidate")
    done = subprocess.run([validator, "--lang", "en", "--level", "2", output], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    written = output.read_text("utf-8")
    assert "nmod:poss" in field(written, 7) and "|ArcConfidence=0." in written


def test_scores_equal_the_official_ones(mbtag, tmp_path):
    blocks = TREES.read_text("utf-8").split("\n\n")
    few, model, answer = (tmp_path / name for name in ("few.conllu", "few.mbt", "answer.conllu"))
    few.write_text("\n\n".join(blocks[:5]) + "\n\n", "utf-8")
    tagger = library.train(few, column="all")
    tagger.save(model)
    tagger.tag_file(TREES, answer)
    report, expected = library.evaluate(tagger, TREES), official(TREES, answer)
    assert {"UAS", "LAS", "CLAS", "MLAS", "BLEX"} < set(report["ud_scores"])
    assert report["ud_scores"] == pytest.approx({k: expected[k] for k in report["ud_scores"]})
    assert 0.2 < report["las"] == report["ud_scores"]["LAS"] < report["uas"] < 1
    for table in ("per_relation", "per_length"):
        right = sum(row["correct"] for row in report[table])
        assert right == round(report["las"] * report["tokens"])

    # Five sentences teach no multiword tokens, so the words differ from the gold ones.
    prose = tmp_path / "prose.txt"
    prose.write_text(" ".join(b.split("# text = ")[1].split("\n")[0] for b in blocks if b), "utf-8")
    tagger.tag_file(prose, answer, format="raw")
    expected = official(TREES, answer)
    for arguments in ((model,), ("--tagged", answer)):
        found = json.loads(mbtag("eval", *arguments, TREES, "--from-raw", "--json").stdout)
        assert found["ud_scores"]["Words"] < 1 and "MLAS" in found["ud_scores"]
        assert found["ud_scores"] == pytest.approx({k: expected[k] for k in found["ud_scores"]})


def test_the_parser_alone_reads_the_given_tags(tmp_path):
    parser = library.train(TREES, column="head,deprel")
    assert parser.describe()["features"] == ["upos", "xpos", "feats", "lemma"]
    assert library.evaluate(parser, TREES)["ud_scores"]["MLAS"] > 0.8
    parser.tag_file(DATA / "test.conllu", tmp_path / "out.conllu")
    before, after = (p.read_text("utf-8") for p in (DATA / "test.conllu", tmp_path / "out.conllu"))
    assert field(before, 3) == field(after, 3) and field(after, 6).count("0") == 25


def test_arcs_can_cross():
    words = [("magnam", "A", "3", "amod"), ("habet", "V", "0", "root"), ("domum", "N", "2", "obj")]
    corpus = [[(f"{word}{i}", *rest) for word, *rest in words] for i in range(12)]
    parser = library.train(corpus, column="head,deprel", features=2)
    assert parser.tag([("a", "A"), ("b", "V"), ("c", "N")]) == ["3", "0", "2"]


def test_stale_enhanced_graphs_go(mbtag, model):
    text = sentence("Owls 2 nsubj 2:nsubj", "hunt 0 root 0:root")
    text = text[:-1] + "2.1\tx\t_\t_\t_\t_\t_\t_\t2:conj\t_\n\n"
    assert field(mbtag("tag", model, input=text).stdout, 8) == ["_", "_"]
    kept = mbtag("tag", model, "--keep", input=text + text.replace("\t2\tnsubj", "\t_\t_")).stdout
    assert field(kept, 8) == ["2:nsubj", "0:root", "2:conj", "_", "_"]


def test_given_arcs_are_kept_and_the_rest_fits_them(tagger):
    def completed(heads, relations):
        found = tagger.annotate([WORDS], keep={"head": [heads], "deprel": [relations]})
        (heads,), (relations,) = found["head"], found["deprel"]
        assert [h == "0" for h in heads] == [r == "root" for r in relations]
        assert heads.count("0") == 1
        return heads

    blank = [None] * 7
    assert completed(blank, blank) == ["2", "3", "0", "6", "6", "3", "3"]
    assert completed([*blank[:6], "6"], blank) == ["2", "3", "0", "6", "6", "3", "6"]
    assert completed([None, None, "2", *blank[3:]], blank)[2] == "2"
    assert completed(blank, [None, "root", *blank[2:]])[1] == "0"
    assert completed(blank, [None, None, "acl", *blank[3:]])[2] != "0"
    with pytest.raises(library.DataError, match="back to itself"):
        completed(["2", "1", *blank[2:]], blank)


@pytest.mark.parametrize(
    ("heads", "line", "problem"),
    [
        ("0 3 2", 5, "back to itself"),
        ("0 1 0", 6, "second word"),
        ("0 7 1", 5, "from 0 to 3, found '7'"),
        ("0 _ 1", 5, "has no head"),
    ],
)
def test_a_sentence_that_is_no_tree_is_reported(tmp_path, heads, line, problem):
    corpus = tmp_path / "bad.conllu"
    bad = sentence(*(f"w {head} dep" for head in heads.split()))
    corpus.write_text(sentence("a 2 det", "b 0 root") + bad, "utf-8")
    with pytest.raises(library.DataError, match=rf"bad.conllu:{line}: .*{problem}"):
        library.train(corpus, column="head,deprel")


def test_tiny_and_partly_annotated_corpora_do(tmp_path):
    corpus = tmp_path / "tiny.conllu"
    corpus.write_text(sentence("a 2 det", "b 0 root") + sentence("c _ _", "d _ _"), "utf-8")
    parser = library.train(corpus, column="head,deprel")
    assert parser.annotate([["a", "b"], ["a"], []]) == {
        "head": [["2", "0"], ["0"], []],
        "deprel": [["det", "root"], ["root"], []],
    }
    assert library.evaluate(parser, corpus)["las"] == 1
    corpus.write_text(sentence("a 0 root"), "utf-8")
    with pytest.raises(library.DataError, match="another word as their head"):
        library.train(corpus, column="head,deprel")


def test_batching_changes_nothing(tagger):
    sentences = [line.split() for line in (DATA / "sample.txt").read_text("utf-8").splitlines()]
    alone = [tagger.tag(words, "head") for words in sentences]
    assert tagger.tag_many(sentences * 240, "head") == alone * 240


def test_explain_draws_the_tree_and_its_points_add_up(mbtag, model, tagger, tmp_path):
    words, drawing = [*WORDS[:5], "<b>&", "."], tmp_path / "tree.svg"
    printed = mbtag("explain", model, " ".join(words), "--word", "owl", "--draw", drawing).stdout
    assert "“owl” is nsubj of “sleeps”" in printed and "─> 2 owl" in printed
    assert set(words) < set(ElementTree.parse(drawing).getroot().itertext())
    for position in range(1, 8):
        (report,) = library.explain(tagger, words, position=position, draw=drawing)
        assert [str(word["head"]) for word in report["tree"]] == tagger.tag(words, "head")
        for choice in filter(None, [*report["moves"], report["naming"]]):
            if len(choice["options"]) > 1:
                best, rival = (option["probability"] for option in choice["options"][:2])
                points = sum(pattern["points"] for pattern in choice["patterns"])
                assert 2.718282**points == pytest.approx(best / rival, rel=1e-3)


def test_arcs_that_meet_at_a_word_stay_apart():
    tree = [
        {"word": word, "head": head, "relation": "r", "confidence": 1.0}
        for word, head in (("a", 2), ("b", 3), ("c", 0))
    ]
    assert [line[:5] for line in as_lines(tree)] == ["  ┌─>", "┌─┴─>", "└─── "]


def test_audit_finds_a_planted_arc(mbtag, tmp_path):
    corpus, lines = tmp_path / "planted.conllu", TREES.read_text("utf-8").split("\n")
    lines[6] = lines[6].replace("\t6\tdet", "\t3\tobj")
    corpus.write_text("\n".join(lines), "utf-8")
    page = tmp_path / "audit.html"
    printed = mbtag("audit", corpus, "--column", "head,deprel", "--top", 3, "--report", page).stdout
    assert "planted.conllu:7: the: obj of “sleeps” (3) -> det of “barn” (6)" in printed
    assert "det of “barn”" in page.read_text("utf-8")


def test_cv_and_compare_measure_trees(mbtag, model, tagger, tmp_path):
    report = library.cv(TREES, column="head,deprel", features="upos", folds=2, sizes=1)
    assert 0.4 < report["las"]["mean"] <= report["uas"]["mean"] < 1
    other = tmp_path / "other.conllu"
    other.write_text(TREES.read_text("utf-8").replace("\tdet\t", "\tdep\t"), "utf-8")
    for column, measures in ((None, ["accuracy", "las", "uas"]), ("head,deprel", ["las", "uas"])):
        found = library.compare([tagger, other], TREES, column=column)["differences"]
        assert [one["measure"] for one in found] == measures
        assert found[-2]["significant"] and found[-2]["difference"] < 0 <= found[-1]["difference"]
    mbtag("eval", model, TREES, "--report", tmp_path / "page.html")
    assert "Lengths of arcs" in (tmp_path / "page.html").read_text("utf-8")


def test_spacy_gets_heads_relations_and_sentences(model):
    spacy = pytest.importorskip("spacy")

    nlp = spacy.blank("en")
    nlp.add_pipe("mbtag", config={"model": str(model)})
    doc, blank, empty = nlp.pipe([" The owl  sleeps in the barn. Owls hunt at night.\n", " ", ""])
    assert [one.root.text for one in doc.sents] == ["sleeps", "hunt"]
    assert (doc[2].dep_, doc[2].head.text, doc[2].head.dep_) == ("nsubj", "sleeps", "ROOT")
    assert [token.text for token in doc[7].subtree] == ["in", "the", "barn"]
    assert blank[0].dep_ == "ROOT" and not len(empty)
    doc = nlp("The owl sleeps in the barn. Owls hunt at night.")
    assert nlp.evaluate([spacy.training.Example(nlp.make_doc(doc.text), doc)])["dep_las"] == 1
