"""The learners against slow, obvious twins, and their settings."""

import zlib

import numpy as np
import pytest

from mbtag.base import container
from mbtag.base.errors import DataError, ModelError, UsageError
from mbtag.base.symbols import Column
from mbtag.compat.learner_flags import Normalization, learner_of, split_flags
from mbtag.memory.neighbours.classifier import Classifier
from mbtag.memory.neighbours.learner import Learner
from mbtag.memory.neighbours.training import retrain, train
from mbtag.memory.neighbours.validation import leave_one_out
from mbtag.memory.weights import Contingency, binned, count_values


def table(seed, n_cases, sizes=(3, 5, 9, 4, 30), n_classes=3):
    rng = np.random.default_rng(seed)
    cases = np.array([rng.integers(0, size, n_cases) for size in sizes], np.int32)
    noise = rng.integers(0, n_classes, n_cases) * (rng.random(n_cases) < 0.3)
    return cases, ((cases[0] + cases[1] // 2 + noise) % n_classes).astype(np.int32)


def distances(classifier, cases, classes, query):
    """From the query to each case, by the definitions of overlap and MVDM."""
    total = np.zeros(len(classes))
    for values, value, weight, metric in zip(
        cases, query, classifier.weights, classifier.metrics, strict=True
    ):
        difference = (values != value).astype(float)
        if metric == "mvdm" and value in values:
            counts = np.zeros((values.max() + 1, classifier.n_classes))
            np.add.at(counts, (values, classes), 1)
            shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
            difference = abs(shares[values] - shares[value]).sum(1) / 2
        total += weight * difference
    return total


def test_weights_of_a_table_worked_by_hand():
    values, classes = np.array([[0, 0, 1, 1, 2, 2, 3, 3], [0, 0, 1, 1, 0, 0, 1, 1]], np.int32)
    expected = {"none": 1, "ig": 1, "gr": 0.5, "chi-square": 8, "shared-variance": 1}
    assert Contingency.of(count_values(values, classes, 2)).weights() == pytest.approx(expected)
    halves = binned(values, np.array([1.0, 2, 3, 4]), 2)
    assert Contingency.of(count_values(halves, classes, 2)).weights()["ig"] == 0


@pytest.mark.parametrize("metric", ["overlap", "mvdm"])
def test_search_finds_what_comparing_all_cases_finds(metric):
    # The last feature has too many values for a full table of differences.
    cases, classes = table(1, 5000, sizes=(3, 5, 9, 4, 30, 2, 4000))
    queries = table(2, 40, sizes=(4, 5, 9, 4, 33, 2, 4000))[0]
    classifier = train(Learner(metric=metric, k=4), cases, classes, 3)
    answers = classifier.classify(queries, votes=True, neighbours=True)
    offsets, entries, found = answers.neighbours
    for i, query in enumerate(queries.T):
        span = slice(offsets[i], offsets[i + 1])
        expected = distances(classifier, cases, classes, query)
        expected = np.sort(expected[expected < found[span][-1] + 1e-12])
        counts = classifier.exemplars(entries[span])[2]
        assert np.repeat(found[span], counts) == pytest.approx(expected, abs=1e-12)
        assert len(set(found[span])) in (4, 4 + answers.ties[i])


@pytest.mark.parametrize("weights", ["gr", "ig", "chi-square", "shared-variance"])
def test_leave_one_out_is_training_without_the_case(weights):
    cases, classes = table(3, 60)
    classes[0] = 3  # the only one of its class
    learner = Learner.parse(f"ib1 metric=mvdm,overlap:2 k=2 weights={weights}")
    answers = leave_one_out(train(learner, cases, classes, 4), cases, classes)
    for i in range(60):
        rest = train(learner, np.delete(cases, i, 1), np.delete(classes, i), 4)
        expected = rest.classify(cases[:, [i]])
        assert answers.distances[i] == pytest.approx(expected.distances[0])
        assert answers.classes[i] == expected.classes[0]


def weights_by_case(learner, cases, classes):
    classifier = train(Learner.parse(learner), cases, classes, 3)
    places = classifier.entries_of(cases, classes) - len(classifier.trie.counts)
    others = [distances(classifier, cases, classes, case) for case in cases.T]
    return classifier, classifier.exemplar_weights[places], np.array(others)


def test_typicality():
    cases, classes = table(4, 80)
    classifier, found, apart = weights_by_case("exemplars=typicality", cases, classes)
    similar, same = 1 - apart / classifier.weights.sum(), classes == classes[:, None]
    inside = (similar * same).sum(1) / same.sum(1)
    assert found == pytest.approx(inside / (((similar * ~same).sum(1) + 1) / ((~same).sum(1) + 1)))


def test_class_prediction_strength():
    cases, classes = table(5, 80)
    firsts = np.unique(cases, axis=1, return_index=True)[1]
    cases, classes = np.ascontiguousarray(cases[:, firsts]), classes[firsts]
    _, found, apart = weights_by_case("exemplars=strength", cases, classes)
    np.fill_diagonal(apart, np.inf)
    uses = np.isclose(apart, apart.min(1, keepdims=True))
    right = uses & (classes == classes[:, None])
    assert found == pytest.approx((right.sum(0) + 1) / (uses.sum(0) + 2))


def test_text_metrics_count_letters_not_bytes():
    words = Column.of(["über", "zzzzzz", "uber"])
    for metric, expected in (("levenshtein", 1), ("dice", 1 / 3)):
        learner, classes = Learner(weighting="none", metric=metric), words.ids[:2]
        classifier = train(learner, [words.ids[:2]], classes, 2, [words.types])
        answers = classifier.classify([words.ids[2:]], [words.types])
        assert answers.distances[0] == pytest.approx(expected)


def test_an_empty_cell_leaves_a_feature_numeric():
    values, classes = Column.of(["1", "", "5", "4"]), np.arange(3, dtype=np.int32)
    learner = Learner(weighting="none", metric="numeric")
    classifier = train(learner, [values.ids[:3]], classes, 3, [values.types])
    answers = classifier.classify([values.ids[1::2].copy()], [values.types])
    assert (answers.classes.tolist(), answers.distances.tolist()) == ([1, 2], [0, 0.25])


def test_faint_votes_are_not_a_tie():
    cases, classes = np.array([[0, 1, 1], [0, 1, 2]], np.int32), np.array([0, 1, 1], np.int32)
    learner = Learner.parse("weights=100,100 k=2 decay=exponential")
    assert train(learner, cases, classes, 2).classify(np.array([[0], [7]])).classes[0] == 0


def test_answers_depend_on_neither_threads_nor_other_cases(monkeypatch):
    classifier = train(Learner.parse("metric=mvdm k=3 decay=inverse-linear"), *table(6, 500), 3)
    queries = table(7, 4000)[0]
    together = classifier.classify(queries, votes=True).take(np.arange(3000, 4000))
    monkeypatch.setenv("MBTAG_THREADS", "1")
    alone = classifier.classify(queries[:, 3000:], votes=True)
    assert all(map(np.array_equal, together.votes, alone.votes))


def test_retraining_equals_training():
    cases, classes = table(8, 300)
    learner = Learner.parse("tribl2 metric=mvdm weights=ig k=3")
    again = retrain(train(Learner(), cases, classes, 3), learner)
    assert container.to_bytes(again) == container.to_bytes(train(learner, cases, classes, 3))
    with pytest.raises(UsageError, match="train it again"):
        retrain(train(Learner("igtree"), cases, classes, 3), learner)


@pytest.mark.parametrize("learner", ["igtree", "ib1 metric=mvdm", "tribl tree-levels=1"])
def test_no_queries_and_no_cases(learner):
    cases, classes = table(9, 20)
    classifier = train(Learner.parse(learner), cases, classes, 3)
    assert len(classifier.classify(cases[:, :0], votes=True, neighbours=True).classes) == 0
    with pytest.raises(DataError, match="no cases"):
        train(classifier.learner, cases[:, :0], classes[:0], 3)


@pytest.mark.parametrize("learner", ["igtree", "tribl2 metric=mvdm k=2 exemplars=typicality"])
def test_an_altered_classifier_is_refused_or_harmless(learner):
    cases, classes = table(10, 150)
    content = container.to_bytes(train(Learner.parse(learner), cases, classes, 3))[:-4]
    rng, n_refused = np.random.default_rng(0), 0
    for _ in range(600):
        altered = bytearray(content)
        altered[rng.integers(24, len(content))] = rng.choice([0, 1, 2, 7, 127, 255])
        altered += zlib.crc32(altered).to_bytes(4, "little")
        try:
            classifier = container.from_bytes(Classifier, bytes(altered), type)
        except ModelError:
            n_refused += 1
        else:
            classifier.classify(cases[:, :40], votes=True, neighbours=True)
    assert 0 < n_refused < 600


def test_flags_and_text_say_the_same():
    flags = "-a TRIBL -q2 -mM:N3:I5-7,9 -k 9 -dED:2:3 -L2 -w x2 +x +D -G +vdb"
    learner, others = learner_of(split_flags(flags.split()))
    assert others == [("-G", ""), ("+v", "db")]
    assert str(learner) == (
        "tribl weights=chi-square metric=mvdm,numeric:3,ignore:5-7,ignore:9 k=9 decay=exponential "
        "alpha=2.0 beta=3.0 min-frequency=2 exact-match=always tree-levels=2"
    )
    assert Learner.parse(str(learner)) == learner


@pytest.mark.parametrize(
    ("flags", "message"),
    [("-mC", "-mC is not supported"), ("-w5", "-w5 is not"), ("-k", "needs a value"),
     ("-kx", "'x' of -k"), ("-a1 -k3", "igtree has no k"), ("-a2", "-q"), ("-a7", "algorithm"),
     ("-dXY", "of -d"), ("-mO:N0", "from 1"), ("-mI3", "one metric"), ("k3", "expected a flag")],
)  # fmt: skip
def test_bad_flags(flags, message):
    with pytest.raises(UsageError, match=message):
        learner_of(split_flags(flags.split()))


@pytest.mark.parametrize("text", ["knn", "ib1 q=2", "ib1 k=0", "metric=x:1", "weights=-1", "ib1 k"])
def test_bad_text(text):
    with pytest.raises(UsageError):
        Learner.parse(text)


def test_normalization():
    cases, classes = np.zeros((1, 4), np.int32), np.array([0, 0, 0, 1], np.int32)
    votes = train(Learner(), cases, classes, 3).classify(cases[:, :1], votes=True).votes
    shares = {"0": [3 / 4, 1 / 4], "1:2": [5 / 10, 3 / 10, 2 / 10], "2": [2 / 3, 1 / 3]}
    for value, expected in shares.items():
        assert Normalization.parse(value).apply(votes, 3).weights == pytest.approx(expected)
