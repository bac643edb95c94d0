"""A trained tokeniser, and how a model file keeps it."""

import re
import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from mbtag.base import container
from mbtag.base.arrays import I32, I64, U8, offsets_of, ranges
from mbtag.base.errors import ModelError, require
from mbtag.base.symbols import Column
from mbtag.corpus.batches import NEWLINE, SPACE
from mbtag.corpus.prose.characters import COMMA, NUMBER, STOP
from mbtag.corpus.prose.habits import WordHabits
from mbtag.corpus.prose.rules import Prose, apply_rules
from mbtag.corpus.prose.units import JOIN, TOKEN_END, Units, units_of
from mbtag.corpus.spacing import Division
from mbtag.corpus.unicode_breaks import RuleTokeniser
from mbtag.tagging.forest.passes import TokenBatch
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tasks.tokenising.cases import COLUMNS, cases_of
from mbtag.tasks.tokenising.first_format import missing_fields
from mbtag.tasks.tokenising.packing import compress, decompress
from mbtag.tasks.tokenising.splits import SplitRule, clitic_endings

# A tag is what follows the unit, plus N_ENDS times the number of the split, from 1, that applies to
# the token that the unit ends.
N_ENDS = 3

# After each pass but the last, a tag as likely as this is final. Later passes would hardly ever
# change it, and they take most of the time.
_SURE = 0.98, 0.9
_LONGEST = 8  # units that a split may draw together
_words_of = lru_cache(1 << 14)(SplitRule.apply)


@dataclass(frozen=True)
class LearntTokeniser:
    """The forest says what follows each unit, and the general rules then correct it."""

    forest: ForestTagger | None  # None if the corpus shows no more than its words
    splits: tuple[SplitRule, ...]
    joiners: I32  # the signs, and the space, that the corpus has within tokens
    words: WordHabits = field(default_factory=WordHabits)
    signs: tuple[str, ...] | None = None  # those that the corpus teaches; None in format 1
    overruled: tuple[str, ...] = ()  # the verdicts of rules that do not hold in the corpus
    sure_splits: tuple[int, ...] = ()  # those that the corpus makes wherever they fit

    @cached_property
    def _meanings(self) -> I32:
        assert self.forest
        return np.array(list(map(int, self.forest.tags.tolist())), np.int32)

    @cached_property
    def _reaches(self) -> I64:
        """For each split, how many units its token has at least, before the last."""
        endings = ("a" + split.back if split.has_stem else split.front for split in self.splits)
        counts = [len(re.findall(r"[^\W\d_]+|\d+|\S", ending)[1:_LONGEST]) for ending in endings]
        return np.array(counts, np.int64)

    def __call__(self, text: U8) -> Division:
        if self.forest is None:
            return RuleTokeniser(self.words)(text)
        units = units_of(text, frozenset(self.signs or ()))
        habits = self.words.find(units.words.types)[units.words.ids]
        tags = self._meanings[self._label(self.forest, units, habits)]
        after, splits = self.read_tags(text, units, tags)
        apply_rules(Prose(units, habits), after, self.overruled)
        division, lasts = units.division(text, after)
        return self._with_words(division, splits[lasts])

    def _label(self, forest: ForestTagger, units: Units, habits: U8) -> I32:
        cases = cases_of(units, habits)
        if len(forest.reminders.keys) or SPACE in self.joiners or len(forest.columns) == 1:
            return forest.label(cases).ids
        # `Prof.` may be one token, though a word seldom keeps its stop.
        following = np.roll(units.roles, -1)
        may_settle = (units.roles >= NUMBER) | (following != STOP) | (units.gaps > 0)

        def settle(number: int, batch: TokenBatch) -> None:
            if number < len(_SURE):
                found, cases = batch.candidates, batch.candidates.open_cases()
                is_sure = found.probabilities[found.offsets[cases]] > _SURE[number]
                found.running[cases[is_sure & may_settle[cases]]] = 1

        candidates = forest.decode(cases, 1, settle)
        return candidates.classes[candidates.offsets[:-1]]

    def knowing(self, words: WordHabits) -> "LearntTokeniser":
        return replace(self, words=words)

    def read_tags(self, text: U8, units: Units, tags: I32) -> tuple[U8, I32]:
        """What follows each unit, and the split of the token that it ends."""
        splits = tags // N_ENDS
        after, gaps = (tags - N_ENDS * splits).astype(np.uint8), text[units.ends]
        endings = clitic_endings((self.splits[number] for number in self.sure_splits), units)
        for number, lasts in zip(self.sure_splits, endings, strict=False):
            splits[lasts] = number + 1
        # Of signs that it never saw in a word, the forest can only guess.
        apart = units.signs > 0
        signs = np.flatnonzero(apart)
        apart[signs] = ~np.isin(units.signs[signs], self.joiners)
        apart[:-1] |= apart[1:]
        # A comma that is cut from one number is cut from the next, or `,5` would be a token.
        commas = signs[units.roles[signs] == COMMA]
        apart[commas[(units.roles[commas - 1] == NUMBER) & (after[commas - 1] != JOIN)]] = True
        # The tag for n't is on its last unit, and implies that the units before it join.
        tokens = np.flatnonzero(splits)
        reach = np.minimum(self._reaches[splits[tokens] - 1], tokens)
        within = ranges(tokens - reach, reach)
        after[within[gaps[within] > SPACE]] = JOIN
        apart |= gaps == NEWLINE if SPACE in self.joiners else gaps <= SPACE
        apart |= (units.gaps > 0) != (gaps <= SPACE)  # at a dash, or inside French quotes
        apart[tokens] = True
        return np.where(apart & (after == JOIN), np.uint8(TOKEN_END), after), splits

    def _with_words(self, division: Division, splits: I32) -> Division:
        """Apply each split once to each type."""
        tokens, forms = np.flatnonzero(splits), division.forms
        if not len(tokens):
            return division
        keys = forms.ids[tokens].astype(np.int64) * len(self.splits) + splits[tokens] - 1
        pairs, pair_of = np.unique(keys, return_inverse=True)
        types, rules = np.divmod(pairs, len(self.splits))
        spelled = zip(forms.types.take(types).tolist(), rules.tolist(), strict=True)
        parts = [_words_of(self.splits[rule], form) for form, rule in spelled]
        # The words of all pairs are put after the tokens, and each token picks a range.
        pool = Column.concatenate([forms, Column.of(word for words in parts for word in words)])
        offsets = len(splits) + offsets_of(list(map(len, parts)))
        firsts, n_words = np.arange(len(splits)), division.n_words.copy()
        firsts[tokens], n_words[tokens] = offsets[pair_of], np.diff(offsets)[pair_of]
        return division._replace(words=pool.take(ranges(firsts, n_words)), n_words=n_words)

    def packed(self) -> U8:
        """As one array, which costs a model's other users no time to load."""
        return compress(container.to_bytes(self))

    @staticmethod
    def unpacked(packed: U8) -> "LearntTokeniser":
        try:
            content = decompress(packed)
        except (zlib.error, ValueError):
            raise ModelError("the model's tokeniser is damaged; train it again") from None
        found = container.from_bytes(LearntTokeniser, content, lambda _: ForestTagger)
        if found.signs is None and found.forest:
            return replace(found, **missing_fields(found.forest))
        return found

    def check(self) -> None:
        require(all(0 <= n < len(self.splits) for n in self.sure_splits), "tokeniser's splits")
        if self.forest:
            meanings = set(map(str, range(N_ENDS * (len(self.splits) + 1))))
            require(meanings.issuperset(self.forest.tags.tolist()), "tokeniser's tags")
            require(set(self.forest.columns) <= set(COLUMNS), "tokeniser's columns")
