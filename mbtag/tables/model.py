"""A classifier for tables: a case base, with the names of its features, values and classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import F64, I32, are_within
from mbtag.base.errors import require
from mbtag.base.symbols import Column, Symbols, distinct
from mbtag.memory.neighbours.answers import Answers
from mbtag.memory.neighbours.classifier import Classifier
from mbtag.memory.neighbours.learner import Learner
from mbtag.memory.neighbours.training import train


@dataclass(frozen=True)
class TableModel:
    """Columns that go in have distinct types and no MISSING. They are compared in NFC."""

    kind: ClassVar[str] = "classifier"

    classifier: Classifier
    values: tuple[Symbols, ...]  # [feature] what its ids stand for; none if it is ignored
    classes: Symbols
    features: tuple[str, ...]  # names from the header, or else column numbers from 1
    column: str  # the same for the class
    n_columns: int = 0  # of a training table that had no header

    @staticmethod
    def train(
        learner: Learner,
        features: Sequence[Column],
        classes: Column,
        repeats: I32 | None = None,
        exemplar_weights: F64 | None = None,
        lenient: bool = False,
    ) -> "TableModel":
        """Columns are named by number, with the class last, until they are `replace`d."""
        cases, spellings = zip(*(c.normalized().by_spelling() for c in features), strict=True)
        labels, names = classes.normalized()
        classifier = train(
            learner, cases, labels, names.size, spellings, repeats, exemplar_weights, lenient
        )
        values = tuple(
            Symbols.of([]) if metric == "ignore" else some
            for metric, some in zip(classifier.metrics, spellings, strict=True)
        )
        numbers = tuple(map(str, range(1, len(cases) + 2)))
        return TableModel(
            classifier=classifier,
            values=values,
            classes=names,
            features=numbers[:-1],
            column=numbers[-1],
            n_columns=len(numbers),
        )

    def encode(self, features: Sequence[Column]) -> tuple[list[I32], list[Symbols]]:
        """Cases and spellings for the classifier. Unseen values get ids after the known ones."""
        columns = [extend(*pair) for pair in zip(self.values, features, strict=True)]
        return [column.ids for column in columns], [column.types for column in columns]

    def classify(
        self, features: Sequence[Column], votes: bool = False, neighbours: bool = False
    ) -> Answers:
        return self.classifier.classify(*self.encode(features), votes, neighbours)

    def leave_one_out(
        self, features: Sequence[Column], classes: Column, **options: bool
    ) -> Answers:
        """Answer the training cases, each as if it had been absent."""
        from mbtag.memory.neighbours.validation import leave_one_out

        cases, spellings = self.encode(features)
        labels = extend(self.classes, classes).ids
        return leave_one_out(self.classifier, cases, labels, spellings, **options)

    def exemplars(self, entries: I32) -> tuple[list[Column], Column, I32]:
        """The features, classes and counts of neighbours. Ignored features are MISSING."""
        cases, classes, counts = self.classifier.exemplars(entries)
        return list(map(Column, cases, self.values)), Column(classes, self.classes), counts

    def describe(self) -> dict[str, Any]:
        facts = self.classifier.describe(self.features)
        for row, feature in zip(facts["features"], self.classifier.order, strict=True):
            row["values"] = self.values[feature].size
        counts = zip(self.classes.tolist(), self.classifier.class_counts.tolist(), strict=True)
        classes = [{"class": name, "cases": n} for name, n in sorted(counts, key=lambda c: -c[1])]
        return {"kind": self.kind, "column": self.column, **facts, "classes": classes}

    def check(self) -> None:
        classifier, trie = self.classifier, self.classifier.trie
        require(len(self.values) == len(self.features) == classifier.n_features, "features")
        require(self.classes.size == classifier.n_classes, "classes")
        for strings in (self.classes, *self.values):
            require(distinct(strings).types.size == strings.size, "values")
        sizes = np.array([self.values[feature].size for feature in classifier.order])
        levels = trie.depths()[1:] - 1
        require(are_within(levels, len(sizes)), "trie depth")
        require(((trie.values[1:] >= 0) & (trie.values[1:] < sizes[levels])).all(), "values")
        if self.n_columns:
            places = [int(name) for name in (*self.features, self.column)]
            require(min(places) >= 1 and max(places) <= self.n_columns, "column numbers")
            require(len(set(places)) == len(places), "column numbers")


def extend(known: Symbols, column: Column) -> Column:
    """The column under the ids of `known`, which grow by its other types."""
    column = column.normalized()
    ids, types = distinct(Symbols.concatenate([known, column.types]))
    return Column(column.mapped(ids[known.size :]), types)
