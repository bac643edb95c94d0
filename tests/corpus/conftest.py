"""Read and rewrite bytes through the real readers, without a model."""

import pytest

from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.reading import read_corpus, rewrite
from mbtag.corpus.request import Field, Request


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")

    def save(content, name="input"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


@pytest.fixture(scope="session")
def read(saved):
    """`read(content)` is a list of sentences of (word, tag), or of words if not `tagged`."""

    def run(*contents, tagged=True, column=None, **options):
        paths = [saved(content, f"input{i}") for i, content in enumerate(contents)]
        labels = (Field.named(column),) if tagged else ()
        sentences = read_corpus(paths, Request(labels=labels, **options)).sentences
        tokens = sentences.words.tolist()
        if tagged:
            tokens = list(zip(tokens, sentences.columns[labels[0].name].tolist(None), strict=True))
        return sentences.split(tokens)

    return run


@pytest.fixture(scope="session")
def tag(saved):
    """`tag(content)` labels each word with `label(word)`: by default, its length."""

    def run(*contents, label=lambda word: f"L{len(word)}", fields=None, **options):
        def add(sentences):
            words = sentences.words
            column = Column(words.ids, Symbols.of(map(label, words.types.tolist())))
            return [(field, column) for field in fields or [Field.named(None)]]

        paths = [saved(content, f"input{i}") for i, content in enumerate(contents)]
        return b"".join(map(bytes, rewrite(add, paths, Request(**options)))).decode()

    return run
