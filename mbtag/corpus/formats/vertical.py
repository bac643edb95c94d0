"""The `vertical` format of CWB and Sketch Engine: columns, with XML on lines of its own."""

import re

from mbtag.base.arrays import U8
from mbtag.base.symbols import Column
from mbtag.corpus.batches import Additions, Batch, changed_types
from mbtag.corpus.delimited import words_of
from mbtag.corpus.formats.columns import BOUNDARIES, Columns, write_token_lines
from mbtag.corpus.protocol import Format
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart, is_markup, usual_width
from mbtag.corpus.xml_text import escape_markup, unescape

_CLOSING_TAGS = ("</s>", "</p>", "</doc>", "</text>")


class Vertical(Columns):
    def values(self, cells: Column) -> Column:
        types = changed_types(cells, b"&", unescape)
        return cells if types is cells.types else cells.retyped(types)

    def _encoded(self, values: Column) -> Column:
        return _escaped(values)


def _reader(sample: FileStart, request: Request) -> Columns:
    rows = [row for row in sample.rows if not is_markup(row)]
    return Vertical(request, rows, (*_CLOSING_TAGS, *BOUNDARIES), markup=True).checked(
        sample.source
    )


def _recognises(sample: FileStart, _: Request) -> bool:
    opened = bool(sample.rows) and re.match(r"<(\?xml|!--|\w+( +[\w:-]+=|>$))", sample.rows[0])
    if not (opened and is_markup(sample.rows[0])) and not set(_CLOSING_TAGS) & set(sample.rows):
        return False
    rows = [row for row in sample.rows if not is_markup(row)]
    return any("\t" in row for row in rows) or usual_width(list(map(words_of, rows)))[0] <= 3


def _escaped(values: Column) -> Column:
    return Column(values.ids, changed_types(values, b"&<", escape_markup))


def _write(batch: Batch, additions: Additions) -> U8:
    words, columns = _escaped(batch.sentences.words), [_escaped(values) for _, values in additions]
    return write_token_lines(batch, words, columns, opening="<s>\n", closing="</s>\n")


FORMAT = Format(
    name="vertical",
    reader=_reader,
    endings=(".vrt", ".vert"),
    recognises=_recognises,
    write=_write,
    can_split=False,
)
