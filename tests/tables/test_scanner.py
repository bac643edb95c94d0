"""The table scanner against Python's own splitting and `csv`."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mbtag.tables import scanner as table
from mbtag.tables.scanner import BadLine, RowLayout, TableText, scan


def rows_of(columns):
    return list(map(list, zip(*(column.tolist() for column in columns), strict=True)))


@given(
    st.text("ab,, \t\r\n\né!", max_size=40).map(lambda text: text + "\n"),
    st.sampled_from(", \t"),
    st.integers(1, 3),
    st.booleans(),
)
def test_plain_lines_split_as_in_python(text, separator, n_fields, ends_open):
    text = "\n" + (text[:-1] if ends_open else text)
    lines = text.split("\n")
    if separator == " ":
        cells = [line.replace("\t", " ").split(" ") for line in lines]
        rows = [[cell.strip("\r") for cell in row if cell.strip("\r")] for row in cells]
    else:
        rows = [[cell.strip(" \t\r") for cell in line.split(separator)] for line in lines]
    rows = [row for row in rows if any(row)]
    file, layout = TableText(text.encode(), "t"), RowLayout(n_fields, ord(separator))
    if bad := [len(row) for row in rows if len(row) != n_fields]:
        with pytest.raises(BadLine) as fault:
            scan(file, layout)
        assert fault.value.n_found == bad[0]
    else:
        assert rows_of(scan(file, layout).columns) == rows


@given(st.lists(st.lists(st.text('ab,"\né', max_size=4), min_size=3, max_size=3), min_size=1))
def test_quoted_cells_are_found_where_csv_put_them(rows):
    written = io.StringIO()
    csv.writer(written).writerows(rows)
    found = scan(TableText(written.getvalue().encode(), "t"), RowLayout(3, ord(","), quoted=True))
    expected = [
        ['"' + cell.replace('"', '""') + '"' if '"' in cell else cell for cell in row]
        for row in rows
        if any(row)
    ]
    assert rows_of(found.columns) == expected


def test_pieces_leave_no_trace(monkeypatch):
    rows = [[str(i % 13), "x" * (i % 3 + 1), str(i)] for i in range(300)]
    text = "".join(" ".join(row) + "\r\n" * (i % 4 + 1) for i, row in enumerate(rows)).encode()
    monkeypatch.setattr(table, "_PIECE", 50)
    found = scan(TableText(text, "t"), RowLayout(3, ord(" ")))
    assert rows_of(found.columns) == rows
    assert found.columns[0].types.tolist() == list(map(str, range(13)))
    assert all(text[:end].endswith(b" %d" % i) for i, end in enumerate(found.ends))
