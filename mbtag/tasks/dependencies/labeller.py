"""A parser, as a model holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import F32, Flags
from mbtag.base.cells import join_columns
from mbtag.base.errors import DataError, require
from mbtag.base.given import given_values
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, distinct
from mbtag.parsing.attributes import ROLES
from mbtag.parsing.parser import Given, Parser, Trees
from mbtag.parsing.trees import NO_HEAD, column_of, first_fault, heads_of
from mbtag.tasks.given import is_given
from mbtag.tasks.task import JointLabeller

Roles = dict[str, tuple[str, ...]]  # for some of ROLES, the columns that play it together

_QUOTED = 8  # words that identify a sentence in a message


@dataclass(frozen=True)
class TreeLabeller(JointLabeller):
    kind: ClassVar[str] = "dependencies"
    confidence_key: ClassVar[str] = "ArcConfidence"

    roles: Roles
    parser: Parser

    def label_all(self, sentences: Sentences) -> Sequence[Column]:
        return self.choose_all(sentences)[0]

    def choose_all(self, sentences: Sentences) -> tuple[Sequence[Column], F32]:
        heads, relations, confidence = self.parse(sentences)
        is_kept = np.logical_and.reduce([is_given(sentences, field) for field in self.fields])
        confidence[is_kept] = 1
        return (column_of(heads, sentences.offsets), relations), confidence

    def parse(self, sentences: Sentences) -> Trees:
        return self.parser.parse(sentences, cast(self.roles, sentences), self._given(sentences))

    def _given(self, sentences: Sentences) -> Given | None:
        column, relations = (given_values(sentences, field.name) for field in self.fields)
        if column is None or relations is None:
            return None
        offsets = sentences.offsets
        if fault := first_fault(column, offsets, partial=True):
            start = offsets[np.searchsorted(offsets, fault.token, side="right") - 1]
            words = sentences.words.take(slice(start, min(start + _QUOTED, fault.token + 1)))
            raise DataError(
                f"word {fault.token - start + 1} of the sentence that begins "
                f"{' '.join(words.tolist())!r}: {fault.problem}; correct or blank that head"
            )
        names = relations.types.tolist()
        is_root = np.array([*(name == self.parser.relations.at(0) for name in names), False])
        may_be_root = is_root[relations.ids] | (relations.ids == MISSING)
        heads = heads_of(column, offsets)
        # A word with the relation of roots is the root, unless the sentence has one already.
        rooted = np.logical_or.reduceat(heads == len(heads), offsets[:-1]).repeat(np.diff(offsets))
        heads[is_root[relations.ids] & (heads == NO_HEAD) & ~rooted] = len(heads)
        return Given(heads=heads, may_be_root=may_be_root)

    def knows(self, words: Column) -> Flags:
        return self.parser.guesser.knows(words)

    def describe(self) -> dict[str, Any]:
        reads = [name for names in self.roles.values() for name in names]
        return {"reads": reads, **self.parser.describe()}

    def describe_word(self, word: str) -> dict[str, Any]:
        return self.parser.guesser.describe_word(word)

    def check(self) -> None:
        super().check()
        require(len(self.fields) == 2, "columns")
        require(set(self.roles) <= set(ROLES) and all(self.roles.values()), "columns")


def cast(roles: Roles, sentences: Sentences) -> dict[str, Column]:
    """The column for each role."""
    columns = {}
    for role, names in roles.items():
        for name in set(names) - set(sentences.columns):
            raise DataError(f"the model also reads column {name}, which the input lacks")
        parts = [("\t", sentences.columns[name]) for name in names]
        columns[role] = parts[0][1] if len(parts) == 1 else distinct(join_columns(parts).types)
    return columns
