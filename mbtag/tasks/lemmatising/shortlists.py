"""The likeliest few lemmas of each token."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, F32x2, Flags, I32x2
from mbtag.base.symbols import MISSING, Column, Index, Symbols, gather

WIDTH = 4  # the lemmas that are kept for each token

_DOUBT = 0.1
_MAX_BYTES = 12 << 20  # of the cache, so that memory stays flat
_ROW_BYTES = 80  # besides the text


class Shortlists(NamedTuple):
    """Tokens with the same word and columns mostly share a row."""

    rows: I32  # [token]
    lemmas: I32x2  # [row, rank] ids in `spellings`; MISSING where there are no more
    probabilities: F32x2  # [row, rank]
    is_remembered: Flags  # [row] whether the corpus has the word with this tag
    spellings: Symbols  # not distinct

    def best(self) -> tuple[Column, F32]:
        """Each token's lemma, and its probability."""
        lemmas = Column(self.lemmas[:, 0][self.rows], self.spellings).take(slice(None))
        return lemmas.retyped(lemmas.types), self.probabilities[:, 0][self.rows]

    def in_doubt(self) -> I64:
        """The tokens whose second lemma is likely enough for the context to be asked."""
        return np.flatnonzero((self.probabilities[:, 1] > _DOUBT)[self.rows])

    def with_rows(self, tokens: I64, lemmas: I32x2, probabilities: F32x2) -> "Shortlists":
        """With a row of its own for each of some tokens."""
        rows = self.rows.copy()
        rows[tokens] = len(self.lemmas) + np.arange(len(tokens))
        return self._replace(
            rows=rows,
            lemmas=np.concatenate([self.lemmas, lemmas]),
            probabilities=np.concatenate([self.probabilities, probabilities]),
            is_remembered=np.append(self.is_remembered, self.is_remembered[self.rows[tokens]]),
        )

    def overruled(self, tokens: I64, lemmas: Symbols, probability: float) -> "Shortlists":
        """With one lemma, and no rivals, for each of some tokens."""
        if not len(tokens):
            return self
        ids, probabilities = empty_rows(len(tokens))
        ids[:, 0], probabilities[:, 0] = self.spellings.size + np.arange(len(tokens)), probability
        spellings = Symbols.concatenate([self.spellings, lemmas])
        return self._replace(spellings=spellings).with_rows(tokens, ids, probabilities)


class Ranked(NamedTuple):
    """WIDTH lemmas for each of some words, of which the last may be empty."""

    lemmas: Symbols
    probabilities: F32x2  # [word, rank]

    @staticmethod
    def of(ids: I32x2, probabilities: F32x2, spellings: Symbols) -> "Ranked":
        """`ids[word, rank]` point into `spellings`, or are MISSING."""
        starts, ends = spellings.offsets[ids.ravel()], spellings.offsets[ids.ravel() + 1]
        return Ranked(gather(spellings.data, starts, np.maximum(starts, ends)), probabilities)

    @staticmethod
    def concatenate(parts: Sequence["Ranked"]) -> "Ranked":
        lemmas, probabilities = zip(*parts, strict=True)
        return Ranked(Symbols.concatenate(lemmas), np.concatenate(probabilities))

    def take(self, words: I32 | I64) -> "Ranked":
        ids = words[:, np.newaxis] * WIDTH + np.arange(WIDTH)
        return Ranked(self.lemmas.take(ids.ravel()), self.probabilities[words])


class RankingCache:
    """Keeps the lemmas of new words from batch to batch. It is replaced whole, so needs no lock."""

    def __init__(self) -> None:
        self._kept = Index.of(Symbols.of([])), Ranked.of(*empty_rows(0), Symbols.of([]))

    def of(self, keys: Symbols, rank: Callable[[I64], Ranked]) -> Ranked:
        """`rank` does the work, for the keys with these numbers."""
        index, old = self._kept
        ids = index.find(keys)
        lacking = np.flatnonzero(ids == MISSING)
        new = rank(lacking)
        n_bytes = len(index.symbols.data) + len(old.lemmas.data) + _ROW_BYTES * index.symbols.size
        # Growing copies everything, so it waits for a batch that is worth it.
        if 32 * len(lacking) > index.symbols.size and n_bytes < _MAX_BYTES:
            all_keys = Symbols.concatenate([index.symbols, keys.take(lacking)])
            self._kept = Index.of(all_keys), Ranked.concatenate([old, new])
        places = np.argsort(np.argsort(ids == MISSING, kind="stable"))
        return Ranked.concatenate([old.take(ids[ids != MISSING]), new]).take(places)


def empty_rows(n_rows: int) -> tuple[I32x2, F32x2]:
    return np.full((n_rows, WIDTH), MISSING, np.int32), np.zeros((n_rows, WIDTH), np.float32)
