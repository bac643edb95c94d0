"""Where `mbtag timbl` refuses what TiMBL lets pass, and keeps what TiMBL loses."""

import gzip

import pytest

CASES = "a,b,X\nc,d,Y\na,d,X\n"
ANSWERS = "a,b,X,X\nc,d,Y,Y\na,d,X,X\n"


@pytest.fixture
def timbl(mbtag, tmp_path):
    (tmp_path / "train").write_text(CASES)
    return lambda flags, **options: mbtag("timbl", *flags.split(), cwd=tmp_path, **options)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("-R 3", "-R3"),
        ("--Treeorder=IGO", "--Treeorder"),
        ("-F Sparse", "-F Sparse"),
        ("+v db+p", "+v p"),
        ("-mC", "-mC"),
        ("-t @list", "-t @"),
        ("-t train -o ./train", "also an input"),
        ("-I train", "also an input"),
        ("-W train", "also an input"),
        ("-t train -o x -I x", "both named x"),
    ],
)
def test_bad_usage_is_refused_by_name_and_writes_nothing(timbl, tmp_path, flags, named):
    assert named in timbl(f"-f train {flags}", status=2).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("train", CASES)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b,X\n\nc,Y\n", "test:3: expected 3 fields in the C4.5 format, found 2"),
        (b"a,b,X\nc,,Y\n", "test:2: field 2 is empty"),
        (b"a,b,X\n\xe9,b,X\n", "test:2: expected UTF-8"),
    ],
)
def test_no_line_is_skipped(timbl, tmp_path, content, message):
    (tmp_path / "test").write_bytes(content)
    assert message in timbl("-f train -t test -o out", status=1).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "flags", ["-f train -t /dev/stdin", "-f - -t train -o -", "-f /dev/stdin -t /dev/stdin"]
)
def test_piped_cases_are_all_answered(timbl, flags):
    result = timbl(flags, input=CASES)
    assert result.stdout == ANSWERS
    assert "(3/3)" in result.stderr


def test_files_as_people_save_them(timbl, tmp_path):
    (tmp_path / "train").write_bytes(gzip.compress("\ufeffé,b,X\r\nc,b,Y\r\nc,b,Y".encode()))
    assert timbl("-f train -t -", input="e\u0301,b,?\n").stdout == "e\u0301,b,?,X\n"


def test_long_output_is_in_order_for_any_number_of_threads(timbl):
    cases = "".join(f"{'ac'[i % 2]},{i},?\n" for i in range(40_000))
    expected = "".join(f"{line},{'XY'[i % 2]}\n" for i, line in enumerate(cases.split()))
    for clones in (1, 2):
        answers = timbl(f"-f train -t - -w0 -mO:I2 -a1 --clones={clones}", input=cases).stdout
        assert answers == expected


def test_nothing_to_test_is_no_fault(timbl):
    assert timbl("-f train -t - +vdb+n+cs").stdout == ""


def test_models_that_do_not_fit(timbl, tmp_path):
    timbl("-f train -a1 -I tree")
    assert "add -a1" in timbl("-i tree -t train", status=2).stderr
    (tmp_path / "old").write_text("# Status: complete\n")
    assert "TiMBL's own format" in timbl("-i old -t train", status=1).stderr
