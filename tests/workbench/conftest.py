import random
from pathlib import Path

import pytest

from mbtag.api.train import train

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture(scope="session")
def data():
    return DATA


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A model of the sample corpus for each of some recipes."""
    folder = tmp_path_factory.mktemp("models")
    paths = {name: folder / f"{name}.mbt" for name in ("forest", "igtree", "mbt", "frog")}
    for name, path in paths.items():
        train([DATA / "train.conllu"], recipe=name).save(path)
    return paths


@pytest.fixture(scope="session")
def toy_sentences():
    """A language with one ambiguous word, whose tag follows from the word before it."""
    chance = random.Random(0)
    nouns, verbs = ["owl", "fox", "hen", "fish"], ["sees", "hears", "likes", "fish"]
    words = [("the",), nouns, verbs, ("a", "the"), nouns, (".",)]
    tags = ["D", "N", "V", "D", "N", "P"]
    sentences = [list(zip(map(chance.choice, words), tags, strict=True)) for _ in range(200)]
    # Copies of a sentence would count once.
    return [[*one[:4], (f"{one[4][0]}{i}", "N"), one[5]] for i, one in enumerate(sentences)]


@pytest.fixture
def columns(tmp_path):
    """`columns(sentences)` is a file with a token on each line, in CoNLL-U if named so."""

    def write(sentences, name="corpus.tsv"):
        if name.endswith(".conllu"):
            sentences = [
                [(str(i), word, "_", tag, *"______") for i, (word, tag) in enumerate(one, 1)]
                for one in sentences
            ]
        blocks = ("".join("\t".join(token) + "\n" for token in one) for one in sentences)
        (tmp_path / name).write_text("\n".join(blocks), encoding="utf-8")
        return tmp_path / name

    return write
