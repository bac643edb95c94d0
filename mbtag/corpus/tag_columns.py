"""What a whole column of tags shows: which are not filled in yet, and if it is the wrong one."""

from collections.abc import Collection

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.symbols import MISSING, Column
from mbtag.corpus.batches import without

_FEWEST_TOKENS = 20
_FEWEST_SHARED = 0.05  # two samples of one tag set share far more, even of thousands of tags


def without_placeholders(tags: Column, offsets: I64) -> Column:
    """`_` as MISSING where it marks the sentences that await annotation.

    Where it stands among other tags, as it does in FEATS, it is a tag like them.
    """
    blanked = without(tags, "_")
    if blanked is tags:
        return tags
    n_blank = np.add.reduceat(blanked.ids == MISSING, offsets[:-1], dtype=np.int64)
    n_untouched, n_done = (np.count_nonzero(n_blank == n) for n in (np.diff(offsets), 0))
    n_mixed = len(n_blank) - n_untouched - n_done
    return blanked if 10 * n_mixed < min(n_untouched, n_done) else tags


def foreign_tag(tags: Column, tag_set: Collection[str]) -> str | None:
    """The commonest tag, if hardly any token's is in the tag set. Punctuation proves nothing."""
    names = tags.types.tolist()
    counts = np.bincount(tags.ids[tags.ids != MISSING], minlength=len(names))
    counts *= np.array([any(map(str.isalnum, name)) for name in names], bool)
    n_shared = counts[np.array([name in tag_set for name in names], bool)].sum()
    is_foreign = counts.sum() >= _FEWEST_TOKENS and n_shared < _FEWEST_SHARED * counts.sum()
    return names[counts.argmax()] if is_foreign else None
