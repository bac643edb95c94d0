"""Strings as arrays. Text is interned once, at the edge, and travels on as integer ids."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, U8, Array, Flags, I64x2, are_offsets, are_within, offsets_of
from mbtag.base.errors import DataError, require
from mbtag.base.jit.intrinsics import eight_bytes, prefetch, unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.base.parallel import slices

MISSING = -1  # the id of a label that is absent, or of a string that an index lacks

_MIXER = -0x61C8864680B583EB  # 2**64 over the golden ratio
_TYPES_AT_ONCE = 4096
_AHEAD = 16  # look-ups in flight, so that their cache misses overlap


class Symbols(NamedTuple):
    """A list of strings: string i is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`."""

    data: U8
    offsets: I64

    @staticmethod
    def of(strings: Iterable[str]) -> "Symbols":
        try:
            encoded = [string.encode() for string in strings]
        except UnicodeEncodeError as error:
            raise DataError(f"{error.object!r} is not valid Unicode") from None
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return Symbols(np.frombuffer(b"".join(encoded), np.uint8), offsets_of(lengths))

    @staticmethod
    def concatenate(parts: Sequence["Symbols"]) -> "Symbols":
        data = np.concatenate([part.data for part in parts])
        return Symbols(data, offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def at(self, i: int) -> str:
        return self.data[self.offsets[i] : self.offsets[i + 1]].tobytes().decode()

    def tolist(self) -> list[str]:
        data = self.data.tobytes()
        return [data[start:end].decode() for start, end in pairwise(self.offsets.tolist())]

    def take(self, ids: Array | slice) -> "Symbols":
        return gather(self.data, self.offsets[:-1][ids], self.offsets[1:][ids])

    def byte_order(self) -> I64:
        """The ids that sort the strings."""
        data = self.data.tobytes()
        keys = [data[start:end] for start, end in pairwise(self.offsets.tolist())]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)

    def holding(self, marked: Flags) -> I64:
        """The ids of the strings that have one of the marked bytes of `data`."""
        owners = np.searchsorted(self.offsets, np.flatnonzero(marked), side="right") - 1
        return owners[np.diff(owners, prepend=-1) > 0]

    def changed(self, ids: I64, change: Callable[[str], str]) -> "Symbols":
        """With `change` applied to some strings. Only those go through Python."""
        if not len(ids):
            return self
        places = np.arange(self.size)
        places[ids] = self.size + np.arange(len(ids))
        spellings = Symbols.of(map(change, self.take(ids).tolist()))
        return Symbols.concatenate([self, spellings]).take(places)

    def check(self) -> None:
        require(are_offsets(self.offsets, len(self.data)), "string offsets")
        starts = self.offsets[self.offsets < len(self.data)]
        require(((self.data[starts] & 0xC0) != 0x80).all(), "string offsets")
        self.data.tobytes().decode()


class Column(NamedTuple):
    """A string for each token: `ids` point into `types`, or are MISSING.

    What readers and `Column.of` give has distinct types, in order of first appearance.
    """

    ids: I32
    types: Symbols

    @staticmethod
    def of(strings: Iterable[str | None]) -> "Column":
        """The column of some Python strings. None is MISSING."""
        seen: dict[str, int] = {}
        ids = [MISSING if s is None else seen.setdefault(s, len(seen)) for s in strings]
        return Column(np.array(ids, np.int32), Symbols.of(seen))

    @staticmethod
    def concatenate(parts: Sequence["Column"]) -> "Column":
        merged = distinct(Symbols.concatenate([part.types for part in parts]))
        starts = offsets_of([part.types.size for part in parts])
        ids = [
            part.mapped(merged.ids[start:end])
            for part, (start, end) in zip(parts, pairwise(starts), strict=True)
        ]
        return Column(np.concatenate(ids), merged.types)

    def mapped(self, values: I32) -> I32:
        """For each token, `values[its type]`. MISSING stays MISSING."""
        return np.append(values, np.int32(MISSING))[self.ids]

    def retyped(self, types: Symbols) -> "Column":
        """The column with type i spelled as `types[i]`. Types that become equal are merged."""
        merged = distinct(types)
        return Column(self.mapped(merged.ids), merged.types)

    def normalized(self) -> "Column":
        """The column in Unicode's NFC, the form in which models hold words."""
        data = self.types.data
        # Text below U+0300 is always normalised, and its bytes are below 0xCC.
        if data.max(initial=0) < 0xCC:
            return self
        doubtful = self.types.holding(data >= 0xCC)
        words = self.types.take(doubtful)
        # Any piece of a normalised string is normalised, so one test covers all types.
        if unicodedata.is_normalized("NFC", words.data.tobytes().decode()):
            return self
        return self.retyped(self.types.changed(doubtful, partial(unicodedata.normalize, "NFC")))

    def map_types(self, function: Callable[[Symbols], Symbols]) -> "Column":
        """`retyped(function(types))`, for a few thousand types at a time, to keep memory flat."""
        parts = [
            function(self.types.take(some)) for some in slices(self.types.size, _TYPES_AT_ONCE)
        ]
        return self.retyped(Symbols.concatenate(parts)) if parts else self

    def lowered(self) -> "Column":
        return self.retyped(Symbols.of(word.lower() for word in self.types.tolist()))

    def take(self, tokens: Array | slice) -> "Column":
        """Some of the tokens, with only their own types, in order of first appearance."""
        ids = np.array(self.ids[tokens], np.int32)
        old_ids = np.empty(min(len(ids), self.types.size), np.int32)
        n_types = _renumber(ids, np.full(self.types.size, MISSING, np.int32), old_ids)
        return Column(ids, self.types.take(old_ids[:n_types]))

    def frequencies(self) -> I64:
        """How often each type occurs."""
        return np.bincount(self.ids + 1, minlength=self.types.size + 1)[1:]

    def by_frequency(self) -> "Column":
        """The same column with its types renumbered, commonest first. Ties are in byte order."""
        column = self.by_spelling()
        return column._reordered(np.argsort(-column.frequencies(), kind="stable"))

    def by_spelling(self) -> "Column":
        """The same column with its types in byte order.

        Strings that go into a model need this: in the order of the corpus they spell it out.
        """
        return self._reordered(self.types.byte_order())

    def _reordered(self, order: I64) -> "Column":
        return Column(self.mapped(np.argsort(order).astype(np.int32)), self.types.take(order))

    def tolist(self, missing: str = "_") -> list[str]:
        return np.array([*self.types.tolist(), missing], object)[self.ids].tolist()

    def check(self) -> None:
        require(are_within(self.ids, self.types.size, MISSING), "string ids")


class Index(NamedTuple):
    """A hash table over distinct strings. It is built on loading, so files freeze no hash.

    `slots` has a power of two of items, at least half of them 0. The others hold 32 bits of a
    string's hash above its id plus one.
    """

    symbols: Symbols
    slots: I64

    @staticmethod
    def of(symbols: Symbols) -> "Index":
        index = Index(symbols, np.zeros(_n_slots(symbols.size), np.int64))
        _fill(index)
        return index

    def find(self, strings: Symbols) -> I32:
        """The id of each string, or MISSING."""
        ids = np.empty(strings.size, np.int32)
        find_all(self, strings, ids)
        return ids


def intern(data: U8, starts: I64, ends: I64) -> Column:
    """The column whose token i is `data[starts[i]:ends[i]]`. A negative start is MISSING."""
    ids = np.empty(len(starts), np.int32)
    firsts = np.empty(len(starts), np.int64)
    # Running text has few types, and a table that is no larger than it must be stays in cache.
    capacity, n_types = min(len(starts), 1 << 15), -1
    while n_types < 0:
        slots = np.zeros((_n_slots(capacity), 2), np.int64)
        n_types = _intern(data, starts, ends, slots, ids, firsts)
        capacity = min(len(starts), 8 * capacity)
    firsts = firsts[:n_types]
    return Column(ids, gather(data, starts[firsts], ends[firsts]))


def distinct(strings: Symbols) -> Column:
    """A list of strings as a column."""
    return intern(strings.data, strings.offsets[:-1], strings.offsets[1:])


def gather(data: U8, starts: I64, ends: I64) -> Symbols:
    """The strings `data[starts[i]:ends[i]]`."""
    offsets = offsets_of(ends - starts)
    symbols = Symbols(np.empty(offsets[-1], np.uint8), offsets)
    _gather(data, starts, symbols)
    return symbols


def _n_slots(n_strings: int) -> int:
    return 2 << max(n_strings - 1, 1).bit_length()


def _piece(data: U8, start: int, end: int) -> int:
    """The first eight bytes of `data[start:end]` as an integer, padded with zeros."""
    if start + 8 <= len(data):
        bits = 4 * min(end - start, 8)
        return eight_bytes(data, start) & (((1 << bits) << bits) - 1)
    piece = 0
    for i in range(end - start):
        piece |= widen(data[start + i]) << (8 * i)
    return piece


def hash_of(data: U8, start: int, end: int) -> int:
    """A 31-bit hash of `data[start:end]`."""
    state = (_piece(data, start, end) ^ ((end - start) << 59)) * _MIXER
    for at in range(start + 8, end, 8):
        state = (state ^ (state >> 32) ^ _piece(data, at, end)) * _MIXER
    return (((state ^ (state >> 32)) * _MIXER) >> 32) & 0x7FFFFFFF


def _equal(data: U8, start: int, end: int, other: U8, other_start: int, other_end: int) -> bool:
    if end - start != other_end - other_start:
        return False
    difference = _piece(data, start, end) ^ _piece(other, other_start, other_end)
    for i in range(8, end - start, 8):
        difference |= _piece(data, start + i, end) ^ _piece(other, other_start + i, other_end)
    return difference == 0


def _probe(
    slots: I64, code: int, known: U8, starts: I64, ends: I64, data: U8, start: int, end: int
) -> int:
    """The slot that holds `data[start:end]`, or the free one where it belongs."""
    slot = code & (len(slots) - 1)
    while slots[slot] != 0:
        if slots[slot] >> 32 == code:
            i = (slots[slot] & 0xFFFFFFFF) - 1
            if _equal(data, start, end, known, starts[i], ends[i]):
                break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


def _insert(slots: I64, code: int, i: int) -> None:
    slot = code & (len(slots) - 1)
    while slots[slot] != 0:
        slot = (slot + 1) & (len(slots) - 1)
    slots[slot] = (code << 32) | (i + 1)


def _find_hashed(index: Index, code: int, data: U8, start: int, end: int) -> int:
    known, offsets = index.symbols
    slot = _probe(index.slots, code, known, offsets, offsets[1:], data, start, end)
    return (index.slots[slot] & 0xFFFFFFFF) - 1


def find(index: Index, data: U8, start: int, end: int) -> int:
    """The id of `data[start:end]`, or MISSING. For use in kernels."""
    return _find_hashed(index, hash_of(data, start, end), data, start, end)


@kernel
def find_all(index: Index, strings: Symbols, ids: I32) -> None:
    """Set `ids[i]` to the number of string i in the index, or MISSING.

    Each hash waits in `ids` for a few strings, while its slot is fetched into the cache.
    """
    data, offsets = strings
    for i in range(len(ids) + _AHEAD):
        if i < len(ids):
            ids[i] = hash_of(data, offsets[i], offsets[i + 1])
            prefetch(index.slots, ids[i] & (len(index.slots) - 1))
        j = i - _AHEAD
        if j >= 0:
            ids[j] = _find_hashed(index, widen(ids[j]), data, offsets[j], offsets[j + 1])


@kernel
def _fill(index: Index) -> None:
    """Put each of the index's strings into its slots, which start empty."""
    data, offsets = index.symbols
    for i in range(len(offsets) - 1):
        _insert(index.slots, hash_of(data, offsets[i], offsets[i + 1]), i)


@kernel
def _intern(data: U8, starts: I64, ends: I64, slots: I64x2, ids: I32, firsts: I64) -> int:
    """Returns the number of types, or -1 if `slots` became too full.

    A slot holds a type's first eight bytes, then its length above its id plus one. So most
    tokens are recognised without a look at the text of their type.
    """
    n_types, mask = 0, len(slots) - 1
    for token in range(len(ids)):
        if starts[token] >= 0:
            ids[token] = hash_of(data, starts[token], ends[token]) & mask
    for token in range(len(ids)):
        if token + _AHEAD < len(ids):
            prefetch(slots, ids[token + _AHEAD])
        start, end, slot = starts[token], ends[token], unsigned(ids[token])
        if start < 0:
            ids[token] = MISSING
            continue
        piece, length = _piece(data, start, end), end - start
        while slots[slot, 1] != 0:
            if slots[slot, 0] == piece and slots[slot, 1] >> 32 == length:
                if length <= 8:
                    break
                first = firsts[(slots[slot, 1] & 0xFFFFFFFF) - 1]
                if _equal(data, start + 8, end, data, starts[first] + 8, ends[first]):
                    break
            slot = unsigned((widen(slot) + 1) & mask)
        if slots[slot, 1] == 0:
            if 2 * n_types > mask:
                return -1
            firsts[n_types] = token
            n_types += 1
            slots[slot, 0], slots[slot, 1] = piece, (length << 32) | n_types
        ids[token] = (slots[slot, 1] & 0xFFFFFFFF) - 1
    return n_types


def copy_bytes(source: U8, start: int, end: int, target: U8, at: int) -> int:
    """Copy `source[start:end]` to `target[at:]` and return where it ends. For use in kernels."""
    for i in range(end - start):
        target[unsigned(at + i)] = source[unsigned(start + i)]
    return at + end - start


@kernel
def _gather(data: U8, starts: I64, symbols: Symbols) -> None:
    """Copy string i of `symbols`, whose offsets are set, from `data` at `starts[i]`."""
    offsets = symbols.offsets
    for i in range(len(starts)):
        end = starts[i] + offsets[i + 1] - offsets[i]
        copy_bytes(data, starts[i], end, symbols.data, offsets[i])


@kernel
def _renumber(ids: I32, new_ids: I32, old_ids: I32) -> int:
    """Number the types in `ids` in order of appearance, in place, and return how many there are.

    `new_ids[old]`, which starts as MISSING, and `old_ids[new]` get the mapping.
    """
    n_types = 0
    for token in range(len(ids)):
        old = ids[token]
        if old != MISSING:
            if new_ids[old] == MISSING:
                new_ids[old], old_ids[n_types] = n_types, old
                n_types += 1
            ids[token] = new_ids[old]
    return n_types
