"""What a whole column of tags shows: which are not filled in yet, and if it is the wrong one."""

from collections.abc import Collection

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.batches import without

MIN_TOKENS = 20  # from which a tag set is judged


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


def closed_tag_set(values: Column, words: Column) -> Symbols:
    """The values, sorted, if new text will mostly have the same ones. For lemmas, say, none."""
    ids, types = values.normalized()
    counts = np.bincount(ids[ids != MISSING], minlength=types.size)
    # The share of tokens whose value is seen once estimates that of unseen values in new text.
    is_covered = np.count_nonzero(counts == 1) <= 0.25 * counts.sum()
    is_small = types.size <= max(50, words.types.size // 4)
    return Symbols.of(sorted(types.tolist()) if is_covered and is_small else [])


def foreign_tag(
    tags: Column,
    tag_set: Collection[str],
    fewest_shared: float = 0.05,
    fewest_tokens: int = MIN_TOKENS,
) -> str | None:
    """The commonest tag outside the tag set, if hardly any token's is in it.

    Punctuation proves nothing. Two samples of one tag set share far more than the default.
    """
    names = tags.types.tolist()
    counts = np.bincount(tags.ids[tags.ids != MISSING], minlength=len(names))
    counts *= np.array([any(map(str.isalnum, name)) for name in names], bool)
    strange = counts * np.array([name not in tag_set for name in names], bool)
    n_shared = counts.sum() - strange.sum()
    is_foreign = counts.sum() >= fewest_tokens and n_shared < fewest_shared * counts.sum()
    return names[strange.argmax()] if is_foreign else None
