"""The part of a base model that gives one column, and what any labeller thinks of each token."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, F32x2, Flags, I32x2
from mbtag.base.errors import DataError, require
from mbtag.base.given import overlaid
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import Column, Index, Symbols
from mbtag.tagging.allowed import CHOICES
from mbtag.tagging.chooser import Chooser
from mbtag.tagging.protocol import SupervisedTagger

_N_RANKED = 8


class Opinion(NamedTuple):
    """A labeller's likeliest labels for each token."""

    labels: Symbols
    ids: I32x2  # [token, rank] in `labels`, then MISSING
    probabilities: F32x2
    knows: Flags  # [token] whether its corpus had the word

    @staticmethod
    def of(labeller: Labeller, sentences: Sentences) -> "Opinion":
        if isinstance(labeller, SupervisedTagger):
            ranking = labeller.rank(sentences, min(_N_RANKED, labeller.tags.size))
            return Opinion(labeller.tags, *ranking, labeller.knows(sentences.words))
        assert isinstance(labeller, Chooser)
        (ids, labels), probabilities = labeller.choose(sentences)
        known = labeller.knows(sentences.words)
        return Opinion(labels, ids[:, np.newaxis], probabilities[:, np.newaxis], known)

    @property
    def answers(self) -> Column:
        return Column(self.ids[:, 0].copy(), self.labels)

    def take(self, tokens: I64) -> "Opinion":
        return Opinion(self.labels, *(array[tokens] for array in self[1:]))


def with_answers(sentences: Sentences, base: Opinion) -> Sentences:
    """As a stacked tagger reads them."""
    return sentences.with_column("base_answer", base.answers)


def has_opinions(labeller: Labeller) -> bool:
    return isinstance(labeller, SupervisedTagger | Chooser)


class Input(NamedTuple):
    """A column that the base reads: one of the new model's, or else the answer of its own."""

    name: str  # in the base model
    source: str = ""  # in the new model
    values: Symbols = Symbols.of([])  # those of the source that the base calls otherwise
    translations: Symbols = Symbols.of([])  # [value]
    labeller: Labeller | None = None

    def translated(self, column: Column) -> Column:
        found = column.mapped(Index.of(self.values).find(column.types))
        return overlaid(column, Column(found, self.translations)) if self.values.size else column

    def check(self) -> None:
        require(self.values.size == self.translations.size, "translations")
        require(bool(self.source) == (self.labeller is None), "columns of the base")


class Base(NamedTuple):
    labeller: Labeller
    inputs: tuple[Input, ...] = ()  # in the order of the base model

    def opinion(self, sentences: Sentences, shares_labels: bool) -> Opinion:
        """Tags that the user has given mean something to the base only if it `shares_labels`."""
        inputs = self.reading(sentences)
        if shares_labels and CHOICES in sentences.columns:
            inputs = inputs.with_column(CHOICES, sentences.columns[CHOICES])
        return Opinion.of(self.labeller, inputs)

    def reading(self, sentences: Sentences) -> Sentences:
        """The sentences with the columns that the labeller was trained on."""
        inputs = sentences._replace(columns={})
        for one in self.inputs:
            if one.labeller is not None:
                column = one.labeller.label(inputs)
            elif one.source in sentences.columns:
                column = one.translated(sentences.columns[one.source])
            else:
                raise DataError(f"the model also reads column {one.source}, which the input lacks")
            inputs = inputs.with_column(one.name, column)
        return inputs

    def check(self) -> None:
        require(has_opinions(self.labeller), "base model")
