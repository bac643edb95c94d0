"""A trained tokeniser, and how a model file keeps it."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mbtag.base import container
from mbtag.base.arrays import I32, I64, U8, offsets_of, ranges
from mbtag.base.errors import ModelError, require
from mbtag.base.symbols import Column
from mbtag.corpus.batches import NEWLINE, SPACE
from mbtag.corpus.spacing import Division
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tasks.tokenising.splits import SplitRule
from mbtag.tasks.tokenising.units import units_of

# What follows a unit. A tag is one of these, plus N_ENDS times the number of the split, from 1,
# that applies to the token that the unit ends.
JOIN, TOKEN_END, SENTENCE_END = range(3)
N_ENDS = 3

_LONGEST = 8  # units that a split may draw together


@dataclass(frozen=True)
class LearntTokeniser:
    forest: ForestTagger
    splits: tuple[SplitRule, ...]
    joiners: I32  # the signs, and the space, that the corpus has within tokens

    @cached_property
    def _meanings(self) -> I32:
        return np.array(list(map(int, self.forest.tags.tolist())), np.int32)

    @cached_property
    def _reaches(self) -> I64:
        """For each split, how many units its token has at least, before the last."""
        endings = ("a" + split.back if split.has_stem else split.front for split in self.splits)
        counts = [len(re.findall(r"[^\W\d_]+|\d+|\S", ending)[1:_LONGEST]) for ending in endings]
        return np.array(counts, np.int64)

    def __call__(self, text: U8) -> Division:
        units = units_of(text)
        splits, ends = np.divmod(self._meanings[self.forest.label(units.cases).ids], N_ENDS)
        # Of signs that it never saw in a word, the forest can only guess.
        apart = (units.signs > 0) & ~np.isin(units.signs, self.joiners)
        apart[:-1] |= apart[1:]
        gaps = text[units.ends]
        # The tag for n't is on its last unit, and implies that the units before it join.
        tokens = np.flatnonzero(splits)
        reach = np.minimum(self._reaches[splits[tokens] - 1], tokens)
        within = ranges(tokens - reach, reach)
        ends[within[gaps[within] > SPACE]] = JOIN
        apart |= gaps == NEWLINE if SPACE in self.joiners else gaps <= SPACE
        lasts = np.flatnonzero(apart | (ends != JOIN))
        starts = units.starts[np.append(0, lasts[:-1] + 1)]
        division = Division.of(text, starts, units.ends[lasts], ends[lasts] == SENTENCE_END)
        return self._with_words(division, splits[lasts])

    def _with_words(self, division: Division, splits: I32) -> Division:
        """Apply each split once to each type."""
        tokens, forms = np.flatnonzero(splits), division.forms
        if not len(tokens):
            return division
        keys = forms.ids[tokens].astype(np.int64) * len(self.splits) + splits[tokens] - 1
        pairs, pair_of = np.unique(keys, return_inverse=True)
        types, rules = np.divmod(pairs, len(self.splits))
        spelled = zip(forms.types.take(types).tolist(), rules.tolist(), strict=True)
        parts = [self.splits[rule].apply(form) for form, rule in spelled]
        # The words of all pairs are put after the tokens, and each token picks a range.
        pool = Column.concatenate([forms, Column.of(word for words in parts for word in words)])
        offsets = len(splits) + offsets_of(list(map(len, parts)))
        firsts, n_words = np.arange(len(splits)), division.n_words.copy()
        firsts[tokens], n_words[tokens] = offsets[pair_of], np.diff(offsets)[pair_of]
        return division._replace(words=pool.take(ranges(firsts, n_words)), n_words=n_words)

    def packed(self) -> U8:
        """As one array, which costs a model's other users no time to load."""
        return np.frombuffer(zlib.compress(container.to_bytes(self), 1), np.uint8)

    @staticmethod
    def unpacked(packed: U8) -> "LearntTokeniser":
        try:
            content = zlib.decompress(packed.tobytes())
        except zlib.error:
            raise ModelError("the model's tokeniser is damaged; train it again") from None
        return container.from_bytes(LearntTokeniser, content, lambda _: ForestTagger)

    def check(self) -> None:
        meanings = set(map(str, range(N_ENDS * (len(self.splits) + 1))))
        require(meanings.issuperset(self.forest.tags.tolist()), "tokeniser's tags")
        require(self.forest.columns == ("unit",), "tokeniser's columns")
