"""Train a parser.

For each pass, each half of the corpus is first parsed by a forest from the other half. Those parses
go wrong as new text does, so the oracle can teach what to do after a mistake, and the next pass
learns how far to trust this one.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, Flags, I32x2, owners_of
from mbtag.base.cells import either, join_columns
from mbtag.base.parallel import parallel_map
from mbtag.base.progress import progress
from mbtag.base.repeats import folds_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols, distinct
from mbtag.memory.forest.fitted_votes import Allowed, FittedForest, fit_votes
from mbtag.memory.forest.matching import Matcher
from mbtag.memory.forest.smoothing import MinCounts
from mbtag.memory.forest.trees import grow
from mbtag.parsing.attributes import Values, Words, guesser_input
from mbtag.parsing.features import Layout
from mbtag.parsing.oracle import Oracle, find_cheapest
from mbtag.parsing.parser import HEAD_SIDES, MovePass, Parser, guessed_relations
from mbtag.parsing.passes import (
    Classifier,
    cases_of,
    decide,
    finished_table,
    relation_cases,
    run,
    start_pass,
)
from mbtag.parsing.recipe import ForestSettings, ParserRecipe, PassSettings
from mbtag.parsing.transitions import N_MOVES, State, Step, find_possible
from mbtag.parsing.trees import mirrored
from mbtag.tagging.recipes import Recipe

_EPOCHS_ON_HALF = 2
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
    guesser, ranking = guessing.train_and_hold_out(inputs, to_guess, list(inputs.columns), {})
    guesses = Column(ranking.tags[:, 0].copy(), guesser.tags)

    roles = {**roles, "guess": guesses}
    values = Values.of(sentences.words, roles)
    words = values.read(sentences, roles, guessed_relations(guesser.tags, names)[guesses.ids])
    half_of, held_out = folds_of(sentences, 2), None
    examples = []
    for settings in progress(recipe.passes, "training the parser"):
        own, held_out = _examples(settings, words, heads, held_out, half_of)
        examples.append(own)

    def fit_forest(number: int) -> Classifier:
        if number < len(examples):
            return _fit_moves(recipe.passes[number].forest, examples[number])
        return _fit_relations(recipe.relations, words, heads, of_arcs)

    *of_moves, namer = parallel_map(fit_forest, range(len(examples) + 1))
    passes = (MovePass(one.backward, own) for one, own in zip(recipe.passes, of_moves, strict=True))
    return Parser(
        relations=names, guesser=guesser, values=values, passes=tuple(passes), namer=namer
    )


def _examples(
    settings: PassSettings, words: Words, gold: I32, old_heads: I32 | None, half_of: I32
) -> tuple[Examples, I32]:
    """What a pass learns from, and the heads that it finds in sentences that it has not seen."""
    backward, forest = settings
    if backward:
        gold, half_of = mirrored(gold), half_of[::-1]
    of_gold = _gold_examples(Layout.of(forest.trees), start_pass(words, old_heads, backward), gold)
    quick = forest._replace(schedule=forest.schedule._replace(epochs=_EPOCHS_ON_HALF))

    def parse_half(half: int) -> tuple[list[Examples], I32]:
        classifier = _fit_moves(quick, of_gold.take(half_of[of_gold.sentences] != half))
        state = start_pass(words, old_heads, backward)
        state.fronts[half_of != half] = len(gold)  # with nothing to read, they count as finished
        return _examples_after_mistakes(classifier, state, gold)

    (first, first_heads), (second, second_heads) = parallel_map(parse_half, range(2))
    offsets = (words.reversed() if backward else words).offsets
    heads = np.where(half_of[owners_of(offsets)] == 0, first_heads, second_heads)
    return Examples.concatenate([of_gold, *first, *second]), mirrored(heads) if backward else heads


def _gold_examples(layout: Layout, state: State, gold: I32) -> Examples:
    """The states on the oracle's own way to each tree."""
    oracle, found = Oracle.of(gold, eager=True), []

    def teach(step: Step, _: object) -> None:
        find_possible(state, step)
        step.chances[:, 1:] = 1  # of equally good moves, an arc comes before a shift
        step.chosen[:] = moves = _advice(oracle, state, step)
        cases = cases_of(layout, state, step)
        found.append(Examples(cases, moves, step.allowed.copy(), step.sentences))

    run(state, teach, oracle)
    return Examples.concatenate(found)


def _examples_after_mistakes(
    classifier: Classifier, state: State, gold: I32
) -> tuple[list[Examples], I32]:
    """The states of a free parse, once it has left the oracle's way; and the heads it finds."""
    oracle, found = Oracle.of(gold, eager=True), []
    has_strayed = np.zeros(len(state.tops), bool)

    def watch(step: Step, _: object) -> None:
        cases = decide(classifier, state, step, None)
        moves = _advice(oracle, state, step)
        examples = Examples(cases, moves, step.allowed, step.sentences)
        found.append(examples.take(has_strayed[step.sentences]))
        has_strayed[step.sentences] |= moves != step.chosen

    return found, run(state, watch, oracle).heads


def _advice(oracle: Oracle, state: State, step: Step) -> I32:
    """Of the cheapest moves, the likeliest by `step.chances`."""
    cheapest = np.empty(len(step.sentences), np.int32)
    find_cheapest(oracle, state, step.sentences, cheapest)
    return np.where(_MEMBERS[cheapest], step.chances, -1).argmax(axis=1).astype(np.int32)


def _fit_moves(settings: ForestSettings, examples: Examples) -> Classifier:
    allowed = Allowed(table=_MEMBERS, rows=examples.possible)
    return _fit(settings, examples.cases, examples.moves, N_MOVES, allowed)


def _fit_relations(
    settings: ForestSettings, words: Words, heads: I32, relations: Column
) -> Classifier:
    tokens = np.flatnonzero(relations.ids != MISSING)
    cases = relation_cases(Layout.of(settings.trees), finished_table(words, heads), tokens)
    return _fit(settings, cases, relations.ids[tokens], relations.types.size, None)


def _fit(
    settings: ForestSettings, cases: I32x2, classes: I32, n_classes: int, allowed: Allowed | None
) -> Classifier:
    levels = Layout.of(settings.trees).levels
    forest = grow(levels, [(cases, classes)], n_classes, MinCounts(settings.fewest_cases))
    nodes = Matcher.of(forest).match(cases, np.ones(len(classes), np.int32))
    votes = fit_votes(forest.trie, nodes, classes, n_classes, allowed, settings.schedule)
    fitted = FittedForest.of(forest, votes, n_classes, settings.least_vote)
    return Classifier(settings.trees, fitted)
