"""Frequency lists: a word, a tab and a count on each line."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F64
from mbtag.base.errors import DataError
from mbtag.base.files import PathLike
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.sources import read_text

# Rates such as "per million" are counts too. These bounds keep their products finite.
_SMALLEST, _LARGEST = 1e-15, 1e18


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
    """On a line with no tab, the last space does as well."""
    name = "<stdin>" if path == "-" else str(path)
    lines = enumerate(map(str.strip, read_text(path, encoding).split("\n")), 1)
    counts = WordCounts.of(_entry(line, name, number) for number, line in lines if line)
    if not counts.words.size:
        raise DataError("expected lines of word<TAB>count, found no word with a count", name)
    return counts


def _entry(line: str, name: str, number: int) -> tuple[str, float]:
    word, _, text = line.rpartition("\t" if "\t" in line else " ")
    try:
        count = float(text)
    except ValueError:
        count = math.nan
    if not word or "\t" in word or "\r" in word:
        fix = "give each line just those two fields, and end it with a line feed"
    elif count == 0 or _SMALLEST <= count <= _LARGEST:
        return word.strip(), count
    elif word.strip().isdecimal():
        fix = "put the word first"
    elif number == 1:
        fix = "remove the line if it is a header, and name running text without --counts"
    else:
        fix = f"write the count as a plain number from 0 to {_LARGEST:g}"
    raise DataError(f"expected word<TAB>count, found {line[:80]!r}; {fix}", name, number)
