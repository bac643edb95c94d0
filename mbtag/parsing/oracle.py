"""Which moves lose the fewest arcs of a wanted tree, from any state: a dynamic oracle.

The costs are those of Goldberg and Nivre for the arc-hybrid system, and exact on trees without
crossing arcs. A longer arc is offered only if it is wanted and crosses another, and such an arc
counts as within reach for as long as both its words are. Each step takes constant time.
"""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, Flags
from mbtag.base.jit.kernels import kernel
from mbtag.parsing.table import HEAD
from mbtag.parsing.transitions import (
    N_MOVES,
    RIGHT_ARC,
    SHIFT,
    MoveBatch,
    State,
    arc_of,
    possible_moves,
)
from mbtag.parsing.trees import NO_HEAD

_FARTHEST = 100  # words under an arc that are searched for one that crosses it
_NEVER = 1 << 30


class Oracle(NamedTuple):
    """The arrays are by row of the table. The counts and `is_lost` follow the parse."""

    heads: I32  # the wanted head: a token, no word for the root, or NO_HEAD if any will do
    crosses: Flags  # whether the arc to that head crosses another
    n_before: I32  # its wanted dependents to the left that have no head yet
    n_after: I32  # those to the right that have no head yet, and can still get this one
    is_lost: Flags  # whether it was shifted out of reach of its head
    eager: bool  # whether a wanted arc must be made at the first chance

    @staticmethod
    def of(heads: I32, *, eager: bool) -> "Oracle":
        nobody = len(heads)
        heads, tokens = np.append(heads, np.int32(NO_HEAD)), np.arange(nobody + 1)
        n_before, n_after = (
            np.bincount(heads[side], minlength=nobody + 1).astype(np.int32)
            for side in (heads > tokens, (heads < tokens) & (heads != NO_HEAD))
        )
        return Oracle(
            heads=heads,
            crosses=crossing_arcs(heads),
            n_before=n_before,
            n_after=n_after,
            is_lost=np.zeros(nobody + 1, bool),
            eager=eager,
        )


def crossing_arcs(heads: I32) -> Flags:
    """For each token, whether its arc crosses another. A root's head lies beyond all tokens."""
    crosses = np.zeros(len(heads), bool)
    _find_crossings(heads, crosses)
    return crosses


@kernel
def _find_crossings(heads: I32, crosses: Flags) -> None:
    """Set `crosses[token]` for both arcs wherever a word under one has its head outside it."""
    for token in range(len(heads)):
        head = heads[token]
        if head != NO_HEAD and head < len(heads) - 1:
            start, end = min(token, head), max(token, head)
            for inner in range(start + 1, min(end, start + _FARTHEST)):
                if heads[inner] != NO_HEAD and not start <= heads[inner] <= end:
                    crosses[token] = crosses[inner] = True


def _has_head(state: State, token: int) -> bool:
    return state.table[token, HEAD] != len(state.table) - 1


def _is_in_reach(oracle: Oracle, state: State, sentence: int, token: int) -> bool:
    """Whether a word on the stack can still get its wanted head."""
    head = oracle.heads[token]
    if head > token:
        return head >= state.fronts[sentence] and not oracle.is_lost[token]
    return head != NO_HEAD and not oracle.is_lost[token] and not _has_head(state, head)


def _shift_loses_head(oracle: Oracle, state: State, sentence: int) -> bool:
    front = state.fronts[sentence]
    head = oracle.heads[front]
    if head == len(state.table) - 1:  # a root must come to lie at the bottom of the stack
        return not oracle.crosses[front]
    if head == NO_HEAD or head > front or _has_head(state, head):
        return False
    return head != state.tops[sentence] and not oracle.crosses[front]


def _cost(oracle: Oracle, state: State, sentence: int, move: int) -> int:
    """The wanted arcs that a move puts out of reach, doubled, and 1 if it keeps one waiting."""
    delay = 1 if oracle.eager else 0
    if move == SHIFT:
        lost = oracle.n_before[state.fronts[sentence]]
        return 2 * (lost + _shift_loses_head(oracle, state, sentence)) + delay
    dependent, head = arc_of(state, sentence, move)
    lost = oracle.n_after[dependent]
    if oracle.heads[dependent] == head:
        return 2 * lost if move <= RIGHT_ARC or oracle.crosses[dependent] else _NEVER
    if move > RIGHT_ARC:
        return _NEVER
    return 2 * (lost + _is_in_reach(oracle, state, sentence, dependent)) + delay


@kernel
def find_cheapest(oracle: Oracle, state: State, sentences: I32, cheapest: I32) -> None:
    """Fill in `cheapest[case]` with the set of the best moves for `sentences[case]`."""
    for case in range(len(sentences)):
        possible, least = possible_moves(state, sentences[case]), _NEVER
        for move in range(N_MOVES):
            if (possible >> move) & 1:
                cost = _cost(oracle, state, sentences[case], move)
                if cost < least:
                    least, cheapest[case] = cost, 0
                if cost == least:
                    cheapest[case] |= 1 << move


@kernel
def follow(oracle: Oracle, state: State, step: MoveBatch) -> None:
    """Update the oracle for the moves in `step.chosen`, before they are made."""
    for case in range(len(step.sentences)):
        sentence, move = step.sentences[case], step.chosen[case]
        if move == SHIFT:
            if _shift_loses_head(oracle, state, sentence):
                front = state.fronts[sentence]
                oracle.is_lost[front] = True
                oracle.n_after[oracle.heads[front]] -= 1
        else:
            dependent, _ = arc_of(state, sentence, move)
            head = oracle.heads[dependent]
            if head > dependent:
                oracle.n_before[head] -= 1
            elif head != NO_HEAD and not oracle.is_lost[dependent]:
                oracle.n_after[head] -= 1
