"""`mbtag classify`, and the functions behind it."""

import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest

from mbtag.base import container
from mbtag.base.errors import DataError, MbtagError, ModelError, UsageError
from mbtag.base.symbols import Symbols
from mbtag.memory.neighbours.learner import Learner
from mbtag.tables.classify import LabelledRows, Roles, classify_table, load_classifier, score_table
from mbtag.tables.numbers import number_of
from mbtag.tables.spreadsheets import Dialect

DATA = Path(__file__).parents[2] / "data"
FRUIT = 'colour,size,kind\nred,1.5,cherry\n"red, dark",2,cherry\nred,9.5,apple\ngrün,1200,melon\n'


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return tmp_path / "t.csv"

    return save


@pytest.fixture
def train(saved):
    def run(text, learner="ib1", dialect=None, **roles):
        task = LabelledRows.read(
            saved(text), Learner.parse(learner), Roles(**roles), dialect or Dialect()
        )
        return task.train()

    return run


@pytest.fixture
def apply(saved):
    def run(model, text, dialect=None, **options):
        return (
            classify_table(model, saved(text), dialect or Dialect(), **options).tobytes().decode()
        )

    return run


def test_the_commands(mbtag, tmp_path):
    model, table = tmp_path / "m.mbt", DATA / "plurals.csv"
    mbtag("classify", "train", table, "--ignore", "noun,length", "-o", model)
    answered = mbtag("classify", "apply", model, input=(DATA / "nouns.csv").read_text()).stdout
    predicted = [row["predicted"] for row in csv.DictReader(io.StringIO(answered))]
    assert predicted == ["s", "es", "ies", "ves", "s"]
    assert json.loads(mbtag("classify", "eval", model, table, "--json").stdout)["accuracy"] > 0.95
    facts = json.loads(mbtag("inspect", model, "--json").stdout)
    assert (facts["column"], facts["features"][0]["feature"]) == ("plural", "last")
    assert b"monkey" not in model.read_bytes()
    report = json.loads(mbtag("classify", "cv", table, "--folds", 4, "--json").stdout)
    assert report["majority_accuracy"] < report["accuracy"] < 1
    assert len(report["fold_accuracies"]) == 4
    assert "also an input" in mbtag("classify", "apply", model, table, "-o", model, status=2).stderr


def test_cross_validation_never_sees_the_fold(saved):
    # A row is right only if it was learned, since no other row has its class.
    table = saved("word,kind\na,P\nb,Q\nc,R\nd,S\n")
    report = LabelledRows.read(table, Learner(), Roles(), Dialect()).cross_validate(2)
    assert (report["cases"], report["fold_accuracies"]) == (4, [0, 0])


def test_leave_one_out_gives_timbls_score_on_dimin(peer):
    peer("timbl")
    path = "/usr/share/doc/timbl/examples/dimin.train"
    task = LabelledRows.read(path, Learner(), Roles(), Dialect(header=False))
    assert task.leave_one_out()["correct"] == 2893


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FRUIT.replace("\n", "\r\n").rstrip(),
        FRUIT.replace("\n", "\r"),
        FRUIT.replace("\n", ",,\n") + ",,,,\n\n",
        FRUIT.replace("ü", "u\u0308").replace("1200", '"1,200.00"').replace(",2,", ", 2.0 ,"),
        "colour;size;kind\nred;1,5;cherry\nred, dark;2;cherry\nred;9,5;apple\ngrün;1.200;melon\n",
        'sep=|\n"colour"|size|kind\nred|1.5|cherry\nred, dark|2|cherry\nred|9.5|apple\n'
        "grün|1200|melon",
        '\tcolour\tsize\tkind\n0\tred\t1.5\tcherry\n1\t"red, dark"\t2\tcherry\n'
        "2\tred\t9.5\tapple\n3\tgrün\t1200\tmelon\n4\tblue\t3\t\n",
    ],
)
def test_however_it_was_saved_the_model_is_the_same(train, tmp_path, text):
    container.save(train(FRUIT), tmp_path / "clean")
    container.save(train(text), tmp_path / "other")
    assert (tmp_path / "other").read_bytes() == (tmp_path / "clean").read_bytes()


def test_output_is_the_input_with_cells_added(train, apply):
    text = '\ufeffnote;size;colour\r\n"two\nlines; ""x""";8,5; red\r\n\r\n;;\r\n;1,5;red'
    assert apply(train(FRUIT, "ib1 weights=none"), text, distance=True) == (
        "\ufeffnote;size;colour;predicted;distance\r\n"
        '"two\nlines; ""x""";8,5; red;apple;0,000834376\r\n\r\n;;\r\n;1,5;red;cherry;0'
    )


def test_votes_and_neighbours(train, apply):
    model = train("x,y,c\na,b,P\na,b,P\na,e,Q\nf,g,R\n", "ib1 k=2 weights=none")
    answered = apply(model, "y,x\nb,a\n", confidence=True, distribution=True, neighbours=5)
    assert answered.splitlines()[1] == (
        'b,a,P,0.666667,P:0.6667 Q:0.3333,"P (2 at 0): a, b | Q (1 at 1): a, e"'
    )


def test_an_empty_cell_leaves_a_column_numeric(train, apply):
    model = train("size,kind\n1,small\n,unknown\nNA,unknown\n10,large\n")
    assert apply(model, "n,size\na,3\nb,8\nc,\n").split() == [
        "n,size,predicted", "a,3,small", "b,8,large", "c,,unknown",
    ]  # fmt: skip


def test_classes_stay_text(train, apply):
    classes = ["=1+1", "@x", "-", "-3", 'a "b", c']
    written = io.StringIO()
    csv.writer(written).writerows([("x", "class"), *zip("abcde", classes, strict=True)])
    model = train(written.getvalue())
    for verbatim, expected in ((False, ["'=1+1", "'@x", *classes[2:]]), (True, classes)):
        rows = csv.DictReader(io.StringIO(apply(model, written.getvalue(), verbatim=verbatim)))
        assert [row["predicted"] for row in rows] == expected


def test_quotation_marks_in_plain_tsv_are_values(train):
    model = train('word\ttag\n"\tOPEN\nowl\tNOUN\n"\tCLOSE\n')
    assert model.classes.tolist() == ["OPEN", "NOUN", "CLOSE"]


def test_tables_without_a_header_go_by_position(train, apply, saved):
    model = train("P a b\nQ c d\n", dialect=Dialect(header=False), column="1")
    assert apply(model, "? c d\n") == "? c d Q\n"
    assert apply(model, "c d\na b\n") == "c d Q\na b P\n"
    assert score_table(model, saved("P a b\nP c d\n"), Dialect())["accuracy"] == 0.5


def test_metrics_by_name(train):
    text = "word,zip,n,size,c\nab,01234,1,2,P\ncd,5,2,3,Q\n"
    model = train(text, "ib1 metric=mvdm", metrics=["word=levenshtein"], symbolic=["n"])
    assert model.classifier.metrics == ("levenshtein", "mvdm", "mvdm", "numeric")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found no rows"),
        ("a,b\n", "no rows to learn from"),
        ("a,b\n1,x\n2,y,z\n3,x\n", "t.csv:3: expected 2 comma-separated cells"),
        ('a,b\n1,x\n"2,y\n3,x\n', "t.csv:3: a quoted cell does not end"),
        ("Fruit\n" + FRUIT, "--skip"),
        ("Fruit,,\n" + FRUIT, "--skip"),
        (FRUIT.split("\n", 1)[1], "--no-header"),
        (FRUIT + FRUIT, "t.csv:6: this row repeats the first"),
        ("a,a,b\n1,2,x\n", "2 columns are called 'a'"),
        ('a,b\n"1,200",x\n3,y\n', "t.csv:2: '1,200' may have a decimal or a thousands mark"),
        ("a;b\n1.200;x\n3;y\n", "--decimal"),
        ("a,b\n" + "1,x\n" * 9 + "l0,y\n", "t.csv:11: expected a number"),
        ("a,b,c\n1,x,\n", "the class column, 'c', is empty"),
    ],
)
def test_faults_are_named(train, text, message):
    with pytest.raises(MbtagError) as fault:
        train(text)
    assert message in str(fault.value)


def test_a_missing_feature_is_named(train, apply):
    with pytest.raises(DataError, match="no column 'size'; there are 'colour', 'weight'"):
        apply(train(FRUIT), "colour,weight\nred,3\n")


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("1.234,50 €", ",", "1234.5"),
        ("-$1,234", ".", "-1234"),
        ("(10.25)", ".", "-10.25"),
        ("$-3", ".", "-3"),
        ("12.5%", ".", "0.125"),
        ("\u22121,5E+3", ",", "-1500"),
        ("0,123", ".", None),
        ("1e999", ".", None),
        ("#N/A", ".", ""),
    ],
)
def test_numbers(text, mark, number):
    assert number_of(text, mark) == number


@pytest.mark.parametrize(
    "damage",
    [
        {"classes": Symbols.of("a")},
        {"values": (Symbols.of("a"), Symbols.of("1"))},
        {"features": ("colour",)},
        {"n_columns": 3},
    ],
)
def test_a_damaged_model_is_refused(train, tmp_path, damage):
    container.save(replace(train(FRUIT), **damage), tmp_path / "m")
    with pytest.raises(ModelError, match="damaged"):
        load_classifier(tmp_path / "m")


@pytest.mark.parametrize(
    ("name", "spell", "roles", "kept"),
    [
        ("row", "{}", {}, False),
        ("user_id", "u{}x", {}, False),
        ("paid", "{}0", {}, True),
        ("row", "{}", {"numeric": ["row"]}, True),
        ("row", "{}", {"features": ["row", "size"]}, True),
    ],
)
def test_row_ids_are_refused_unless_named(train, name, spell, roles, kept):
    rows = "".join(f"{spell.format(i)},{i % 3},{'ab'[i > 15]}\n" for i in range(1, 31))
    table = f"{name},size,kind\n{rows}"
    if not kept:
        with pytest.raises(UsageError, match="--ignore 1"):
            train(table)
        roles = {"ignore": ["1"]}
    assert (name in train(table, **roles).features) == kept
