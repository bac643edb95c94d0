"""Give each entry (node, class) of a forest a fitted vote, in place of the one from its count.

A class's score is the sum of its votes at the matched nodes, and the votes are those of logistic
regression, found by AdaGrad. Only a class that a node has seen has a vote there, so the model is as
sparse as its counts, which it keeps. Each step leaves out some nodes at random, or the deepest
ones, which know their own few cases by heart, would leave the others nothing to learn.
"""

import math
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, F32x2, I32x2, U8x2, are_within
from mbtag.base.errors import require
from mbtag.base.jit.intrinsics import prefetch, unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.memory.forest.fitting import softmax
from mbtag.memory.forest.trees import Forest
from mbtag.memory.forest.vote_table import VoteTable, unpack
from mbtag.memory.trie import Trie

VOTE, SQUARES = range(2)  # the columns of what is fitted: a vote, and its squared slopes so far
NEGLIGIBLE_ERROR = 0.005  # a class whose probability is this near the truth causes no update

_LARGEST_BYTE = 127
_SAMPLES = 6  # times in an epoch that the votes are added to their mean


class Schedule(NamedTuple):
    epochs: int = 5
    rate: float = 0.1
    dropout: float = 0.25  # the share of a case's nodes that a step leaves out
    damping: float = 0.1  # added to the squared slopes, so that a small error makes a small step
    averaged: bool = False  # take the mean of the votes since the first epoch, which is steadier


class AllowedClasses(NamedTuple):
    """The classes that each case may have. Cases with the same choice share a row."""

    table: U8x2  # [row, class] 1 if it is allowed
    rows: I32  # [case]


class FittedForest(NamedTuple):
    """What a model stores."""

    forest: Forest  # its votes are signed bytes
    unit: float  # the score that a vote of 1 adds
    n_classes: int

    @staticmethod
    def of(forest: Forest, votes: F32, n_classes: int, least: float = 0.0) -> "FittedForest":
        """Round `votes[entry]` to bytes, and drop the nodes with no vote of `least` or more.

        A node stays if one below it does, and keeps all its counts.
        """
        unit = float(np.abs(votes).max(initial=1e-6)) / _LARGEST_BYTE
        rounded = np.rint(votes / unit).astype(np.int8).view(np.uint8)
        forest = forest._replace(votes=rounded).keeping(np.abs(votes) >= max(least, unit / 2))
        return FittedForest(forest=forest, unit=unit, n_classes=n_classes)

    def votes(self) -> F32:
        """What each entry adds to the score of its class."""
        return self.forest.votes.view(np.int8) * np.float32(self.unit)

    def scorer(self) -> "Scorer":
        vote_table = VoteTable.of(self.forest.trie, self.forest.votes, self.n_classes)
        return Scorer(vote_table=vote_table, unit=self.unit)

    def check(self) -> None:
        require(0 < self.unit < 1e6 and 0 < self.n_classes <= 1 << 16, "fitted votes")
        require(are_within(self.forest.trie.classes, self.n_classes), "classes in the trees")


class Scorer(NamedTuple):
    """A fitted forest as scoring needs it, built on loading."""

    vote_table: VoteTable
    unit: float

    def scores(self, nodes: I32x2) -> F32x2:
        """`scores[case, class]` for `nodes[level, case]`. Their softmax is the probabilities."""
        scores = np.empty((nodes.shape[1], self.vote_table.rows.shape[1]), np.float32)
        score_into(self, nodes, scores)
        return scores


@kernel
def score_into(scorer: Scorer, nodes: I32x2, scores: F32x2) -> None:
    """Fill in `scores[case, class]` with the votes of `nodes[level, case]`."""
    codes, trie, votes, rows = scorer.vote_table
    for case in range(len(scores)):
        totals, coming = scores[case], min(case + 1, len(scores) - 1)
        totals[:] = 0
        for level in range(len(nodes)):
            prefetch(codes, nodes[level, coming])
            is_wide, place, _, _ = unpack(codes[unsigned(nodes[level, case])])
            prefetch(rows, place if is_wide else 0)
            prefetch(votes, place)
            prefetch(trie.classes, place)
        for level in range(len(nodes)):
            is_wide, place, width, _ = unpack(codes[unsigned(nodes[level, case])])
            if is_wide:
                row = rows[place]
                for label in range(len(totals)):
                    totals[label] += np.float32(np.int8(row[label]))
            for entry in range(place, place + width):
                totals[trie.classes[unsigned(entry)]] += np.float32(np.int8(votes[unsigned(entry)]))
        for label in range(len(totals)):
            totals[label] *= np.float32(scorer.unit)


def fit_votes(
    trie: Trie,
    nodes: I32x2,
    classes: I32,
    n_classes: int,
    allowed: AllowedClasses | None = None,
    schedule: Schedule = Schedule(),  # noqa: B008 (it cannot change)
) -> F32:
    """The vote of each entry under which `classes[case]` is likeliest for `nodes[level, case]`."""
    if allowed is None:
        allowed = AllowedClasses(
            np.ones((1, n_classes), np.uint8), np.zeros(len(classes), np.int32)
        )
    fitted = np.zeros((len(trie.counts), 2), np.float32)
    by_case = np.ascontiguousarray(nodes.T)
    spans, errors = np.empty((len(nodes), 2), np.int32), np.empty(n_classes, np.float32)
    total, n_added = np.zeros(len(fitted), np.float32), 0
    for epoch in range(schedule.epochs):
        for part in np.array_split(shuffled(len(classes), epoch), _SAMPLES):
            _run_epoch(
                trie, by_case, classes, allowed, schedule, epoch, part, spans, errors, fitted
            )
            if schedule.averaged and epoch:
                total += fitted[:, VOTE]
                n_added += 1
    votes = total / np.float32(n_added) if n_added else fitted[:, VOTE]
    return votes * np.float32(1 - schedule.dropout)  # now that every node votes


def shuffled(n_cases: int, epoch: int) -> I64:
    # Unlike default_rng, RandomState is the same in every numpy.
    return np.random.RandomState(epoch).permutation(n_cases).astype(np.int64)


def is_dropped(schedule: Schedule, epoch: int, case: int, level: int) -> bool:
    """Whether a step leaves out a node: at random, but alike in every run. For use in kernels."""
    key = (case * 0x2C1B3C6D + level * 0x297A2D39 + epoch * 0x3C6EF372) & 0xFFFFFFFF
    key = ((key ^ (key >> 15)) * 0x61C88647) & 0xFFFFFFFF
    return key < schedule.dropout * 2.0**32


def update(schedule: Schedule, fitted: F32x2, entry: int, slope: float) -> None:
    """One step of AdaGrad for one entry. For use in kernels."""
    i = unsigned(entry)
    fitted[i, SQUARES] += slope * slope
    fitted[i, VOTE] -= schedule.rate * slope / math.sqrt(fitted[i, SQUARES] + schedule.damping)


@kernel
def _run_epoch(
    trie: Trie,
    nodes: I32x2,
    classes: I32,
    allowed: AllowedClasses,
    schedule: Schedule,
    epoch: int,
    order: I64,
    spans: I32x2,
    errors: F32,
    fitted: F32x2,
) -> None:
    """Update `fitted[entry]` with a step for each case in `order`, which matched `nodes[case]`.

    `spans[level]` and `errors[class]` are scratch.
    """
    for step in range(len(order)):
        case, coming = order[step], nodes[order[min(step + 1, len(order) - 1)]]
        prefetch(nodes, order[min(step + 2, len(order) - 1)])
        n_spans = 0
        for level in range(len(spans)):
            prefetch(trie.entries, coming[level])
            node = unsigned(nodes[case, level])
            start, end = trie.entries[node], trie.entries[node + unsigned(1)]
            prefetch(fitted, start)
            prefetch(trie.classes, start)
            spans[n_spans, 0], spans[n_spans, 1] = start, end
            n_spans += not is_dropped(schedule, epoch, case, level)
        is_allowed = allowed.table[allowed.rows[case]]
        for label in range(len(errors)):
            errors[label] = 0 if is_allowed[label] else -1e4
        for i in range(n_spans):
            for entry in range(spans[i, 0], spans[i, 1]):
                errors[trie.classes[unsigned(entry)]] += fitted[unsigned(entry), VOTE]
        softmax(errors)
        errors[classes[case]] -= 1
        if errors[classes[case]] > -NEGLIGIBLE_ERROR:
            continue
        for i in range(n_spans):
            for entry in range(spans[i, 0], spans[i, 1]):
                error = errors[trie.classes[unsigned(entry)]]
                if abs(error) > NEGLIGIBLE_ERROR:
                    update(schedule, fitted, entry, error)
