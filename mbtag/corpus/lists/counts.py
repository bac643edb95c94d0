"""Frequency lists: a word, a tab and a count on each line."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F64
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike, name_of
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.headings import WORD
from mbtag.corpus.lists.sheets import COUNT, as_plain_list
from mbtag.corpus.sample import FileStart
from mbtag.corpus.sources import LineSource, read_text

# Rates such as "per million" are counts too. These bounds keep their products finite.
_SMALLEST, _LARGEST = 1e-15, 1e18

_COUNTED = re.compile(r"(\S+)[ \t]+[0-9][0-9.]*")

# The last field of a line: one like 1.200, a whole number, and one that can only have decimals.
_THOUSANDS = re.compile(r"[ \t]([1-9]\d{0,2}\.\d{3})[ \t]*$", re.MULTILINE)
_WHOLE = re.compile(r"[ \t]\d+[ \t]*$", re.MULTILINE)
_DECIMAL = re.compile(r"(\.(\d{1,2}|\d{4,})|[ \t]0\.\d+)[ \t]*$", re.MULTILINE)


class WordCounts(NamedTuple):
    """Distinct words in NFC, each with a frequency above 0."""

    words: Symbols
    frequencies: F64

    @staticmethod
    def of(entries: Iterable[tuple[str, float]]) -> "WordCounts":
        """The counts of a word that comes twice add up."""
        seen = [entry for entry in entries if entry[1] > 0]
        ids, words = Column.of(word for word, _ in seen).normalized()
        return WordCounts(words, np.bincount(ids, [count for _, count in seen], words.size))


def read_counts(path: PathLike, encoding: str | None = None) -> WordCounts:
    """On a line with no tab, spaces do as well."""
    name = name_of(path)
    text = as_plain_list(read_text(path, encoding), name, (WORD, COUNT))
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    counts = WordCounts.of(_entry(line, name, number) for number, line in lines if line)
    if not counts.words.size:
        raise DataError("expected lines of word<TAB>count, found no word with a count", name)
    if (point := _THOUSANDS.search(text)) and _WHOLE.search(text) and not _DECIMAL.search(text):
        message = f"{point[1]} could have a decimal point or a thousands mark; remove the marks"
        line = text.count("\n", 0, point.start()) + 1
        raise DataError(f"{message}, or give every count decimals", name, line)
    return counts


def count_list_among(texts: Sequence[PathLike], encoding: str | None = None) -> PathLike | None:
    """The list of counts that was named in place of a text, if any."""
    found = next((text for text in texts if is_count_list(text, encoding)), None)
    if found is not None and len(texts) > 1:
        raise UsageError(f"{found} is a list of counts; name it with --counts")
    return found


def is_count_list(path: PathLike, encoding: str | None = None) -> bool:
    """Whether a file begins with distinct words and their counts. A pipe cannot be read twice."""
    if not Path(path).is_file():
        return False
    with closing(LineSource(path, encoding)) as source:
        lines = FileStart(source.read(), source.name, ended=False).lines
    with suppress(DataError):
        lines = as_plain_list("\n".join(lines), source.name, (WORD, COUNT)).strip().split("\n")
    words = {match[1] for match in map(_COUNTED.fullmatch, lines) if match}
    return len(lines) > 1 and all(lines) and len(words) >= 0.9 * len(lines)


def _entry(line: str, name: str, number: int) -> tuple[str, float]:
    # Unlike in `delimited`, each line has its own separator, and any Unicode space can be one.
    *words, text = line.split("\t" if "\t" in line else None)
    try:
        count = float(text)
    except ValueError:
        count = math.nan
    if len(words) != 1:
        fix = "give each line just those two fields, and name running text without --counts"
    elif count == 0 or _SMALLEST <= count <= _LARGEST:
        return words[0].strip(), count
    elif words[0].strip().isdecimal():
        fix = "put the word first"
    else:
        fix = f"write the count as a plain number from 0 to {_LARGEST:g}"
        if number == 1:
            fix += ", or remove the line if it is a header"
    raise DataError(f"expected word<TAB>count, found {line[:80]!r}; {fix}", name, number)
