"""The forest's kernels against the formulas, written out with dicts."""

import math
from collections import Counter

import numpy as np
import pytest

from mbtag.base.arrays import offsets_of
from mbtag.memory.forest.candidates import rerank
from mbtag.memory.forest.decoding import PassWeights, add_votes, top_candidates
from mbtag.memory.forest.fitting import CandidateVotes, Weights, fit
from mbtag.memory.forest.matching import Matcher
from mbtag.memory.forest.smoothing import VOTE_UNIT, MinCounts
from mbtag.memory.forest.trees import grow, plan_levels
from mbtag.memory.forest.vote_table import BUCKET_STARTS, N_BUCKETS, VoteTable
from mbtag.tagging.protocol import Ranking

PATHS = [(0,), (0, 1), (0, 1, 2), (0, 2), (2,)]
LEVELS = plan_levels([(0, (0, 1, 2)), (0, (0, 2)), (0, (2,))])


def random_cases(n_cases, n_classes, seed):
    random = np.random.RandomState(seed)
    cases = random.randint(5, size=(3, n_cases)).astype(np.int32)
    return cases, ((cases[0] * 17 + random.geometric(0.1, n_cases)) % n_classes).astype(np.int32)


def slow_votes(cases, classes, query, path, min_counts):
    """A node's votes by class, and its number of cases."""
    shares = {label: count / len(classes) for label, count in Counter(classes.tolist()).items()}
    for depth in range(1, len(path) + 1):
        features = list(path[:depth])
        counts = Counter(classes[(query[features] == cases[features].T).all(axis=1)].tolist())
        n, k = counts.total(), 2 * len(counts)
        needed = min_counts.cases if len(shares) > 1 else max(min_counts)
        if n < (needed if depth > 1 else 1):
            return {}, 0
        votes = {label: math.log(1 + c / (k * shares[label])) for label, c in counts.items()}
        shares = {label: (c + k * shares[label]) / (n + k) for label, c in counts.items()}
    return votes, n


def evidence_on_all_classes(vote_table, nodes, n_classes):
    n_cases = nodes.shape[1]
    labels = np.tile(np.arange(n_classes, dtype=np.int32), n_cases)
    return CandidateVotes.gather(vote_table, nodes, offsets_of([n_classes] * n_cases), labels)


def ones(n):
    return np.ones(n, np.int32)


@pytest.mark.parametrize(
    ("n_classes", "min_counts"),
    [(3, MinCounts(1)), (40, MinCounts(2)), (150, MinCounts(1, 4)), (1, MinCounts(1, 4))],
)
@pytest.mark.parametrize("n_left_out", [0, 100])
def test_votes_follow_the_formula_with_and_without_a_fold(n_classes, min_counts, n_left_out):
    cases, classes = random_cases(400, n_classes, seed=1)
    forest = grow(LEVELS, [(cases, classes)], n_classes, min_counts)
    matcher, vote_table = Matcher.of(forest), VoteTable.of(forest.trie, forest.votes, n_classes)
    if n_left_out:
        fold = matcher.match(cases[:, :n_left_out].copy(), ones(n_left_out))
        vote_table = vote_table.without(LEVELS, fold, classes[:n_left_out], min_counts)
    queries = random_cases(30, n_classes, seed=2)[0] - np.int32(1)
    evidence = evidence_on_all_classes(vote_table, matcher.match(queries, ones(30)), n_classes)
    found = evidence.votes.reshape(30, n_classes, len(PATHS)) * VOTE_UNIT
    kept = cases[:, n_left_out:], classes[n_left_out:]
    for case, query in enumerate(queries.T):
        for level, path in enumerate(PATHS):
            votes, n = slow_votes(*kept, query, path, min_counts)
            expected = [votes.get(label, 0) for label in range(n_classes)]
            assert found[case, :, level] == pytest.approx(expected, abs=0.51 * VOTE_UNIT)
            if votes:
                assert evidence.buckets[case, level] == sum(n >= s for s in BUCKET_STARTS)


def softmax(scores):
    return np.exp(scores - scores.max()) / np.exp(scores - scores.max()).sum()


@pytest.mark.parametrize("n_classes", [5, 150])
def test_decoding_is_a_softmax_of_the_weighted_votes(n_classes):
    cases, classes = random_cases(600, n_classes, seed=3)
    forest = grow(LEVELS, [(cases, classes)], n_classes, MinCounts(1))
    vote_table, random = (
        VoteTable.of(forest.trie, forest.votes, n_classes),
        np.random.RandomState(4),
    )
    nodes = Matcher.of(forest).match(cases[:, :50].copy(), ones(50))
    groups = random.randint(2, size=50).astype(np.int32)
    shapes = (2, len(PATHS) * N_BUCKETS), (2, n_classes)
    fitted = [Weights(*(random.rand(*s).astype(np.float32) for s in shapes)) for _ in range(3)]
    evidence = evidence_on_all_classes(vote_table, nodes, n_classes)
    scores = [weights.scores(evidence, groups).reshape(50, n_classes) for weights in fitted]

    pass_weights = PassWeights.of(fitted, 0, 0, len(PATHS), 0.1)
    candidates = top_candidates(vote_table, pass_weights, nodes, groups, 4, 1)
    running = candidates.running.copy()
    add_votes(vote_table, pass_weights, nodes, np.arange(50), groups, candidates)
    rerank(candidates, np.arange(50), 2, 0.5)
    labels, probabilities = candidates.table(4)
    for case in range(50):
        first = softmax(scores[0][case])
        shortlist = [c for c in np.argsort(-first)[:4] if first[c] >= 0.1 * first.max()]
        last = softmax(scores[2][case, shortlist]) * first[shortlist].sum()
        assert running[case] == len(shortlist)
        assert labels[case, : len(shortlist)].tolist() == [shortlist[i] for i in np.argsort(-last)]
        assert probabilities[case, : len(shortlist)] == pytest.approx(-np.sort(-last), abs=0.02)
        assert candidates.running[case] == (last >= 0.5 * last.max()).sum()


def test_fitting_recovers_the_weights_that_made_the_answers():
    random, n = np.random.RandomState(5), 30_000
    votes = random.randint(48, size=(3 * n, 3)).astype(np.uint8)
    true = np.array([0.8, 0.3, 0.0])
    scores = (votes * VOTE_UNIT @ true).reshape(n, 3)
    answers = (scores + random.gumbel(size=scores.shape)).argmax(axis=1).astype(np.int32)
    labels = np.tile(np.arange(3, dtype=np.int32), n)
    evidence = CandidateVotes(offsets_of([3] * n), labels, votes, np.zeros((n, 3), np.uint8))
    weights = fit(evidence, np.arange(n), ones(n) - 1, answers, np.zeros((1, 3), np.float32))
    assert weights.votes[0, ::N_BUCKETS] == pytest.approx(true, abs=0.04)


@pytest.mark.parametrize("n_best", [1, 2, 4, 9])
def test_a_ranking_led_by_a_tag_lists_the_others_by_probability(n_best):
    random = np.random.RandomState(n_best)
    tags = np.array([random.permutation(8)[:6] - 1 for _ in range(50)], np.int32)
    shares = (random.randint(4, size=tags.shape) / 4).astype(np.float32)
    led = Ranking(tags, shares).led_by(np.full(50, 3, np.int32), n_best)
    for row, own, *found in zip(tags, shares, *led, strict=True):
        rivals = {tag: share for tag, share in zip(row, own, strict=True) if tag != -1}
        expected = [(3, rivals.pop(3, 0)), *sorted(rivals.items(), key=lambda item: -item[1])]
        assert list(zip(*found, strict=True)) == [*expected, *[(-1, 0)] * n_best][:n_best]
