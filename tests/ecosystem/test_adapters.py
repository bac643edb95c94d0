"""The NLTK and spaCy adapters, against the real libraries."""

import pickle

import pytest
import spacy
from nltk.tag.api import TaggerI

import mbtag as library
from mbtag.integrations.nltk import MemoryBasedTagger
from mbtag.integrations.spacy import Component


def test_nltk(model, tagger, gold, words):
    adapter = MemoryBasedTagger(model)
    assert isinstance(adapter, TaggerI)
    assert adapter.tag(words[0]) == list(zip(words[0], tagger.tag(words[0]), strict=True))
    assert adapter.tag_sents(iter(words)) == [adapter.tag(one) for one in words]
    report = library.evaluate(tagger, gold)
    assert adapter.accuracy(gold) == pytest.approx(report["accuracy"])
    assert adapter.confusion(gold)["DET", "DET"] > 0
    assert pickle.loads(pickle.dumps(adapter)).tag(words[0]) == adapter.tag(words[0])
    assert MemoryBasedTagger.train(gold, recipe="igtree").accuracy(gold) > 0.95


def pipeline(*taggers, **config):
    nlp = spacy.blank("xx")
    for i, tagger in enumerate(taggers):
        component = nlp.add_pipe(
            "mbtag", f"mbtag{i}", config=config if tagger is taggers[-1] else {}
        )
        component.tagger = tagger
    return nlp


def test_spacy_survives_saving_without_the_first_file(tagger, words, tmp_path):
    tagger.save(tmp_path / "gone.mbt")
    nlp = spacy.blank("xx")
    assert isinstance(
        nlp.add_pipe("mbtag", config={"model": str(tmp_path / "gone.mbt")}), Component
    )
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "gone.mbt").unlink()
    copy = pipeline().from_config(nlp.config).from_bytes(nlp.to_bytes())
    for restored in spacy.load(tmp_path / "pipeline"), copy, pickle.loads(pickle.dumps(nlp)):
        docs = restored.pipe(spacy.tokens.Doc(restored.vocab, one) for one in words)
        assert [[token.pos_ for token in doc] for doc in docs] == tagger.tag_many(words)


def test_spacy_tags_by_sentence_and_around_whitespace(tagger):
    nlp = pipeline(tagger)
    first, second = tagger.tag_many([["The", "owl", "sleeps", "."], ["It", "walks", "."]])
    expected = [first[0], "SPACE", *first[1:], "SPACE", *second]
    assert [token.pos_ for token in nlp("The  owl sleeps.\n\nIt walks.")] == expected
    assert [len(doc) for doc in nlp.pipe(["", " "])] == [0, 1]


def test_spacy_fills_each_column(data, rows):
    nlp = pipeline(library.train(data / "train.conllu", column="upos+feats,xpos,lemma"))
    doc = nlp(spacy.tokens.Doc(nlp.vocab, [row[0] for row in rows[0]]))
    assert [(t.text, t.lemma_, t.pos_, t.tag_, str(t.morph) or "_") for t in doc] == rows[0]


def test_spacy_cascade(tagger, chunker):
    docs = pipeline(tagger, chunker, attribute="ents").pipe(["The dog sleeps.", "A cat sleeps."])
    found = [[(span.text, span.label_) for span in doc.ents] for doc in docs]
    assert found == [[("The dog", "NP")], [("A cat", "NP")]]
    assert pipeline(tagger, chunker)("The dog sleeps.")[1]._.mbtag_chunk == "I-NP"
    for nlp, message in [
        (pipeline(chunker), "reads the pos"),
        (pipeline(tagger, chunker, attribute="pos"), "Universal tags only"),
        (pipeline(tagger, attribute="ents"), "BIO tags"),
    ]:
        with pytest.raises(library.UsageError, match=message):
            nlp("The dog sleeps.")


def test_spacy_in_several_processes(tagger, words):
    nlp = pipeline(tagger, attribute="elsewhere")
    docs = nlp.pipe([" ".join(words[0])] * 4, n_process=2, batch_size=1)
    assert [[token._.elsewhere for token in doc] for doc in docs] == [tagger.tag(words[0])] * 4
