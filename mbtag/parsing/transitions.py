"""The moves that build a tree: the arc-hybrid system, with Attardi's longer arcs.

Words pass from a buffer to a stack. Every move shifts a word or gives one its head, so a sentence
of n words takes under 2n moves. The longer arcs reach past words on the stack, and so can cross
others. The word that is left at the end is the root, which makes every result a tree.
"""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, F32x2, I32x2
from mbtag.base.jit.kernels import kernel
from mbtag.memory.forest.fitting import softmax
from mbtag.parsing.table import (
    BELOW,
    FIRST,
    HEAD,
    LAST,
    LEFT,
    LEFT2,
    LEFT_SET,
    MAX_COUNTED,
    N_LEFT,
    N_RIGHT,
    NEXT,
    RELATION,
    RIGHT,
    RIGHT2,
    RIGHT_SET,
    SET_SIZE,
)

# s0 is the top of the stack, s1 the word below it, and b0 the front of the buffer.
MOVES = ("shift", "s0<-b0", "s1->s0", "s1<-b0", "s2->s0")
N_MOVES = len(MOVES)
SHIFT, LEFT_ARC, RIGHT_ARC = range(3)


class State(NamedTuple):
    """The parses of a batch, as far as they have come."""

    table: I32x2  # [token, column] see `table.py`
    tops: I32  # [sentence] s0
    fronts: I32  # [sentence] b0
    confidence: F32  # [token] the probability of the least sure move that bore on its head

    @staticmethod
    def start(table: I32x2, offsets: I64) -> "State":
        """With each first word shifted, as it must be."""
        firsts = offsets[:-1].astype(np.int32)
        confidence = np.ones(len(table), np.float32)
        return State(table=table, tops=firsts, fronts=table[firsts, NEXT], confidence=confidence)

    def unfinished(self, sentences: I32) -> I32:
        nobody, below = len(self.table) - 1, self.table[self.tops[sentences], BELOW]
        return sentences[(self.fronts[sentences] != nobody) | (below != nobody)]


class MoveBatch(NamedTuple):
    """One move of each of some sentences."""

    sentences: I32  # [case]
    allowed: I32  # [case] a set of moves, with a bit for each
    chosen: I32  # [case] a move
    chances: F32x2  # [case, move]

    @staticmethod
    def of(sentences: I32) -> "MoveBatch":
        allowed, chosen = np.zeros((2, len(sentences)), np.int32)
        chances = np.zeros((len(sentences), N_MOVES), np.float32)
        return MoveBatch(sentences=sentences, allowed=allowed, chosen=chosen, chances=chances)


def down(table: I32x2, token: int, depth: int) -> int:
    """The word that many places below another on the stack."""
    for _ in range(depth):
        token = table[token, BELOW]
    return token


def arc_of(state: State, sentence: int, move: int) -> tuple[int, int]:
    """The dependent and the head that a move other than SHIFT would join."""
    top = state.tops[sentence]
    if move % 2:
        return down(state.table, top, move // 2), state.fronts[sentence]
    return top, down(state.table, top, move // 2)


def possible_moves(state: State, sentence: int) -> int:
    nobody = len(state.table) - 1
    moves = 1 << SHIFT if state.fronts[sentence] != nobody else 0
    for move in range(1, N_MOVES):
        dependent, head = arc_of(state, sentence, move)
        if dependent != nobody and head != nobody:
            moves |= 1 << move
    return moves


def attach(table: I32x2, dependent: int, head: int) -> None:
    """Enter an arc. A head must get its dependents on each side from the inside out."""
    child, parent = table[dependent], table[head]
    child[HEAD] = head
    parent[FIRST], parent[LAST] = min(parent[FIRST], child[FIRST]), max(parent[LAST], child[LAST])
    bit = 1 << min(max(child[RELATION], 0), SET_SIZE)
    if dependent < head:
        parent[LEFT2], parent[LEFT] = parent[LEFT], dependent
        parent[N_LEFT] = min(parent[N_LEFT] + 1, MAX_COUNTED)
        parent[LEFT_SET] |= bit
    else:
        parent[RIGHT2], parent[RIGHT] = parent[RIGHT], dependent
        parent[N_RIGHT] = min(parent[N_RIGHT] + 1, MAX_COUNTED)
        parent[RIGHT_SET] |= bit


def _shift(state: State, sentence: int) -> None:
    front = state.fronts[sentence]
    state.table[front, BELOW] = state.tops[sentence]
    state.tops[sentence], state.fronts[sentence] = front, state.table[front, NEXT]


@kernel
def find_possible(state: State, step: MoveBatch) -> None:
    """Fill in `step.allowed` with the moves that each sentence can make."""
    for case in range(len(step.sentences)):
        step.allowed[case] = possible_moves(state, step.sentences[case])


@kernel
def choose(step: MoveBatch) -> None:
    """Turn the scores in `step.chances` into probabilities, and choose the best allowed move."""
    for case in range(len(step.chosen)):
        chances = step.chances[case]
        for move in range(N_MOVES):
            if not (step.allowed[case] >> move) & 1:
                chances[move] = -1e30
        best = 0
        for move in range(N_MOVES):
            if chances[move] > chances[best]:
                best = move
        step.chosen[case] = best
        softmax(chances)


@kernel
def make_moves(state: State, step: MoveBatch) -> int:
    """Make each sentence's move in `step.chosen`. Returns how many sentences that finished."""
    table, confidence = state.table, state.confidence
    nobody, n_finished = len(table) - 1, 0
    for case in range(len(step.sentences)):
        sentence, move = step.sentences[case], step.chosen[case]
        top, chance = state.tops[sentence], step.chances[case, move]
        if move == SHIFT:
            confidence[top] = min(confidence[top], chance)
            _shift(state, sentence)
        else:
            dependent, head = arc_of(state, sentence, move)
            confidence[dependent] = min(confidence[dependent], chance)
            attach(table, dependent, head)
            if dependent == top:
                state.tops[sentence] = table[top, BELOW]
            else:
                table[down(table, top, move // 2 - 1), BELOW] = table[dependent, BELOW]
            if state.tops[sentence] == nobody:
                _shift(state, sentence)
        if state.fronts[sentence] == nobody and table[state.tops[sentence], BELOW] == nobody:
            n_finished += 1
    return n_finished
