"""A case base laid out for search, and the scratch space of one searching thread."""

from typing import TYPE_CHECKING, NamedTuple, get_args

import numpy as np

from mbtag.base.arrays import F64, I32, I64, Flags, I32x2, I64x2, offsets_of
from mbtag.base.errors import require
from mbtag.memory.neighbours.learner import Algorithm, Decay, ExactMatch
from mbtag.memory.neighbours.metrics import METRICS, OVERLAP, Texts
from mbtag.memory.trie import ROOT, Trie

if TYPE_CHECKING:
    from mbtag.memory.neighbours.classifier import Classifier

IB1, IGTREE, TRIBL, TRIBL2, IB2 = range(len(get_args(Algorithm)))
NO_DECAY, INVERSE, INVERSE_LINEAR, EXPONENTIAL = range(len(get_args(Decay)))
AUTO, ALWAYS, NEVER = range(len(get_args(ExactMatch)))

# The columns of `SearchSpace.nodes`: the ranges of a node's children and of the leaves below it.
FIRST_CHILD, END_CHILD, FIRST_LEAF, END_LEAF = range(4)
# The columns of `SearchSpace.levels`.
METRIC, FIRST_VALUE, N_VALUES, CACHE_START, CACHE_ROWS = range(5)

BUCKET = 64  # a node with at most this many leaves is scanned rather than descended
_CACHE_PER_FEATURE = 1 << 19
_CACHE_IN_ALL = 1 << 22


class SearchSettings(NamedTuple):
    """A learner's settings as numbers."""

    algorithm: int
    k: int
    decay: int
    alpha: float
    beta: float
    min_frequency: int
    exact_match: int
    tree_levels: int
    greatest_exemplar_weight: float
    is_sloppy: bool = False  # does a case that is held out stay in the class shares of its values?


class SearchSpace(NamedTuple):
    """A value's code is its rank among the values that its feature had in training."""

    settings: SearchSettings
    trie: Trie
    nodes: I32x2
    n_leaves: int  # the leaves are the trie's last nodes
    codes: I32  # of each node, and then level by level of each leaf's path
    levels: I64x2
    overlap_zero: int  # the cache starts with ones around this 0, a row for any value under overlap
    weights: F64  # [level]
    spreads: F64  # [level]
    value_counts: Trie
    value_totals: I64
    class_counts: I64
    exemplar_weights: F64  # [entry of a leaf], counted from the end; empty if there are none

    @staticmethod
    def of(classifier: "Classifier") -> "SearchSpace":
        learner, trie, order = classifier.learner, classifier.trie, classifier.order
        settings = SearchSettings(
            algorithm=get_args(Algorithm).index(learner.algorithm),
            k=learner.k,
            decay=get_args(Decay).index(learner.decay),
            alpha=learner.alpha,
            beta=learner.beta,
            min_frequency=learner.min_frequency,
            exact_match=get_args(ExactMatch).index(learner.exact_match),
            tree_levels=learner.tree_levels,
            greatest_exemplar_weight=float(classifier.exemplar_weights.max(initial=0)),
        )
        nodes = np.zeros((trie.n_nodes, 4), np.int32)
        children = offsets_of(np.bincount(trie.parents[1:], minlength=trie.n_nodes)) + 1
        nodes[:, FIRST_CHILD], nodes[:, END_CHILD] = children[:-1], children[1:]
        levels = _levels(classifier)
        n_leaves, codes = 0, np.empty(0, np.int32)
        if learner.algorithm != "igtree":
            n_leaves, codes = _spread_leaves(trie, nodes, levels, classifier.value_counts)
        return SearchSpace(
            settings=settings,
            trie=trie,
            nodes=nodes,
            n_leaves=n_leaves,
            codes=codes,
            levels=levels,
            overlap_zero=int(levels[:, N_VALUES].max()),
            weights=classifier.weights[order],
            spreads=classifier.spreads[order],
            value_counts=classifier.value_counts,
            value_totals=classifier.value_counts.totals(),
            class_counts=classifier.class_counts,
            exemplar_weights=classifier.exemplar_weights,
        )


def _levels(classifier: "Classifier") -> I64x2:
    levels = np.zeros((len(classifier.order), 5), np.int64)
    if classifier.learner.algorithm == "igtree":
        levels[:, CACHE_START] = 1
        return levels
    counts = classifier.value_counts
    features = np.flatnonzero(counts.parents == ROOT)
    require(len(features) == classifier.n_features, "value counts")
    n_values = np.diff(features, append=counts.n_nodes)[classifier.order] - 1
    require(n_values.min() > 0, "value counts")
    metrics = np.array([METRICS.index(metric) for metric in classifier.metrics])[classifier.order]
    # A cache holds a row of differences for each recent query value, and at least one.
    room = np.where(metrics == OVERLAP, 0, np.minimum(n_values**2, _CACHE_PER_FEATURE))
    room //= room.sum() // _CACHE_IN_ALL + 1
    rows = np.where(metrics == OVERLAP, 0, np.maximum(room // n_values, 1))
    levels[:, METRIC], levels[:, FIRST_VALUE] = metrics, features[classifier.order] + 1
    levels[:, N_VALUES], levels[:, CACHE_ROWS] = n_values, rows
    levels[:, CACHE_START] = offsets_of(rows * n_values)[:-1] + 2 * n_values.max() + 1
    return levels


def _spread_leaves(trie: Trie, nodes: I32x2, levels: I64x2, counts: Trie) -> tuple[int, I32]:
    """Fill in the leaves below each node. Returns their number, and the codes."""
    starts = [ROOT]
    for _ in levels:
        require(starts[-1] < trie.n_nodes, "trie depth")
        starts.append(int(nodes[starts[-1], FIRST_CHILD]))
    n_leaves = trie.n_nodes - starts[-1]
    inner, leaves = nodes[: starts[-1]], nodes[starts[-1] :]
    require((inner[:, FIRST_CHILD] < inner[:, END_CHILD]).all(), "trie depth")
    require(n_leaves > 0 and leaves[0, FIRST_CHILD] == trie.n_nodes, "trie depth")
    leaves[:, FIRST_LEAF] = np.arange(n_leaves, dtype=np.int32)
    leaves[:, END_LEAF] = leaves[:, FIRST_LEAF] + 1
    codes = np.zeros(trie.n_nodes + len(levels) * n_leaves, np.int32)
    paths = codes[trie.n_nodes :].reshape(len(levels), n_leaves)
    starts.append(trie.n_nodes)
    for level in reversed(range(len(levels))):
        above = nodes[starts[level] : starts[level + 1]]
        span = slice(starts[level + 1], starts[level + 2])
        above[:, FIRST_LEAF] = nodes[:, FIRST_LEAF][above[:, FIRST_CHILD]]
        above[:, END_LEAF] = np.append(above[1:, FIRST_LEAF], np.int32(n_leaves))
        first, n_values = levels[level, FIRST_VALUE], levels[level, N_VALUES]
        values = counts.values[first : first + n_values]
        is_dense = values[-1] == n_values - 1
        ranks = trie.values[span] if is_dense else np.searchsorted(values, trie.values[span])
        codes[span] = np.clip(ranks, 0, n_values - 1)
        paths[level] = np.repeat(codes[span], nodes[span, END_LEAF] - nodes[span, FIRST_LEAF])
    return n_leaves, codes


class Query(NamedTuple):
    """The case in hand, by level. The caller fills in `values`."""

    values: I32
    weights: F64
    codes: I64  # negative if training lacked the value
    rows: I64  # where the cache has its differences from the other values, by code
    kinds: I64  # of those rows
    keys: I64  # what marks its differences in the cache
    lower_bounds: (
        F64  # [level + 1] the least that this level and those below it add to any distance
    )
    cache: F64
    cache_keys: I64  # [place in the cache] the key of the value that it was worked out for
    edits: I32  # scratch for edit distances


class SearchStack(NamedTuple):
    """A stack of nodes that remain to be searched, with their distances so far."""

    items: I32  # nodes; above the top there may be leaves, numbered from the first leaf
    distances: F64
    levels: I32
    is_second_visit: Flags  # the matching child is done, and the others remain


class Nearest(NamedTuple):
    """The smallest distances so far, rising, each with a linked list of the entries at it."""

    distances: F64
    heads: I32
    links: I32x2  # [hit] its entry, and the next hit or -1


class ClassVotes(NamedTuple):
    classes: I32  # those that got a vote, in no order
    votes: F64  # [class]; negative for the others
    counts: I64  # [class] scratch for the cases at one distance


class SearchWorkspace(NamedTuple):
    query: Query
    stack: SearchStack
    nearest: Nearest
    tally: ClassVotes

    @staticmethod
    def of(space: SearchSpace, texts: Texts) -> "SearchWorkspace":
        n_levels, n_classes = len(space.levels), len(space.class_counts)
        start, n_rows, n_values = space.levels[-1, [CACHE_START, CACHE_ROWS, N_VALUES]]
        cache = np.zeros(start + n_rows * n_values)
        cache[: space.levels[0, CACHE_START]] = 1
        cache[space.overlap_zero] = 0
        query = Query(
            values=np.zeros(n_levels, np.int32),
            weights=space.weights.copy(),
            codes=np.zeros(n_levels, np.int64),
            rows=np.zeros(n_levels, np.int64),
            kinds=np.zeros(n_levels, np.int64),
            keys=np.zeros(n_levels, np.int64),
            lower_bounds=np.zeros(n_levels + 1),
            cache=cache,
            cache_keys=np.zeros(len(cache), np.int64),
            edits=texts.scratch(),
        )
        # Only the pages that a search touches take up memory.
        height = 2 * len(space.nodes) + n_levels + 2
        stack = SearchStack(
            items=np.empty(height, np.int32),
            distances=np.empty(height),
            levels=np.empty(height, np.int32),
            is_second_visit=np.empty(height, np.bool_),
        )
        nearest = Nearest(
            distances=np.zeros(space.settings.k + 2),
            heads=np.empty(space.settings.k + 2, np.int32),
            links=np.empty((len(space.trie.counts), 2), np.int32),
        )
        tally = ClassVotes(
            classes=np.zeros(n_classes, np.int32),
            votes=np.full(n_classes, -1.0),
            counts=np.zeros(n_classes, np.int64),
        )
        return SearchWorkspace(query=query, stack=stack, nearest=nearest, tally=tally)
