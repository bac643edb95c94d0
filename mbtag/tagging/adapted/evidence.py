"""What speaks for each candidate label of a token, from the two labellers and the small corpus.

The base's labels are translated first. One of them stands for the labels that the small corpus
has where the base gives it, in their proportions there.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array, F32x2, Flags, I32x2, are_within
from mbtag.base.errors import require
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.features.attributes import form_of
from mbtag.tagging.adapted.base import Opinion

# The kinds of evidence, in the order of the weights.
KINDS = ("own", "base", "base as it is", "stacked", "count", "with word", "with both", "is new")
# Tokens fall into groups by who knows the word, each with its own weights.
GROUPS = ("neither", "base", "own labeller", "both")

_N_CANDIDATES = 16
_N_TRANSLATIONS = 8  # of each label of the base, beside the label itself
_FLOOR = 0.003  # added to a probability, so that neither labeller has a veto
_TRUST = 1.5  # in tokens: what the base's own label counts for, if the two share labels


class KeyCounts(NamedTuple):
    keys: I64  # rising
    counts: I32

    @staticmethod
    def of(keys: I64) -> "KeyCounts":
        distinct, counts = np.unique(keys, return_counts=True)
        return KeyCounts(distinct, counts.astype(np.int32))

    def look_up(self, keys: I64) -> I32:
        places = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.counts[places], np.int32(0))

    def check(self) -> None:
        require(0 < len(self.keys) == len(self.counts) and (self.counts > 0).all(), "counts")


class AdaptationEvidence(NamedTuple):
    """By candidate. Those of one token stand together, and a token has at least one."""

    labels: Symbols  # those of the counts, and then any new ones
    is_listed: Flags  # [token, place] where the candidates stand in a table
    ids: I32  # in `labels`
    tokens: I64
    values: F32x2  # [candidate, kind]
    groups: I32  # [token]


@dataclass(frozen=True)
class Counts:
    """How the labels of the small corpus go with its words, and with the answers of the base."""

    labels: Symbols
    answers: Symbols  # of the base
    words: Symbols  # in lower case
    shares_labels: bool  # if not, the base's labels are of another set, and are never given
    pairs: KeyCounts  # of answer and label
    triples: KeyCounts  # of word, answer and label

    @staticmethod
    def of(words: Column, answers: Column, gold: Column, shares_labels: bool) -> "Counts":
        """The types of `gold` become the `labels`, whether tokens have them or not."""
        tokens = np.flatnonzero((gold.ids != MISSING) & (answers.ids != MISSING))
        words, answers = _lowered(words.take(tokens)), answers.take(tokens)
        words, answers = words.by_spelling(), answers.by_spelling()
        pairs = answers.ids.astype(np.int64) * gold.types.size + gold.ids[tokens]
        n_pairs = answers.types.size * gold.types.size
        return Counts(
            labels=gold.types,
            answers=answers.types,
            words=words.types,
            shares_labels=shares_labels,
            pairs=KeyCounts.of(pairs),
            triples=KeyCounts.of(words.ids.astype(np.int64) * n_pairs + pairs),
        )

    @cached_property
    def _indexes(self) -> tuple[Index, Index]:
        return Index.of(self.answers), Index.of(self.words)

    @cached_property
    def _by_word(self) -> KeyCounts:
        """Of word and label."""
        words, pairs = np.divmod(self.triples.keys, self.answers.size * self.labels.size)
        keys = words * self.labels.size + pairs % self.labels.size
        return KeyCounts.of(keys.repeat(self.triples.counts))

    @cached_property
    def _translations(self) -> tuple[I32x2, F32x2]:
        """[answer, rank] labels and their shares. The last row is for an answer that is new.

        The last place of a row is left for the answer itself.
        """
        answers, labels = np.divmod(self.pairs.keys, self.labels.size)
        order = np.lexsort((-self.pairs.counts, answers))
        ranks = np.arange(len(order)) - answers.searchsorted(answers)
        order, ranks = order[ranks < _N_TRANSLATIONS], ranks[ranks < _N_TRANSLATIONS]
        ids = np.full((self.answers.size + 1, _N_TRANSLATIONS + 1), MISSING, np.int32)
        shares = np.zeros(ids.shape, np.float32)
        ids[answers[order], ranks] = labels[order]
        shares[answers[order], ranks] = self.pairs.counts[order]
        shares[:, -1] = _TRUST
        return ids, shares / shares.sum(axis=1, keepdims=True)

    def evidence(
        self, words: Column, own: Opinion, base: Opinion, stacked: Opinion | None
    ) -> AdaptationEvidence:
        """`stacked` has the labels of `own`, or some of them."""
        parts = [self.labels, own.labels, *([base.labels] if self.shares_labels else [])]
        merged = Column.concatenate([Column(np.arange(p.size, dtype=np.int32), p) for p in parts])
        _, own_ids, base_ids = np.split(merged.ids, np.cumsum([p.size for p in parts[:2]]))
        answers = self._indexes[0].find(base.labels)
        translations, shares = (table[answers] for table in self._translations)
        if self.shares_labels:
            translations[:, -1] = base_ids
        ids = np.full((len(own.ids), _N_CANDIDATES), MISSING, np.int32)
        by_own, by_base, as_it_is, by_stacked = np.zeros((4, *ids.shape), np.float32)
        whole = np.ones((max(own.labels.size, base.labels.size), 1), np.float32)
        _add(own.ids, own.probabilities, own_ids[:, np.newaxis], whole, 0.0, ids, by_own)
        _add(base.ids, base.probabilities, translations, shares, _FLOOR, ids, by_base)
        if self.shares_labels:
            same = base_ids[:, np.newaxis]
            _add(base.ids, base.probabilities, same, whole, _FLOOR, ids, as_it_is)
        if stacked:
            same = Index.of(merged.types).find(stacked.labels)[:, np.newaxis]
            ones = np.ones(same.shape, np.float32)
            _add(stacked.ids, stacked.probabilities, same, ones, _FLOOR, ids, by_stacked)
        is_listed = ids != MISSING
        is_listed[:, 0] = True
        tokens, labels = np.nonzero(is_listed)[0], ids[is_listed]
        counts = self._counts(_lowered(words), base.answers.mapped(answers), tokens, labels)
        opinions = by_own, by_base, as_it_is, by_stacked
        logs = [np.log(sums[is_listed] + _FLOOR) for sums in opinions]
        return AdaptationEvidence(
            labels=merged.types,
            is_listed=is_listed,
            ids=labels,
            tokens=tokens,
            values=np.column_stack([*logs, np.log1p(counts), counts[:, 0] == 0]),
            groups=2 * own.knows.astype(np.int32) + base.knows,
        )

    def _counts(self, words: Column, answers: I32, tokens: I64, labels: I32) -> Array:
        """For each candidate, the three counts of `KINDS`."""
        n_labels, counts = self.labels.size, np.zeros((len(tokens), 3), np.float32)
        rows = np.flatnonzero((labels != MISSING) & (labels < n_labels))
        totals = np.bincount(self.pairs.keys % n_labels, self.pairs.counts, n_labels)
        counts[rows, 0] = totals[labels[rows]]
        word_ids = words.mapped(self._indexes[1].find(words.types)).astype(np.int64)[tokens]
        rows = rows[word_ids[rows] != MISSING]
        counts[rows, 1] = self._by_word.look_up(word_ids[rows] * n_labels + labels[rows])
        rows = rows[(counts[rows, 1] > 0) & (answers[tokens[rows]] != MISSING)]
        contexts = word_ids[rows] * self.answers.size + answers[tokens[rows]]
        counts[rows, 2] = self.triples.look_up(contexts * n_labels + labels[rows])
        return counts

    def check(self) -> None:
        n_pairs = self.answers.size * self.labels.size
        require(are_within(self.pairs.keys, n_pairs), "counts")
        require(are_within(self.triples.keys, self.words.size * n_pairs), "counts")
        require((np.diff(self.pairs.keys) > 0).all(), "counts")


def probabilities_of(evidence: AdaptationEvidence, weights: F32x2) -> F32:
    """Of each candidate, by a log-linear model with `weights[group, kind]`."""
    tokens = evidence.tokens
    scores = np.einsum("ck,ck->c", evidence.values, weights[evidence.groups[tokens]])
    starts = np.flatnonzero(np.diff(tokens, prepend=-1))
    odds = np.exp(scores - np.maximum.reduceat(scores, starts)[tokens])
    return odds / np.add.reduceat(odds, starts)[tokens]


def _lowered(words: Column) -> Column:
    words = words.normalized()
    return words.retyped(form_of(words.types, "lower"))


@kernel
def _add(
    ranked: I32x2,
    probabilities: F32x2,
    translations: I32x2,
    shares: F32x2,
    least: float,
    candidates: I32x2,
    sums: F32x2,
) -> None:
    """Add a labeller's `probabilities[token, rank]` to `sums[token, place]`.

    Each label of `ranked` is shared out among `translations[label]`. One of those joins
    `candidates[token]` if it is new there, there is room, and it gets at least `least`.
    """
    for token in range(len(ranked)):
        for rank in range(ranked.shape[1]):
            source = ranked[token, rank]
            if source == MISSING:
                break
            for i in range(translations.shape[1]):
                label = translations[source, i]
                if label == MISSING:
                    continue
                share = probabilities[token, rank] * shares[source, i]
                for place in range(candidates.shape[1]):
                    if candidates[token, place] == MISSING and share >= least:
                        candidates[token, place] = label
                    if candidates[token, place] == label:
                        sums[token, place] += share
                        break
