"""A trained parser: a tagger guesses relations, a forest builds trees, and another names arcs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, F32x2, Flags, I32x2
from mbtag.base.errors import require
from mbtag.base.parallel import slices
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Index, Symbols
from mbtag.parsing.attributes import Values, Words, guesser_input
from mbtag.parsing.decoding import (
    MoveClassifier,
    Parse,
    decide,
    finished_table,
    relation_cases,
    run,
)
from mbtag.parsing.oracle import Oracle
from mbtag.parsing.pointer import Pointer
from mbtag.parsing.transitions import N_MOVES, MoveBatch, State
from mbtag.parsing.trees import with_given
from mbtag.tagging.protocol import SupervisedTagger

HEAD_SIDES = ("|left", "|right")  # a guess is a relation and one of these

_WORDS_AT_ONCE = 1000
# Of the log odds of a confidence. They were chosen on the development sets of four treebanks.
_SLOPE, _SHIFT = 0.7, -0.4

Decide = Callable[[MoveClassifier, State, MoveBatch, Oracle | None], object]


class Given(NamedTuple):
    """What the user has annotated, and the parser must keep."""

    heads: I32  # [token] or NO_HEAD
    may_be_root: Flags  # [token]


class Trees(NamedTuple):
    heads: I32  # see `trees.py`
    relations: Column
    confidence: F32  # [token] an estimate of the probability that both are right


@dataclass(frozen=True)
class Parser:
    relations: Symbols  # that of roots, and then those of other words, commonest first
    guesser: SupervisedTagger
    values: Values
    mover: MoveClassifier  # of moves
    namer: MoveClassifier  # of relations; its class i is relation i + 1
    pointer: Pointer | None = None

    @cached_property
    def _guessed(self) -> I32:
        return guessed_relations(self.guesser.tags, self.relations)

    def parse(
        self, sentences: Sentences, roles: Mapping[str, Column], given: Given | None = None
    ) -> Trees:
        """`roles` has any columns of the sentences that `attributes.ROLES` names."""
        words = self.read(sentences, roles)
        heads, confidence = self.find_heads(words, given)
        table, relations = finished_table(words, heads), np.zeros(len(heads), np.int32)
        dependents = np.flatnonzero(heads < len(heads))
        for part in slices(len(dependents), _WORDS_AT_ONCE):
            tokens = dependents[part]
            chances = self.relation_chances(relation_cases(self.namer.layout, table, tokens))
            relations[tokens] = chances.argmax(axis=1) + 1
            confidence[tokens] *= chances.max(axis=1)
        return Trees(heads, Column(relations, self.relations), _tempered(confidence))

    def read(self, sentences: Sentences, roles: Mapping[str, Column]) -> Words:
        guesses = self.guesser.label(guesser_input(sentences, roles))
        words = self.values.read(sentences, {**roles, "guess": guesses}, self._guessed[guesses.ids])
        return words._replace(pointed=self.pointer.point(sentences)) if self.pointer else words

    def find_heads(
        self, words: Words, given: Given | None = None, decide: Decide = decide
    ) -> Parse:
        state = State.start(words.table(), words.offsets)
        wanted = Oracle.of(given.heads, eager=False) if given else None
        parse = run(state, partial(decide, self.mover, state), wanted)
        if not given:
            return parse
        heads = with_given(parse.heads, given.heads, given.may_be_root, words.offsets)
        confidence = np.where(heads == parse.heads, parse.confidence, np.float32(0))
        confidence[given.heads >= 0] = 1
        return Parse(heads, confidence)

    def relation_chances(self, cases: I32x2) -> F32x2:
        scores = self.namer.scores(cases)
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        return chances / chances.sum(axis=1, keepdims=True)

    def describe(self) -> dict[str, Any]:
        forests = [
            {"forest": name, "trees": len(one.trees), "nodes": one.fitted.forest.trie.n_nodes}
            for name, one in (("moves", self.mover), ("relations", self.namer))
        ]
        guesser = {key: value for key, value in self.guesser.describe().items() if key != "levels"}
        return {"relations": self.relations.size, "forests": forests, "guesser": guesser}

    def check(self) -> None:
        require(self.mover.fitted.n_classes == N_MOVES, "moves")
        require(self.namer.fitted.n_classes == self.relations.size - 1, "relations")


def _tempered(confidence: F32) -> F32:
    """A move's probability is too bold for its arc, which an earlier wrong move may have spoilt."""
    right = confidence**_SLOPE * np.float32(np.exp(_SHIFT))
    return right / (right + np.maximum(1 - confidence, 0) ** _SLOPE)


def guessed_relations(guesses: Symbols, relations: Symbols) -> I32:
    """For each guess, the number of its relation from 1, where a root's is the first."""
    names = Symbols.of(guess.rpartition("|")[0] for guess in guesses.tolist())
    return Index.of(relations).find(names) + 1
