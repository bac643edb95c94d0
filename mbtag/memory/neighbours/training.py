"""Train a classifier: weigh the features, order them, and store the cases in the trie."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mbtag.base.arrays import F64, I32, I64, U16, offsets_of, owners_of
from mbtag.base.errors import DataError, UsageError
from mbtag.base.parallel import parallel_map, slices
from mbtag.base.progress import notify
from mbtag.base.symbols import Symbols
from mbtag.memory.neighbours.classifier import Cases, Classifier
from mbtag.memory.neighbours.learner import Learner, Metric
from mbtag.memory.neighbours.metrics import numbers_of
from mbtag.memory.trie import MAX_CLASSES, Builder, Frontier, Trie, build, join
from mbtag.memory.weights import CASES_IN_CACHE, Contingency, binned, count_values


def train(
    learner: Learner,
    cases: Cases,
    classes: I32,
    n_classes: int,
    spellings: Sequence[Symbols] = (),
    repeats: I32 | None = None,
    exemplar_weights: F64 | None = None,
    lenient: bool = False,
) -> Classifier:
    """Learn `classes` from `cases[feature][case]`. All ids are 0 or more.

    For TiMBL's ties, number the classes in order of first appearance. `spellings[feature]` gives
    the text of the values, where the metric reads it. A case counts `repeats` times, at least
    once. `exemplar_weights` goes with `exemplars=given`; of equal cases the first one's counts.
    A numeric feature with a value that is no number is refused. With `lenient` it becomes
    symbolic, as in TiMBL.
    """
    if not len(classes):
        raise DataError("there are no cases to learn from")
    if n_classes > MAX_CLASSES:
        raise DataError(f"found {n_classes:,} classes; the class column is probably the wrong one")
    if repeats is not None and repeats.sum(dtype=np.int64) >= 2**31:
        raise DataError("the cases occur over two billion times in all, which is too many to count")
    if (exemplar_weights is None) == (learner.exemplars == "given"):
        raise UsageError("exemplars=given needs a weight for each case, and nothing else takes one")
    if not lenient:
        _require_numbers(learner, cases, spellings)
    classifier = _store(learner, cases, classes, n_classes, spellings, repeats)
    if learner.algorithm != "ib2" and learner.exemplars == "none":
        return classifier
    from mbtag.memory.neighbours import exemplars

    if learner.algorithm == "ib2":
        stored = exemplars.select(classifier, cases, classes, spellings)
        # As in TiMBL, the statistics are those of all cases, with the added ones counted twice.
        counted = np.ones(len(classes), np.int32) if repeats is None else repeats.copy()
        counted[stored[learner.bootstrap :]] += 1
        classifier = _store(learner, cases, classes, n_classes, spellings, counted)
        cases, classes = [values[stored] for values in cases], classes[stored]
        exemplar_weights = None if exemplar_weights is None else exemplar_weights[stored]
        trie = build(classifier.by_level(cases), classes, n_classes)[0]
        classifier = replace(classifier, trie=trie)
    weights = exemplars.weigh(classifier, cases, classes, spellings, exemplar_weights)
    return replace(classifier, exemplar_weights=weights)


def retrain(old: Classifier, learner: Learner, spellings: Sequence[Symbols] = ()) -> Classifier:
    """Another learner on the cases that `old` holds."""
    new_metrics = learner.metrics(old.n_features)
    is_lost = any(a == "ignore" != b for a, b in zip(old.metrics, new_metrics, strict=True))
    if is_lost or old.learner.algorithm in ("igtree", "ib2") or learner.algorithm == "ib2":
        raise UsageError(
            f"a case base made for `{old.learner}` lacks what `{learner}` needs; train it again"
        )
    return train_on_stored(old, learner, spellings)


def train_on_stored(old: Classifier, learner: Learner, spellings: Sequence[Symbols]) -> Classifier:
    """`retrain` without its checks. `old` is no IGTree, and what it ignores `learner` must too."""
    first = old.trie.entries[old.trie.n_nodes - old.space.n_leaves]
    cases, classes, repeats = old.exemplars(np.arange(first, len(old.trie.counts), dtype=np.int32))
    cases = np.maximum(cases, 0)  # ignored features are -1
    keeps_weights = learner.exemplars == old.learner.exemplars == "given"
    weights = old.exemplar_weights if keeps_weights else None
    return train(learner, cases, classes, old.n_classes, spellings, repeats, weights, lenient=True)


def _store(
    learner: Learner,
    cases: Cases,
    classes: I32,
    n_classes: int,
    spellings: Sequence[Symbols],
    repeats: I32 | None,
) -> Classifier:
    metrics, spreads = _resolve_metrics(learner, cases, spellings)
    used = [feature for feature, metric in enumerate(metrics) if metric != "ignore"]

    def count(feature: int) -> tuple[Trie, dict[str, float]]:
        values = np.zeros_like(classes) if metrics[feature] == "ignore" else cases[feature]
        counts = weighed = count_values(values, classes, n_classes, repeats)
        if metrics[feature] == "numeric":
            bins = binned(values, numbers_of(spellings[feature]), learner.bins)
            weighed = count_values(bins, classes, n_classes, repeats)
        return counts, Contingency.of(weighed).weights()

    value_counts, relevances = zip(*parallel_map(count, range(len(cases))), strict=True)
    weights = merits = np.array(learner.given_weights or [r[learner.weighting] for r in relevances])
    if learner.algorithm not in ("igtree", "tribl", "tribl2"):
        # A search branches least if features with few values come first.
        pairs = zip(relevances, value_counts, strict=True)
        merits = np.array([some["gr"] / (counts.n_nodes - 1) for some, counts in pairs])
    order = np.array(sorted(used, key=lambda feature: -merits[feature]), np.int32)
    class_counts = np.zeros(n_classes, np.int64)
    for label, n_cases in value_counts[0].distribution(0).items():
        class_counts[label] = n_cases
    is_tree = learner.algorithm == "igtree"
    trie = _grow([cases[feature] for feature in order], classes, n_classes, repeats, is_tree)
    defaults, statistics = np.empty(0, np.uint16), join(value_counts)[0]
    if is_tree:
        defaults = _commonest_classes(trie, class_counts)
        trie, kept = trie.pruned(defaults != defaults[trie.parents])
        defaults, statistics = defaults[kept], Builder(classes[:0], 1).trie()
    return Classifier(
        learner=learner,
        metrics=metrics,
        weights=weights.astype(np.float64),
        spreads=spreads,
        order=order,
        class_counts=class_counts,
        trie=trie,
        defaults=defaults,
        value_counts=statistics,
        exemplar_weights=np.empty(0),
    )


def _resolve_metrics(
    learner: Learner, cases: Cases, spellings: Sequence[Symbols]
) -> tuple[tuple[Metric, ...], F64]:
    """Check the learner against the data. Gives each feature's metric and numeric range."""
    metrics, spreads = learner.metrics(len(cases)), np.zeros(len(cases))
    n_used = len(metrics) - metrics.count("ignore")
    if not n_used:
        raise UsageError("no feature is left to learn from")
    if learner.tree_levels > n_used:
        raise UsageError(f"tribl cannot match {learner.tree_levels} features of only {n_used}")
    if len(learner.given_weights) != (len(cases) if learner.weighting == "given" else 0):
        raise UsageError(f"found {len(learner.given_weights)} weights for {len(cases)} features")
    for feature in (f for f, metric in enumerate(metrics) if metric == "numeric"):
        numbers, text = _numbers(cases[feature], spellings[feature])
        if text is not None:
            notify(f"feature {feature + 1} has the value {text!r}, so it is not taken as numeric")
            metrics[feature] = "overlap" if learner.metric == "numeric" else learner.metric
        elif len(numbers):
            spreads[feature] = float(numbers.max()) - float(numbers.min())
    return tuple(metrics), spreads


def _require_numbers(learner: Learner, cases: Cases, spellings: Sequence[Symbols]) -> None:
    for feature, metric in enumerate(learner.metrics(len(cases))):
        if metric == "numeric" and (text := _numbers(cases[feature], spellings[feature])[1]):
            raise DataError(
                f"feature {feature + 1} is declared numeric, but has the value {text!r}; "
                "correct the value, or give the feature another metric"
            )


def _numbers(values: I32, spellings: Symbols) -> tuple[F64, str | None]:
    """A feature's distinct values as numbers, and the first that is none."""
    seen = np.flatnonzero(np.bincount(values))
    seen = seen[np.diff(spellings.offsets)[seen] > 0]  # an empty cell is no fault
    numbers = numbers_of(spellings)[seen]
    others = seen[np.isnan(numbers)]
    return numbers, spellings.at(others[0]) if len(others) else None


def _grow(
    cases: list[I32], classes: I32, n_classes: int, repeats: I32 | None, stops_when_pure: bool
) -> Trie:
    cases, classes, repeats = _collapsed(cases, classes, repeats)
    builder = Builder(classes, n_classes, repeats)
    frontier = builder.root
    while cases:
        if stops_when_pure:  # all that grew below such a node would be pruned
            frontier = _mixed(frontier, classes)
        frontier = builder.split(frontier, np.ascontiguousarray(cases.pop(0)))
    return builder.trie()


def _mixed(frontier: Frontier, classes: I32) -> Frontier:
    """The frontier without the cases of those nodes that have a single class."""
    if not len(frontier.order):
        return frontier
    labels, starts, sizes = classes[frontier.order], frontier.bounds[:-1], np.diff(frontier.bounds)
    changes = np.append(False, labels[1:] != labels[:-1])
    changes[starts] = False
    is_mixed = np.logical_or.reduceat(changes, starts)
    order = frontier.order[np.repeat(is_mixed, sizes)]
    return Frontier(frontier.first, order, offsets_of(sizes * is_mixed).astype(np.int32))


def _collapsed(
    cases: list[I32], classes: I32, repeats: I32 | None
) -> tuple[list[I32], I32, I32 | None]:
    """The distinct cases, sorted, with their repeats, if a case fits in one machine word.

    The trie is the same either way, but is built much sooner from these.
    """
    columns = [*cases, classes]
    widths = [int(column.max()).bit_length() for column in columns]
    if sum(widths) > 63 or repeats is not None:
        return cases, classes, repeats
    keys = np.zeros(len(classes), np.int64)
    for some in slices(len(keys), CASES_IN_CACHE):
        for column, width in zip(columns, widths, strict=True):
            keys[some] <<= width
            keys[some] |= column[some]
    keys.sort()
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    repeats, keys = np.diff(firsts, append=len(keys)).astype(np.int32), keys[firsts]
    distinct = [np.empty(len(keys), np.int32) for _ in columns]
    for some in slices(len(keys), CASES_IN_CACHE):
        for row, width in zip(distinct[::-1], widths[::-1], strict=True):
            row[some] = keys[some] & ((1 << width) - 1)
            keys[some] >>= width
    return distinct[:-1], distinct[-1], repeats


def _commonest_classes(trie: Trie, class_counts: I64) -> U16:
    """Each node's commonest class. Ties go to the commonest overall, then to the first."""
    preferred = np.argsort(-class_counts, kind="stable").astype(np.uint16)[::-1]
    merits = trie.counts.astype(np.int64) << 16 | np.argsort(preferred)[trie.classes]
    best = np.zeros(trie.n_nodes, np.int64)
    np.maximum.at(best, owners_of(trie.entries), merits)
    return preferred[best & 0xFFFF]
