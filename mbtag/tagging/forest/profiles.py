"""Remember what the first pass made of each word, since it sees nothing but the word."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I32x2
from mbtag.base.symbols import MISSING, Index, Symbols
from mbtag.memory.forest.election import Candidates

_MOST_WORDS = 70_000  # memory stays flat, and most of any text is among its first words
_FEWEST_WORDS = 200  # in a smaller batch, the look-up would cost more than it saves
_MOST_BYTES = 4_000_000


class Profiles(NamedTuple):
    """For each of some word types, its attributes and the tags nominated for it."""

    table: I32x2  # as in a Window, with the padding's row last
    candidates: Candidates

    def take(self, types: I32) -> "Profiles":
        return Profiles(self.table.take(np.append(types, -1), axis=0), self.candidates.take(types))

    def followed_by(self, other: "Profiles") -> "Profiles":
        table = np.concatenate([self.table[:-1], other.table])
        return Profiles(table, Candidates.concatenate([self.candidates, other.candidates]))


class ProfileCache:
    """Threads share it without a lock: what it holds is replaced whole, never changed."""

    def __init__(self, profile: Callable[[Symbols, int], Profiles]) -> None:
        self._profile = profile
        self._kept: tuple[int, Index, Profiles] | None = None

    def of(self, words: Symbols, n_best: int) -> Profiles:
        kept = self._kept
        if kept is None or kept[0] != n_best or words.size < _FEWEST_WORDS:
            profiles = self._profile(words, n_best)
            self._keep(n_best, words, profiles)
            return profiles
        _, index, old = kept
        ids = index.find(words)
        lacking = ids == MISSING
        new_words = words.take(lacking.nonzero()[0])
        new = self._profile(new_words, n_best)
        # Growing copies everything, so it waits for a batch that is worth it.
        if index.symbols.size < _MOST_WORDS and 16 * new_words.size > index.symbols.size:
            all_words = Symbols.concatenate([index.symbols, new_words])
            self._keep(n_best, all_words, old.followed_by(new))
        places = np.empty(words.size, np.int32)
        places[np.argsort(lacking, kind="stable")] = np.arange(words.size)
        return old.take(ids[~lacking]).followed_by(new).take(places)

    def _keep(self, n_best: int, words: Symbols, profiles: Profiles) -> None:
        if _FEWEST_WORDS <= words.size < 2 * _MOST_WORDS and len(words.data) < _MOST_BYTES:
            self._kept = n_best, Index.of(words), profiles
