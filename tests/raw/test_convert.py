"""Moving between the formats."""

from pathlib import Path

import pytest

from mbtag.api.convert import convert
from mbtag.base.errors import DataError, UsageError

DATA = Path(__file__).parents[2] / "data"
COLUMNS = "Hà Nội\tPROPN\nand/or\tCCONJ\n#\tSYM\n\n<\tSYM\n\n"


@pytest.fixture
def converted(tmp_path):
    def run(content, to, **options):
        (tmp_path / "input").write_text(content, encoding="utf-8")
        return convert(tmp_path / "input", to, **options)

    return run


@pytest.mark.parametrize("other", ["conllu", "columns", "vertical", "text"])
def test_there_and_back(converted, other):
    back = converted(converted(COLUMNS, other), "columns")
    assert back == (COLUMNS.replace(" ", "\xa0") if other == "text" else COLUMNS)


def test_columns_find_their_fields(converted):
    content = "Owls NNS B-NP NOUN x\nfly VBP B-VP VERB y\n"
    assert converted(content, "conllu", format="columns").split("\n")[:3] == [
        "# sent_id = 1-1",
        "# text = Owls fly",
        "1\tOwls\t_\tNOUN\tNNS\t_\t_\t_\t_\tChunk=B-NP|Column5=x",
    ]
    chosen = converted(content, "conllu", format="columns", column=["5"], into=["lemma"])
    assert "1\tOwls\tx\t_\t_\t" in chosen


def test_conllu_gives_its_text_back_and_is_copied_to_itself(converted):
    content = (DATA / "train.conllu").read_text(encoding="utf-8")
    texts = [line[9:] for line in content.split("\n") if line.startswith("# text = ")]
    assert converted(content, "raw").splitlines() == texts
    assert converted(content, "conllu") == content
    assert texts[0] in converted(content, "conllu", column=["lemma"])


def test_a_treebank_gives_its_text_back(shared, tmp_path):
    source = shared / "corpora/fr_sequoia-dev.conllu.gz"
    copy = convert([source], "conllu")
    texts = [line[9:] for line in copy.split("\n") if line.startswith("# text = ")]
    assert convert([source], "raw").splitlines() == texts


def test_what_could_not_be_read_back_is_refused(converted):
    with pytest.raises(DataError, match="input:2: 'A/B' cannot be read back"):
        converted("a\tX\nb\tA/B\n", "text")
    assert "\n&lt;b>\n" in converted("a <b> c\n", "vertical", format="text")
    with pytest.raises(DataError, match="input:1: '<utt>' would not be read as a word"):
        converted("<utt> a\n", "columns", format="text")
    with pytest.raises(UsageError, match="one tag, not 2"):
        converted("a\tX\tY\n", "text")
    with pytest.raises(UsageError, match="--into names 1 fields"):
        converted("a\tX\tY\n", "conllu", into=["upos"])


def test_the_command(mbtag, tmp_path):
    result = mbtag("convert", DATA / "train.conllu", "--to", "columns", "--column", "xpos,lemma")
    assert result.stdout.startswith("The\tDT\tthe\nowl\tNN\towl\n")
    bare = mbtag("convert", "--to", "text", "--column", "none", input=result.stdout)
    assert bare.stdout.startswith("The owl sleeps in the barn .\nOwls ")
    assert mbtag("convert", "--to", "conllu").stdout == ""


def test_python_writes_what_the_command_prints(mbtag, tmp_path):
    source, output = DATA / "test.conllu", tmp_path / "test.tsv"
    convert(source, "columns", output, column=["upos", "lemma"])
    printed = mbtag("convert", source, "--to", "columns", "--column", "upos,lemma").stdout
    assert output.read_text(encoding="utf-8") == printed
    for files, message in [(output, "also an input"), ([], "found none")]:
        with pytest.raises(UsageError, match=message):
            convert(files, "text", output)
    assert output.read_text(encoding="utf-8") == printed
