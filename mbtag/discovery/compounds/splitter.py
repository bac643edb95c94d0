"""Split compounds into words that are commoner than the whole (Koehn and Knight 2003).

Frequency alone also cuts off affixes and names that happen to be words. So each part is weighed by
its record: how many of the words that start or end like it can be split there.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, F64, I32, I64, Array, Flags
from mbtag.base.errors import require
from mbtag.base.symbols import MISSING, Index, Symbols, distinct
from mbtag.discovery.spelling import (
    LONGEST_RUN,
    Cuts,
    Runs,
    are_weights,
    check_threshold,
    function_word_floor,
)

# The rarer the words that a list reaches, the further the parts of a compound can outnumber it, and
# the more chance words it holds. So the threshold grows with the list, within bounds.
_WORDS_PER_THRESHOLD = 40_000
_THRESHOLD_BOUNDS = (0.1, 5.0)

_PART_BITS = 10.5  # a part must be this informative: three Latin letters, or one Chinese character
_LONGEST_LINK = 2
_MAX_LINKS = 100
_MIN_LINK_SHARE = 0.015
_HEADS_PER_MODIFIER = 1.25


class Splits(NamedTuple):
    """Ways to cut runs in two. The modifier is followed by its link, and that by the head."""

    runs: I32
    at: I64  # the first letter of the head
    link_lengths: I64
    modifiers: I32  # this and the following are ids of parts
    heads: I32
    linked: I32  # the modifier with its link, or MISSING

    @staticmethod
    def concatenate(parts: list["Splits"]) -> "Splits":
        return Splits(*map(np.concatenate, zip(*parts, strict=True)))

    def links(self, runs: Runs) -> Symbols:
        return runs.between(self.at - self.link_lengths, self.at).strings()

    def take(self, some: Array) -> "Splits":
        return Splits(*(field[some] for field in self))

    def best(self, scores: Array) -> I64:
        """For each run, its split with the highest score. The earlier wins a tie."""
        order = np.lexsort((-scores, self.runs))
        return order[np.diff(self.runs[order], prepend=-1) > 0]


@dataclass(frozen=True)
class Splitter:
    parts: Symbols  # the words, commonest first, then the modifiers with links that are no words
    frequencies: F32  # [word]
    as_modifier: F32  # [part] the share of the words that start with it in which it is a part
    as_head: F32  # [part] the same for the words that end with it
    links: tuple[str, ...]
    shortest: int  # letters in a part
    threshold: float
    vetoed: I32 = field(default_factory=lambda: np.empty(0, np.int32))  # words that stay whole

    @cached_property
    def index(self) -> Index:
        return Index.of(self.parts)

    @cached_property
    def _link_index(self) -> Index:
        return Index.of(Symbols.of(["", *self.links]))

    @property
    def words(self) -> Symbols:
        return self.parts.take(np.arange(len(self.frequencies)))

    def find_cuts(self, runs: Runs) -> I64:
        """Split each run at its best place, and then its parts, for as long as that is good."""
        found = [np.empty(0, np.int64)]
        while len(runs.starts):
            splits = self.chosen(runs)
            is_new = self.word_ids(runs) == MISSING
            is_new[splits.runs] = False
            splits = Splits.concatenate([splits, self._after_new_compounds(runs, is_new)])
            found.append(splits.at)
            runs = runs.between(
                np.append(runs.starts[splits.runs], splits.at),
                np.append(splits.at - splits.link_lengths, runs.ends[splits.runs]),
            )
        return np.concatenate(found)

    def chosen(self, runs: Runs) -> Splits:
        """The best split into two words of each run that has a good one."""
        splits = self._best(runs, self.candidates(runs))
        return splits.take(~np.isin(self.word_ids(runs.take(splits.runs)), self.vetoed))

    def candidates(self, runs: Runs) -> Splits:
        """Every split into two words, with or without a link."""
        splits = self._before_heads(runs)
        return splits.take(splits.modifiers != MISSING)

    def _after_new_compounds(self, runs: Runs, wanted: Flags) -> Splits:
        """Splits whose modifier is no word but a compound, and is judged by its own head."""
        owners = np.flatnonzero(wanted).astype(np.int32)
        splits = self._before_heads(runs.take(owners))
        splits = splits._replace(runs=owners[splits.runs])
        inner = self.chosen(runs.between(runs.starts[splits.runs], splits.at - splits.link_lengths))
        splits = splits.take(inner.runs)
        linked = self.index.find(runs.between(inner.at, splits.at).strings())
        splits = splits._replace(modifiers=inner.heads, linked=linked)
        # Any string is three short words, if the list is long enough.
        lengths = np.diff(
            [runs.starts[splits.runs], inner.at, splits.at, runs.ends[splits.runs]], axis=0
        )
        return self._best(runs, splits.take(lengths.min(axis=0) > self.shortest))

    def _before_heads(self, runs: Runs) -> Splits:
        splits = _splits(self, runs, self.shortest, sorted({0, *map(len, self.links)}))
        return splits.take(self._link_index.find(splits.links(runs)) != MISSING)

    def _best(self, runs: Runs, splits: Splits) -> Splits:
        scores = self.scores(runs, splits)
        best = splits.best(scores)
        return splits.take(best[scores[best] > self.threshold])

    def scores(self, runs: Runs, splits: Splits) -> F64:
        unseen = _share(0, 0)
        as_modifier = np.where(splits.linked == MISSING, unseen, self.as_modifier[splits.linked])
        return self.gains(runs, splits) * as_modifier * self.as_head[splits.heads]

    def gains(self, runs: Runs, splits: Splits) -> F64:
        """The geometric mean of the parts' frequencies, over that of the whole."""
        # Uncapped, a function word would carry any partner: "was+her", "than+king".
        parts = self.frequencies[np.stack([splits.modifiers, splits.heads])].astype(np.float64)
        parts = np.minimum(parts, function_word_floor(self.frequencies))
        return np.sqrt(parts.prod(axis=0)) / self.wholes(runs)[splits.runs]

    def wholes(self, runs: Runs) -> F32:
        """The frequency of each run. A new word has half that of the rarest."""
        ids = self.word_ids(runs)
        return np.where(ids == MISSING, self.frequencies[-1] / 2, self.frequencies[ids])

    def word_ids(self, runs: Runs) -> I32:
        ids = self.index.find(runs.strings())
        return np.where(ids < len(self.frequencies), ids, np.int32(MISSING))

    def check(self) -> None:
        require(len(self.as_modifier) == len(self.as_head) == self.parts.size, "compound parts")
        require(0 < len(self.frequencies) <= self.parts.size, "word list")
        require(
            all(map(are_weights, (self.frequencies, self.as_modifier, self.as_head))), "weights"
        )
        require(self.frequencies.min() >= 1e-30, "frequencies")
        check_threshold(self.threshold)
        require(0 < self.shortest <= LONGEST_RUN and len(self.links) <= _MAX_LINKS, "settings")
        require(all(0 < len(link) <= _LONGEST_LINK for link in self.links), "linking elements")


def learn(words: Symbols, frequencies: F32, threshold: float | None = None) -> Splitter:
    """A splitter from what `count_runs` gives."""
    if threshold is None:
        threshold = float(np.clip(words.size / _WORDS_PER_THRESHOLD, *_THRESHOLD_BOUNDS))
    runs = Runs.of(words)
    blank = np.ones(words.size, np.float32)
    splitter = Splitter(words, frequencies, blank, blank, (), _shortest_part(runs), threshold)
    splitter = replace(splitter, links=_find_links(splitter, runs))
    splits = _into_commoner_words(splitter, splitter.candidates(runs))
    # A cut counts once, whichever links explain it.
    splits = splits.take(np.unique(splits.at, return_index=True)[1])
    before, after = runs.sides(Cuts(splits.runs, splits.at))
    ids, parts = distinct(Symbols.concatenate([words, before.strings()]))
    # The shortest words match by chance, so they do not vouch for the other part.
    modifiers = ids[words.size :][after.ends - after.starts > splitter.shortest]
    heads = splits.heads[before.ends - before.starts > splitter.shortest]
    index = Index.of(parts)
    beginnings, endings = runs.sides(runs.cuts(splitter.shortest))
    as_modifier, as_head = _record(index, modifiers, beginnings), _record(index, heads, endings)
    return replace(splitter, parts=parts, as_modifier=as_modifier, as_head=as_head)


def _record(index: Index, uses: I32, matches: Runs) -> F32:
    """For each part, how often it is used, as a share of how often its letters match."""
    n_parts = index.symbols.size
    n_matches = np.bincount(index.find(matches.strings()) + 1, minlength=n_parts + 1)[1:]
    return _share(np.bincount(uses, minlength=n_parts), n_matches).astype(np.float32)


def _share(n_splits: Array | int, n_words: Array | int) -> Array:
    return np.divide(n_splits + 0.5, n_words + 2)


def _shortest_part(runs: Runs) -> int:
    counts = np.bincount(runs.codes)
    shares = counts[counts > 0] / len(runs.codes)
    return math.ceil(_PART_BITS / max(-(shares * np.log2(shares)).sum(), _PART_BITS / 3))


def _splits(splitter: Splitter, runs: Runs, shortest: int, link_lengths: list[int]) -> Splits:
    """Every split before a word, with any link of the given lengths. Modifiers may be MISSING."""
    cuts = runs.cuts(shortest)
    heads = splitter.word_ids(runs.sides(cuts)[1])
    owners, at, heads = (field[heads != MISSING] for field in (*cuts, heads))
    starts = runs.starts[owners]
    linked = splitter.index.find(runs.between(starts, at).strings())
    found = []
    for length in link_lengths:
        modifiers = splitter.word_ids(runs.between(starts, np.maximum(at - length, starts)))
        splits = Splits(owners, at, np.full(len(at), length), modifiers, heads, linked)
        found.append(splits.take(at - length - starts >= shortest))
    return Splits.concatenate(found)


def _into_commoner_words(splitter: Splitter, splits: Splits) -> Splits:
    """Of the splits of the splitter's own words, those with two parts commoner than the whole."""
    rarer = np.maximum(splits.modifiers, splits.heads)
    return splits.take(splitter.frequencies[rarer] > splitter.frequencies[splits.runs])


def _find_links(splitter: Splitter, runs: Runs) -> tuple[str, ...]:
    """The letters that often stand between two words and are chosen by the first, commonest first.

    Letters that go with the second word, as a prefix does, have few heads and many modifiers.
    """
    splits = _splits(splitter, runs, splitter.shortest + 1, list(range(_LONGEST_LINK + 1)))
    splits = _into_commoner_words(splitter, splits.take(splits.modifiers != MISSING))
    # The longest head, so that its own first letters are not taken for a link.
    splits = splits.take(np.argsort(splits.modifiers, kind="stable"))
    splits = splits.take(splits.best(-splits.at))
    links = distinct(splits.links(runs)).by_frequency()
    kept = []
    for link in np.flatnonzero(links.frequencies() >= _MIN_LINK_SHARE * len(splits.at)).tolist():
        some = splits.take(links.ids == link)
        n_modifiers, n_heads = len(np.unique(some.modifiers)), len(np.unique(some.heads))
        if n_modifiers > 2 and n_heads >= _HEADS_PER_MODIFIER * n_modifiers:
            kept.append(links.types.at(link))
    return tuple(link for link in kept if link)
