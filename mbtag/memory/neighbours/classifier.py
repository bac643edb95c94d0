"""A trained case base of any learner: what is stored, and how it is asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mbtag.base.arrays import F64, I32, I64, U16, I32x2, are_within, offsets_of, owners_of, ranges
from mbtag.base.errors import require
from mbtag.base.symbols import Symbols
from mbtag.memory.neighbours.answers import Answers, Neighbours, Votes
from mbtag.memory.neighbours.learner import Learner, Metric
from mbtag.memory.trie import MAX_CLASSES, Arcs, Trie, build

if TYPE_CHECKING:  # an IGTree needs neither, and starts sooner without them
    from mbtag.memory.neighbours.metrics import Texts
    from mbtag.memory.neighbours.space import SearchSpace

Cases = Sequence[I32] | I32x2  # [feature][case] value ids


@dataclass(frozen=True)
class Classifier:
    """Made by `training.train`. Ties between classes go to the commoner, then to the lower id."""

    learner: Learner
    metrics: tuple[Metric, ...]  # [feature]
    weights: F64  # [feature]
    spreads: F64  # [feature] largest minus smallest value, if it is numeric
    order: I32  # [level] the feature that it tests; ignored features have no level
    class_counts: I64
    trie: Trie  # pruned for IGTree; nodes stand level by level
    defaults: U16  # [node] its commonest class, for IGTree only
    value_counts: Trie  # the joined class counts of each feature's values, except for IGTree
    exemplar_weights: F64  # [entry of a leaf], or empty

    @property
    def n_features(self) -> int:
        return len(self.weights)

    @property
    def n_classes(self) -> int:
        return len(self.class_counts)

    @cached_property
    def arcs(self) -> Arcs:
        return Arcs.of(self.trie)

    @cached_property
    def space(self) -> "SearchSpace":
        from mbtag.memory.neighbours.space import SearchSpace

        return SearchSpace.of(self)

    def texts(self, spellings: Sequence[Symbols]) -> "Texts":
        from mbtag.memory.neighbours.metrics import Texts

        metrics = [self.metrics[feature] for feature in self.order]
        return Texts.of(metrics, [spellings[f] if spellings else None for f in self.order])

    def by_level(self, cases: Cases) -> I32x2:
        return np.array([cases[feature] for feature in self.order], np.int32)

    def classify(
        self,
        cases: Cases,
        spellings: Sequence[Symbols] = (),
        votes: bool = False,
        neighbours: bool = False,
    ) -> Answers:
        """Answer each case. Any id that training lacked is an unseen value.

        Numeric, Levenshtein and Dice features read `spellings[feature]`, which must cover the ids
        of training as well as these.
        """
        values = self.by_level(cases)
        if self.learner.algorithm == "igtree":
            return self._follow_tree(values, votes, neighbours)
        from mbtag.memory.neighbours.batch import Queries, answer

        # Each distinct case is searched once, and in the trie's order, which keeps it in cache.
        ends = build(values + 1, np.zeros(values.shape[1], np.int32), 1)[1]
        ends -= ends.min(initial=np.iinfo(np.int32).max)
        distinct = np.empty(ends.max(initial=-1) + 1, np.int64)
        distinct[ends] = np.arange(len(ends))
        queries = Queries(np.ascontiguousarray(values[:, distinct].T))
        return answer(self.space, self.texts(spellings), queries, votes, neighbours).take(ends)

    def _follow_tree(self, values: I32x2, votes: bool, neighbours: bool) -> Answers:
        trie, nodes = self.trie, self.arcs.descend(values)
        depths, weights = trie.depths()[nodes], self.weights[self.order].tolist()
        unmatched = np.array([sum(weights[depth:]) for depth in range(len(weights) + 1)], float)
        ties = np.zeros(len(nodes), bool)  # training has settled them
        is_leaf = np.bincount(trie.parents[1:], minlength=trie.n_nodes) == 0
        classes = self.defaults[nodes].astype(np.int32)
        answers = Answers(
            classes=classes,
            distances=unmatched[depths],
            ties=ties,
            depths=depths,
            at_leaf=is_leaf[nodes],
        )
        if votes:
            widths = np.diff(trie.entries)[nodes]
            entries = ranges(trie.entries[nodes], widths)
            counted = trie.classes[entries].astype(np.int32), trie.counts[entries].astype(float)
            answers = answers._replace(votes=Votes(offsets_of(widths), *counted))
        if neighbours:
            offsets = np.zeros(len(nodes) + 1, np.int64)
            answers = answers._replace(neighbours=Neighbours(offsets, nodes[:0], np.empty(0)))
        return answers

    def path(self, case: Sequence[int]) -> list[int]:
        """The nodes that one case matches, from the root down."""
        nodes = [int(self.arcs.descend(self.by_level(np.array([case]).T))[0])]
        while self.trie.parents[nodes[-1]] >= 0:
            nodes.append(int(self.trie.parents[nodes[-1]]))
        return nodes[::-1]

    def exemplars(self, entries: I32) -> tuple[I32x2, I32, I32]:
        """`cases[feature, i]`, classes and counts of neighbours. Ignored features are -1."""
        nodes = np.searchsorted(self.trie.entries, entries, side="right") - 1
        cases = np.full((self.n_features, len(entries)), -1, np.int32)
        for feature in self.order[::-1]:
            cases[feature], nodes = self.trie.values[nodes], self.trie.parents[nodes]
        return cases, self.trie.classes[entries].astype(np.int32), self.trie.counts[entries]

    def entries_of(self, cases: Cases, classes: I32) -> I32:
        """The entry that holds each of some training cases, in an unpruned trie."""
        keys = owners_of(self.trie.entries).astype(np.int64) << 16 | self.trie.classes
        leaves = self.arcs.descend(self.by_level(cases)).astype(np.int64)
        return np.searchsorted(keys, leaves << 16 | classes).astype(np.int32)

    def describe(self, names: Sequence[str]) -> dict[str, Any]:
        """Sizes, and the features in the order in which the trie tests them."""
        n_cases = int(self.trie.counts[: self.trie.entries[1]].sum())
        return {
            "learner": str(self.learner),
            "cases": n_cases,
            "nodes": self.trie.n_nodes,
            # The share of the stored values that sharing and pruning save over a plain table.
            "compression": 1 - (self.trie.n_nodes - 1) / max(n_cases * len(self.order), 1),
            "features": [
                {"feature": names[f], "weight": float(self.weights[f]), "metric": self.metrics[f]}
                for f in self.order
            ],
        }

    def check(self) -> None:
        trie, n_features, n_classes = self.trie, self.n_features, self.n_classes
        require(len(self.metrics) == len(self.spreads) == n_features, "features")
        require(0 < len(self.order) <= n_features, "feature order")
        require(are_within(self.order, n_features), "feature order")
        require(all(self.metrics[feature] != "ignore" for feature in self.order), "feature order")
        for numbers in (self.weights, self.exemplar_weights):
            require(np.isfinite(numbers).all() and numbers.min(initial=0) >= 0, "weights")
        require(0 < n_classes <= MAX_CLASSES and are_within(trie.classes, n_classes), "classes")
        require((trie.entries[1:] > trie.entries[:-1]).all(), "trie entries")
        require((trie.parents[1:] >= trie.parents[:-1]).all(), "trie order")
        if self.learner.algorithm == "igtree":
            require(len(self.defaults) == trie.n_nodes, "defaults")
            require(are_within(self.defaults, n_classes), "defaults")
            node = trie.n_nodes - 1  # one of the deepest
            for _ in self.order:
                node = max(trie.parents[node], 0)
            require(node == 0, "trie depth")
        else:
            require(self.learner.tree_levels <= len(self.order), "tree levels")
            n_entries = len(trie.counts) - trie.entries[trie.n_nodes - self.space.n_leaves]
            require(len(self.exemplar_weights) in (0, n_entries), "exemplar weights")
