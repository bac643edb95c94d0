"""Tables of tokens, JSON Lines and word_TAG text, as people and programs save them."""

import csv
import io
import json
import re
import shlex

import numpy as np
import pytest

import mbtag
from mbtag.base.errors import DataError, MbtagError, UsageError
from mbtag.corpus.lists.counts import read_counts
from mbtag.corpus.lists.edges import read_edges
from mbtag.corpus.reading import map_jobs, read_corpus
from mbtag.corpus.request import Field, ReaderOptions, Request
from mbtag.corpus.sources import Source

OWLS = [[("Owls", "NOUN"), ("fly", "VERB"), (",", "PUNCT")], [("#", "SYM"), ("#owls", "PROPN")]]
KAGGLE = (
    'Sentence #,Word,Tag\nSentence: 1,Owls,NOUN\n,fly,VERB\n,",",PUNCT\n'
    "Sentence: 2,#,SYM\n,#owls,PROPN\n"
)
PLAIN = "Owls\tNOUN\nfly\tVERB\n,\tPUNCT\n\n#\tSYM\n#owls\tPROPN\n"
NUMBERED = "1\tOwls\tNOUN\n2\tfly\tVERB\n3\t,\tPUNCT\n\n1\t#\tSYM\n2\t#owls\tPROPN\n"


def sheet(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def with_ids(name=str):
    return [(name(i), *token) for i, sentence in enumerate(OWLS, 1) for token in sentence]


def records(words="tokens"):
    columns = (zip(*sentence, strict=True) for sentence in OWLS)
    return "".join(json.dumps({"id": "[", words: w, "pos": t}) + "\n" for w, t in columns)


HEADED = [("sentence_id", "word", "tag"), *with_ids()]
LAYOUTS = [
    KAGGLE,
    KAGGLE.replace(",", ";").replace('";"', ","),
    KAGGLE.replace(",", "\t").replace('"\t"', ","),
    "\ufeffMy corpus,,\r\n,,\r\n" + KAGGLE.replace("\n", "\r\n") + ",,\r\n",
    "sep=;\n" + sheet(HEADED, delimiter=";"),
    sheet(HEADED, quoting=csv.QUOTE_ALL),
    sheet(HEADED, quoting=csv.QUOTE_ALL, delimiter="\t"),
    sheet([*HEADED[:2], (), *HEADED[2:]]),
    sheet((*row, "", "") for row in HEADED),
    sheet((i - 1 if i else "", *row) for i, row in enumerate(HEADED)),
    sheet([("ID", "Token", "POS"), *with_ids()]),
    sheet([("tag", "sent", "form", "notes"), *((t, i, w, 'a\n"b",') for i, w, t in with_ids())]),
    "# made by hand\nword\ttag\n# sent_id = 1\n" + PLAIN,
    "Owls of the world\n\nword\ttag\n" + PLAIN,
    "# sent_id = 1\n" + PLAIN,
    "# text = Owls fly,\n" + PLAIN.replace("\t", " "),
    NUMBERED,
    "# text = Owls fly,\n#\n" + NUMBERED,
    "id\tform\tupos\n" + NUMBERED.replace("\n\n", "\n"),
    "# global.columns = ID FORM UPOS\n# sent_id = 1\n1-2\tOwlsfly\t_\n" + NUMBERED,
    records(),
    "\ufeff" + records("Words").replace("\n", "\r\n\r\n").replace(", ", ","),
]


@pytest.mark.parametrize("content", LAYOUTS)
def test_every_layout_gives_the_same_sentences(read, tag, content):
    assert read(content, content) == OWLS * 2
    words = [[word for word, _ in sentence] for sentence in OWLS]
    assert read(content, tagged=False) == words
    output = tag(content, fields=[Field.named("size")])
    column = "size" if "size" in output.lower() else str(len(output.split("\n")[-2].split()))
    sizes = [[(word, f"L{len(word)}") for word in sentence] for sentence in words]
    assert read(output, column=column) == sizes


def test_tag_changes_nothing_else(tag):
    assert tag("Title\r\nWord;POS\r\n# a; b\r\na;X\r\n\r\nbb;\r\n", label=lambda w: f"{w};") == (
        'Title\r\nWord;POS;tag\r\n# a; b\r\na;X;"a;"\r\n\r\nbb;;"bb;"\r\n'
    )
    assert tag("word,tag\na,X\n") == "word,tag,predicted_tag\na,X,L1\n"
    plus = "# global.columns = ID FORM UPOS\n1\ta\t_\n\n"
    assert tag(plus, fields=[Field.named("upos"), Field.named("ner")]) == (
        "# global.columns = ID FORM UPOS NER\n1\ta\tL1\tL1\n\n"
    )
    line = '{"x": {"tokens": [1]}, "tokens": ["\\u00e9\\"", "b"]}\n{"tokens": []}\n'
    assert tag(line, label=str) == line.replace('"b"]', '"b"], "tag": ["é\\"", "b"]')


def test_columns_go_by_their_names(read, saved):
    content = "form\tlemma\tPOS\nowls\towl\tNOUN\n"
    assert read(content, column="pos") == [[("owls", "NOUN")]]
    lemmatiser = mbtag.train(saved(content), column="lemma", recipe="igtree")
    assert lemmatiser.tag(["owls"]) == ["owl"]
    features = mbtag.train(saved("form,feats\nowls,Number=Plur\n"), column="feats", recipe="igtree")
    assert features.model.fields[0].conllu == "feats"
    with pytest.raises(UsageError, match="one of form, lemma, POS"):
        read(content, column="ner")
    with pytest.raises(UsageError, match="lemma:POS"):
        mbtag.train(saved("form\tPOS\nowls\tNOUN\n"), column="lemma")


def test_a_tagged_table_is_scored_by_its_new_column(saved, tmp_path):
    from mbtag.api.evaluate import evaluate_file

    tagger = mbtag.train(saved("word,POS,NER\na,X,O\n"), column="POS", recipe="igtree")
    gold = saved("word,POS,NER\na,X,O\na,Y,O\n")
    tagger.tag_file(gold, tmp_path / "out")
    assert mbtag.evaluate(tagger, gold)["accuracy"] == 0.5
    for files in ([], [gold]):
        assert evaluate_file(tmp_path / "out", files, column="pos").report()["accuracy"] == 0.5


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        ("word,pos,n\na,Y,1\nb,,2\n", "word,pos,n\na,Y,1\nb,Y,2\n"),
        ("word,n\na,1\n", "word,n,pos\na,1,X\n"),
        (
            '{"words":["a","b","a"],"pos":["Y",null,"_"]}',
            '{"words":["a","b","a"],"pos":["Y","Y","X"]}',
        ),
    ],
)
def test_keep_fills_only_the_blanks(saved, tmp_path, content, kept):
    tagger = mbtag.train(saved("word,pos\n" + "a,X\n\nb,Y\n\n" * 3), column="pos", recipe="igtree")
    tagger.tag_file(saved(content), tmp_path / "out", keep=True)
    assert (tmp_path / "out").read_text() == kept


def test_integer_labels_stay_integers(read, saved, tmp_path):
    path = saved('{"tokens":["a","b","c"],"ner_tags":[3,0,-100]}\n')
    assert read(path.read_text()) == [[("a", "3"), ("b", "0"), ("c", None)]]
    mbtag.train(path, column="ner_tags", recipe="igtree").tag_file(path, tmp_path / "out")
    assert json.loads((tmp_path / "out").read_text())["predicted_ner_tags"][:2] == [3, 0]


@pytest.mark.parametrize("content", ["word,pos\na,X\n", "word\tpos\na\tX\n", "a\tX\n"])
@pytest.mark.parametrize("formula", ["=1+1", "@SUM(A1)", "+cmd|x!A0"])
def test_a_formula_stays_text(tag, read, content, formula):
    output = tag(content, label=lambda _: formula)
    assert output.endswith(f"'{formula}\n")
    assert read(output) == [[("a", formula)]]


def test_tags_in_plain_columns_are_no_formulas(tag):
    for label in ("-LRB-", "=ka", "@owl", "--", "=)", "-1"):
        assert tag("a\tX\n", label=lambda _, label=label: label) == f"a\tX\t{label}\n"


@pytest.mark.parametrize(
    "content",
    [
        "Wort\tWortart\n" + PLAIN,
        "WORT\tWORTART\n" + PLAIN,
        sheet([("Satz", "Wort", "Wortart"), *with_ids()], delimiter=";"),
        "Titel;\nmot;catégorie\n" + PLAIN.replace("\t", ";"),
        sheet(with_ids()),
        sheet(with_ids("Sentence: {}".format), delimiter="\t"),
        "Owls_NOUN fly_VERB ,_PUNCT\n#_SYM #owls_PROPN\n",
        "Owls|NOUN fly|VERB ,|PUNCT\n#|SYM #owls|PROPN\n",
        NUMBERED.replace("\n", "\t-\n").replace("\n\t-", "\n"),
        records("Wörter"),
    ],
)
def test_following_the_advice_gives_the_right_result(read, content):
    given = {}
    for _ in range(4):
        options = {key: value for key, value in given.items() if key in ReaderOptions._fields}
        others = {key: value for key, value in given.items() if key not in options}
        try:
            found = read(content, options=ReaderOptions(**options), **others)
            break
        except MbtagError as error:
            advice = re.search(r"(?: --[a-z-]+ [^\s,;]+)+", str(error))
            words = shlex.split(advice[0])
            pairs = zip(words[::2], words[1::2], strict=True)
            given |= {flag[2:].replace("-", "_"): value for flag, value in pairs}
    assert given
    assert found == OWLS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("( (S (NP (DT The) (NN owl))\n (VP (VBZ sleeps))))\n", "Penn Treebank"),
        ("(ROOT\n  (S\n    (NP (DT The) (NN owl))))\n", "Penn Treebank"),
        ('[\n {"tokens": ["a"]}\n]\n', "not JSON Lines"),
        ('{"text": "The owl."}\n', "--format raw"),
        ('{"tokens": ["a"]}\n{"tokens": ["a",]}\n', ":2: this line is not valid JSON"),
        ('{"tokens": ["a"]}\n{"words": ["a"]}\n', ":2: expected a list"),
        ('{"tokens": ["\\ud800"]}\n', "escape"),
        ('word,tag\n",PUNCT\na,X\n",PUNCT\n', ":2: .*lone quote"),
        ("word,tag\na,X\nb,X\n,,PUNCT\n", ":4: expected 2 cells"),
        ("word,tag\na,X\n,X\n", ":3: expected a word"),
        ("word\ttag\na\tX\nb\tX\n#owls\n", ":4: expected 2 cells"),
        ("id,text,label\n1,The owl sleeps all day,good\n", "found sentences in column 2"),
        ("My corpus\t\nOwls\tNOUN\nfly\tVERB\n", "a title"),
        ("单词\t词性\n我\tr\n", "a header"),
        ("The_DT owl_NN\n<utt>\n", "--tag-separator"),
        ("THE OWL SLEEPS\nA DOG BARKS\n", "--format text"),
        ("The owl sleeps .\nThe dog barks.\n", "--format raw"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content, tagged=False)


def test_tables_whose_last_columns_differ_are_not_mixed(read):
    tables = "word,pos,ner\n" + "a,X,O\n" * 30, "word,ner,pos\n" + "a,O,X\n" * 30
    with pytest.raises(DataError, match="different columns"):
        read(*tables)
    assert read(*tables, column="pos") == [[("a", "X")] * 30] * 2


@pytest.mark.parametrize("content", LAYOUTS)
def test_sentences_can_be_taken_out_of_a_table(read, saved, content):
    def parts(job):
        batch, reader = job.scan(), job.reader
        firsts, text = batch.starts[0].tolist(), job.chunk.text
        second = reader.sort_sentences(batch, np.array([0, 1], np.int32))[1]
        first = reader.excerpt(text, firsts[0], firsts[2], ["Owls", "fly", ","])
        return reader.preamble + first, reader.preamble + second

    ((first, second),) = map_jobs(parts, [saved(content)], Request())
    assert read(first, second) == OWLS


def test_a_tag_separator_is_read_and_written(read, tag):
    options = ReaderOptions(tag_separator="__")
    assert read("a__b__X 1/2__N\n", options=options) == [[("a__b", "X"), ("1/2", "N")]]
    assert (
        tag("a__X bb__Y\n", options=options) == tag("a bb\n", options=options) == "a__L1 bb__L2\n"
    )


def test_a_short_line_of_prose_is_prose(saved):
    assert read_corpus([saved("I saw it. We ran")], Request()).format == "raw"


def test_a_corpus_without_sentence_breaks_is_broken_at_its_stops(read, capsys):
    sentence = ["(", "Owls", "fly", ".", ")"]
    for separator, n in (("\n", 30), (" ", 300)):
        assert read(separator.join(sentence * n), tagged=False) == [sentence] * n
        assert capsys.readouterr().err.count("lacks sentence breaks") == 1
    assert len(read("\n".join(sentence * 3), tagged=False)) == 1


def slowly(tag, content):
    """As from a pipe that pauses after each line."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Source, "_read", lambda self, size: self._file.readline())
        patch.setattr(Source, "has_more", lambda self, patience=0: False)
        return tag(content)


@pytest.mark.parametrize("content", [*LAYOUTS, "word\ttag\n\n" + PLAIN, "a b c\nd e .\n"])
def test_a_slow_pipe_is_read_as_a_file_is(tag, content):
    try:
        output = slowly(tag, content)
    except DataError as error:  # a first line that is a title may have been answered as text
        assert content.startswith("Owls of")
        assert "say --format" in str(error)
    else:
        assert output == tag(content)


def test_a_pipe_that_turns_out_to_be_prose_is_refused(tag):
    with pytest.raises(DataError, match="say --format raw"):
        slowly(tag, "Chapter One\n\nThe owl sleeps, and dreams. It is day.\n")


def test_letters_are_not_matched_with_respelt_pieces(read):
    with pytest.raises(DataError, match="in pieces"):
        read("cities\tcity-s\n", format="letters")
    assert read("cities\tc i t y - s\n", format="letters")[0][3] == ("i", "y")


@pytest.mark.parametrize(
    "content",
    [
        "New York,Boston\n",
        '"New York"\t"Boston"\t"1"\r\n',
        "Flights;;\nWeight;Source;Target\n1;New York;Boston\n",
        "source\ttarget\nNew York\tBoston\n",
    ],
)
def test_edges_from_a_spreadsheet(saved, content):
    edges = read_edges(saved(content))
    assert (edges.nodes.tolist(), edges.weights.tolist()) == (["New York", "Boston"], [1])


@pytest.mark.parametrize(
    "content",
    [
        '"owl","3"\n",","2"\n',
        "word\tcount\nowl\t3\n,\t2\n",
        "Counts\nrank;freq;word\n1;3;owl\n2;2;,\n",
    ],
)
def test_counts_from_a_spreadsheet(saved, content):
    words, counts = read_counts(saved(content))
    assert (words.tolist(), counts.tolist()) == (["owl", ","], [3, 2])
