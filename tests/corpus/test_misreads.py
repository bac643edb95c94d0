"""Files that could be taken for something else are read rightly, or refused with a working fix."""

import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from mbtag import train
from mbtag.base.errors import DataError, UsageError
from mbtag.corpus.chunks import CHUNK_SIZE
from mbtag.corpus.lists.edges import read_edges
from mbtag.corpus.lists.word_lists import read_lexicon
from mbtag.corpus.reading import map_jobs
from mbtag.corpus.request import ReaderOptions, Request

CORPUS = Path(__file__).parents[2] / "data" / "train.conllu"
TAGS = {"NOUN", "VERB", "SYM"}
ENTRIES = "owl\tNOUN\nfly\tVERB\n#\tSYM\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("misreads") / "en.mbt"
    train(CORPUS, column="upos+feats,lemma").save(path)
    return path


@pytest.mark.parametrize("option", ["offsets", "sentence_per_line"])
@pytest.mark.parametrize(
    "content",
    [
        "<TEI>\n<l>The owl sleeps.</l>\n</TEI>\n",
        "1\tOwls\towl\tNOUN\t_\t_\t_\t_\t_\t_\n\n",
        "Word,Tag\nOwls,NOUN\n",
        '{"tokens": ["Owls"]}\n',
        "Owls\tNOUN\nfly\tVERB\n",
        "Owls/NOUN fly/VERB ./PUNCT\n",
    ],
)
def test_options_for_prose_do_not_make_prose_of_other_formats(read, content, option):
    options = ReaderOptions(**{option: True})
    with pytest.raises(UsageError, match="--format raw"):
        read(content, tagged=False, options=options)
    assert read(content, tagged=False, options=options, format="raw")


def test_options_for_prose_settle_a_doubt(read):
    options = ReaderOptions(sentence_per_line=True)
    assert read("owls fly\nmice run\n", tagged=False, options=options)[1] == ["mice", "run"]


@pytest.mark.parametrize(
    ("header", "tags"),
    [
        ("HITZA\tMOTA", "NOUN VERB"),
        ("neno\taina", "noun verb " * 12),
        ("Neno\tAina", "Ncmp Vmip " * 12),
        ("NENO\tNE", "O B-PER"),
    ],
)
def test_a_header_that_is_shaped_like_the_tags(read, header, tags):
    body = "".join(f"owl\t{tag}\n" for tag in tags.split())
    with pytest.raises(DataError, match="seems to be a header"):
        read(f"{header}\n{body}")
    assert read(f"{header}\n{body}", options=ReaderOptions(word_column=header.split()[0])) == read(
        body
    )


@pytest.mark.parametrize("first", ["OK\tINTJ", "Who\tPWAV", "SPD\tNE"])
def test_a_rare_tag_in_the_first_row_is_no_header(read, first):
    assert read(first + "\n" + "owls\tNN\nfly\tVVFIN\n" * 20)[0][0] == tuple(first.split())


def test_offsets_are_not_advised_as_words(read):
    text = "1-1\t0-4\tOwls\tNN\n1-2\t50-58\tfly\tVB\n\n2-1\t59-63\tMice\tNN\n"
    with pytest.raises(DataError, match="--word-column 3"):
        read(text)


def test_a_real_lexicon_is_read_whatever_tags_the_corpus_has(shared):
    for tags in (TAGS, TAGS | {"ADJ", "PROPN", "ADV", "PRON", "DET", "NUM"}, ()):
        assert read_lexicon(shared / "files" / "latin.lex.gz", tags).words.types.size == 43_767


def test_lists_in_cells_are_no_words(read):
    with pytest.raises(DataError, match="JSON Lines"):
        read("id,tokens,ner_tags\n0,['EU' 'rejects'],[3 0]\n1,['Peter'],[1]\n")


@pytest.mark.parametrize(
    "before",
    ["# by hand, in May\n", "My list\n\nWords\tPart of speech\n", "# a\t\nToken\tLabel\n# b\n"],
)
def test_titles_and_comments_in_a_lexicon(saved, before):
    assert read_lexicon(saved(before + ENTRIES), TAGS).words.tolist() == ["owl", "fly", "#"]


@pytest.mark.parametrize(
    "content",
    [
        "Wort\tWortart\n" + ENTRIES,
        "HITZA\tMOTA\n" + ENTRIES,
        "Hitza\tLemma\nwent\tgo\n",
        "My own list\nowl NOUN\n# SYM\n",
    ],
)
def test_an_unknown_header_in_a_lexicon_is_no_entry(saved, content):
    with pytest.raises(DataError, match="header or a title"):
        read_lexicon(saved(content), TAGS)


@pytest.mark.parametrize("first", ["zorp NUON", "# SYM", "... X gap", "a X a"])
def test_an_odd_first_entry_is_no_header(saved, first):
    entries = read_lexicon(saved(f"{first}\nowl NOUN\nfly VERB\n"), TAGS)
    assert entries.words.tolist() == [first.split()[0], "owl", "fly"]


@pytest.mark.parametrize(
    "content", ["source,weight\na,1\nb,2\n", "Source\tZiel\na\tb\n", "von nach\n1 2\n2 3\n"]
)
def test_a_header_is_no_edge(saved, content):
    with pytest.raises(DataError, match="seems to be a header"):
        read_edges(saved(content))
    assert read_edges(saved("source code\nopen door\n")).nodes.size == 4


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_the_encoding_that_is_advised_works(read, encoding):
    with pytest.raises(DataError) as caught:
        read(ENTRIES.encode(encoding))
    advised = re.search(r"--encoding (\S+)", str(caught.value))[1]
    assert read(ENTRIES.encode(encoding), encoding=advised) == read(ENTRIES)


@pytest.mark.parametrize(
    ("content", "advice"),
    [(ENTRIES + "a\0\tX\n", "tr -d"), (ENTRIES + "\0" * 99, "tr -d"), ("PK\3\4\0\0", "Excel")],
)
def test_other_zero_bytes_are_not_blamed_on_the_encoding(read, content, advice):
    with pytest.raises(DataError, match=advice):
        read(content)


def test_labels_in_child_elements_are_no_part_of_the_word(read):
    text = "<c0><s><tok><orth>Owls</orth><lex><base>owl</base><ctag>n</ctag></lex></tok></s></c0>"
    with pytest.raises(DataError, match="--skip-elements base,ctag"):
        read(text, tagged=False)
    assert read(text, tagged=False, options=ReaderOptions(skip_elements="base,ctag")) == [["Owls"]]


def test_tcf_is_refused(read):
    with pytest.raises(DataError, match="TCF"):
        read("<D-Spin><text>Owls</text><token>Owls</token></D-Spin>", tagged=False)


def test_chunks_of_tokenised_xml_are_small_enough_for_threads(saved):
    path = saved("<TEI>" + '<s><w pos="NOUN" lemma="owl">owls</w></s>\n' * 30_000 + "</TEI>")
    sizes = list(map_jobs(lambda job: job.reader.text_size(job.chunk), [path], Request()))
    assert len(sizes) > 1
    assert max(sizes) <= CHUNK_SIZE // 2


def test_select_answers_xml_with_xml(mbtag, model, saved, read):
    path = saved("<TEI><l>Owls &amp; <hi>mice</hi></l><l>sleep.</l></TEI>", "poem.xml")
    output = mbtag("select", model, path, "-o", "-").stdout
    assert ElementTree.fromstring(output).tag.endswith("text")
    assert read(output, tagged=False) == [["Owls", "&", "mice", "sleep", "."]]


def test_lists_after_the_tags_are_no_tags(read):
    line = '{"tokens": ["EU"], "ner_tags": [3], "langs": ["en"], "spans": ["ORG: EU"]}\n'
    assert read(line) == [[("EU", "3")]]


@pytest.mark.parametrize("order", [1, -1])
def test_keep_on_json_lines_of_which_some_have_the_list(mbtag, model, order):
    lines = ['{"tokens": ["owls"]}\n', '{"tokens": ["mice", "owls"], "lemma": ["Q", null]}\n']
    output = mbtag("tag", model, "--keep", input="".join(lines[::order])).stdout
    assert output.count('"lemma"') == 2
    lemmas = [json.loads(line)["lemma"] for line in output.splitlines()]
    assert lemmas[::order] == [["owl"], ["Q", "owl"]]


def test_no_json_key_is_written_twice(tag):
    first = '{"tokens": ["a"], "meta": {"tag": 1}}\n'
    assert '"tag": ["L1"]' in tag(first)
    with pytest.raises(DataError, match=r":2: this line has the key 'tag'"):
        tag(first + '{"tokens": ["b"], "tag": ["X"]}\n')


def test_formats_load_without_json():
    code = "import sys, mbtag.corpus.reading; sys.exit('json' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_plain_tags_bind_a_sum(mbtag, model, saved):
    lexicon = saved("owl\tVERB\thoot\n", "plain.lex")
    output = mbtag("tag", model, "--lexicon", lexicon, input="The\nowl\nsleeps\n").stdout
    assert re.search(r"owl\tVERB\+\S+\thoot\n", output)


def test_columns_that_a_base_model_loses_are_named(mbtag, model, saved, tmp_path):
    corpus = saved("The\tDT\nowl\tNN\n\nIt\tPRP\nsleeps\tVBZ\n", "penn.tsv")
    result = mbtag("train", corpus, "--base", model, "-o", tmp_path / "new.mbt")
    assert "not all of upos+feats, lemma" in result.stderr
