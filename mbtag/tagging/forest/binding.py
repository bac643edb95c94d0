"""Narrow a forest's candidates to the tags that the user allows, so that neighbours see those."""

from collections.abc import Callable

import numpy as np

from mbtag.base.arrays import I32x2, offsets_of, owners_of
from mbtag.base.symbols import MISSING, Column
from mbtag.tagging.allowed import Allowed
from mbtag.tagging.chooser import N_TRIED, first_fitting_in
from mbtag.tagging.forest.passes import TokenBatch, write_decisions
from mbtag.tagging.protocol import Ranking


def bind(
    batch: TokenBatch,
    allowed: Allowed,
    tag_values: I32x2,
    words: Column,
    rank: Callable[[Column, int], Ranking],
) -> None:
    """The step after the first pass. `rank` lists more tags for words than the pass did."""
    old = batch.candidates
    owners = owners_of(old.offsets)
    is_running = np.arange(len(owners)) - old.offsets[owners] < old.running[owners]
    is_kept = allowed.fits(owners, old.classes[: len(owners)])
    lacking = np.flatnonzero(~np.logical_or.reduceat(is_kept, old.offsets[:-1]))
    is_kept[old.offsets[lacking]] = True  # a row for the tag that is found below
    rows = np.flatnonzero(is_kept)
    n_running = np.add.reduceat(is_kept & is_running, old.offsets[:-1], dtype=np.int32)
    new = old._replace(
        offsets=offsets_of(np.bincount(owners[rows])),
        running=np.maximum(n_running, 1),
        classes=old.classes[rows],
        probabilities=old.probabilities[rows],
        scores=old.scores[rows],
    )
    if len(lacking):
        found = first_fitting_in(rank(words.take(lacking), N_TRIED), lacking, allowed.fits)[0]
        new.classes[new.offsets[lacking]] = np.where(
            found == MISSING, allowed.first[lacking], found
        )
    bound = allowed.is_bound[owners[rows]]
    new.probabilities[bound] += np.finfo(np.float32).tiny
    sums = np.add.reduceat(new.probabilities, new.offsets[:-1])
    new.probabilities[bound] /= sums[owners[rows[bound]]]
    batch.candidates = new
    write_decisions(batch.window, new, np.flatnonzero(allowed.is_bound), tag_values)
