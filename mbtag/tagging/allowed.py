"""The tags to which the user has bound some tokens, by a filled cell or by a lexicon."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Flags, offsets_of, owners_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols

# The column with the choices for the labeller at hand: tags with tabs between them, the preferred
# one first, or MISSING for a free token.
CHOICES = "given\t"


class Allowed(NamedTuple):
    """The choices as ids in a tagger's tag set. A token is free if the tagger has none of them."""

    choices: I32  # [token] its set of tags, or MISSING
    first: I32  # [token] the preferred tag, or MISSING
    pairs: I64  # set x `n_tags` + tag; rising
    n_tags: int

    @staticmethod
    def of(sentences: Sentences, tags: Symbols) -> "Allowed | None":
        """None if every token is free."""
        column = sentences.columns.get(CHOICES)
        if column is None:
            return None
        sets = [choices.split("\t") for choices in column.types.tolist()]
        ids = Index.of(tags).find(Symbols.of(tag for choices in sets for tag in choices))
        owners = owners_of(offsets_of(list(map(len, sets))))[ids != MISSING]
        ids = ids[ids != MISSING]
        usable, starts = np.unique(owners, return_index=True)
        firsts = np.full(len(sets), MISSING, np.int32)
        firsts[usable] = ids[starts]
        first = column.mapped(firsts)
        if (first == MISSING).all():
            return None
        return Allowed(
            choices=np.where(first == MISSING, np.int32(MISSING), column.ids),
            first=first,
            pairs=np.unique(owners.astype(np.int64) * tags.size + ids),
            n_tags=tags.size,
        )

    @property
    def is_bound(self) -> Flags:
        return self.choices != MISSING

    def fits(self, tokens: I64, tags: I32) -> Flags:
        """For pairs of a token and a tag, whether the token may have it. A free one may."""
        choices = self.choices[tokens]
        fitting = choices == MISSING
        rows = np.flatnonzero(~fitting & (tags != MISSING))
        keys = choices[rows].astype(np.int64) * self.n_tags + tags[rows]
        fitting[rows] = self.pairs.take(self.pairs.searchsorted(keys), mode="clip") == keys
        return fitting

    def misfits(self, tags: I32) -> I64:
        """The tokens that may not have their tag."""
        return np.flatnonzero(~self.fits(np.arange(len(tags)), tags))


def without_forbidden(recalled: I32, sentences: Sentences, tags: Symbols) -> I32:
    """The recalled tags, with MISSING for those that the user has ruled out."""
    if allowed := Allowed.of(sentences, tags):
        recalled[allowed.misfits(recalled)] = MISSING
    return recalled


def with_choices(sentences: Sentences, choices: Column) -> Sentences:
    return sentences.with_column(CHOICES, choices)
