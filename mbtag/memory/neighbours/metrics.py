"""How far apart two different values of a feature are."""

import math
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from mbtag.base.arrays import F64, I32, I64, U32, offsets_of
from mbtag.base.jit.intrinsics import widen
from mbtag.base.symbols import Symbols
from mbtag.memory.neighbours.learner import SPELLED, Metric
from mbtag.memory.trie import Trie

METRICS = get_args(Metric)
OVERLAP, MVDM, JEFFREY, JENSEN_SHANNON, NUMERIC, LEVENSHTEIN, DICE, IGNORE = range(len(METRICS))


def numbers_of(spellings: Symbols) -> F64:
    """Each string as a number, or NaN if it is not a finite one."""
    numbers = np.array([_number(text) for text in spellings.tolist()], np.float64)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _number(text: str) -> float:
    try:
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan


class Texts(NamedTuple):
    """What values say, for the SPELLED metrics. Value v at a level is text `starts[level] + v`."""

    starts: I64  # [level + 1]
    numbers: F64  # [text]
    offsets: I64  # [text + 1] its range in `letters`
    letters: U32

    @staticmethod
    def of(metrics: Sequence[str], spellings: Sequence[Symbols | None]) -> "Texts":
        """From the metric and the spellings of each level."""
        nothing = Symbols.of([])
        parts = [
            some if some is not None and metric in SPELLED else nothing
            for metric, some in zip(metrics, spellings, strict=True)
        ]
        numbers = [
            numbers_of(some) if metric == "numeric" else np.zeros(some.size)
            for metric, some in zip(metrics, parts, strict=True)
        ]
        data, offsets = Symbols.concatenate(parts)
        return Texts(
            offsets_of([some.size for some in parts]),
            np.concatenate(numbers),
            offsets_of((data & 0xC0) != 0x80)[offsets],
            np.frombuffer(data.tobytes().decode().encode("utf-32-le"), np.uint32),
        )

    def scratch(self) -> I32:
        """Room for the three rows of an edit distance."""
        return np.empty(3 * (np.diff(self.offsets).max(initial=0) + 1), np.int32)


def class_difference(metric: int, counts: Trie, totals: I64, a: int, b: int, held: int) -> float:
    """Compare the class shares at two nodes of `counts`. Node `a` lacks a case of class `held`."""
    i, j = widen(counts.entries[a]), widen(counts.entries[b])
    i_end, j_end = counts.entries[a + 1], counts.entries[b + 1]
    total = 0.0
    while i < i_end or j < j_end:
        in_a = j == j_end or (i < i_end and counts.classes[i] <= counts.classes[j])
        in_b = i == i_end or (j < j_end and counts.classes[j] <= counts.classes[i])
        p = q = 0.0
        if in_a:
            p = (counts.counts[i] - (counts.classes[i] == held)) / (totals[a] - (held >= 0))
            i += 1
        if in_b:
            q = counts.counts[j] / totals[b]
            j += 1
        if metric == MVDM or p == 0 or q == 0:
            total += abs(p - q)
        elif metric == JEFFREY:
            total += p * math.log2(p / q) + q * math.log2(q / p)
        else:
            total += p * math.log2(2 * p / (p + q)) + q * math.log2(2 * q / (p + q))
    return total / 2


def text_difference(
    metric: int, texts: Texts, level: int, a: int, b: int, spread: float, scratch: I32
) -> float:
    """Compare two values by their text. `spread` is the range of a numeric feature in training."""
    start = texts.starts[level]
    if min(a, b) < 0 or start + max(a, b) >= texts.starts[level + 1]:
        return 1.0
    a, b = start + a, start + b
    if metric == NUMERIC:
        gap = abs(texts.numbers[a] - texts.numbers[b])
        if gap == 0:
            return 0.0
        return gap / spread if gap > 0 and spread > 0 else 1.0
    one = texts.letters[texts.offsets[a] : texts.offsets[a + 1]]
    other = texts.letters[texts.offsets[b] : texts.offsets[b + 1]]
    if metric == LEVENSHTEIN:
        return float(_edit_distance(one, other, scratch))
    return _dice(one, other)


def _edit_distance(one: U32, other: U32, rows: I32) -> int:
    """As in TiMBL, swapping neighbours is one edit, except for the first two letters."""
    width = len(other) + 1
    older, old, new = 0, width, 2 * width
    for j in range(width):
        rows[new + j] = j
    for i in range(1, len(one) + 1):
        older, old, new = old, new, older
        rows[new] = i
        for j in range(1, width):
            cost = rows[old + j - 1] + (one[i - 1] != other[j - 1])
            cost = min(cost, rows[old + j] + 1, rows[new + j - 1] + 1)
            if i > 2 and j > 2 and one[i - 1] == other[j - 2] and one[i - 2] == other[j - 1]:
                cost = min(cost, rows[older + j - 2] + 1)
            rows[new + j] = cost
    return rows[new + width - 1]


def _dice(one: U32, other: U32) -> float:
    """Dice's distance on sets of bigrams, or of letters if either value has just one."""
    reach = 1 if min(len(one), len(other)) > 1 else 0
    n_grams = n_shared = 0
    for _ in range(2):
        for i in range(len(one) - reach):
            if not _has_gram(one[: i + reach], one[i], one[i + reach], reach):
                n_grams += 1
                n_shared += _has_gram(other, one[i], one[i + reach], reach)
        one, other = other, one
    return 1 - n_shared / n_grams if n_grams else 0.0


def _has_gram(letters: U32, first: int, last: int, reach: int) -> bool:
    found = False
    for i in range(len(letters) - reach):
        found |= (letters[i] == first) & (letters[i + reach] == last)
    return found
