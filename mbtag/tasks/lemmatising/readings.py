"""What is remembered of lemmas: the readings of each form, and the edits that lead to them."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, U8, Flags, are_offsets, are_within, offsets_of
from mbtag.base.errors import require
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.features.casing import cases_of, lowered
from mbtag.tasks.lemmatising.scripts import affixes_of

AT_START = 4

_MAX_EDITS = 24  # that remove the same suffix


class Readings(NamedTuple):
    """Form i has the readings `offsets[i]:offsets[i + 1]`. Each is a case, a tag and a lemma."""

    forms: Symbols  # in lower case and in byte order
    offsets: I64
    cases: U8  # [reading] as in `casing.py`, plus AT_START for a capital that begins a sentence
    tags: I32  # [reading] MISSING stands for any
    lemmas: I32  # [reading]
    counts: I32  # [reading] one with a count of 0 is held out
    spellings: Symbols  # of the lemmas, in byte order

    @staticmethod
    def of(
        words: Column, at_start: Flags, tags: I32, lemmas: Column, dotless: bool
    ) -> tuple["Readings", I64]:
        """The readings of tokens that all have a lemma, and the reading of each token."""
        forms, lemmas = words.retyped(lowered(words.types, dotless)), lemmas.by_spelling()
        forms, cases = forms.by_spelling(), cases_of(words.types)[words.ids]
        cases[at_start] += AT_START
        rows = np.stack([lemmas.ids, tags, cases, forms.ids])
        order = np.lexsort(rows)
        is_first = np.ones(len(order), bool)
        is_first[1:] = np.diff(rows[:, order]).any(axis=0)
        firsts, reading_of = order[is_first], np.empty(len(order), np.int64)
        reading_of[order] = np.cumsum(is_first) - 1
        readings = Readings(
            forms=forms.types,
            offsets=offsets_of(np.bincount(forms.ids[firsts], minlength=forms.types.size)),
            cases=cases[firsts],
            tags=tags[firsts],
            lemmas=lemmas.ids[firsts],
            counts=np.bincount(reading_of).astype(np.int32),
            spellings=lemmas.types,
        )
        return readings, reading_of

    def check(self) -> None:
        n_readings = len(self.counts)
        require(len(self.cases) == len(self.tags) == len(self.lemmas) == n_readings, "readings")
        require(len(self.offsets) == self.forms.size + 1, "readings")
        require(are_offsets(self.offsets, n_readings) and (self.counts > 0).all(), "readings")
        require(are_within(self.lemmas, self.spellings.size), "readings")
        require((np.diff(self.spellings.offsets) > 0).all(), "lemmas")


class IndexedReadings(NamedTuple):
    """Readings as kernels need them, built on loading."""

    readings: Readings
    forms: Index
    lemmas: Index
    n_readings: I32  # [lemma]
    tag_bits: I64  # [lemma] a bit for each of its tags, modulo 63

    @staticmethod
    def of(readings: Readings) -> "IndexedReadings":
        lemmas, tags = readings.lemmas[readings.counts > 0], readings.tags[readings.counts > 0]
        tag_bits = np.zeros(readings.spellings.size, np.int64)
        np.bitwise_or.at(tag_bits, lemmas, np.where(tags == MISSING, -1, np.int64(1) << tags % 63))
        return IndexedReadings(
            readings=readings,
            forms=Index.of(readings.forms),
            lemmas=Index.of(readings.spellings),
            n_readings=np.bincount(lemmas, minlength=len(tag_bits)).astype(np.int32),
            tag_bits=tag_bits,
        )


class Edits(NamedTuple):
    """Edits of forms in lower case. Those in `offsets[i]:offsets[i + 1]` remove suffix i."""

    suffixes: Symbols
    offsets: I64
    old_prefixes: Symbols  # [edit]
    new_prefixes: Symbols  # [edit]
    new_suffixes: Symbols  # [edit]
    counts: I32  # [edit] the readings that have it

    @staticmethod
    def of(readings: Readings, dotless: bool) -> tuple["Edits", I32]:
        """The commonest edits for each suffix, and the edit of each reading or MISSING."""
        forms, lemmas = readings.forms.tolist(), lowered(readings.spellings, dotless).tolist()
        owners = np.repeat(np.arange(len(forms)), np.diff(readings.offsets)).tolist()
        pairs = zip(owners, readings.lemmas.tolist(), strict=True)
        own = [affixes_of(forms[form], lemmas[lemma]) for form, lemma in pairs]
        counts = Counter(own)
        by_suffix: dict[str, list[tuple[str, str, str, str]]] = {}
        for edit, _ in counts.most_common():
            by_suffix.setdefault(edit[2], []).append(edit)
        groups = [by_suffix[suffix][:_MAX_EDITS] for suffix in sorted(by_suffix)]
        numbers = {edit: i for i, edit in enumerate(edit for group in groups for edit in group)}
        edits = Edits(
            suffixes=Symbols.of(sorted(by_suffix)),
            offsets=offsets_of([len(group) for group in groups]),
            old_prefixes=Symbols.of(edit[0] for edit in numbers),
            new_prefixes=Symbols.of(edit[1] for edit in numbers),
            new_suffixes=Symbols.of(edit[3] for edit in numbers),
            counts=np.array([counts[edit] for edit in numbers], np.int32),
        )
        return edits, np.array([numbers.get(edit, MISSING) for edit in own], np.int32)

    def check(self) -> None:
        sizes = {self.old_prefixes.size, self.new_prefixes.size, self.new_suffixes.size}
        require(sizes == {len(self.counts)} and (self.counts > 0).all(), "edits")
        require(len(self.offsets) == self.suffixes.size + 1, "edits")
        require(are_offsets(self.offsets, len(self.counts)), "edits")
