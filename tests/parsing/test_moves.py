"""The transition system, its oracle and the arrays of trees, against brute force."""

import copy
import itertools

import numpy as np
import pytest

from mbtag.base.arrays import offsets_of
from mbtag.base.symbols import Column
from mbtag.memory.forest.fitted_votes import FittedForest
from mbtag.memory.forest.matching import Matcher
from mbtag.memory.forest.packed_votes import PackedScorer
from mbtag.memory.forest.smoothing import MinCounts
from mbtag.memory.forest.trees import grow, plan_levels
from mbtag.parsing.decoding import run
from mbtag.parsing.oracle import Oracle, crossing_arcs, find_cheapest, follow
from mbtag.parsing.table import HEAD, empty_table
from mbtag.parsing.transitions import MoveBatch, State, find_possible, make_moves
from mbtag.parsing.trees import NO_HEAD, column_of, first_fault, heads_of, with_given

ONE = np.zeros(1, np.int32)


def start(n_words):
    offsets = offsets_of([n_words])
    return State.start(empty_table(offsets, 0), offsets)


def is_tree(heads):
    n = len(heads)
    above = list(range(n))
    for _ in range(n):
        above = [heads[word] if word < n else n for word in above]
    return list(heads).count(n) == 1 and set(above) == {n}


def trees(n):
    every = itertools.product(range(n + 1), repeat=n)
    return [np.array(heads, np.int32) for heads in every if is_tree(heads)]


def is_projective(heads):
    arcs = [sorted(arc) for arc in enumerate(heads.tolist())]
    return not any(a < c < b < d for a, b in arcs for c, d in arcs)


def moves_in(bits):
    return [move for move in range(8) if bits >> move & 1]


def by_oracle(heads):
    state = start(len(heads))

    def decide(step, oracle):
        find_cheapest(oracle, state, step.sentences, step.allowed)
        step.chosen[0] = moves_in(step.allowed[0])[-1]

    return run(state, decide, Oracle.of(heads, eager=True)).heads


def after(state, oracle, move):
    state, oracle, step = copy.deepcopy(state), copy.deepcopy(oracle), MoveBatch.of(ONE)
    step.chosen[0] = move
    follow(oracle, state, step)
    make_moves(state, step)
    return state, oracle


def test_the_oracle_builds_every_projective_tree_and_many_others():
    built = {True: [], False: []}
    for heads in trees(5):
        found = by_oracle(heads)
        assert is_tree(found)
        assert crossing_arcs(np.append(heads, np.int32(NO_HEAD))).any() != is_projective(heads)
        built[is_projective(heads)].append(np.array_equal(found, heads))
    assert all(built[True]) and np.mean(built[False]) > 0.4


def test_an_adjective_reaches_its_noun_across_the_verb():
    heads = np.array([2, 3, 1], np.int32)  # magnam habet domum
    assert by_oracle(heads).tolist() == heads.tolist()


def test_after_any_mistakes_the_oracle_saves_as_many_arcs_as_can_be_saved():
    def most_saved(state, oracle, heads):
        if not len(state.unfinished(ONE)):
            assert is_tree(state.table[:-1, HEAD])
            return int((state.table[:-1, HEAD] == heads).sum())
        step, cheapest = MoveBatch.of(ONE), np.zeros(1, np.int32)
        find_possible(state, step)
        find_cheapest(oracle, state, ONE, cheapest)
        short = moves_in(step.allowed[0] & 0b111)
        saved = {move: most_saved(*after(state, oracle, move), heads) for move in short}
        assert {saved[move] for move in moves_in(cheapest[0])} == {max(saved.values())}
        return max(saved.values())

    for heads in filter(is_projective, trees(4)):
        assert most_saved(start(4), Oracle.of(heads, eager=True), heads) == 4


def test_given_heads_are_kept_in_a_tree():
    random, every = np.random.default_rng(0), trees(5)
    for _ in range(500):
        own, wanted = (every[i] for i in random.integers(len(every), size=2))
        given = np.where(random.random(5) < 0.5, wanted, np.int32(NO_HEAD))
        heads = with_given(own, given, np.ones(5, bool), offsets_of([5]))
        assert is_tree(heads) and ((heads == given) | (given == NO_HEAD)).all()


def test_faults_are_just_what_is_no_tree():
    offsets = offsets_of([2, 3])
    for numbers in itertools.product("01234", repeat=3):
        column = Column.of(["2", "0", *numbers])
        expected = "4" not in numbers and is_tree([(int(n) - 1) % 4 for n in numbers])
        fault = first_fault(column, offsets)
        assert (fault is None) == expected
        if expected:
            assert column_of(heads_of(column, offsets), offsets).tolist() == column.tolist()
        else:
            assert fault.token >= 2


@pytest.mark.parametrize("n_classes", [1, 2, 5])
def test_packed_votes_give_the_same_probabilities(n_classes):
    random = np.random.default_rng(n_classes)
    cases = random.integers(0, 6, (4, 300), np.int32)
    classes = random.integers(0, n_classes, 300, np.int32)
    levels = plan_levels([(0, [0, 1, 2]), (0, [3, 1]), (0, [2, 3, 0])])
    forest = grow(levels, [(cases, classes)], n_classes, MinCounts(1))
    fitted = FittedForest.of(forest, random.uniform(-1, 1, len(forest.votes)), n_classes)
    nodes = Matcher.of(fitted.forest).match(cases, np.ones(300, np.int32))
    plain = fitted.scorer().scores(nodes)
    assert np.allclose(PackedScorer.of(fitted).scores(nodes), plain - plain[:, :1], atol=1e-5)
