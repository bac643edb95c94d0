"""The `vertical` format of CWB and Sketch Engine: columns, with XML on lines of its own."""

from mbtag.corpus.formats.columns import BOUNDARIES, Columns
from mbtag.corpus.request import Request
from mbtag.corpus.sample import Sample, is_markup

CLOSING_TAGS = ("</s>", "</p>", "</doc>", "</text>")


def reader(sample: Sample, request: Request) -> Columns:
    rows = [row for row in sample.rows if not is_markup(row)]
    return Columns(request, rows, (*CLOSING_TAGS, *BOUNDARIES), markup=True).checked(sample.source)
