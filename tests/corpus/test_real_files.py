"""Files that could be misread without anyone noticing."""

import pytest

from mbtag.base.errors import DataError
from mbtag.corpus.detection import detect
from mbtag.corpus.reading import read_corpus
from mbtag.corpus.request import Field, Request
from mbtag.corpus.sample import FileStart

OWLS = [[("Owls", "NOUN"), ("fly", "VERB")]]


@pytest.mark.parametrize(
    "content",
    [
        "word\ttag\nOwls\tNOUN\nfly\tVERB\n",
        "\ufeffToken\tLemma\tPOS\r\n\r\nOwls\towl\tNOUN\r\nfly\tfly\tVERB\r\n",
        '"form"\t"gold label"\n"Owls"\t"NOUN"\n"fly"\t"VERB"\n',
        "WORD POS\nOwls NOUN\nfly VERB\n\n",
    ],
)
def test_a_header_is_no_token(read, content):
    assert read(content, content) == OWLS * 2


@pytest.mark.parametrize(
    "content", ["word\tPOS\n's\tPOS\n", "word\tTAG\n" * 3, "1\tNUM\n2\tNUM\n3\tNUM\n"]
)
def test_tokens_that_resemble_a_header_or_ids_are_kept(read, content):
    assert read(content) == [[tuple(line.split()) for line in content.splitlines()]]


def test_a_header_gets_the_name_of_the_new_column(tag, read):
    assert tag("word\tpos\r\nOwls\tNOUN\r\n") == "word\tpos\ttag\r\nOwls\tNOUN\tL4\r\n"
    assert tag('"word"\t"pos"\n"a"\t"X"\n') == '"word"\t"pos"\t"tag"\n"a"\t"X"\t"L1"\n'
    assert read("word\tNOUN\ntag\tVERB\n") == [[("word", "NOUN"), ("tag", "VERB")]]


@pytest.mark.parametrize("end", ["\n", "\r\n", ""])
def test_empty_cells_at_the_end_of_a_row_are_missing_tags(read, tag, end):
    content = f"Owls\tNOUN\nfly\t{end}"
    assert read(content) == [[("Owls", "NOUN"), ("fly", None)]]
    assert tag(content) == f"Owls\tNOUN\tL4\nfly\t\tL3{end}"


def test_underscores_are_missing_tags_only_in_sentences_that_await_annotation(read):
    done, waiting, mixed = "Owls\tNOUN\nfly\tVERB\n\n", "a\t_\nb\t_\n\n", "a\t_\nb\tX\n\n"
    assert read(done + waiting) == [*OWLS, [("a", None), ("b", None)]]
    assert read(done + waiting + mixed)[1] == [("a", "_"), ("b", "_")]


@pytest.mark.parametrize(
    ("content", "found"),
    [
        ("7-1\tOwls\tNOUN\n7-2\tfly\tVERB\n8-1\tYes\tINTJ\n", "numbers"),
        ("<s>\n1\tOwls\tNOUN\n2\tfly\tVERB\n3\t.\tPUNCT\n</s>\n", "numbers"),
        ("s12\tThe owl sleeps in the barn.\ns40\tWe like it, too.\n", "sentences in column 2"),
        ("The owl sleeps all day.\tDe uil slaapt de hele dag.\n", "sentences in column 1"),
        ("NOUN\towls\nVERB\tfly\n\nNOUN\tcats\nVERB\tnap\n", "tags"),
    ],
)
@pytest.mark.parametrize("tagged", [True, False])
def test_a_first_column_that_is_not_the_words_is_refused(read, content, found, tagged):
    with pytest.raises(DataError, match=f"found {found}"):
        read(content, tagged=tagged)
    assert read(content, tagged=tagged, format="vertical" if "<s>" in content else "columns")


@pytest.mark.parametrize(
    "content", ["12\tNUM\n7\tNUM\n1990\tNUM\n", "THE\tat\nOWL\tnn\nTHE\tat\nCAT\tnn\n"]
)
def test_numbers_and_capitals_may_be_words(read, content):
    assert len(read(content)[0]) == content.count("\n")


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ("I like it.\nSo do I.\n", "raw"),
        ("He joined IBM.\nShe joined NASA.\n", "raw"),
        ("I like NASA\nShe likes cats\n", "text"),
        ("'Go home.' he said\n", "raw"),
        ("یہ کتاب ہے۔\nوہ لڑکا ہے۔\n", "raw"),
        ("یہ کتاب ہے ۔\nوہ لڑکا ہے ۔\n", "text"),
        ("ሰላም ነው።\nእሱ መጣ።\n", "raw"),
        ("Ես տուն եմ գնում։\n", "raw"),
        ("ผมชอบกินข้าวผัดกับไข่ดาว เขาไปโรงเรียนทุกวันตอนเช้า\n", "raw"),
        ("ผม ชอบ กิน ข้าวผัด\n", "text"),
        ("我们今天去北京看朋友\n他喜欢在家里看书\n", "raw"),
        ("我们\u3000喜欢\u3000北京\u3000。\n", "raw"),
        ("我们 今天 去 中华人民共和国 看 朋友 。\n", "text"),
    ],
)
def test_prose_is_recognised_in_any_script(content, format):
    assert detect(FileStart(content.encode(), "input"), Request()) == format


def test_files_whose_last_columns_are_different_things_are_refused(read):
    two, three = "Owls\tNOUN\n\n" * 20, "Owls\tNOUN\towl\n\n" * 20
    with pytest.raises(DataError, match=r"input1.*'NOUN'.*'owl'"):
        read(two, three)
    assert len(read(two, three, column="2")) == len(read(two, "Owls\towl\tNOUN\n\n" * 20)) == 40


@pytest.mark.parametrize(
    ("place", "content", "value"),
    [
        ("upos", "Owls\tNOUN\n", "NOUN"),
        ("upos", "Owls\tNOUN\tNNS\n", "NOUN"),
        ("upos", "Owls\tNOUN\tNNS\towl\n", "NOUN"),
        ("lemma", "Owls\towl\tNNS\n", "owl"),
        ("lemma", "Owls\tNNS\towl\n", "owl"),
    ],
)
def test_a_gold_tag_is_never_read_as_a_feature(saved, place, content, value):
    request = Request(features=(Field(place, -1, place),), known_tags={"NNS"})
    assert read_corpus([saved(content)], request).sentences.columns[place].tolist() == [value]


def test_entities_in_vertical_text_stand_for_their_characters(read, tag):
    content = "<s>\nAT&amp;T\tA&lt;B\n&quot;\tQ\n&amp;lt;\tX\nR&D\tX\n</s>\n"
    assert read(content) == [[("AT&T", "A<B"), ('"', "Q"), ("&lt;", "X"), ("R&D", "X")]]
    assert tag("<s>\nA&amp;B\n</s>\n", label=str.lower) == "<s>\nA&amp;B\ta&amp;b\n</s>\n"


@pytest.mark.parametrize(
    "content",
    ["owls,noun\nfly,verb\nfar,adv\n", "New York;PROPN\n" + "owls;NOUN;owl\n" * 40],
)
def test_csv_is_not_taken_for_words(read, content):
    with pytest.raises(DataError, match="looks like CSV"):
        read(content, tagged=False)
    assert read("1,5\n2,5\n10,000\n", tagged=False) == [["1,5", "2,5", "10,000"]]


def test_cells_that_a_spreadsheet_had_to_quote(read, tag):
    content = 'hi\tX\n""""\tQ\n","\t","\n'
    assert read(content) == [[("hi", "X"), ('"', "Q"), (",", ",")]]
    assert tag(content, label=str) == 'hi\tX\thi\n""""\tQ\t""""\n","\t","\t,\n'
    assert read('"\tQ\n","\tX\n') == [[('"', "Q"), ('","', "X")]]


def test_conllu_plus_with_columns_in_another_order(read):
    head, row = "# global.columns = ID FORM {} XPOS FEATS HEAD DEPREL DEPS MISC\n", "1\ta\tb\tc"
    assert read(head.format("LEMMA UPOS") + row + "\t_" * 6) == [[("a", "c")]]
    assert read(head.format("UPOS LEMMA") + row + "\t_" * 6) == [[("a", "b")]]
