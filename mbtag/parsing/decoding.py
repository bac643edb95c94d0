"""Parse a batch of sentences, with a forest that chooses every move."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, F32x2, I32x2
from mbtag.base.errors import require
from mbtag.base.jit.kernels import kernel
from mbtag.memory.forest.fitted_votes import FittedForest, Scorer
from mbtag.memory.forest.matching import Matcher
from mbtag.memory.forest.packed_votes import MAX_CLASSES, PackedScorer
from mbtag.parsing.attributes import Words
from mbtag.parsing.features import ParserLayout
from mbtag.parsing.oracle import Oracle, find_cheapest, follow
from mbtag.parsing.table import HEAD
from mbtag.parsing.transitions import (
    MoveBatch,
    State,
    attach,
    choose,
    find_possible,
    make_moves,
)

AT_ONCE = 1000  # sentences that move together, and so share the cost of each call


class Parse(NamedTuple):
    """A tree for each sentence of a batch, without relations."""

    heads: I32  # [token] a token, or the number of tokens for a root
    confidence: F32  # [token]


@dataclass(frozen=True)
class MoveClassifier:
    """A forest, and the features that it tests."""

    trees: tuple[str, ...]
    fitted: FittedForest

    @cached_property
    def layout(self) -> ParserLayout:
        return ParserLayout.of(self.trees)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher.of(self.fitted.forest)

    @cached_property
    def _scorer(self) -> Scorer | PackedScorer:
        if self.fitted.n_classes <= MAX_CLASSES:
            return PackedScorer.of(self.fitted)
        return self.fitted.scorer()

    def match(self, cases: I32x2) -> I32x2:
        return self._matcher.match(cases, np.ones(cases.shape[1], np.int32))

    def scores(self, cases: I32x2) -> F32x2:
        return self._scorer.scores(self.match(cases))

    def check(self) -> None:
        require(self.trees and all(map(str.split, self.trees)), "trees")
        require(np.array_equal(self.fitted.forest.levels, self.layout.levels), "trees")


def cases_of(layout: ParserLayout, state: State, step: MoveBatch) -> I32x2:
    return layout.plan.cases(state.table, state.tops[step.sentences], state.fronts[step.sentences])


def decide(
    classifier: MoveClassifier, state: State, step: MoveBatch, wanted: Oracle | None
) -> I32x2:
    """Choose the moves of a step, among those nearest to any `wanted` arcs. Returns its cases."""
    cases = cases_of(classifier.layout, state, step)
    if wanted:
        find_cheapest(wanted, state, step.sentences, step.allowed)
    else:
        find_possible(state, step)
    step.chances[:] = classifier.scores(cases)
    choose(step)
    return cases


def run(
    state: State, decide: Callable[[MoveBatch, Oracle | None], object], oracle: Oracle | None
) -> Parse:
    """The one loop of parsing, training and explaining. `decide` chooses the moves of a step."""
    lengths = np.diff(state.tops, append=len(state.table) - 1)
    # The longest go first, so that none is left to finish alone.
    waiting = state.unfinished(np.argsort(-lengths, kind="stable").astype(np.int32))
    sentences = waiting[:0]
    while len(sentences) or len(waiting):
        room = AT_ONCE - len(sentences)
        step, waiting = MoveBatch.of(np.append(sentences, waiting[:room])), waiting[room:]
        n_finished = 0
        while not n_finished:
            decide(step, oracle)
            if oracle:
                follow(oracle, state, step)
            n_finished = make_moves(state, step)
        sentences = state.unfinished(step.sentences)
    return Parse(heads=state.table[:-1, HEAD].copy(), confidence=state.confidence[:-1])


def finished_table(words: Words, heads: I32) -> I32x2:
    table = words.table()
    _attach_all(table, heads)
    return table


@kernel
def _attach_all(table: I32x2, heads: I32) -> None:
    """Enter `heads[token]` into the table, each head's dependents from the inside out."""
    for token in range(len(heads) - 1, -1, -1):
        if token < heads[token] < len(heads):
            attach(table, token, heads[token])
    for token in range(len(heads)):
        if heads[token] < token:
            attach(table, token, heads[token])


def relation_cases(layout: ParserLayout, table: I32x2, tokens: I64) -> I32x2:
    own = tokens.astype(np.int32)
    return layout.plan.cases(table, own, own)
