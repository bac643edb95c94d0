"""The lazy-learning experiments, as Markdown tables: `python scripts/paper.py [PART...]`.

docs/paper.md explains them.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
import paper_tasks as tasks
from paper_tasks import Task
from scipy.stats import binomtest
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from tabulate import tabulate

import mbtag
from mbtag.base.arrays import Flags
from mbtag.base.progress import progress
from mbtag.base.symbols import Index
from mbtag.memory.neighbours.classifier import Classifier
from mbtag.memory.neighbours.learner import Learner
from mbtag.memory.neighbours.training import train
from mbtag.tagging.recipes import built_in

MAX_CASES = 120_000  # that any learner gets, since the network and the decision tree are slow
SCANNED = 500  # test cases on which a plain scan of memory is timed
REMOVED = (0.02, 0.1, 0.3)

IB1, IB1_IG, IGTREE = "ib1 weights=none", "ib1 weights=ig", "igtree weights=ig"

TASKS: dict[str, Callable[[], Task]] = {
    "tagging": partial(tasks.known_words, "conll2000", MAX_CASES),
    "hyphenation": partial(tasks.letters, "hyph_en", 2, MAX_CASES),
    "phonemes": partial(tasks.letters, "nettalk", 2, MAX_CASES),
    "stress": partial(tasks.letters, "nettalk", 3, MAX_CASES),
    "diminutives": tasks.diminutives,
}

Rows = Iterator[dict[str, str]]


def remember(task: Task, learner: str, kept: Any = slice(None)) -> Classifier:
    cases = np.ascontiguousarray(task.train.cases[:, kept])
    return train(Learner.parse(learner), cases, task.train.classes[kept], task.names.size)


def memory_based(learner: str, task: Task, kept: Any = slice(None)) -> Flags:
    """Which test cases the learner gets right, as do the next two functions."""
    return remember(task, learner, kept).classify(task.test.cases).classes == task.test.classes


def forest(task: Task) -> Flags:
    text, tags = task.train.text._replace(columns={}), task.train.text.columns["tag"]
    found = built_in(task.recipe).train(text, tags).label(task.test.text._replace(columns={}))
    return (
        found.mapped(Index.of(task.names).find(found.types))[task.test.tokens] == task.test.classes
    )


def eager(learner: Any, task: Task) -> Flags:
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore", dtype=np.float32), learner)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(task.train.cases.T, task.train.classes)
    return model.predict(task.test.cases.T) == task.test.classes


def network(task: Task) -> Flags:
    """One hidden layer. A small task gets more epochs, for a like number of steps."""
    epochs = min(15 * MAX_CASES // len(task.train.classes), 100)
    return eager(
        MLPClassifier((120,), learning_rate_init=0.003, max_iter=epochs, random_state=0), task
    )


def percent(right: Flags, baseline: Flags | None = None) -> str:
    """With a star if it differs from the baseline by McNemar's exact test, at 5%."""
    n_differ = 0 if baseline is None else int((right != baseline).sum())
    differs = n_differ and binomtest(int((right > baseline).sum()), n_differ).pvalue < 0.05
    return f"{100 * right.mean():.2f}{'*' if differs else ''}"


def taggers() -> Rows:
    """Whole taggers (% of test words)"""
    paper = {"known": "96.7", "unknown": "90.6", "all": "96.4"}
    yield {"corpus": "WSJ, 1996", "training words": "2,000,000", "recipe": "the paper's"} | paper
    for corpus in ("conll2000", "brown"):
        learn, test = (
            tasks.shared(f"corpora/{corpus}-{part}.txt.gz") for part in ("train", "test")
        )
        for recipe in ("igtree", "forest"):
            tagger = mbtag.train(learn, recipe=recipe, column=2)
            scores = mbtag.evaluate(tagger, test)
            keys = ("known_accuracy", "unknown_accuracy", "accuracy")
            yield {
                "corpus": corpus,
                "training words": f"{tagger.model.training['tokens']:,}",
                "recipe": recipe,
                **{name: f"{100 * scores[key]:.1f}" for name, key in zip(paper, keys, strict=True)},
            }


def learners() -> Rows:
    """Learners (% of test cases; * differs from IB1-IG)"""
    others = {
        "IB1": partial(memory_based, IB1),
        "IGTree": partial(memory_based, IGTREE),
        "forest": forest,
        "decision tree": partial(
            eager, DecisionTreeClassifier(criterion="entropy", random_state=0)
        ),
        "network": network,
    }
    for name, load in TASKS.items():
        task = load()
        baseline = memory_based(IB1_IG, task)
        yield {
            "task": name,
            "training cases": f"{len(task.train.classes):,}",
            "IB1-IG": percent(baseline),
            **{learner: percent(run(task), baseline) for learner, run in others.items()},
        }


def exceptions() -> Rows:
    """IB1-IG after removing training cases (% of test cases; * differs from keeping all)"""
    for name, load in TASKS.items():
        task = load()
        baseline = memory_based(IB1_IG, task)
        shuffled = np.random.RandomState(0).permutation(len(task.train.classes))
        orders = {"at random": shuffled}
        for label, measure in (("least typical", "typicality"), ("worst predictors", "strength")):
            weights = case_weights(task, measure)[shuffled]  # so that ties fall at random
            orders[label] = shuffled[np.argsort(weights, kind="stable")]
        for label, order in orders.items():
            row = {"task": name, "removed": label, "0%": percent(baseline)}
            for part in REMOVED:
                kept = np.sort(order[round(part * len(order)) :])
                row[f"{part:.0%}"] = percent(memory_based(IB1_IG, task, kept), baseline)
            yield row


def case_weights(task: Task, measure: str) -> np.ndarray:
    memory = remember(task, f"{IB1_IG} exemplars={measure}")
    entries = memory.entries_of(task.train.cases, task.train.classes)
    return memory.exemplar_weights[np.unique(entries, return_inverse=True)[1]]


@numba.njit
def scan(rows: np.ndarray, weights: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Plain IB1-IG's search: each query against every stored case. Gives the least distances."""
    nearest = np.full(len(queries), np.inf)
    for query in range(len(queries)):
        for row in range(len(rows)):
            distance = 0.0
            for feature in range(len(weights)):
                distance += weights[feature] * (rows[row, feature] != queries[query, feature])
            nearest[query] = min(nearest[query], distance)
    return nearest


def cpu_seconds(function: Callable[..., Any], *arguments: Any) -> float:
    """The best of two runs, since the first may compile."""
    times = []
    for _ in range(2):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def igtree() -> Rows:
    """IGTree against IB1-IG, on all training data (* differs from IB1-IG)"""
    whole = {
        "tagging, conll2000": partial(tasks.known_words, "conll2000"),
        "tagging, brown": partial(tasks.known_words, "brown"),
        "hyphenation": partial(tasks.letters, "hyph_en", 2),
        "phonemes": partial(tasks.letters, "nettalk", 2),
    }
    for name, load in whole.items():
        task = load()
        tree, lazy, tests = remember(task, IGTREE), remember(task, IB1_IG), task.test.cases
        right, lazy_right = (
            one.classify(tests).classes == task.test.classes for one in (tree, lazy)
        )
        rows, some = np.ascontiguousarray(task.train.cases.T), tests[:, :SCANNED].copy()
        plain = partial(scan, rows, lazy.weights, np.ascontiguousarray(some.T))
        if not np.allclose(plain(), lazy.classify(some).distances, atol=1e-5):
            sys.exit("the scan and the indexed search disagree")
        fast, indexed = (cpu_seconds(one.classify, tests) / len(right) for one in (tree, lazy))
        table_bytes = rows.nbytes + 2 * len(rows)
        tree_bytes = tree.trie.parents.nbytes + tree.trie.values.nbytes + tree.defaults.nbytes
        yield {
            "task": name,
            "IB1-IG": percent(lazy_right),
            "IGTree": percent(right, lazy_right),
            "faster than a scan": f"{round(cpu_seconds(plain) / SCANNED / fast, -2):,.0f} x",
            "faster than indexed IB1-IG": f"{indexed / fast:.0f} x",
            "smaller than the cases": f"{1 - tree_bytes / table_bytes:.1%}",
        }


def main() -> None:
    parts = {part.__name__: part for part in (taggers, learners, exceptions, igtree)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(f"the parts are {', '.join(parts)}")
    for name in sys.argv[1:] or parts:
        table = tabulate(
            list(progress(parts[name](), name)), "keys", "github", disable_numparse=True
        )
        print(f"## {parts[name].__doc__}\n\n{table}\n")


if __name__ == "__main__":
    main()
