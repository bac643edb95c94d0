import pytest

import mbtag as library


@pytest.fixture(scope="session")
def data(request):
    return request.config.rootpath / "data"


@pytest.fixture(scope="session")
def treebank(data, tmp_path_factory):
    """A model file for UPOS, FEATS and lemmas."""
    path = tmp_path_factory.mktemp("models") / "treebank.mbt"
    library.train(data / "train.conllu", column="upos,feats,lemma", tokeniser=False).save(path)
    return path


@pytest.fixture(scope="session")
def upos(data):
    return library.train(data / "train.conllu", tokeniser=False)


@pytest.fixture
def tagged(tmp_path):
    """`tagged(tagger, text, "a.tsv", keep=True)` is the text after `tag_file`."""

    def run(tagger, text, name, **options):
        (tmp_path / name).write_bytes(text.encode())
        tagger.tag_file(tmp_path / name, tmp_path / "out", **options)
        return (tmp_path / "out").read_bytes().decode()

    return run
