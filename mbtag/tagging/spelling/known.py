"""The words of a corpus, grouped by their lower case and by their letters without accents."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Array, Flags, I64x2, offsets_of
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import MISSING, Index, Symbols, distinct, find
from mbtag.features.casing import (
    LOWER_CASE,
    OTHER_CASE,
    cases_of,
    has_dotless_i,
    lowered,
    without_accents,
)
from mbtag.features.letters import backward, forward

_SHORTEST_PART, _LONGEST_CUT = 4, 12  # letters
_N_TRIGRAMS = 262_139  # a prime


class Groups(NamedTuple):
    """Words with the same key. Each array has one more row, for a key that is MISSING."""

    keys: Index
    group_of: I32  # [word]
    totals: I64  # [group] the tokens of all its words
    commonest: I64  # [group] a word

    @staticmethod
    def of(keys: Symbols, counts: I64) -> "Groups":
        ids, types = distinct(keys)
        order = np.lexsort((-counts, ids))
        return Groups(
            keys=Index.of(types),
            group_of=ids,
            totals=np.bincount(ids, counts, types.size + 1).astype(np.int64),
            commonest=np.append(order[ids[order].searchsorted(np.arange(types.size))], -1),
        )


def longest_parts(index: Index, words: Symbols, at_end: bool = False) -> I32:
    """For each word, the longest shorter key that it starts or ends with, or MISSING."""
    found = np.full(words.size, MISSING, np.int32)
    _find_parts(index, words, at_end, found)
    return found


@kernel
def _find_parts(index: Index, words: Symbols, at_end: bool, found: I32) -> None:
    """Fill `found[word]`, which starts as MISSING."""
    text = words.data
    for i in range(len(found)):
        start, end = words.offsets[i], words.offsets[i + 1]
        for _ in range(_LONGEST_CUT):
            if at_end:
                start = forward(text, start, end, 1)
            else:
                end = backward(text, end, start, 1)
            if found[i] != MISSING or forward(text, start, end, _SHORTEST_PART - 1) == end:
                break
            found[i] = find(index, text, start, end)


class KnownWords:
    """Each part is built when it is first needed, since ordinary text needs few."""

    def __init__(self, words: Symbols, counts: I64) -> None:
        self.words, self.counts, self.dotless = words, counts, has_dotless_i(words)

    @cached_property
    def index(self) -> Index:
        return Index.of(self.words)

    @cached_property
    def by_lower(self) -> Groups:
        return Groups.of(lowered(self.words, self.dotless), self.counts)

    @cached_property
    def case_counts(self) -> I64x2:
        """[group of `by_lower`, case]"""
        counts = np.zeros((len(self.by_lower.totals), 3), np.int64)
        np.add.at(counts, (self.by_lower.group_of, cases_of(self.words)), self.counts)
        return counts

    @cached_property
    def with_inner_capitals(self) -> I64:
        """[group of `by_lower`] its commonest word such as `NATO` or `iPhone`, if it has one."""
        counts = np.where(cases_of(self.words) == OTHER_CASE, self.counts, 0)
        groups = self.by_lower
        return Groups.of(groups.keys.symbols.take(groups.group_of), counts).commonest

    def n_strange_trigrams(self, words: Symbols) -> I64:
        """For each word, its runs of three bytes that no known word in lower case has."""
        is_strange = ~self._has_trigram[_trigrams(words)]
        return np.diff(offsets_of(is_strange)[words.offsets])

    @cached_property
    def _has_trigram(self) -> Flags:
        found = np.zeros(_N_TRIGRAMS, bool)
        found[_trigrams(self.words.take(cases_of(self.words) == LOWER_CASE))] = True
        return found

    @cached_property
    def by_letters(self) -> Groups:
        """Its members are the groups of `by_lower`."""
        return Groups.of(without_accents(self.by_lower.keys.symbols), self.by_lower.totals[:-1])


def _trigrams(words: Symbols) -> I64:
    """A hash for each byte with its two neighbours."""
    data = words.data.astype(np.int64)
    before, after = (shifted(data, words.offsets, n) for n in (-1, 1))
    return (before << 16 | data << 8 | after) % _N_TRIGRAMS


def magnitudes(counts: Array, most: int) -> I64:
    """0 for 0, 1 for 1, 2 for 2 and 3, and so on."""
    return np.minimum(np.frexp(counts)[1], most).astype(np.int64)


def shifted(values: I64, offsets: I64, shift: int) -> I64:
    """For each item, the value of the one `shift` places on in its range, or 0."""
    lengths, places = np.diff(offsets), np.arange(len(values)) + shift
    inside = (places >= offsets[:-1].repeat(lengths)) & (places < offsets[1:].repeat(lengths))
    return np.where(inside, values.take(places, mode="clip"), 0)
