"""The likeliest few lemmas of each token."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, F32x2, Flags, I32x2
from mbtag.base.symbols import MISSING, Column, Symbols

WIDTH = 4  # the lemmas that are kept for each token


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


def empty_rows(n_rows: int) -> tuple[I32x2, F32x2]:
    return np.full((n_rows, WIDTH), MISSING, np.int32), np.zeros((n_rows, WIDTH), np.float32)
