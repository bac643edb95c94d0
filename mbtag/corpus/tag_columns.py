"""What a whole column of tags shows: which are not filled in yet, and if it is the wrong one."""

from collections.abc import Collection

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.symbols import MISSING, Column
from mbtag.corpus.batches import without

FEWEST_TOKENS = 20  # from which a tag set is judged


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


def foreign_tag(tags: Column, tag_set: Collection[str], fewest_shared: float = 0.05) -> str | None:
    """The commonest tag outside the tag set, if hardly any token's is in it.

    Punctuation proves nothing. Two samples of one tag set share far more than the default.
    """
    names = tags.types.tolist()
    counts = np.bincount(tags.ids[tags.ids != MISSING], minlength=len(names))
    counts *= np.array([any(map(str.isalnum, name)) for name in names], bool)
    strange = counts * np.array([name not in tag_set for name in names], bool)
    n_shared = counts.sum() - strange.sum()
    is_foreign = counts.sum() >= FEWEST_TOKENS and n_shared < fewest_shared * counts.sum()
    return names[strange.argmax()] if is_foreign else None
