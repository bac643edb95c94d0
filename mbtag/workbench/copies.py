"""Where the sentences are that an experiment left out as copies, since an error is in them too."""

from functools import cached_property
from typing import Any

import numpy as np

from mbtag.base.arrays import I64, offsets_of
from mbtag.base.repeats import versions
from mbtag.corpus.reading import Corpus

Row = dict[str, Any]


class Copies:
    def __init__(self, whole: Corpus, kept: I64) -> None:
        """`kept` are the numbers of the sentences that the experiment has."""
        self._whole, self._kept = whole, kept
        self._offsets = offsets_of(np.diff(whole.sentences.offsets)[kept])

    @cached_property
    def _left_out(self) -> dict[int, list[int]]:
        """For the first sentence of each version, its copies that were left out."""
        version = versions(self._whole.sentences)
        firsts = np.unique(version, return_index=True)[1]
        copies: dict[int, list[int]] = {}
        for sentence in np.setdiff1d(np.arange(len(version)), self._kept).tolist():
            copies.setdefault(int(firsts[version[sentence]]), []).append(sentence)
        return copies

    def places(self, token: int) -> list[tuple[str, int]]:
        """The file and the line of each copy of a token, which is counted among the kept ones."""
        number = np.searchsorted(self._offsets, token, side="right") - 1
        starts = self._whole.sentences.offsets[self._left_out.get(int(self._kept[number]), [])]
        return list(map(self._whole.place, (starts + token - self._offsets[number]).tolist()))


def places_of(token: int, copies: Copies | None) -> list[tuple[str, int]]:
    return copies.places(token) if copies else []


def with_copies(rows: list[Row], tokens: I64, copies: Copies | None) -> list[Row]:
    """After the row on each token, the same with `is_copy` and the place of each of its copies."""
    return [
        row | {"file": file, "line": line, "is_copy": i > 0}
        for row, token in zip(rows, tokens.tolist(), strict=True)
        for i, (file, line) in enumerate([(row["file"], row["line"]), *places_of(token, copies)])
    ]
