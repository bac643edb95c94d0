"""Models with an encoder, as users make and use them."""

import json
import os
import random
import subprocess
import sys

import numpy as np
import pytest

from mbtag import Tagger, UsageError, audit, cv, evaluate, explain, train
from mbtag.base.parallel import set_threads


def words_of(sentences):
    return [[word for word, _ in sentence] for sentence in sentences]


def test_it_beats_the_forest_and_knows_how_sure_it_is(tagger, english):
    gold, test = english
    found, plain = evaluate(tagger, test), evaluate(train(gold), test)
    assert 1 - found["accuracy"] < 0.8 * (1 - plain["accuracy"])
    assert found["calibration_error"] < 0.04


def test_float32_serves_processors_without_bfloat16(english, name):
    # In a process of its own, since a loaded network is kept.
    script = (
        "import json, sys, torch, mbtag\n"
        "torch.cpu.get_capabilities = dict\n"
        "gold, test = ([list(map(tuple, one)) for one in part] for part in json.load(sys.stdin))\n"
        "print(mbtag.evaluate(mbtag.train(gold, encoder=sys.argv[1]), test)['accuracy'])"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script, name], input=json.dumps(english), text=True
    )
    plain = evaluate(train(english[0]), english[1])
    assert 1 - float(output) < 0.8 * (1 - plain["accuracy"])


def test_skipping_saves_work_and_costs_about_what_was_allowed(tagger, english, encoded):
    # A changed end makes the sentences new, so that none has vectors yet.
    test = [[*sentence, ("..", "PUNCT")] for sentence in english[1]]
    quick = evaluate(tagger, test, encoder_loss=2)["accuracy"]
    n_quick = len(encoded)
    full = evaluate(tagger, test, encoder_loss=0)["accuracy"]
    assert 0 < n_quick < 0.9 * len(encoded)
    assert set(encoded) == set(map(tuple, words_of(test)))
    assert full - 0.02 < quick < full


def test_a_sentence_longer_than_the_window_is_tagged_as_well_throughout(tagger, english):
    long = [token for sentence in english[1] for token in sentence]
    answers = tagger.tag([word for word, _ in long])
    right = np.array(answers) == [tag for _, tag in long]
    usual = evaluate(tagger, english[1])["accuracy"]
    assert len(long) > 3000
    assert all(half.mean() > usual - 0.04 for half in np.array_split(right, 2))


def test_answers_are_the_same_alone_in_a_batch_and_after_saving(tagger, english):
    sentences, copy = words_of(english[1][:30]), Tagger.from_bytes(tagger.to_bytes())
    expected = tagger.tag_many(sentences)
    assert [copy.tag(sentence) for sentence in sentences] == expected
    assert [next(iter(tags)) for tags in tagger.rank(sentences[0], 20)] == expected[0]


def test_threads_do_not_change_the_model(english, name):
    models = []
    for n_threads in (1, 2):
        set_threads(n_threads)
        models.append(train(english[0][:30], encoder=name).to_bytes())
    set_threads(None)
    assert models[0] == models[1]


def test_a_language_that_the_encoder_does_not_know_loses_nothing(english, name):
    def in_runes(sentences):
        return [
            [("".join(chr(0x16A0 + ord(c) % 75) for c in word), tag) for word, tag in sentence]
            for sentence in sentences
        ]

    gold, test = map(in_runes, english)
    found, plain = (evaluate(train(gold, encoder=one), test) for one in (name, None))
    assert found["accuracy"] > plain["accuracy"] - 0.005


def test_spans_are_well_formed(english, name):
    def with_spans(sentence):
        inside = [False, *(tag == "PROPN" for _, tag in sentence)]
        return [
            (word, "O" if not inside[i + 1] else "I-NAME" if inside[i] else "B-NAME")
            for i, (word, _) in enumerate(sentence)
        ]

    gold, test = ([with_spans(sentence) for sentence in part] for part in english)
    tagger = train(gold, encoder=name)
    assert tagger.describe()["encoder"]["used"]
    assert evaluate(tagger, test)["span_f1"] > evaluate(train(gold), test)["span_f1"]
    for tags in tagger.tag_many(words_of(test)):
        assert "O I-NAME" not in " ".join(["O", *tags])


def test_a_corpus_is_encoded_once_for_all_columns_and_remembered(data, name, encoded, tmp_path):
    corpus = tmp_path / "train.conllu"
    corpus.write_text((data / "train.conllu").read_text().replace("\tThe\t", "\tTHE\t"))
    tagger = train(corpus, column="upos,feats,lemma", encoder=name)
    assert encoded and len(encoded) == len(set(encoded))
    assert evaluate(tagger, corpus)["accuracy"] > 0.99


def test_cv_encodes_once_for_all_folds(english, name, encoded):
    corpus = [[*sentence, ("...", "PUNCT")] for sentence in english[0][:80]]
    found, plain = (cv(corpus, encoder=one, folds=2, sizes=1) for one in (name, None))
    assert encoded and len(encoded) == len(set(encoded))
    assert found["accuracy"]["mean"] > plain["accuracy"]["mean"]


def test_audit_finds_more_planted_errors(english, name, tmp_path):
    chance, lines, planted = random.Random(0), [], set()
    for sentence in english[0]:
        for word, tag in sentence:
            if tag in ("NOUN", "VERB", "ADJ") and chance.random() < 0.08:
                tag = chance.choice(sorted({"NOUN", "VERB", "ADJ"} - {tag}))
                planted.add(len(lines) + 1)
            lines.append(f"{word}\t{tag}")
        lines.append("")
    (corpus := tmp_path / "corpus.tsv").write_text("\n".join(lines), "utf-8")
    found, plain = (
        len(planted & {row["line"] for row in audit(corpus, encoder=one, top=len(planted))})
        for one in (name, None)
    )
    assert found > plain


def test_explain_adds_up_and_quotes_the_nearest_examples(tagger, english):
    tagger, sentence = tagger.with_encoder_loss(0), words_of(english[0])[1]
    (report,) = explain(tagger, sentence, position=2, corpus=english[0])
    assert report["encoder"]["neighbours"][0]["similarity"] == pytest.approx(1, abs=1e-3)
    assert report["encoder"]["neighbours"][0]["word"] == sentence[1]
    (report,) = explain(tagger, "They zigzag badly .", word="zigzag")
    first, second = (one["probability"] for one in report["candidates"][:2])
    assert report["margin"] == pytest.approx(np.log(first / second), abs=1e-3)


def test_the_commands_work_offline(mbtag, data, name, tagger, tmp_path):
    model, offline = tmp_path / "en.mbt", {"env": {**os.environ, "HF_HUB_OFFLINE": "1"}}
    notes = mbtag("train", data / "train.conllu", "--encoder", name, "-o", model, **offline).stderr
    assert "the encoder raises accuracy from" in notes and "download" not in notes
    assert json.loads(mbtag("inspect", model, "--json").stdout)["encoder"]["name"] == name
    text = "The\t_\nowl\tVERB\nsleeps\t_\n.\t_\n"
    options = "--keep", "--encoder-loss", "0", "--format", "columns"
    answer = mbtag("tag", model, *options, input=text, **offline).stdout.split()
    assert answer[:4] == ["The", "DET", "owl", "VERB"]


def test_a_lexicon_binds_the_encoder_too(tagger, tmp_path):
    (tmp_path / "words.txt").write_text("The owl sleeps .\n")
    (tmp_path / "lexicon.tsv").write_text("owl\tINTJ\nowl\tSCONJ\n")
    paths = tmp_path / "words.txt", tmp_path / "tagged.txt"
    tagger.with_encoder_loss(0).tag_file(*paths, lexicon=tmp_path / "lexicon.tsv")
    assert paths[1].read_text().split()[1] in ("owl/INTJ", "owl/SCONJ")


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("train.conllu", {"recipe": "igtree"}, "needs a forest"),
        ("train.conllu", {"encoder_loss": -1}, "from 0 to 100"),
        ("hyphens_train.tsv", {"format": "letters"}, "describes words"),
    ],
)
def test_options_that_do_not_fit(data, name, file, options, message):
    with pytest.raises(UsageError, match=message):
        train(data / file, encoder=name, **options)


@pytest.mark.parametrize("corpus", [[[("a", "X")]], [[("a", "X"), ("b", "Y")], [("c", None)]]])
def test_a_tiny_corpus_is_remembered(name, corpus):
    tagger = Tagger.from_bytes(train(corpus, encoder=name).to_bytes())
    assert tagger.tag(words_of(corpus)[0]) == [tag for _, tag in corpus[0]]
