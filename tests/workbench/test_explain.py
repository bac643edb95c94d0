import json
import math
import re

import numpy as np
import pytest

from mbtag.api.train import train
from mbtag.corpus.reading import read_corpus
from mbtag.features.window import Feature
from mbtag.models import load_model
from mbtag.tagging.explanation import Condition, in_words
from mbtag.workbench.explain import Explainer, read_argument

SENTENCE = "We book a glorping table ."


def total(report, tag):
    points = sum(pattern["points"][tag] for pattern in report["patterns"])
    return report["priors"][tag] + report["lexicon_bonuses"][tag] + points


@pytest.mark.parametrize("column", ["upos", "upos+feats"])
def test_contributions_add_up_to_the_scores_that_tagging_reached(data, column):
    model = train([data / "train.conllu"], column=column).model
    tagger, text = model.labeller, read_corpus([data / "test.conllu"], model.request())
    candidates, names = tagger._candidates(text.sentences, 2), tagger.tags.tolist()
    explainer, labels, passes = Explainer(model), tagger.label(text.sentences).tolist(), set()
    for token in range(0, text.sentences.n_tokens, 2):
        report, first = explainer.explain(text, token), candidates.offsets[token]
        passes.add(report["pass"])
        assert report["tag"] == labels[token]
        if report["remembered"]:
            continue
        assert report["winner"] == labels[token]
        for row, tag in enumerate(report["scores"], first):
            assert tag == names[candidates.classes[row]]
            if report["pass"] > 1:
                reached = candidates.scores[row, report["pass"] - 1]
                assert total(report, tag) == pytest.approx(reached, abs=0.01)
        # The first pass keeps no scores, but the odds are their difference in any pass.
        best, second = candidates.probabilities[first : first + 2].tolist()
        margin = total(report, report["winner"]) - total(report, report["rival"])
        assert margin == pytest.approx(math.log(best / second), abs=0.01)
        assert margin == pytest.approx(report["margin"])
    assert passes == {1, 2, 3}


@pytest.mark.parametrize("recipe", ["forest", "igtree", "mbt", "frog"])
def test_the_corpus_has_exactly_the_counted_cases_and_quotes_lead_to_them(data, models, recipe):
    model, lines = load_model(models[recipe]), (data / "train.conllu").read_text().split("\n")
    explainer = Explainer(model, [data / "train.conllu"])
    text, n_examples = read_argument(SENTENCE, model.request("text")), 0
    for token, tag in enumerate(model.labeller.label(text.sentences).tolist()):
        report = explainer.explain(text, token)
        assert report["tag"] == tag
        for pattern in report.get("patterns") or report["path"] + report["neighbours"]:
            for example in pattern["examples"]:
                fields, n_examples = lines[example["line"] - 1].split("\t"), n_examples + 1
                assert (fields[1], fields[3]) == (example["word"], example["tag"])
                assert fields[1].lower() == pattern["features"].get("lower", fields[1].lower())
    assert n_examples > 20
    assert not explainer.corpus_differs


def test_the_neighbours_or_the_last_node_hold_the_votes(models):
    model = load_model(models["mbt"])
    text = read_argument(SENTENCE, model.request("text"))
    known, unknown = (Explainer(model).explain(text, token) for token in (2, 3))
    assert known["scores"] == known["path"][-1]["counts"]
    assert sum(unknown["scores"].values()) == sum(
        sum(neighbour["counts"].values()) for neighbour in unknown["neighbours"]
    )


def test_features_and_a_lexicon_are_part_of_the_explanation(toy_sentences, columns, tmp_path):
    corpus = columns([[(w, t.lower(), t) for w, t in one] for one in toy_sentences])
    (tmp_path / "words.tsv").write_text("zork\tV\nowl\tN\n")
    model = train([corpus], features=["2"], lexicon=tmp_path / "words.tsv").model
    asked = columns([[("the", "d"), ("fish", "n"), ("zork", "v")]], "asked.tsv")
    explainer, text = Explainer(model, [corpus]), read_corpus([asked], model.request())
    fish, zork = (explainer.explain(text, token) for token in (1, 2))
    assert any("has n in column 2" in pattern["pattern"] for pattern in fish["patterns"])
    best, second = (one["probability"] for one in zork["candidates"][:2])
    assert zork["lexicon_bonuses"]["V"] > 0
    assert zork["margin"] == pytest.approx(np.log(best / second), abs=0.01)
    assert not explainer.corpus_differs


def test_chunk_tags_are_explained_as_they_are_given(toy_sentences, columns):
    names = {"D": "B-NP", "N": "I-NP", "V": "B-VP", "P": "O"}
    corpus = columns([[(word, names[tag]) for word, tag in one] for one in toy_sentences])
    model = train([corpus]).model
    explainer, text = Explainer(model, [corpus]), read_argument("owl fish .", model.request())
    tags = [explainer.explain(text, token)["tag"] for token in range(3)]
    assert tags == model.labeller.label(text.sentences).tolist()
    assert tags[0] != "I-NP" and not explainer.corpus_differs


def test_conditions_read_as_english():
    pairs = [("suffix1", "g"), ("suffix3", "ing"), ("capital", "_0"), ("tag-1", "DET")]
    conditions = [Condition(Feature.parse(f), v) for f, v in [*pairs, ("lower+2", "==")]]
    assert in_words(conditions) == (
        "the word ends in “ing” and starts with no capital; the word before is taken for DET; "
        "the word 2 after is beyond the edge"
    )


def test_the_printed_points_add_up_and_the_corpus_is_quoted(mbtag, models, data):
    options = "--word", "book", "--versus", "PUNCT", "--corpus", data / "train.conllu"
    result = mbtag("explain", models["forest"], SENTENCE, *options)
    lines = result.stdout.splitlines()
    (verdict,) = (line.split() for line in lines if " beat PUNCT by " in line)
    points = [float(line[:7]) for line in lines if line[:7].strip()[:1] in ("+", "-")]
    assert sum(points) == pytest.approx(float(verdict[4]), abs=0.05)
    assert "train.conllu:" in result.stdout
    assert not result.stderr


def test_another_corpus_is_noticed(mbtag, models, data):
    result = mbtag("explain", models["mbt"], SENTENCE, "--corpus", data / "test.conllu")
    assert "not quite what the model was trained on" in result.stderr


def test_ways_to_point_at_a_word(mbtag, models, data):
    def words(*arguments, input=""):
        output = mbtag("explain", models["forest"], *arguments, "--json", input=input).stdout
        return [(report["word"], report["position"]) for report in json.loads(output)]

    assert words("--position", 2, input=SENTENCE) == [("book", 2)]
    assert words("the owl sees the fox", "--word", "The") == [("the", 1), ("the", 4)]
    assert words("We book a table.", "--word", "table") == [("table", 4)]
    assert words("the xqzt .") == [("xqzt", 2)]
    assert words("--at", f"{data / 'train.conllu'}:4") == [("owl", 2)]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ((SENTENCE, "--word", "owl"), 2, "no word 'owl'"),
        ((SENTENCE, "--position", 7), 2, "the sentence has 6"),
        ((SENTENCE, "--versus", "X?"), 2, "no tag 'X?'"),
        ((), 1, "there is no sentence"),
    ],
)
def test_a_question_without_an_answer(mbtag, models, arguments, status, message):
    assert message in mbtag("explain", models["forest"], *arguments, status=status).stderr


@pytest.mark.parametrize("column", ["upos", "feats", "lemma"])
def test_each_column_of_a_treebank_model(data, column):
    model = train([data / "train.conllu"], column="upos,feats,lemma").model
    text = read_argument("The owls sleep .", model.request("text"))
    explainer = Explainer(model, [data / "train.conllu"], column=column)
    report = explainer.explain(text, 1)
    labels = {field.name: values.tolist() for field, values in model.label(text.sentences)}
    assert report["tag"] == labels[column][1]
    assert report["patterns"][0]["examples"] and not explainer.corpus_differs


def test_no_pattern_is_listed_twice_and_the_lines_add_up(mbtag, models):
    lines = mbtag("explain", models["forest"], SENTENCE, "--word", "book", "--top", 500).stdout
    listed = re.findall(r"^ +([-+][0-9.]+)  (.*(?:\n {11}.*)?)", lines, re.MULTILINE)
    assert len({text for _, text in listed}) == len(listed) > 20
    margin = float(re.search(r"by ([0-9.]+) points", lines)[1])
    assert sum(float(points) for points, _ in listed) == pytest.approx(margin, abs=0.1)
