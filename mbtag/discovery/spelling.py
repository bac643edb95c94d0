"""Words as runs of letters: what `morphs` and `compounds` learn from, cut, and write back."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from mbtag.base.arrays import F32, I32, I64, U8, Array, offsets_of, owners_of, ranges
from mbtag.base.cells import column_of_strings
from mbtag.base.errors import DataError, UsageError
from mbtag.base.notations import CUT
from mbtag.base.symbols import Column, Symbols, distinct, gather
from mbtag.features.letters import DIGIT, KIND, LOWER, MARK, OTHER, character_table

LONGEST_RUN = 64  # a longer run of letters is no word, so it is neither learnt from nor cut
N_FUNCTION_WORDS = 100  # in any language, about this many of the commonest tokens do the grammar

_LARGEST = 1e30


class Cuts(NamedTuple):
    """Places at which runs could be cut, in order."""

    runs: I32  # [cut] the run that holds it
    at: I64  # [cut] the letter after it


class Runs(NamedTuple):
    """Stretches of letters in lower case. Run i is `codes[starts[i]:ends[i]]`.

    Anything else ends a run, so `well-known` has two and `1990` none.
    """

    codes: I32  # [character] its code point
    data: U8  # the same characters in UTF-8
    places: I64  # [character + 1] where it starts in `data`
    starts: I64
    ends: I64

    @staticmethod
    def of(words: Symbols) -> "Runs":
        table = character_table(words.data)
        written = np.frombuffer(words.data.tobytes().decode().encode("utf-32-le"), np.int32)
        codes, kinds = table[written, LOWER], table[written, KIND]
        data = np.frombuffer(codes.tobytes().decode("utf-32-le").encode(), np.uint8)
        is_letter = (kinds != DIGIT) & (kinds != OTHER)
        # [character + 1] whether it goes on with the run of the character before it.
        continues = np.append(is_letter, False) & np.append(False, is_letter)
        continues[_character_offsets(words)] = False
        starts = np.flatnonzero(is_letter & ~continues[:-1])
        ends = np.flatnonzero(is_letter & ~continues[1:]) + 1
        kept = ends - starts <= LONGEST_RUN
        return Runs(codes, data, _character_places(data), starts[kept], ends[kept])

    def between(self, starts: I64, ends: I64) -> "Runs":
        """Other stretches of the same characters."""
        return self._replace(starts=starts, ends=ends)

    def take(self, some: Array) -> "Runs":
        return self.between(self.starts[some], self.ends[some])

    def strings(self) -> Symbols:
        return gather(self.data, self.places[self.starts], self.places[self.ends])

    def cuts(self, shortest: int = 1) -> Cuts:
        """Every cut that leaves `shortest` characters on each side and no accent on its own."""
        n_cuts = np.maximum(self.ends - self.starts - 2 * shortest + 1, 0)
        at = ranges(self.starts + shortest, n_cuts)
        kept = character_table(self.data)[self.codes[at], KIND] != MARK
        return Cuts(owners_of(offsets_of(n_cuts))[kept], at[kept])

    def sides(self, cuts: Cuts) -> tuple["Runs", "Runs"]:
        """For each cut, what stands before it in its run and what stands after it."""
        before = self.between(self.starts[cuts.runs], cuts.at)
        return before, self.between(cuts.at, self.ends[cuts.runs])


class Counted(Protocol):
    """Words in NFC and how often they occur: a `RawText` or a `WordCounts`."""

    @property
    def words(self) -> Symbols: ...

    @property
    def frequencies(self) -> Array: ...


def count_runs(*sources: Counted | None) -> tuple[Symbols, F32]:
    """The distinct runs in the sources, and their summed frequencies. The commonest come first."""
    given = [source for source in sources if source is not None]
    words = Symbols.concatenate([source.words for source in given])
    frequencies = np.concatenate([source.frequencies for source in given])
    runs = Runs.of(words)
    if not len(runs.starts):
        raise DataError(f"found no word of 1 to {LONGEST_RUN} letters; the input must be tokenised")
    owners = np.searchsorted(_character_offsets(words), runs.starts, "right") - 1
    ids, types = distinct(runs.strings()).by_spelling()
    counts = np.bincount(ids, frequencies[owners])
    order = np.argsort(-counts, kind="stable")
    return types.take(order), counts[order].astype(np.float32)


def function_word_floor(frequencies: F32) -> float:
    """In what `count_runs` gives, function words are commoner than this. A short list has none."""
    return float(frequencies[min(N_FUNCTION_WORDS, len(frequencies) // 100)])


def with_cuts(words: Column, find_cuts: Callable[[Runs], I64]) -> Column:
    """Each word as it was written, with CUT before the letters that `find_cuts` names."""
    return words.map_types(lambda written: _cut(written, find_cuts))


def _cut(written: Symbols, find_cuts: Callable[[Runs], I64]) -> Symbols:
    # A true cut always follows a letter, so a backslash tells the word's own plus sign from one.
    with_plus = written.holding(written.data == ord(CUT))
    written = written.changed(with_plus, lambda word: word.replace(CUT, f"\\{CUT}"))
    spelled = column_of_strings(written)
    normal = written
    if (normalized := spelled.normalized()) is not spelled:
        normal = normalized.types.take(normalized.ids)
    at = np.sort(find_cuts(Runs.of(normal)))
    if normal is not written:
        at = _same_places(at, normal, written)
    places = _character_places(written.data)[at]
    offsets = written.offsets + np.searchsorted(places, written.offsets)
    return Symbols(np.insert(written.data, places, ord(CUT)), offsets)


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold < _LARGEST:
        raise UsageError(f"the threshold must be a number from 0 up, found {threshold}")


def are_weights(values: F32) -> bool:
    """Whether a model's numbers can be added and multiplied without overflow."""
    return bool(((values >= 0) & (values < _LARGEST)).all())


def _character_places(data: U8) -> I64:
    return np.append(np.flatnonzero((data & 0xC0) != 0x80), len(data))


def _character_offsets(words: Symbols) -> I64:
    return np.searchsorted(_character_places(words.data), words.offsets)


def _same_places(at: I64, normal: Symbols, written: Symbols) -> I64:
    """Carry places over to another normal form. Fully decomposed, both have the same length."""
    return np.searchsorted(_decomposed_offsets(written), _decomposed_offsets(normal)[at])


def _decomposed_offsets(words: Symbols) -> I64:
    codes = np.frombuffer(words.data.tobytes().decode().encode("utf-32-le"), np.int32)
    seen, ids = np.unique(codes, return_inverse=True)
    lengths = [len(unicodedata.normalize("NFD", chr(code))) for code in seen.tolist()]
    return offsets_of(np.array(lengths, np.int64)[ids])
