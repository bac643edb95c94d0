"""Numbers as spreadsheets write them: with either decimal mark, groups, units and gaps.

A pattern removes the marks, and `float` reads the rest. Babel's `parse_decimal` cannot stand in:
it refuses `12.5%`, `$3`, `(10.25)` and the Unicode minus, which are all read here.
"""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np

from mbtag.base.symbols import Column, Symbols
from mbtag.tables.spreadsheets import Sheet

_MISSING_MARKS = {"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_MIN_NUMERIC_SHARE = 0.8  # the other cells of such a column are probably mistakes
_SAMPLE_SIZE = 500
_ACCOUNTING = re.compile(r"\((.+)\)|[$€£¥]-(.+)|(.+)-")  # other ways to write a minus


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9][0-9]{{0,2}}(?:[{group}' \xa0\u202f][0-9]{{3}})+|[0-9]*"
    number = rf"({whole})(?:[{decimal}]([0-9]*))?([eE][+-]?[0-9]+)?"
    return re.compile(rf"([+\-\u2212]?)(?:[$€£¥]\s?)?{number}\s?([%$€£¥]?)")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def number_of(text: str, decimal: str) -> str | None:
    """The one spelling that models keep of a number: empty if it is absent, None if it is none."""
    match = _PATTERNS[decimal].fullmatch(text)
    if not match and (negative := _ACCOUNTING.fullmatch(text)):
        match = _PATTERNS[decimal].fullmatch("-" + "".join(negative.groups("")))
    if not match or not (match[2] or match[3]):
        return "" if text.lower() in _MISSING_MARKS else None
    sign, whole, fraction, exponent, unit = match.groups("")
    whole = whole if whole.isdecimal() else re.sub("[^0-9]", "", whole)
    value = float(f"{whole}.{fraction}{exponent}")
    if sign in ("-", "\u2212"):
        value = -value
    if unit == "%":
        value /= 100
    return spelling_of(value) if math.isfinite(value) else None


def spelling_of(number: float) -> str:
    return "" if math.isnan(number) else repr(number + 0.0).removesuffix(".0")


def looks_numeric(column: Column) -> bool:
    """Whether most cells are numbers. Codes such as 007 are not."""
    ids = column.ids[:: max(len(column.ids) // _SAMPLE_SIZE, 1)]
    cells = [text for text in column.types.take(ids).tolist() if text.lower() not in _MISSING_MARKS]
    cells = cells or [text for text in column.types.tolist() if text.lower() not in _MISSING_MARKS]
    if any(re.fullmatch("0[0-9]+", text) for text in cells):
        return False
    n_numbers = sum(any(number_of(text, mark) for mark in _PATTERNS) for text in cells)
    return bool(cells) and n_numbers >= _MIN_NUMERIC_SHARE * len(cells)


def with_numbers(
    sheet: Sheet, features: Sequence[int], numeric: Collection[int]
) -> tuple[list[Column], str]:
    """Some columns, with the numeric ones in plain spelling, and the table's decimal mark."""
    columns = sheet.table.columns
    readings = {i: _readings(sheet, i) for i in features if i in numeric}
    evident = {mark for some in readings.values() if len(some) == 1 for mark in some}
    usual = "," if sheet.separator == ";" else "."
    decimal = sheet.decimal or (min(evident) if len(evident) == 1 else usual)
    result = {}
    for i, some in readings.items():
        if len(some) > 1 and len(evident) != 1 and some["."] != some[","]:
            value = next(v for v, (a, b) in enumerate(zip(*some.values(), strict=True)) if a != b)
            text = columns[i].types.at(value)
            if usual not in text:
                message = f"{text!r} may have a decimal or a thousands mark; say which is the "
                message += "decimal one with --decimal point or --decimal comma"
                raise sheet.table.refuse(columns[i], value, message)
        result[i] = columns[i].retyped(Symbols.of(some.get(decimal, next(iter(some.values())))))
    return [result.get(i, columns[i]) for i in features], decimal


def _readings(sheet: Sheet, i: int) -> dict[str, list[str]]:
    """The column's types as numbers, under each decimal mark that fits them all."""
    column = sheet.table.columns[i]
    texts, readings, faults = column.types.tolist(), {}, []
    has_marks = np.isin(column.types.data, list(b".,")).any()
    marks = sheet.decimal or ".,"
    for mark in marks if has_marks else marks[0]:
        numbers: list[str] = []
        for text in texts:
            if (number := number_of(text, mark)) is None:
                faults.append(len(numbers))
                break
            numbers.append(number)
        else:
            readings[mark] = numbers
    if not readings:
        raise sheet.table.refuse(
            column,
            max(faults),
            f"expected a number like the others in column {sheet.names[i]!r}, found "
            f"{texts[max(faults)][:40]!r}; mend or empty the cell, or train with "
            f"--symbolic {sheet.names[i]!r}",
        )
    return readings if has_marks else dict.fromkeys(marks, readings[marks[0]])
