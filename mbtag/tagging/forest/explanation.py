"""Why a forest chose a tag: run its passes, and take one token's scores apart into votes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F64, I32, I32x2, offsets_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.features.vocabulary import Vocabulary
from mbtag.memory.forest.decoding import ALLOWED_BONUS
from mbtag.memory.forest.fitting import CandidateVotes, Weights
from mbtag.memory.forest.smoothing import VOTE_UNIT
from mbtag.memory.forest.trees import BASE, Forest
from mbtag.memory.forest.vote_table import N_BUCKETS
from mbtag.memory.trie import ROOT
from mbtag.tagging.conditions import Condition, StoredCases, word_lists_in
from mbtag.tagging.forest.layout import GROUPS, n_bases, words_in
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tagging.forest.training import Training


class Vote(NamedTuple):
    """A matched node."""

    base: tuple[int, int]  # its pass, and its case base there
    conditions: list[Condition]
    counts: dict[int, int]  # by tag
    points: F64  # [contender] what it adds to each one's score


class Contest(NamedTuple):
    """The scores of some tags in one pass: each is its prior, its bonus and its points."""

    number: int
    tags: I32  # [contender] best first
    priors: F64
    bonuses: F64  # for the tags that a user's lexicon lists
    votes: list[Vote]

    def scores(self) -> F64:
        return self.priors + self.bonuses + sum(vote.points for vote in self.votes)


class Replay:
    """One token's way through the passes."""

    def __init__(self, tagger: ForestTagger, sentences: Sentences, token: int) -> None:
        self._tagger, self._token = tagger, np.array([token])
        batch, candidates = tagger.first_pass(sentences, 2)
        self._batch, self._group = batch, int(batch.groups[token])
        self._matches = [self._match(0)]
        first = candidates.offsets[token]
        # For each pass that heard the token, the tags that it weighed, best first.
        self._heard = [candidates.classes[first : candidates.offsets[token + 1]].copy()]
        for number, stage in enumerate(tagger.stages[1:], 1):
            if (n_running := candidates.running[token]) < 2:
                break
            self._matches.append(self._match(number))
            tagger.later_pass(stage, batch, candidates)
            self._heard.append(candidates.classes[first : first + n_running].copy())

    @property
    def group(self) -> str:
        return GROUPS[self._group]

    def contest(self, rival: int | None = None) -> Contest:
        """The last pass that heard the token, or else the one in which `rival` dropped out."""
        number = len(self._heard) - 1
        while number and rival is not None and rival not in self._heard[number]:
            number -= 1
        tags = self._heard[number]
        if rival is not None and rival not in tags:
            tags = np.append(tags, np.int32(rival))
        tagger, batch, weights = self._tagger, self._batch, self._tagger.weights[number]
        (entry,) = tagger.listed.nodes(words_in(batch.window.table)[batch.types[self._token]])
        listed = tagger.listed.trie.distribution(entry) if entry != ROOT and not number else {}
        bonuses = ALLOWED_BONUS * np.isin(tags, list(listed))
        votes = [vote for own in range(number + 1) for vote in self._votes(own, tags, weights)]
        return Contest(
            number, tags, weights.biases[self._group, tags].astype(float), bonuses, votes
        )

    def _match(self, number: int) -> tuple[I32x2, I32x2]:
        stage, batch = self._tagger.stages[number], self._batch
        cases = batch.window.cases(stage.features, self._token)
        return cases, stage.matcher.match(cases, n_bases(batch.groups[self._token]))

    def _votes(self, number: int, tags: I32, weights: Weights) -> Iterator[Vote]:
        tagger, (cases, nodes) = self._tagger, self._matches[number]
        stage, forest = tagger.stages[number], tagger.forests[number]
        features = [tagger.layout.features[feature] for feature in stage.features]
        values = dict(zip(features, cases[:, 0].tolist(), strict=True))
        evidence = CandidateVotes.gather(stage.vote_table, nodes, offsets_of([len(tags)]), tags)
        start = sum(len(earlier.levels) for earlier in tagger.forests[:number])
        for level in np.flatnonzero(nodes[:, 0] != ROOT).tolist():
            row = (start + level) * N_BUCKETS + int(evidence.buckets[0, level])
            weight = float(weights.votes[self._group, row]) * VOTE_UNIT
            path = tagger.layout.path(number, level)
            yield Vote(
                (number, int(forest.levels[level, BASE])),
                [Condition(f, tagger.vocabulary.strings.at(values[f])) for f in path],
                forest.trie.distribution(nodes[level, 0]),
                weight * evidence.votes[:, level],
            )


def stored_cases(
    tagger: ForestTagger, sentences: Sentences, tags: Column
) -> dict[tuple[int, int], StoredCases]:
    """The case bases, by training again: a case holds guesses that were made along the way."""
    found: dict[tuple[int, int], StoredCases] = {}

    class Recording(Training):
        def _train_pass(self, number: int) -> tuple[Forest, Weights]:
            own, trials = self._layout.passes[number].features, self._trials
            cases = np.hstack([t.fold.batch.window.cases(own, t.counted) for t in trials])
            tokens = np.concatenate([t.fold.tokens[t.counted] for t in trials])
            rare = np.concatenate([t.fold.rare[t.counted] for t in trials])
            features, unset = [self._layout.features[f] for f in own], Vocabulary.empty()
            found[number, 0] = StoredCases(features, cases, tokens, unset)
            found[number, 1] = StoredCases(features, cases[:, rare], tokens[rare], unset)
            return super()._train_pass(number)

    word_lists = word_lists_in(tagger.vocabulary, tagger.lists)
    vocabulary = Recording(
        tagger.recipe, sentences, tags, tagger.columns, word_lists
    ).tagger.vocabulary
    return {base: cases._replace(vocabulary=vocabulary) for base, cases in found.items()}
