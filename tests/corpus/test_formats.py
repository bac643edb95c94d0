"""Ordinary files, as people save them, and their right results."""

import bz2
import gzip
import lzma

import pytest

from mbtag.base.errors import DataError, UsageError
from mbtag.corpus.detection import detect
from mbtag.corpus.lists.word_lists import read_brown_clusters, read_lexicon
from mbtag.corpus.reading import read_corpus, read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.corpus.sample import FileStart

OWLS = [[("Owls", "NOUN"), ("fly", "VERB")], [("Yes", "INTJ")]]


def row(id, form, upos="_", xpos="_", feats="_", misc="_"):
    return f"{id}\t{form}\t_\t{upos}\t{xpos}\t{feats}\t_\t_\t_\t{misc}\n"


@pytest.mark.parametrize(
    "content",
    [
        "Owls\tNOUN\nfly\tVERB\n\nYes\tINTJ\n\n",
        "\ufeffOwls\tNOUN\nfly\tVERB\n\n\ufeffYes\tINTJ\n\n",
        "Owls\tNOUN\r\nfly\tVERB\r\n\r\nYes\tINTJ\r\n\r\n",
        "Owls\tNOUN\nfly\tVERB\n\nYes\tINTJ",
        "\n\n  Owls\tNOUN  \n\tfly \t VERB\t\n  \n\t\n\nYes\tINTJ\n",
        "Owls   NOUN\r\n fly VERB \n<utt>\nYes INTJ\n<utt>\n",
        "-DOCSTART- -X- O\n\nOwls NOUN\nfly VERB\n-DOCSTART-\nYes INTJ\n",
        "\ufeff\tOwls/NOUN  fly/VERB \r\n\r\nYes/INTJ",
        '<doc id="a b">\n<s>\nOwls\tNOUN\n<g/>\nfly\tVERB\n</s>\n<s>\nYes\tINTJ\n</s>\n</doc>\n',
        "\ufeff# a\n"
        + row(1, "Owls", "NOUN")
        + row(2, "fly", "VERB")
        + " \n"
        + row(1, "Yes", "INTJ"),
    ],
)
def test_a_file_reads_as_its_clean_twin(read, content):
    assert read(content) == OWLS
    assert read(content, tagged=False) == [["Owls", "fly"], ["Yes"]]


@pytest.mark.parametrize(
    ("content", "tokens"),
    [
        ("Hà Nội\tPROPN\nđẹp\tADJ\n\n", [("Hà Nội", "PROPN"), ("đẹp", "ADJ")]),
        ("and/or/CCONJ //SYM 3/4/NUM\n", [("and/or", "CCONJ"), ("/", "SYM"), ("3/4", "NUM")]),
        ("#\tSYM\n#owls\tPROPN\n\n", [("#", "SYM"), ("#owls", "PROPN")]),
        (", PUNCT\n", [(",", "PUNCT")]),
        ("10\u00a0000\tNUM\na\u2028b\tX\n", [("10\u00a0000", "NUM"), ("a\u2028b", "X")]),
        ("10\u00a0000/NUM a\u2028b/X\n", [("10\u00a0000", "NUM"), ("a\u2028b", "X")]),
        ("a\tN(soort,ev)\nb\tA;B\nc\ta b\n", [("a", "N(soort,ev)"), ("b", "A;B"), ("c", "a b")]),
        ("<s>\tX\n<utt>\tX\n", [("<s>", "X"), ("<utt>", "X")]),
        ("1/2 NUM\nand/or CC\nx Y\n", [("1/2", "NUM"), ("and/or", "CC"), ("x", "Y")]),
        (row(1, "_", "SYM") + row(2, "b"), [("_", "SYM"), ("b", None)]),
    ],
)
def test_odd_tokens_are_tokens(read, content, tokens):
    assert read(content) == [tokens]


@pytest.mark.parametrize(
    ("content", "tagged"),
    [
        ("\ufeffan  owl \r\n\r\nand/or a b", "\ufeffan/L2  owl/L3 \r\n\r\nand/or/L6 a/L1 b/L1"),
        ("an/DT owl/NN\n", "an/L2 owl/L3\n"),
        ("an\nowl \r\n\n", "an\tL2\nowl\tL3 \r\n\n"),
        ("-DOCSTART- O\nan DT\n<utt>\n", "-DOCSTART- O\nan DT L2\n<utt>\n"),
        ("<s>\na\n<g/>\n<\n</s>\n", "<s>\na\tL1\n<g/>\n<\tL1\n</s>\n"),
        ("", ""),
        ("\n \n", "\n \n"),
    ],
)
def test_tagging_changes_nothing_else(tag, content, tagged):
    assert tag(content) == tagged


def test_untagged_words_may_hold_spaces(tag):
    assert tag("Hà Nội\nđẹp\n\n", format="columns") == "Hà Nội\tL6\nđẹp\tL3\n\n"


def test_conllu_ranges_and_empty_nodes_are_copied(tag):
    def sentence(first, second):
        words = row(1, "ca", first) + row(2, "n't", second)
        return "# text = can't\n" + row("1-2", "can't") + words + row("2.1", "go", "VERB") + "\n"

    assert tag(sentence("AUX", "_")) == sentence("L2", "L3")


def test_a_sum_of_fields_goes_in_and_out(read, tag):
    content = row(1, "a", "X", "n+j", "A=1|B=2") + row(2, "b", "Y", "v") + row(3, "c")
    tags = {"a": "X+n+j+A=1|B=2", "b": "Y+v+_", "c": None}
    assert read(content, column="upos+xpos+feats") == [list(tags.items())]
    blank = row(1, "a") + row(2, "b") + row(3, "c")
    fields = [Field.named("upos+xpos+feats")]
    assert tag(blank, label=lambda word: tags[word] or "_+_+_", fields=fields) == content


def test_misc_keeps_other_items_and_escapes_values(read, tag):
    fields = [Field.named("misc:Pos"), Field.named("misc:Other")]
    content = row(1, "a|b c\\") + row(2, "d", misc="Pos=old|SpaceAfter=No")
    tagged = tag(content, label=str, fields=fields)
    assert tagged == row(1, "a|b c\\", misc=r"Pos=a\pb\sc\\|Other=a\pb\sc\\") + row(
        2, "d", misc="SpaceAfter=No|Pos=d|Other=d"
    )
    assert read(tagged, column="misc:Pos") == [[("a|b c\\", "a|b c\\"), ("d", "d")]]


@pytest.mark.parametrize("content", ["a\tX", "a\tX\r\n", row(1, "a", "X")[:-1]])
def test_sentences_never_join_across_files(read, tag, content):
    assert read(content, content) == [[("a", "X")]] * 2
    assert read(tag(content, content)) == [[("a", "L1")]] * 2


def test_lines_of_text_never_join_across_files(read, tag):
    assert read(tag("a/NOUN", "a/NOUN")) == [[("a", "L1")]] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a/X b/Y\nc/X d e/Y\n", ":2: expected word/TAG, found 'd'"),
        ("a/X b/ c/Y\n", ":1: expected word/TAG"),
        ("The owl sleeps in the barn .\n", ":1: expected word/TAG"),
        ("a\tX\nb\nc\tX\n", ":2: expected 2 tab-separated columns.*found 1"),
        ("a X\n\nb X Y\nc X\n", ":3: expected 2 space-separated columns.*found 3"),
        ("a\nb\n", ":1: expected a further column for the tags, found only words"),
        ("# c\n" + row(1, "a").replace("\t", " "), ":2: expected 10 tab-separated fields, found 1"),
        ("# text = a\n" + row(1, "a") + row("x", "b"), ":3: expected an id"),
        (row(1, "a") + row(2, ""), ":2: expected a word"),
        ("a\tX\nü\tX\n".encode("latin-1"), ":2: expected UTF-8.*--encoding latin-1"),
        ("a\tX\n".encode("utf-16"), ":1: expected UTF-8.*--encoding utf-16"),
        ("a\tX\n".encode("utf-16-le"), ":1: expected UTF-8.*--encoding"),
        (gzip.compress(b"a\tX\n" * 99)[:-9], "damaged or cut off"),
    ],
)
def test_bad_input_names_file_line_and_cause(read, content, message):
    with pytest.raises(DataError, match=f"input0.*{message}"):
        read(content)


@pytest.mark.parametrize("last", ["", "\r", "\n"])
def test_bare_carriage_returns_end_lines(read, last):
    assert read(f"a\tX\rb\tY\r\rc\tZ{last}") == [[("a", "X"), ("b", "Y")], [("c", "Z")]]


def test_quoted_cells_are_read_and_written(read, tag):
    content = '"a"\t"X"\n""""\t"Y"\n\n"b c"\t""\n'
    assert read(content) == [[("a", "X"), ('"', "Y")], [("b c", None)]]
    assert tag(content) == '"a"\t"X"\t"L1"\n""""\t"Y"\t"L1"\n\n"b c"\t""\t"L3"\n'


def test_blank_corpora_are_refused(saved):
    request = Request(labels=(Field.named("xpos"),))
    with pytest.raises(DataError, match="the xpos column is blank"):
        read_tagged([saved(row(1, "a", "X"))], request)
    with pytest.raises(DataError, match="empty"):
        read_tagged([saved("\n", "empty.conllu")], request)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-8-sig", "UTF8"])
def test_other_encodings(read, encoding):
    assert read("über\tX\n".encode(encoding), encoding=encoding) == [[("über", "X")]]


def test_wrong_encodings(read):
    with pytest.raises(UsageError, match="unknown encoding"):
        read("a\tX\n", encoding="hex")
    with pytest.raises(DataError, match=":2: the text is not in ascii"):
        read("a\tX\nü\tX\n", encoding="ascii")


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compression_is_told_from_content(read, module):
    assert read(module.compress(b"Owls/NOUN fly/VERB\nYes/INTJ\n")) == OWLS


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ("The owl sleeps .\n" * 100, "text"),
        ("the owl sleeps\nthe fox hunts\n", "text"),
        ("Owls fly\n", "text"),
        ("I love NY\n", "text"),
        ("Chapter\n\nIt was dark and the owl was awake .\nYes\n", "text"),
        ("1 owl and 2 foxes sat in 3 dark barns\n", "text"),
        ("<b> is a tag\nand this is a sentence\n", "text"),
        ("owl\n" * 9, "columns"),
        ("Owls NNS\nfly VBP\n", "columns"),
        ("Owls NNS B-NP\nfly VBP B-VP\n. . O\n\n", "columns"),
        ("Hà Nội\nrất\nđẹp\n\n" * 20, "columns"),
        ("1\tNUM\n2\tNUM\n", "columns"),
        ("<text>\nowl\n", "vertical"),
    ],
)
def test_detection(content, format):
    assert detect(FileStart(content.encode(), "input"), Request()) == format


@pytest.mark.parametrize("content", ["owls fly\nfoxes hunt\n", "Hà Nội\nđẹp\n\n", "a\nb\nc d\ne\n"])
def test_an_ambiguous_file_names_both_formats(tag, content):
    with pytest.raises(DataError, match="--format columns or --format text"):
        tag(content)


def test_tokens_know_their_file_and_line(saved):
    first, second = saved("\na/X b/X\nc/X\n", "first"), saved("# c\n" + row(1, "d", "X"), "second")
    corpus = read_corpus([first, second], Request())
    places = [(str(first), 2), (str(first), 2), (str(first), 3), (str(second), 2)]
    assert [corpus.place(token) for token in range(4)] == places


@pytest.mark.parametrize(
    "content",
    [
        "walk\tNN\tVB\nüber\tIN\n",
        "\ufeffwalk NN  VB\r\n\r\nu\u0308ber IN",
        "walk\tNN, VB\nüber\tIN\t\n",
        'walk,"NN VB"\nüber,IN\n',
        '"walk"\t"NN"\t"VB"\n"über"\t"IN"\t""\n',
        "walk;NN;VB\nüber;IN;\n",
        "walk NN\nüber IN\nwalk VB\n",
    ],
)
def test_lexicons_as_people_save_them(saved, content):
    assert read_lexicon(saved(content)).tag_sets() == {"walk": {"NN", "VB"}, "über": {"IN"}}


def test_word_lists_keep_odd_tags_and_refuse_bad_lines(saved):
    assert read_lexicon(saved("a b\tN(x,y)\n,\t,\n"), {"N(x,y)"}).tag_sets() == {
        "a b": {"N(x,y)"},
        ",": {","},
    }
    with pytest.raises(DataError, match=":2: expected a word and its possible tags"):
        read_lexicon(saved("a X\nb\n"))
    with pytest.raises(DataError, match="word first"):
        read_lexicon(saved("NN owl\nVB fly\n"), {"NN", "VB"})
    assert read_brown_clusters(saved("010\towl\t3\n")) == {"owl": "010"}
    with pytest.raises(DataError, match=":1: expected a Brown"):
        read_brown_clusters(saved("owl\tNN\n"))
