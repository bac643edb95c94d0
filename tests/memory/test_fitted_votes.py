"""Fitted votes, on cases whose class is a known function of their features."""

import numpy as np
import pytest

from mbtag.memory.forest.fitted_votes import AllowedClasses, FittedForest, fit_votes
from mbtag.memory.forest.matching import Matcher
from mbtag.memory.forest.smoothing import MinCounts
from mbtag.memory.forest.trees import grow, plan_levels

N_CLASSES = 6


def sample(seed, n=3000):
    """Features 0 and 1 decide the class together, and feature 2 is noise."""
    cases = np.random.RandomState(seed).randint(0, [[6], [6], [400]], (3, n)).astype(np.int32)
    return cases, (cases[0] + cases[1]) % N_CLASSES


def match(forest, cases):
    return Matcher.of(forest).match(cases, np.ones(cases.shape[1], np.int32))


@pytest.fixture(scope="module")
def grown():
    cases, classes = sample(0)
    levels = plan_levels([(0, [0, 1]), (0, [2, 0]), (0, [2, 1])])
    forest = grow(levels, [(cases, classes)], N_CLASSES, MinCounts(1))
    return forest, match(forest, cases), classes


def test_scores_are_the_sums_of_the_matched_entries_votes(grown):
    forest, nodes, classes = grown
    votes = fit_votes(forest.trie, nodes, classes, N_CLASSES)
    fitted = FittedForest.of(forest, votes, N_CLASSES)
    assert votes.min() < 0
    nodes, trie = match(fitted.forest, sample(1, 50)[0]), fitted.forest.trie
    expected = np.zeros((50, N_CLASSES))
    for (_, case), node in np.ndenumerate(nodes):
        own = slice(trie.entries[node], trie.entries[node + 1])
        expected[case, trie.classes[own]] += fitted.votes()[own]
    assert np.allclose(fitted.scorer().scores(nodes), expected, atol=1e-4)


def test_pruning_drops_the_noise_and_keeps_the_rule(grown):
    forest, nodes, classes = grown
    votes = fit_votes(forest.trie, nodes, classes, N_CLASSES)
    fitted = FittedForest.of(forest, votes, N_CLASSES, least=0.5)
    assert fitted.forest.trie.n_nodes < forest.trie.n_nodes / 10
    cases, truth = sample(1)
    assert (fitted.scorer().scores(match(fitted.forest, cases)).argmax(axis=1) == truth).all()


def test_a_case_with_one_allowed_class_teaches_nothing(grown):
    forest, nodes, classes = grown
    allowed = AllowedClasses(table=np.eye(N_CLASSES, dtype=np.uint8), rows=classes)
    assert not fit_votes(forest.trie, nodes, classes, N_CLASSES, allowed).any()
