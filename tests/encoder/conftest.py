"""These tests need torch and download a small encoder, so only `make test-encoder` runs them."""

from pathlib import Path

import pytest

from mbtag import train
from mbtag.corpus.reading import read_tagged
from mbtag.corpus.request import Field, Request


@pytest.fixture(scope="session")
def name():
    return "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parents[2] / "data"


@pytest.fixture(scope="session")
def tagged():
    """`tagged(path, n)` gives the first sentences of a treebank, as lists of (word, UPOS)."""

    def read(path, n_sentences=None):
        sentences = read_tagged([path], Request(labels=(Field.named("upos"),))).sentences
        tokens = zip(sentences.words.tolist(), sentences.columns["upos"].tolist(), strict=True)
        return sentences.split(list(tokens))[:n_sentences]

    return read


@pytest.fixture(scope="session")
def english(shared, tagged):
    """Sentences to learn from, and others to test on."""
    sentences = tagged(shared / "corpora/en_ewt-dev.conllu.gz")
    return sentences[::7], sentences[3::7]


@pytest.fixture(scope="session")
def tagger(english, name):
    return train(english[0], encoder=name)


@pytest.fixture
def encoded(monkeypatch):
    """The sentences that have gone through the network."""
    from mbtag.tagging.encoder.network import Network

    seen, vectors = [], Network.vectors

    def spy(network, sentences):
        seen.extend(map(tuple, sentences.split(sentences.words.tolist())))
        return vectors(network, sentences)

    monkeypatch.setattr(Network, "vectors", spy)
    return seen
