"""TiMBL's instance files: C4.5, Columns, Tabbed and ARFF."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F64
from mbtag.base.errors import DataError
from mbtag.base.symbols import Column
from mbtag.tables.scanner import (
    BadLine,
    RowLayout,
    ScannedTable,
    TableText,
    first_empty,
    respelled,
    scan,
)

SEPARATORS = {"C4.5": ",", "Columns": " ", "Tabbed": "\t", "ARFF": ","}


class Instances(NamedTuple):
    features: list[Column]
    classes: Column
    numbers: F64 | None  # what follows each line: an exemplar weight or a count
    format: str

    @staticmethod
    def concatenate(parts: Sequence["Instances"]) -> "Instances":
        features, classes, numbers, formats = zip(*parts, strict=True)
        return Instances(
            features=list(map(Column.concatenate, zip(*features, strict=True))),
            classes=Column.concatenate(classes),
            numbers=None if numbers[0] is None else np.concatenate(numbers),
            format=formats[0],
        )

    def take(self, span: slice) -> "Instances":
        numbers = None if self.numbers is None else self.numbers[span]
        features = [column.take(span) for column in self.features]
        return self._replace(features=features, classes=self.classes.take(span), numbers=numbers)


def read_instances(
    file: TableText,
    format: str | None = None,
    target: int | None = None,
    numbered: bool = False,
    n_features: int | None = None,
) -> Instances:
    """The class is field `target`, from 1, or else the last. The first line decides the rest."""
    if format == "ARFF":
        file = _without_arff_header(file)
    first = re.match(rb"(?:\xef\xbb\xbf)?\s*([^\r\n]*)", file.text)
    whole = first[1].strip() if first else b""
    line = whole.rsplit(None, 1)[0] if numbered and whole else whole
    if not line and n_features is None:
        raise DataError("expected a case on each line, found none", file.name)
    format = format or (_detect(line, file.name) if line else "C4.5")
    separator = SEPARATORS[format].encode()
    found, with_number = (len(text.split(separator.strip(b" ") or None)) for text in (line, whole))
    n_fields = found if n_features is None else n_features + 1
    if n_fields < 2 or (target or 1) > n_fields:
        wanted = f"a class in field {target}" if target else "features and a class"
        message = f"expected {wanted}, found {n_fields} field(s) in the {format} format"
        raise DataError(f"{message}; is -F right?", file.name, 1)
    layout = RowLayout(
        n_fields=n_fields + with_number - found, separator=separator[0], trimmed=format != "Tabbed"
    )
    table = _scanned(file, layout, format)
    columns, numbers = table.columns, None
    if numbered:
        columns, numbers = _split_numbers(table, with_number > found)
    if format != "Columns":
        dot = "" if format == "Tabbed" else "."
        columns[-1] = respelled(columns[-1], lambda text: text.rstrip().removesuffix(dot).rstrip())
    if empty := first_empty(columns):
        message = f"field {empty[0] + 1} is empty; write ? for no value, or use `mbtag classify`"
        raise table.refuse(columns[empty[0]], empty[1], message)
    classes = columns.pop((target or 0) - 1)
    return Instances(features=columns, classes=classes, numbers=numbers, format=format)


def _detect(line: bytes, name: str) -> str:
    n_commas, n_gaps = line.count(b","), len(line.split()) - 1
    if not n_commas and not n_gaps:
        message = "found neither commas nor blanks between values, as in the Compact format"
        raise DataError(f"{message}, which is not supported; separate the values", name, 1)
    return "C4.5" if n_commas >= n_gaps else "Columns"


def _scanned(file: TableText, layout: RowLayout, format: str) -> ScannedTable:
    try:
        return scan(file, layout)
    except BadLine as bad:
        raise file.error(
            f"expected {layout.n_fields} fields in the {format} format, found {bad.n_found}; "
            "every line needs all features and a class (? will do), and -F names another format",
            bad.at,
        ) from None


def _without_arff_header(file: TableText) -> TableText:
    """Lines are emptied, not removed, so that errors name the right one."""
    mark = re.search(rb"(?im)^[ \t]*@data\b.*", file.text)
    if not mark:
        raise DataError("expected a line @data, as in the ARFF format; is -F right?", file.name)
    body = re.sub(rb"(?m)^[ \t]*%.*", b"", file.text[mark.end() :])
    return file._replace(text=b"\n" * file.text.count(b"\n", 0, mark.end()) + body)


def _split_numbers(table: ScannedTable, has_own_field: bool) -> tuple[list[Column], F64]:
    *columns, last = table.columns
    n_words = 1 if has_own_field else 2
    numbers = []
    for value, text in enumerate(last.types.tolist()):
        words = text.rsplit(None, 1)
        try:
            numbers.append(float(words[-1]) if len(words) == n_words else math.nan)
        except ValueError:
            numbers.append(math.nan)
        if not 0 <= numbers[-1] < 2**31:
            message = f"expected the line to end in a weight or count, found {text!r}"
            raise table.refuse(last, value, f"{message}; with -s1 test lines need none")
    if not has_own_field:
        columns.append(respelled(last, lambda text: text.rsplit(None, 1)[0]))
    return columns, np.array(numbers, np.float64)[last.ids]
