"""Train a forest by jackknifing: each fold of the corpus is tagged by the counts of the others.

So training looks like tagging new text, mistakes of earlier passes included, and the weights can
be fitted on the corpus itself. Last, the votes are corrected on the tokens that were in doubt.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, F32x2, I32x2, offsets_of, owners_of, ranges
from mbtag.base.notations import coarse_tags
from mbtag.base.parallel import parallel_map
from mbtag.base.progress import progress
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.features.vocabulary import WordList
from mbtag.memory.forest.candidates import Candidates
from mbtag.memory.forest.corrections import Correction, Trials
from mbtag.memory.forest.decoding import PassWeights, top_candidates
from mbtag.memory.forest.fitting import CandidateVotes, Weights, fit
from mbtag.memory.forest.matching import Matcher
from mbtag.memory.forest.parts import Parts
from mbtag.memory.forest.silencing import silenced
from mbtag.memory.forest.smoothing import MinCounts
from mbtag.memory.forest.trees import Forest, grow
from mbtag.memory.forest.vote_table import VoteTable
from mbtag.tagging.bio import scheme_of
from mbtag.tagging.forest.folds import LARGE_CORPUS, Fold, FoldDivision, make_folds
from mbtag.tagging.forest.layout import GROUPS, FeatureLayout, groups_in, n_bases
from mbtag.tagging.forest.morphology import agreement_values, shared_parts
from mbtag.tagging.forest.passes import run_passes
from mbtag.tagging.forest.recipe import ALL_WORDS, RARE_WORDS, ForestRecipe
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tagging.forest.user_lexicon import USERS_LIST, listed_tags, met_in, with_other_cases
from mbtag.tagging.lexicon import Lexicon
from mbtag.tagging.protocol import HeldOut, Ranking

_SURE = 0.95  # a token is hard while its own tag is less likely than this
# Of the tokens whose tag is this likely, corrections see a sample. They must see some, or a common
# node would learn from its exceptions alone.
_EASY, _ONE_IN = 0.98, 4
# Corrections are fitted on the corpus itself, so the last pass would be too sure of its answers.
_CAUTION, _CAUTION_WITH_PARTS = 0.9, 0.75
_FIRST_TAGS = 24  # the tags among which the first pass is fitted, since all would take too long
_FIRST_SAMPLE = 120_000  # tokens to fit it on


def train(*arguments: Any) -> ForestTagger:
    """The arguments are those of `Training`."""
    return Training(*arguments).tagger


def train_and_hold_out(*arguments: Any, n_best: int = 1) -> tuple[ForestTagger, Ranking]:
    """The arguments are those of `Training`."""
    training = Training(*arguments)
    return training.tagger, training.held_out(n_best)


def held_out(
    recipe: ForestRecipe,
    sentences: Sentences,
    tags: Column,
    features: Sequence[str],
    word_lists: Mapping[str, WordList],
    n_best: int,
) -> HeldOut:
    # Corrections come last and are fitted on all folds, so they have no part in this.
    training = Training(replace(recipe, epochs=0), sentences, tags, features, word_lists)
    return HeldOut(training.tagger.tags, training.held_out(n_best))


class Training:
    """One run. It leaves a `tagger`, and what that would make of each token it had not seen.

    With `keep_cases`, `case_bases[pass, base]` holds the cases and the tokens that they came from.
    """

    def __init__(
        self,
        recipe: ForestRecipe,
        sentences: Sentences,
        tags: Column,
        features: Sequence[str],
        word_lists: Mapping[str, WordList],
        keep_cases: bool = False,
        division: FoldDivision | None = None,
    ) -> None:
        scheme = scheme_of(tags, sentences.offsets)
        if features or scheme != "none":
            recipe = recipe.for_spans()
        tags, words = tags.by_frequency(), sentences.words.normalized()
        agreement = agreement_values(tags.types)
        recipe = recipe.without([name for name, own in agreement.items() if len(set(own)) == 1])
        self._recipe, self._n_tags = recipe, tags.types.size
        word_lists = with_other_cases(word_lists, sentences.words.normalized().types)
        self._layout = FeatureLayout(recipe, features, list(word_lists))
        met = met_in(word_lists, words.types)
        folds, vocabulary = make_folds(
            recipe, self._layout, sentences._replace(words=words), tags, met, division
        )
        values = [tags.types, coarse_tags(tags.types)]
        values += [Symbols.of(agreement[name]) for name in self._layout.agreement]
        vocabulary, ids = vocabulary.including(Symbols.concatenate(values))
        tag_values = ids.reshape(len(values), -1).T.copy()
        self._folds = [_HeldOutFold(fold) for fold in folds]
        self._priors = self._log_priors()
        self._forests: list[Forest] = []
        self._weights: list[Weights] = []
        self._trials: list[Trials] = []
        self._keep_cases = keep_cases
        self.case_bases: dict[tuple[int, int], tuple[I32x2, I64]] = {}
        run_passes(
            progress(recipe.passes, "training"),
            [fold.batch for fold in folds],
            tag_values,
            score=self._train_pass,
            after_pass=self._after_pass,
        )
        if USERS_LIST in word_lists:
            vocabulary = vocabulary.with_lists({USERS_LIST: word_lists[USERS_LIST]})
        lexicon = Lexicon.of(vocabulary.index.find(words.types)[words.ids], tags.ids, self._n_tags)
        self.tagger = ForestTagger(
            recipe=recipe,
            columns=tuple(features),
            lists=tuple(word_lists),
            tags=tags.types,
            tag_values=tag_values,
            scheme=scheme,
            vocabulary=vocabulary,
            lexicon=lexicon,
            listed=listed_tags(word_lists, vocabulary, lexicon, tags.types),
            forests=tuple(self._forests),
            weights=tuple(self._weights),
        )
        if recipe.epochs:
            is_large = sentences.n_tokens >= LARGE_CORPUS
            epochs = max(recipe.epochs // 2, 1) if is_large else recipe.epochs
            self.tagger = _corrected(self.tagger, self._trials, epochs)

    def held_out(self, n_best: int) -> Ranking:
        """Each token's likeliest tags by the counts of the other folds, as ids in `tagger.tags`."""
        order = np.argsort(np.concatenate([held.fold.tokens for held in self._folds]))
        candidates = Candidates.concatenate([held.batch.candidates for held in self._folds])
        tags, probabilities = candidates.table(n_best)
        return Ranking(tags=tags[order], probabilities=probabilities[order])

    def _log_priors(self) -> F32x2:
        counts = np.full((len(GROUPS), self._n_tags), 0.5)
        for held in self._folds:
            np.add.at(counts, (held.batch.groups[held.stored], held.fold.answers[held.stored]), 1)
        return np.log(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)

    def _train_pass(self, number: int) -> None:
        """Grow the pass's trees, fit its weights, and score each fold's candidates with them."""
        grown = self._grow(number)
        if number == 0:
            weights = self._fit_first_pass(grown)
            cutoff, max_running = self._recipe.passes[0].cutoff, self._recipe.candidates
            parallel_map(lambda held: held.score_first(weights, cutoff, max_running), self._folds)
        else:
            parallel_map(lambda held: held.gather_votes(grown), self._folds)
            weights = self._fit([held.examples() for held in self._folds])
            parallel_map(lambda held: held.score_later(weights, number), self._folds)
        self._weights.append(weights)

    def _after_pass(self, number: int) -> None:
        if self._recipe.epochs:
            self._trials += parallel_map(lambda held: held.trials(number), self._folds)
        parallel_map(lambda held: held.prepare_next_pass(number), self._folds)

    def _grow(self, number: int) -> "_GrownPass":
        levels, features = self._layout.passes[number]
        settings, folds = self._recipe.passes[number], self._folds
        cases = np.hstack([held.batch.window.cases(features, held.stored) for held in folds])
        answers = np.concatenate([held.fold.answers[held.stored] for held in folds])
        rare = np.concatenate([held.fold.rare[held.stored] for held in folds])
        if self._keep_cases:
            tokens = np.concatenate([held.fold.tokens[held.stored] for held in folds])
            self.case_bases[number, ALL_WORDS] = cases, tokens
            self.case_bases[number, RARE_WORDS] = cases[:, rare], tokens[rare]
        bases = [(cases, answers), (cases.compress(rare, axis=1), answers[rare])]
        min_counts = MinCounts(cases=settings.fewest_cases, if_pure=settings.fewest_if_pure)
        forest = grow(levels, bases, self._n_tags, min_counts)
        del cases, bases  # before the tables below are built, to keep the peak of memory low
        self._forests.append(forest)
        return _GrownPass(
            features=features,
            matcher=Matcher.of(forest),
            vote_table=VoteTable.of(forest.trie, forest.votes, self._n_tags),
            min_counts=min_counts,
        )

    def _fit_first_pass(self, grown: "_GrownPass") -> Weights:
        """Fit on the tags that the starting weights favour, then on those that the result does."""
        sizes = offsets_of([held.fold.is_gold[held.stored].sum() for held in self._folds])
        sample = self._folds[: np.searchsorted(sizes, _FIRST_SAMPLE)]
        weights = Weights.initial(len(grown.matcher.levels), self._priors)
        parallel_map(lambda held: held.match_types(grown), self._folds)
        for _ in range(1 if self._n_tags <= _FIRST_TAGS else 2):
            examples = parallel_map(partial(_HeldOutFold.first_examples, weights=weights), sample)
            weights = self._fit(examples)
        return weights

    def _fit(self, examples: list["_Examples"]) -> Weights:
        parts, cases, groups, answers = zip(*examples, strict=True)
        starts = offsets_of([len(part.buckets) for part in parts])
        numbers = np.concatenate([own + start for own, start in zip(cases, starts, strict=False)])
        evidence = CandidateVotes.concatenate(parts)
        return fit(evidence, numbers, np.concatenate(groups), np.concatenate(answers), self._priors)


def _corrected(tagger: ForestTagger, trials: Sequence[Trials], epochs: int) -> ForestTagger:
    """The tagger with fitted votes in place of those from its counts."""
    recipe, numbers = tagger.recipe, range(len(tagger.forests))
    shares = recipe.share_parts and tagger.scheme == "none"  # B- and I- tags lose by it
    parts = shared_parts(tagger.tags) if shares else Parts.none()
    weights = silenced(tagger.weights, trials, recipe.min_level_effect)
    correction = Correction(tagger.forests, weights, parts)
    correction.fit(trials, epochs, [one.min_node_effect for one in recipe.passes])
    caution = np.float32(_CAUTION_WITH_PARTS if parts.size else _CAUTION)
    last = Weights(*(array * caution for array in weights[-1]))
    return replace(
        tagger,
        forests=tuple(map(correction.forest, numbers)),
        weights=(*weights[:-1], last),
        parts=parts if parts.size else None,
        part_votes=tuple(map(correction.part_votes, numbers)) if parts.size else (),
    )


class _GrownPass(NamedTuple):
    """A pass's trees, grown from all folds, before it has weights."""

    features: list[int]
    matcher: Matcher
    vote_table: VoteTable
    min_counts: MinCounts


class _Examples(NamedTuple):
    """What one fold gives to fit weights on."""

    evidence: CandidateVotes
    cases: I64  # [example] its case in the evidence
    groups: I32  # [example]
    answers: I32  # [example]


class _HeldOutFold:
    """A fold, scored by the counts of the others. It keeps every vote for later passes to weigh."""

    _evidence: CandidateVotes  # of all passes so far, for the open tokens; at first, by word type
    _matched: list[tuple[I32, I32x2]]  # [pass] each token's case, and the nodes of the cases
    _scores: F32  # [candidate in the evidence] in the current pass
    _first: tuple[VoteTable, I32x2]  # the first pass's votes, and the nodes of each word type

    def __init__(self, fold: Fold) -> None:
        self.fold, self.batch = fold, fold.batch
        self._type_groups = groups_in(fold.batch.window.table)
        self.stored = np.flatnonzero(fold.answers != MISSING)  # its tokens in the next case base

    def _votes_of_others(self, grown: _GrownPass) -> VoteTable:
        """The pass's votes, with this fold's cases subtracted from the counts."""
        cases = self.batch.window.cases(grown.features, self.stored)
        in_bases = np.where(self.fold.rare[self.stored], np.int32(2), np.int32(1))
        nodes = grown.matcher.match(cases, in_bases)
        answers = self.fold.answers[self.stored]
        return grown.vote_table.without(grown.matcher.levels, nodes, answers, grown.min_counts)

    def match_types(self, grown: _GrownPass) -> None:
        """Match each word type in the first pass's trees."""
        cases = self.fold.type_window.cases(grown.features)
        nodes = grown.matcher.match(cases, n_bases(self._type_groups))
        self._first = self._votes_of_others(grown), nodes
        self._matched = [(self.batch.types, nodes)]

    def _top_candidates(
        self, weights: Weights, cutoff: float, max_running: int, min_listed: int
    ) -> tuple[Candidates, CandidateVotes]:
        """The first pass's candidates for each word type, and the votes for them."""
        vote_table, nodes = self._first
        pass_weights = PassWeights.of([weights], 0, 0, len(nodes), cutoff)
        found = top_candidates(
            vote_table, pass_weights, nodes, self._type_groups, max_running, min_listed
        )
        classes = found.classes[: found.offsets[-1]]
        return found, CandidateVotes.gather(vote_table, nodes, found.offsets, classes)

    def first_examples(self, weights: Weights) -> _Examples:
        """The tokens whose own tag is among the likeliest for their word."""
        _, evidence = self._top_candidates(weights, 1.0, max_running=1, min_listed=_FIRST_TAGS)
        tokens = self.stored[self.fold.is_gold[self.stored]]
        types, answers = self.batch.types[tokens], self.fold.answers[tokens]
        likeliest = evidence.classes.reshape(len(evidence.buckets), -1)
        found = (likeliest[types] == answers[:, np.newaxis]).any(axis=1)
        types = types[found]
        return _Examples(
            evidence=evidence, cases=types, groups=self._type_groups[types], answers=answers[found]
        )

    def score_first(self, weights: Weights, cutoff: float, max_running: int) -> None:
        by_type, self._evidence = self._top_candidates(weights, cutoff, max_running, min_listed=1)
        self.batch.candidates = by_type.take(self.batch.types)
        del self._first

    def gather_votes(self, grown: _GrownPass) -> None:
        """Add a later pass's votes to the evidence."""
        batch, old = self.batch, self._evidence
        cases = batch.window.cases(grown.features, batch.tokens)
        nodes = grown.matcher.match(cases, n_bases(batch.groups[batch.tokens]))
        places = np.zeros(len(batch.types), np.int32)
        places[batch.tokens] = np.arange(len(batch.tokens))
        self._matched.append((places, nodes))
        new = CandidateVotes.gather(self._votes_of_others(grown), nodes, old.offsets, old.classes)
        votes, buckets = np.hstack([old.votes, new.votes]), np.hstack([old.buckets, new.buckets])
        self._evidence = old._replace(votes=votes, buckets=buckets)

    def examples(self) -> _Examples:
        """The open tokens whose own tag is still in the running."""
        evidence, tokens = self._evidence, self.batch.tokens
        owners, answers = owners_of(evidence.offsets), self.fold.answers[tokens]
        cases = owners[evidence.classes == answers[owners]]
        cases = cases[self.fold.is_gold[tokens[cases]]]
        groups = self.batch.groups[tokens[cases]]
        return _Examples(evidence=evidence, cases=cases, groups=groups, answers=answers[cases])

    def score_later(self, weights: Weights, number: int) -> None:
        candidates, tokens = self.batch.candidates, self.batch.tokens
        rows = ranges(candidates.offsets[tokens], candidates.running[tokens])
        self._scores = weights.scores(self._evidence, self.batch.groups[tokens])
        candidates.scores[rows, number] = self._scores

    def trials(self, number: int) -> Trials:
        """The tokens on which the pass voted, less most of the easy ones."""
        batch, answers = self.batch, self.fold.answers
        is_hard = batch.candidates.probabilities_of(answers) < _EASY
        is_sampled = self.fold.tokens % _ONE_IN == 0
        if number == 0:
            is_sampled &= batch.candidates.running > 1
        cases = np.flatnonzero(((is_hard | is_sampled) & (answers != MISSING))[batch.tokens])
        tokens = batch.tokens[cases]
        evidence = self._evidence.take(cases if number else batch.types[cases])
        nodes = [nodes.take(places[tokens], axis=1) for places, nodes in self._matched]
        return Trials(
            number=number,
            evidence=evidence,
            nodes=np.vstack(nodes).T.copy(),
            groups=batch.groups[tokens],
            answers=answers[tokens],
            repeats=np.where(is_hard[tokens], 1, _ONE_IN).astype(np.float32),
        )

    def prepare_next_pass(self, number: int) -> None:
        """Choose the tokens to store next, and keep the evidence of those that are still open."""
        candidates, answers = self.batch.candidates, self.fold.answers
        # As in IB2, later passes remember only what went wrong, or nearly did. They keep the
        # rare words as well, which stand in for unknown ones.
        is_hard = candidates.probabilities_of(answers) < _SURE
        self.stored = np.flatnonzero((is_hard | self.fold.rare) & (answers != MISSING))
        if number == 0:
            self._evidence = self._evidence.take(self.batch.types[candidates.open_cases()])
        else:
            # Put the evidence in the order in which `rerank` put the candidates.
            ranked = np.lexsort((-self._scores, owners_of(self._evidence.offsets)))
            running = candidates.running[self.batch.tokens]
            cases = np.flatnonzero(running > 1)
            kept = ranked[ranges(self._evidence.offsets[cases], running[cases])]
            self._evidence = self._evidence.take(cases, kept, running[cases])
