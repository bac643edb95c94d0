from pathlib import Path

import pytest

import mbtag as library

DATA = Path(__file__).parent.parent.parent / "data"


def _rows(name):
    """The sentences of a file in data/, each token as (word, lemma, upos, xpos, feats)."""
    blocks = (DATA / name).read_text("utf-8").strip().split("\n\n")
    rows = [[line.split("\t") for line in block.split("\n")] for block in blocks]
    return [[tuple(row[1:6]) for row in block if row[0].isdecimal()] for block in rows]


@pytest.fixture(scope="session")
def data():
    return DATA


@pytest.fixture(scope="session")
def rows():
    return _rows("train.conllu")


@pytest.fixture(scope="session")
def gold():
    return [[(row[0], row[2]) for row in sentence] for sentence in _rows("test.conllu")]


@pytest.fixture(scope="session")
def words(gold):
    return [[word for word, _ in sentence] for sentence in gold]


@pytest.fixture(scope="session")
def tagger():
    return library.train(DATA / "train.conllu")


@pytest.fixture(scope="session")
def model(tagger, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "upos.mbt"
    tagger.save(path)
    return path


@pytest.fixture(scope="session")
def chunked(rows):
    """(word, upos, chunk tag), where a chunk is a run of nouns and what goes before them."""
    sentences = []
    for sentence in rows:
        inside = [row[2] in ("DET", "ADJ", "NOUN", "PROPN") for row in sentence]
        pairs = zip(inside, [False, *inside], strict=False)
        tags = [("I-NP" if before else "B-NP") if now else "O" for now, before in pairs]
        sentences.append([(row[0], row[2], tag) for row, tag in zip(sentence, tags, strict=True)])
    return sentences


@pytest.fixture(scope="session")
def chunker(chunked):
    return library.train(chunked, features=2)
