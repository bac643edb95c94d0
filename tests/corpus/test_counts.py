import gzip

import pytest

from mbtag.base.errors import DataError
from mbtag.corpus.lists.counts import read_counts

CLEAN = "über\t7\nHà Nội\t2.5\n12\t1\n"


def entries(tmp_path, content, encoding=None):
    path = tmp_path / "words.tsv"
    path.write_bytes(content)
    words, frequencies = read_counts(path, encoding)
    return dict(zip(words.tolist(), frequencies.tolist(), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \n\n").strip(),
        CLEAN.replace("\t7", "  7"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("über\t7", "u\u0308ber\t3\nnever\t0\nüber\t4"),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, content):
    assert entries(tmp_path, content.encode()) == {"über": 7, "Hà Nội": 2.5, "12": 1}


@pytest.mark.parametrize("other", ["7.000", "0.125", "2.5"])
def test_three_decimals_are_decimals_among_their_like(tmp_path, other):
    assert entries(tmp_path, f"owl\t1.200\ncat\t{other}\n".encode())["owl"] == 1.2


def test_compression_and_other_encodings(tmp_path):
    packed = gzip.compress(CLEAN.encode("utf-16"))
    assert entries(tmp_path, packed, "utf-16") == entries(tmp_path, CLEAN.encode())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Wort\tAnzahl\nowl\t3\n", ":1: .*header"),
        ("owl\t3\n\ncat\n", ":3: .*two fields"),
        ("owl\t3\t4\n", ":1: .*two fields"),
        ("owl 1 200\n", ":1: .*two fields"),
        ("owl\t300\ncat\t1.200\n", ":2: .*thousands"),
        ("   3 owl\n", ":1: .*word first"),
        *((f"owl\t3\ncat\t{count}\n", ":2: .*plain number") for count in ("-1", "nan", "1,200")),
        ("owl\t0\n", "no word"),
        ("", "no word"),
    ],
)
def test_a_bad_list_is_refused_with_line_and_fix(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        entries(tmp_path, content.encode())
