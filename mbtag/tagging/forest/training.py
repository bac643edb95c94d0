"""Train a forest by jackknifing: each fold of the corpus is tagged by the counts of the others.

So training looks like tagging new text, mistakes of earlier passes included, and the weights can
be fitted on the corpus itself.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mbtag.base.arrays import I32, I64, F32x2, I32x2, offsets_of, owners_of, ranges
from mbtag.base.parallel import parallel_map
from mbtag.base.progress import progress
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column
from mbtag.features.vocabulary import WordList
from mbtag.memory.forest.candidates import Candidates, rerank
from mbtag.memory.forest.decoding import PassWeights, top_candidates
from mbtag.memory.forest.fitting import CandidateVotes, Weights, fit
from mbtag.memory.forest.matching import Matcher
from mbtag.memory.forest.smoothing import MinCounts
from mbtag.memory.forest.trees import Forest, grow
from mbtag.memory.forest.vote_table import VoteTable
from mbtag.tagging.bio import scheme_of
from mbtag.tagging.forest.folds import Fold, deal
from mbtag.tagging.forest.layout import GROUPS, FeatureLayout, coarse_tags, groups_in, n_bases
from mbtag.tagging.forest.recipe import ForestRecipe
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tagging.forest.user_lexicon import listed_tags, with_other_cases
from mbtag.tagging.lexicon import Lexicon
from mbtag.tagging.protocol import Ranking

_SURE = 0.95  # a token is hard while its own tag is less likely than this
_RIVALS = 24  # the tags among which the first pass is fitted, since all would take too long
_FIRST_SAMPLE = 120_000  # tokens to fit it on


def train(*arguments: Any) -> ForestTagger:
    """The arguments are those of `Training`."""
    return Training(*arguments).tagger


class Training:
    """One run. It leaves a `tagger`, and what that would make of each token it had not seen."""

    def __init__(
        self,
        recipe: ForestRecipe,
        sentences: Sentences,
        tags: Column,
        features: Sequence[str],
        word_lists: Mapping[str, WordList],
    ) -> None:
        scheme = scheme_of(tags, sentences.offsets)
        if features or scheme != "none":
            recipe = recipe.for_spans()
        tags, words = tags.by_frequency(), sentences.words.normalized()
        self._recipe, self._n_tags = recipe, tags.types.size
        word_lists = with_other_cases(word_lists, sentences.words.normalized().types)
        self._layout = FeatureLayout(recipe, features, list(word_lists))
        folds, vocabulary = deal(
            recipe, self._layout, sentences._replace(words=words), tags, word_lists
        )
        vocabulary, tag_ids = vocabulary.including(tags.types)
        vocabulary, coarse_ids = vocabulary.including(coarse_tags(tags.types))
        tag_values = np.stack([tag_ids, coarse_ids], axis=1)
        self._trials = [_Trial(fold, tag_values) for fold in folds]
        self._priors = self._log_priors()
        passes = [self._train_pass(n) for n in progress(range(len(recipe.passes)), "training")]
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
            forests=tuple(forest for forest, _ in passes),
            weights=tuple(weights for _, weights in passes),
        )

    def held_out(self, n_best: int) -> Ranking:
        """Each token's likeliest tags by the counts of the other folds, as ids in `tagger.tags`."""
        order = np.argsort(np.concatenate([trial.fold.tokens for trial in self._trials]))
        tables = zip(*(trial.candidates.table(n_best) for trial in self._trials), strict=True)
        return Ranking(*(np.concatenate(parts)[order] for parts in tables))

    def _log_priors(self) -> F32x2:
        counts = np.full((len(GROUPS), self._n_tags), 0.5)
        for trial in self._trials:
            fold, tagged = trial.fold, trial.counted
            np.add.at(counts, (fold.batch.groups[tagged], fold.answers[tagged]), 1)
        return np.log(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)

    def _train_pass(self, number: int) -> tuple[Forest, Weights]:
        levels, features = self._layout.passes[number]
        settings, trials = self._recipe.passes[number], self._trials
        cases = np.hstack([t.fold.batch.window.cases(features, t.counted) for t in trials])
        answers = np.concatenate([t.fold.answers[t.counted] for t in trials])
        rare = np.concatenate([t.fold.rare[t.counted] for t in trials])
        bases = [(cases, answers), (cases.compress(rare, axis=1), answers[rare])]
        fewest = MinCounts(settings.fewest_cases, settings.fewest_if_pure)
        forest = grow(levels, bases, self._n_tags, fewest)
        del cases, bases
        jury = _Jury(forest, features, fewest, self._n_tags)
        if number == 0:
            return forest, self._fit_first(jury, settings.cutoff)
        parallel_map(lambda trial: trial.hear(jury), trials)
        weights = self._fit([trial.examples() for trial in trials])
        parallel_map(lambda trial: trial.advance(weights, number, settings.cutoff), trials)
        return forest, weights

    def _fit_first(self, jury: "_Jury", cutoff: float) -> Weights:
        """Fit on the tags that the starting weights favour, then on those that the result does."""
        sizes = offsets_of([len(trial.counted) for trial in self._trials])
        sample = self._trials[: np.searchsorted(sizes, _FIRST_SAMPLE)]
        weights = Weights.initial(len(jury.matcher.levels), self._priors)
        parallel_map(lambda trial: trial.meet(jury), self._trials)
        for _ in range(1 if self._n_tags <= _RIVALS else 2):
            examples = parallel_map(lambda trial: trial.first_examples(weights), sample)  # noqa: B023
            weights = self._fit(examples)
        parallel_map(lambda t: t.start(weights, cutoff, self._recipe.candidates), self._trials)
        return weights

    def _fit(self, examples: list[tuple[CandidateVotes, I64, I32, I32]]) -> Weights:
        parts, cases, groups, answers = zip(*examples, strict=True)
        starts = offsets_of([len(part.buckets) for part in parts])
        numbers = np.concatenate([own + start for own, start in zip(cases, starts, strict=False)])
        evidence = CandidateVotes.concatenate(parts)
        return fit(evidence, numbers, np.concatenate(groups), np.concatenate(answers), self._priors)


class _Jury:
    """One pass's forest, as each fold would find it if it had not been counted."""

    def __init__(self, forest: Forest, features: list[int], fewest: MinCounts, n_tags: int) -> None:
        self.matcher, self.features = Matcher.of(forest), features
        self._vote_table = VoteTable.of(forest.trie, forest.votes, n_tags)
        self._fewest = fewest

    def without(self, fold: Fold, counted: I64) -> VoteTable:
        cases = fold.batch.window.cases(self.features, counted)
        nodes = self.matcher.match(cases, 1 + fold.rare[counted].astype(np.int32))
        return self._vote_table.without(
            self.matcher.levels, nodes, fold.answers[counted], self._fewest
        )


class _Trial:
    """A fold on its way through the passes. It keeps every vote, for later passes to weigh."""

    candidates: Candidates
    _open: I64  # the tokens that are not settled
    _evidence: CandidateVotes  # for those tokens, from all passes so far
    _first: tuple[VoteTable, I32x2]  # the first pass's vote_table, and the nodes of each word type

    def __init__(self, fold: Fold, tag_values: I32x2) -> None:
        self.fold, self._tag_values = fold, tag_values
        self._type_groups = groups_in(fold.batch.window.table)
        self.counted = np.flatnonzero(fold.answers != MISSING)  # what the next pass remembers

    def meet(self, jury: _Jury) -> None:
        cases = self.fold.type_window.cases(jury.features)
        nodes = jury.matcher.match(cases, n_bases(self._type_groups))
        self._first = jury.without(self.fold, self.counted), nodes

    def first_examples(self, weights: Weights) -> tuple[CandidateVotes, I64, I32, I32]:
        evidence = self._nominate(weights, 1.0, 1, _RIVALS)[1]
        types, answers = self.fold.batch.types[self.counted], self.fold.answers[self.counted]
        rivals = evidence.classes.reshape(len(evidence.buckets), -1)
        found = (rivals[types] == answers[:, np.newaxis]).any(axis=1)
        types = types[found]
        return evidence, types, self._type_groups[types], answers[found]

    def start(self, weights: Weights, cutoff: float, most: int) -> None:
        by_type, evidence = self._nominate(weights, cutoff, most, 1)
        self.candidates = by_type.take(self.fold.batch.types)
        self._open = np.arange(len(self.fold.tokens))
        self._settle()
        self._evidence = evidence.take(self.fold.batch.types[self._open])
        del self._first

    def _nominate(
        self, weights: Weights, cutoff: float, most: int, fewest: int
    ) -> tuple[Candidates, CandidateVotes]:
        vote_table, nodes = self._first
        pass_weights = PassWeights.of([weights], 0, 0, len(nodes), cutoff)
        found = top_candidates(vote_table, pass_weights, nodes, self._type_groups, most, fewest)
        classes = found.classes[: found.offsets[-1]]
        return found, CandidateVotes.gather(vote_table, nodes, found.offsets, classes)

    def hear(self, jury: _Jury) -> None:
        """Add a later pass's votes to the evidence."""
        batch, old = self.fold.batch, self._evidence
        cases = batch.window.cases(jury.features, self._open)
        nodes = jury.matcher.match(cases, n_bases(batch.groups[self._open]))
        new = CandidateVotes.gather(
            jury.without(self.fold, self.counted), nodes, old.offsets, old.classes
        )
        votes, buckets = np.hstack([old.votes, new.votes]), np.hstack([old.buckets, new.buckets])
        self._evidence = old._replace(votes=votes, buckets=buckets)

    def examples(self) -> tuple[CandidateVotes, I64, I32, I32]:
        """The open tokens whose own tag is still in the running."""
        owners, answers = owners_of(self._evidence.offsets), self.fold.answers[self._open]
        cases = owners[self._evidence.classes == answers[owners]]
        return self._evidence, cases, self.fold.batch.groups[self._open[cases]], answers[cases]

    def advance(self, weights: Weights, number: int, cutoff: float) -> None:
        candidates, heard = self.candidates, self._open
        rows = ranges(candidates.offsets[heard], candidates.running[heard])
        scores = weights.scores(self._evidence, self.fold.batch.groups[heard])
        candidates.scores[rows, number] = scores
        rerank(candidates, heard, number, cutoff)
        self._settle()
        # Put the evidence in the order in which `rerank` put the candidates.
        ranked = np.lexsort((-scores, owners_of(self._evidence.offsets)))
        cases = np.flatnonzero(candidates.running[heard] > 1)
        sizes = candidates.running[self._open]
        kept = ranked[ranges(self._evidence.offsets[cases], sizes)]
        self._evidence = self._evidence.take(cases, kept, sizes)

    def _settle(self) -> None:
        self.fold.batch.note_decisions(self.candidates, self._open, self._tag_values)
        self._open = self.candidates.open_cases()
        # As in IB2, later passes remember only what went wrong, or nearly did. They keep the
        # rare words as well, which stand in for unknown ones.
        answers = self.fold.answers
        is_hard = self.candidates.probabilities_of(answers) < _SURE
        self.counted = np.flatnonzero((is_hard | self.fold.rare) & (answers != MISSING))
