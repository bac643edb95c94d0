"""Fit new elements into a document's own, in parts where they would cross."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, Flags
from mbtag.base.cells import runs
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.formats.xml.markup import END, Markup

_PART = Symbols.of(["", ' part="I"', ' part="F"', ' part="M"'])


class ElementParts(NamedTuple):
    """New elements, in order. Part i holds pieces `offsets[i]:offsets[i + 1]`."""

    starts: I64
    ends: I64
    owners: I64
    offsets: I64
    have_next: Flags
    have_previous: Flags

    def attribute(self) -> Column:
        """TEI's mark of an initial, a medial and a final part."""
        ids = self.have_next + np.where(self.have_previous, 2, 0)
        return Column(ids.astype(np.int32), _PART)


def enclose(markup: Markup, starts: I64, ends: I64, owners: I64, misfits: Flags) -> ElementParts:
    """The fewest well-formed elements that hold the pieces of each owner, such as a sentence.

    The pieces are byte ranges in order, and each is well formed. `misfits` marks the tags that
    a new element may not hold. It takes in any other element that has no piece of another owner.
    """
    items = markup.items
    tags = np.flatnonzero(items.kinds <= END)
    after = np.searchsorted(starts, items.starts[tags], side="right")
    inner = (after > 0) & (after < len(starts))
    tags, after = tags[inner], after[inner]
    inner = (owners[after - 1] == owners[after]) & (items.starts[tags] >= ends[after - 1])
    tags, after = tags[inner], after[inner]  # each stands between two pieces of one owner

    openers = np.where(items.kinds[tags] == END, items.parents[tags], tags)
    closers = items.closers[openers]
    lows, highs = items.starts[openers], items.ends[closers]
    n_misfits = np.cumsum(misfits)
    fits = (closers > 0) & (lows >= markup.n_inherited_bytes)
    fits &= n_misfits[closers] == n_misfits[openers - 1]
    firsts = np.minimum(np.searchsorted(starts, lows), after)
    lasts = np.maximum(np.searchsorted(starts, highs) - 1, after - 1)
    fits &= (owners[firsts] == owners[after]) & (owners[lasts] == owners[after])

    is_cut = np.zeros(len(starts), bool)
    is_cut[after[~fits]] = True
    offsets = runs(owners, np.cumsum(is_cut))
    part_starts, part_ends = starts[offsets[:-1]], ends[offsets[1:] - 1]
    held = ~is_cut[after]
    parts = np.searchsorted(offsets, after[held], side="right") - 1
    np.minimum.at(part_starts, parts, lows[held])
    np.maximum.at(part_ends, parts, highs[held])

    part_owners = owners[offsets[:-1]]
    order = np.argsort(part_owners, kind="stable")
    goes_on = np.diff(part_owners[order]) == 0
    have_next, have_previous = np.zeros((2, len(order)), bool)
    have_next[order[:-1]], have_previous[order[1:]] = goes_on, goes_on
    return ElementParts(part_starts, part_ends, part_owners, offsets, have_next, have_previous)
