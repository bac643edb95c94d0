"""Train a parser.

Each half of the corpus is first parsed by a forest from the other half. Those parses go wrong as
new text does, so the oracle can teach the final forest what to do after a mistake.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Flags, I32x2
from mbtag.base.cells import either, join_columns
from mbtag.base.parallel import parallel_map, slices
from mbtag.base.repeats import folds_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols, distinct
from mbtag.memory.forest.fitted_votes import AllowedClasses, FittedForest, fit_votes
from mbtag.memory.forest.matching import Matcher
from mbtag.memory.forest.smoothing import MinCounts
from mbtag.memory.forest.trees import grow
from mbtag.parsing.attributes import Values, Words, guesser_input
from mbtag.parsing.decoding import (
    MoveClassifier,
    cases_of,
    decide,
    finished_table,
    relation_cases,
    run,
)
from mbtag.parsing.features import ParserLayout
from mbtag.parsing.oracle import Oracle, find_cheapest
from mbtag.parsing.parser import HEAD_SIDES, Parser, guessed_relations
from mbtag.parsing.recipe import ForestSettings, ParserRecipe
from mbtag.parsing.transitions import N_MOVES, MoveBatch, State, find_possible
from mbtag.tagging.encoder.recipe import EncoderSetup
from mbtag.tagging.recipes import Recipe

_EPOCHS_ON_HALF = 2
_CASES_AT_ONCE = 2000
_MIN_STEPS, _MAX_EPOCHS = 40_000, 50  # a tiny corpus needs more epochs than a large one
# [set of moves, move] 1 if the set has it
_MEMBERS = ((np.arange(1 << N_MOVES)[:, np.newaxis] >> np.arange(N_MOVES)) & 1).astype(np.uint8)


class Examples(NamedTuple):
    """States of the parser, each with the move that the oracle would make."""

    cases: I32x2  # [feature, case]
    moves: I32  # [case]
    possible: I32  # [case] a set of moves
    sentences: I32  # [case]

    @staticmethod
    def concatenate(parts: Sequence["Examples"]) -> "Examples":
        return Examples(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))

    def take(self, kept: Flags) -> "Examples":
        return Examples(*(array.compress(kept, axis=-1) for array in self))


def train(
    recipe: ParserRecipe,
    guessing: Recipe,
    encoder: EncoderSetup | None,
    sentences: Sentences,
    roles: Mapping[str, Column],
    heads: I32,
    relations: Column,
) -> Parser:
    """`heads` are whole trees. A relation may be MISSING, but not on every word that has a head."""
    is_root = heads == len(heads)
    root = relations.take(is_root).by_frequency().types.tolist()[:1] or ["root"]
    of_arcs = Column(np.where(is_root, np.int32(MISSING), relations.ids), relations.types)
    of_arcs = of_arcs.take(slice(None)).by_frequency()
    names = Symbols.concatenate([Symbols.of(root), of_arcs.types])

    sides = either(heads > np.arange(len(heads)), *HEAD_SIDES)
    to_guess = distinct(join_columns([("", relations), ("", sides)]).types)
    inputs = guesser_input(sentences, roles)
    if encoder:  # the pointer needs the vectors of every sentence, so the guesser skips none
        guessing = replace(encoder, max_loss=0.0).added_to(guessing)
    guesser, ranking = guessing.train_and_hold_out(inputs, to_guess, list(inputs.columns), {})
    guesses = Column(ranking.tags[:, 0].copy(), guesser.tags)

    roles = {**roles, "guess": guesses}
    values = Values.of(sentences.words, roles)
    words = values.read(sentences, roles, guessed_relations(guesser.tags, names)[guesses.ids])
    moves, pointer = recipe.moves, None
    if encoder:
        from mbtag.parsing.pointer_training import train_pointer

        pointer, pointed = train_pointer(encoder, sentences, heads)
        words = words._replace(pointed=pointed)
        moves = moves._replace(trees=moves.trees + recipe.pointer_trees)
    mover = _fit_moves(moves, _examples(moves, words, heads, folds_of(sentences, 2)))
    namer = _fit_relations(recipe.relations, words, heads, of_arcs)
    return Parser(
        relations=names, guesser=guesser, values=values, mover=mover, namer=namer, pointer=pointer
    )


def _examples(settings: ForestSettings, words: Words, gold: I32, half_of: I64) -> Examples:
    table = words.table()
    of_gold = _gold_examples(
        ParserLayout.of(settings.trees), State.start(table.copy(), words.offsets), gold
    )
    quick = settings._replace(schedule=settings.schedule._replace(epochs=_EPOCHS_ON_HALF))

    def parse_half(half: int) -> list[Examples]:
        classifier = _fit_moves(quick, of_gold.take(half_of[of_gold.sentences] != half))
        state = State.start(table.copy(), words.offsets)
        state.fronts[half_of != half] = len(gold)  # with nothing to read, they count as finished
        return _examples_after_mistakes(classifier, state, gold)

    first, second = parallel_map(parse_half, range(2))
    return Examples.concatenate([of_gold, *first, *second])


def _gold_examples(layout: ParserLayout, state: State, gold: I32) -> Examples:
    """The states on the oracle's own way to each tree."""
    oracle, found = Oracle.of(gold, eager=True), []

    def teach(step: MoveBatch, _: object) -> None:
        find_possible(state, step)
        step.chances[:, 1:] = 1  # of equally good moves, an arc comes before a shift
        step.chosen[:] = moves = _advice(oracle, state, step)
        cases = cases_of(layout, state, step)
        found.append(Examples(cases, moves, step.allowed.copy(), step.sentences))

    run(state, teach, oracle)
    return Examples.concatenate(found)


def _examples_after_mistakes(classifier: MoveClassifier, state: State, gold: I32) -> list[Examples]:
    """The states of a free parse, once it has left the oracle's way."""
    oracle, found = Oracle.of(gold, eager=True), []
    has_strayed = np.zeros(len(state.tops), bool)

    def watch(step: MoveBatch, _: object) -> None:
        cases = decide(classifier, state, step, None)
        moves = _advice(oracle, state, step)
        examples = Examples(cases, moves, step.allowed, step.sentences)
        found.append(examples.take(has_strayed[step.sentences]))
        has_strayed[step.sentences] |= moves != step.chosen

    run(state, watch, oracle)
    return found


def _advice(oracle: Oracle, state: State, step: MoveBatch) -> I32:
    """Of the cheapest moves, the likeliest by `step.chances`."""
    cheapest = np.empty(len(step.sentences), np.int32)
    find_cheapest(oracle, state, step.sentences, cheapest)
    return np.where(_MEMBERS[cheapest], step.chances, -1).argmax(axis=1).astype(np.int32)


def _fit_moves(settings: ForestSettings, examples: Examples) -> MoveClassifier:
    allowed = AllowedClasses(table=_MEMBERS, rows=examples.possible)
    return _fit(settings, examples.cases, examples.moves, N_MOVES, allowed)


def _fit_relations(
    settings: ForestSettings, words: Words, heads: I32, relations: Column
) -> MoveClassifier:
    tokens = np.flatnonzero(relations.ids != MISSING)
    cases = relation_cases(ParserLayout.of(settings.trees), finished_table(words, heads), tokens)
    return _fit(settings, cases, relations.ids[tokens], relations.types.size, None)


def _fit(
    settings: ForestSettings,
    cases: I32x2,
    classes: I32,
    n_classes: int,
    allowed: AllowedClasses | None,
) -> MoveClassifier:
    levels = ParserLayout.of(settings.trees).levels
    forest = grow(levels, [(cases, classes)], n_classes, MinCounts(settings.fewest_cases))
    # Fitting reads the nodes case by case. Laid out so from the start, they are not copied.
    matcher, nodes = Matcher.of(forest), np.empty((len(classes), len(levels)), np.int32)
    for part in slices(len(classes), _CASES_AT_ONCE):
        some = np.ascontiguousarray(cases[:, part])
        nodes[part] = matcher.match(some, np.ones(some.shape[1], np.int32)).T
    epochs = min(_MIN_STEPS // (len(classes) + 1), _MAX_EPOCHS)
    schedule = settings.schedule._replace(epochs=max(epochs, settings.schedule.epochs))
    votes = fit_votes(forest.trie, nodes.T, classes, n_classes, allowed, schedule)
    fitted = FittedForest.of(forest, votes, n_classes, settings.least_vote)
    return MoveClassifier(settings.trees, fitted)
