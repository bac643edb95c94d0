"""Similarity vetoes false cuts: a true part of a word is used like the word (Bordag 2005)."""

from collections.abc import Sequence

import numpy as np

from mbtag.base.arrays import Array, Flags
from mbtag.base.symbols import MISSING, Column, distinct
from mbtag.discovery import thesaurus as thesauri
from mbtag.discovery.spelling import Counted, Cuts, Runs
from mbtag.discovery.text import RawText
from mbtag.discovery.thesaurus.model import Thesaurus

_MIN_TOKENS = 200_000  # a smaller text says too little of what is similar
_MIN_COUNT = 20  # of a word, for the same reason
_SIMILAR = 0.0  # the cosine of unrelated words; a higher bar vetoes many true cuts
_N_COMMON = 1000  # such a word is cut only where a part of it is a word in common use
_CLEARLY_SIMILAR = 0.15  # and has this cosine with it
_RAREST_PART = 0.1  # of a common word's frequency


def thesaurus_for(text: Counted, seed: int, given: Thesaurus | None) -> Thesaurus | None:
    """The given thesaurus, or else that of the text if it is running text and large enough."""
    if not isinstance(text, RawText):
        return given
    if text.whole.n_tokens < _MIN_TOKENS:
        return None
    return given or thesauri.discover(text, seed=seed)


def vetoed(thesaurus: Thesaurus, runs: Runs, cuts: Cuts, endings: Sequence[str] = ()) -> Flags:
    """For each cut, whether its word is well known and yet is like neither of its sides.

    A stem need not be a word, so the left side is also tried with each of `endings`.
    """
    words = thesaurus.find(distinct(runs.take(cuts.runs).strings()))
    judged = np.flatnonzero((words != MISSING) & (thesaurus.frequencies[words] >= _MIN_COUNT))
    words, is_common = words[judged], words[judged] < _N_COMMON
    least = np.where(is_common, _RAREST_PART * thesaurus.frequencies[words], 0)
    before, after = (side.take(judged).strings().tolist() for side in runs.sides(cuts))

    def are_similar(parts: list[str]) -> Array:
        others, vectors = thesaurus.find(Column.of(parts)), thesaurus.unit_vectors
        cosines = np.einsum("ij,ij->i", vectors[words], vectors[others])
        usable = (others != MISSING) & (others != words) & (thesaurus.frequencies[others] >= least)
        return usable & (cosines >= np.where(is_common, _CLEARLY_SIMILAR, _SIMILAR))

    # A suffix may be spelled like a short word, but a stem is longer than its prefix.
    is_stem = np.array([len(a) >= min(len(b), 4) for b, a in zip(before, after, strict=True)], bool)
    has_stem = np.array([len(stem) > 2 for stem in before], bool)
    stands = (has_stem & are_similar(before)) | (is_stem & are_similar(after))
    for ending in endings:
        stands |= has_stem & ~is_common & are_similar([stem + ending for stem in before])
    flags = np.zeros(len(cuts.at), bool)
    flags[judged[~stands]] = True
    return flags
