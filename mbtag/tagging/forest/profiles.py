"""Remember what the first pass made of each word, since it sees nothing but the word."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I32x2
from mbtag.base.parallel import slices
from mbtag.base.symbols import MISSING, Index, Symbols
from mbtag.memory.forest.candidates import Candidates

_MAX_BYTES = 16 << 20  # memory stays flat, and most of any text is among its first words
_MIN_WORDS = 200  # in a smaller batch, the look-up would cost more than it saves
_WORDS_AT_ONCE = 4096  # the first pass takes a kilobyte for each, which should stay in cache


class Profiles(NamedTuple):
    """For each of some word types, its attributes and its candidate tags."""

    table: I32x2  # as in a Window, with the padding's row last
    candidates: Candidates

    @property
    def n_bytes(self) -> int:
        return self.table.nbytes + sum(array.nbytes for array in self.candidates)

    def take(self, types: I32) -> "Profiles":
        return Profiles(self.table.take(np.append(types, -1), axis=0), self.candidates.take(types))

    @staticmethod
    def concatenate(parts: Sequence["Profiles"]) -> "Profiles":
        if len(parts) == 1:
            return parts[0]
        table = np.concatenate([*(part.table[:-1] for part in parts), parts[0].table[-1:]])
        return Profiles(table, Candidates.concatenate([part.candidates for part in parts]))


class ProfileCache:
    """Threads share it without a lock: what it holds is replaced whole, never changed."""

    def __init__(self, profile: Callable[[Symbols, int], Profiles]) -> None:
        self._profile = profile
        self._kept: tuple[int, Index, Profiles] | None = None

    def of(self, words: Symbols, n_best: int) -> Profiles:
        kept = self._kept
        if kept is None or kept[0] != n_best or words.size < _MIN_WORDS:
            profiles = self.afresh(words, n_best)
            self._keep(n_best, words, profiles)
            return profiles
        _, index, old = kept
        ids = index.find(words)
        lacking = ids == MISSING
        new_words = words.take(lacking.nonzero()[0])
        new = self.afresh(new_words, n_best)
        # Growing copies everything, so it waits for a batch that is worth it.
        if 16 * new_words.size > index.symbols.size and old.n_bytes + new.n_bytes < _MAX_BYTES:
            all_words = Symbols.concatenate([index.symbols, new_words])
            self._keep(n_best, all_words, Profiles.concatenate([old, new]))
        places = np.empty(words.size, np.int32)
        places[np.argsort(lacking, kind="stable")] = np.arange(words.size)
        new = Profiles.concatenate([old.take(ids[~lacking]), new])
        return new.take(places)

    def afresh(self, words: Symbols, n_best: int) -> Profiles:
        if words.size < _MIN_WORDS:
            return self._profile(words, n_best)
        parts = []
        for some in slices(words.size, _WORDS_AT_ONCE):
            table, candidates = self._profile(words.take(some), n_best)
            compact = candidates.take(np.arange(some.stop - some.start, dtype=np.int32))
            parts.append(Profiles(table, compact))
        return Profiles.concatenate(parts)

    def _keep(self, n_best: int, words: Symbols, profiles: Profiles) -> None:
        if words.size >= _MIN_WORDS and profiles.n_bytes + len(words.data) < _MAX_BYTES:
            self._kept = n_best, Index.of(words), profiles
