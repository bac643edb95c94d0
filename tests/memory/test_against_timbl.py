"""The learners give Debian's TiMBL's class, distance and votes."""

import random
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mbtag.base.symbols import Column
from mbtag.compat.learner_flags import learner_of, split_flags
from mbtag.memory.neighbours.training import train
from mbtag.memory.neighbours.validation import leave_one_out

DIMIN = Path("/usr/share/doc/timbl/examples")
CORRECT_ON_DIMIN = {
    "": 919, "-w0": 821, "-w2": 918, "-w3": 918, "-w4": 918, "-k3": 916, "-k3 +x": 904,
    "-k3 -w0": 694, "-k5": 906, "-k5 -dID": 905, "-k5 -dIL": 916, "-k5 -dED:1": 907,
    "-k5 -dED:2:2": 906, "-mM": 915, "-mM -k3": 927, "-mM -k5 -dID": 916, "-mM -k5 -L2": 928,
    "-mM -k7 -w2 -dIL": 923, "-mJ": 915, "-mJ -k5": 928, "-mS": 916, "-mS -k5": 928, "-mL": 918,
    "-mDC": 914, "-mO:M9-12": 907, "-mO:I1-8": 924, "-a1": 918, "-a1 -w0": 500, "-a1 -w2": 914,
    "-a1 -w3": 914, "-a1 -w4": 915, "-a2 -q1": 919, "-a2 -q2": 919, "-a2 -q3 -k3": 927,
    "-a4": 918, "-a4 -k3": 918, "-a3 -b100": 893, "-a3 -b1000": 914,
}  # fmt: skip


def ours(options, training, test=None, sloppy=False, exemplar_weights=None):
    """The class, distance, votes and tie of each test row, or by leave-one-out."""
    learner, _ = learner_of(split_flags(options.split()))
    if exemplar_weights is not None:
        learner = learner.parse(f"{learner} exemplars=given")
    *columns, classes = map(Column.of, zip(*training, *(test or []), strict=True))
    n, spellings = len(training), [column.types for column in columns]
    cases, labels = [column.ids[:n] for column in columns], classes.ids[:n]
    classifier = train(learner, cases, labels, labels.max() + 1, spellings, None, exemplar_weights)
    if test:
        answers = classifier.classify([column.ids[n:] for column in columns], spellings, votes=True)
    else:
        answers = leave_one_out(classifier, cases, labels, spellings, sloppy, votes=True)
    names, (offsets, voted, weights) = np.array(classes.types.tolist()), answers.votes
    votes = zip(
        np.split(names[voted], offsets[1:-1]), np.split(weights, offsets[1:-1]), strict=True
    )
    votes = [dict(zip(*pair, strict=True)) for pair in votes]
    labels = names[answers.classes].tolist()
    return list(zip(labels, answers.distances, votes, answers.ties, strict=True))


@pytest.fixture
def timbl(peer, tmp_path):
    def run(options, training, test=None):
        for name, rows in (("train", training), ("test", test or [])):
            (tmp_path / name).write_text("".join(" ".join(row) + "\n" for row in rows))
        command = f"-FColumns -f train -t {'test' if test else 'leave_one_out'} -o out +D +vdb+di"
        command = [peer("timbl"), *command.split(), *options.split()]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        lines = re.findall(r"(\S+) \{(.*)\} +(\S+)\n", (tmp_path / "out").read_text())
        return [
            (label, float(distance), {c: float(n) for c, n in re.findall(r"(\w+) ([^ ,]+)", votes)})
            for label, votes, distance in lines
        ]

    return run


@pytest.fixture(scope="module")
def dimin(peer):
    peer("timbl")
    files = (DIMIN / "dimin.train", DIMIN / "dimin.test")
    return [[line.split(",") for line in path.read_text().split()] for path in files]


def assert_same(found, expected):
    assert [row[0] for row in found] == [row[0] for row in expected]
    assert np.allclose([row[1] for row in found], [row[1] for row in expected], 1e-9, 1e-12)
    for (_, _, votes, _), (_, _, theirs) in zip(found, expected, strict=True):
        assert votes == pytest.approx(theirs, rel=1e-4)


@pytest.mark.parametrize("options", CORRECT_ON_DIMIN)
def test_dimin(timbl, dimin, options):
    found = ours(options, *dimin)
    assert [row[0] for row in found] == [row[0] for row in timbl(options, *dimin)]
    correct = sum(row[0] == case[-1] for row, case in zip(found, dimin[1], strict=True))
    assert correct == CORRECT_ON_DIMIN[options]


@pytest.mark.parametrize("options", ["", "--sloppy", "-mM -k3", "-mM -k3 --sloppy", "-w3 -k2"])
def test_leave_one_out_on_dimin(timbl, dimin, options):
    cases = dimin[0][:700]
    assert_same(ours(options, cases, sloppy="sloppy" in options), timbl(options, cases))


def random_task(seed):
    """Noisy cases with words, numbers, duplicates and unseen values, and options for them."""
    rng = random.Random(seed)
    n_features, n_classes = rng.randint(3, 7), rng.randint(2, 6)
    numeric = rng.randrange(n_features)
    pools = [
        [str(rng.randint(-40, 90) / 4) for _ in range(rng.choice([5, 60]))]
        if feature == numeric
        else ["".join(rng.choices("abcd", k=rng.randint(1, 5))) for _ in range(rng.randint(4, 30))]
        for feature in range(n_features)
    ]

    def row(skipped):
        picks = [int(rng.random() ** 2 * (len(pool) - skipped)) for pool in pools]
        label = rng.choice([picks[0], picks[1] + picks[2], rng.randrange(9)]) % n_classes
        return [*(pool[pick] for pool, pick in zip(pools, picks, strict=True)), f"C{label}"]

    training, test = [row(1) for _ in range(rng.randint(300, 900))], [row(0) for _ in range(120)]
    options = f"-w{rng.randint(0, 4)} "
    options += rng.choice(["-a0", "-a0", "-a0 +x", "-a1", f"-a2 -q{rng.randint(1, 2)}", "-a4"])
    if "-a1" not in options:
        metric = rng.choice(["O", "O", "M", "M", "J", "S", "L", "DC"])
        metric += rng.choice(["", f":N{numeric + 1}", f":I{numeric + 1}"])
        options += f" -m{metric} -k{rng.choice([1, 1, 2, 3, 7])} -L{rng.choice([1, 1, 3])}"
        options += rng.choice(
            ["", "", " -dID", " -dIL", " -dID" if "-w3" in options else " -dED:2"]
        )
    return options, training, test + training[:30]


def is_close_vote(votes):
    *_, second, first = sorted([0, *votes.values()])
    return first - second < 1e-12


@pytest.mark.parametrize("seed", range(60))
def test_random_data_and_options(timbl, seed):
    task = random_task(seed)
    found, expected = ours(*task), timbl(*task)
    if "-dIL" in task[0]:
        # After its first tie, TiMBL weighs the votes of all later lines as if k were larger.
        ties = [row[3] or is_close_vote(row[2]) for row in found]
        end = ties.index(True) if any(ties) else None
        found, expected = found[:end], expected[:end]
    assert_same(found, expected)


def test_exemplar_weights(timbl, dimin):
    rng = random.Random(1)
    training = list({tuple(row[:-1]): row for row in dimin[0]}.values())
    weights = np.array([rng.randint(1, 40) / 10 for _ in training])
    weighed = [[*row, str(weight)] for row, weight in zip(training, weights, strict=True)]
    expected = timbl("-s1 -k3", weighed, dimin[1])
    assert_same(ours("-k3", training, dimin[1], exemplar_weights=weights), expected)
