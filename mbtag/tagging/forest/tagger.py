"""A trained forest, and how it tags."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Flags, I32x2, are_within, offsets_of
from mbtag.base.errors import require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.features.vocabulary import PADDING, Vocabulary
from mbtag.features.window import Windowing
from mbtag.memory.forest.candidates import Candidates
from mbtag.memory.forest.decoding import PassWeights, top_candidates
from mbtag.memory.forest.fitting import Weights
from mbtag.memory.forest.matching import Matcher
from mbtag.memory.forest.parts import Parts, PartVotes
from mbtag.memory.forest.trees import Forest
from mbtag.memory.forest.vote_table import N_BUCKETS, VoteTable
from mbtag.tagging.allowed import Allowed, without_forbidden
from mbtag.tagging.bio import Grammar, Scheme
from mbtag.tagging.chooser import N_TRIED, first_fitting_in
from mbtag.tagging.forest.binding import bind
from mbtag.tagging.forest.constrained import keep_fitting
from mbtag.tagging.forest.layout import (
    GROUPS,
    FeatureLayout,
    groups_in,
    words_in,
)
from mbtag.tagging.forest.passes import TokenBatch, run_passes
from mbtag.tagging.forest.profiles import ProfileCache, Profiles
from mbtag.tagging.forest.recipe import ForestRecipe
from mbtag.tagging.forest.stage import Stage
from mbtag.tagging.lexicon import Lexicon
from mbtag.tagging.protocol import Fit, Ranking
from mbtag.tagging.reminders import Reminders, promote
from mbtag.tagging.spelling.respeller import Respeller, Spelling
from mbtag.tagging.typography import Typography

_GRAMMAR_WIDTH = 4  # the candidates among which a valid sequence of chunk tags is sought


@dataclass(frozen=True)
class ForestTagger:
    kind: ClassVar[str] = "forest"

    recipe: ForestRecipe
    columns: tuple[str, ...]  # the further input columns
    lists: tuple[str, ...]  # the vocabulary's word lists that came from outside the corpus
    tags: Symbols  # commonest first
    tag_values: I32x2  # [tag] the ids of itself, its first part and its `layout.agreement`
    scheme: Scheme
    vocabulary: Vocabulary
    lexicon: Lexicon
    listed: Lexicon  # the tags that a user's lexicon gives to unknown words
    forests: tuple[Forest, ...]  # [pass]
    weights: tuple[Weights, ...]  # [pass] over the levels of its own forest and the earlier ones
    reminders: Reminders = field(default_factory=Reminders)
    spelling: Spelling | None = None
    parts: Parts | None = None  # of composite tags
    part_votes: tuple[PartVotes, ...] = ()  # [pass] if there are parts

    @cached_property
    def layout(self) -> FeatureLayout:
        return FeatureLayout(self.recipe, self.columns, self.lists)

    @cached_property
    def windowing(self) -> Windowing:
        return self.layout.windowing(self.vocabulary)

    @cached_property
    def stages(self) -> list[Stage]:
        starts = offsets_of([len(forest.levels) for forest in self.forests]).tolist()
        return [
            Stage(
                features=np.array(self.layout.passes[n].features, np.int32),
                matcher=Matcher.of(forest),
                vote_table=VoteTable.of(forest.trie, forest.votes, self.tags.size),
                pass_weights=PassWeights.of(
                    self.weights, n, starts[n], starts[n + 1], self.recipe.passes[n].cutoff
                ),
                parts=self.parts or Parts.none(),
                part_votes=self.part_votes[n] if self.parts else PartVotes.none(),
            )
            for n, forest in enumerate(self.forests)
        ]

    @cached_property
    def typography(self) -> Typography:
        return Typography(self.vocabulary.strings.take(self.lexicon.words))

    @cached_property
    def respeller(self) -> Respeller | None:
        return Respeller(self.spelling, *self.known_words()) if self.spelling else None

    def known_words(self) -> tuple[Symbols, I64]:
        """The words of the corpus, and their frequencies."""
        return self.vocabulary.strings.take(self.lexicon.words), self.lexicon.frequencies()

    def respelled(self, sentences: Sentences) -> Column:
        """The words as the trees see them."""
        if self.respeller is None:
            return sentences.words.normalized()
        return self.respeller.respelled(
            sentences, self._is_listed if len(self.listed.words) else None
        )

    def _is_listed(self, words: Symbols) -> Flags:
        return self.listed.has(self.vocabulary.index.find(words))

    @cached_property
    def _grammar(self) -> Grammar:
        return Grammar(self.tags, self.scheme)

    @cached_property
    def _profiles(self) -> ProfileCache:
        return ProfileCache(self._profile)

    def label(self, sentences: Sentences) -> Column:
        return Column(self._chosen(self._candidates(sentences, 1), sentences), self.tags)

    def rank(self, sentences: Sentences, n_best: int) -> Ranking:
        candidates = self._candidates(sentences, n_best)
        if n_best == 1 and self.scheme == "none":
            return Ranking(*candidates.table(1))
        # A tag that dropped out early may end up likelier than one that stayed in the running.
        ranking = Ranking(*candidates.table(int(np.diff(candidates.offsets).max(initial=1))))
        return ranking.led_by(self._chosen(candidates, sentences), n_best)

    def first_fitting(self, sentences: Sentences, fit: Fit) -> tuple[I32, F32]:
        """Each token's likeliest tag that passes `fit`, or MISSING; and its probability."""
        if self.scheme != "none":
            ranking = self.rank(sentences, N_TRIED)
            return first_fitting_in(ranking, np.arange(sentences.n_tokens), fit)
        shown_after = 0 if self.recipe.epochs else 1  # so that older models tag as they did
        narrow = partial(keep_fitting, fit, self.tag_values, shown_after)
        candidates = self.decode(sentences, 1, narrow)
        firsts = candidates.offsets[:-1]
        tags, probabilities = candidates.classes[firsts], candidates.probabilities[firsts]
        tokens = np.flatnonzero(tags == MISSING)
        if len(tokens):  # no candidate fits these, so look further down the first pass's ranking
            ranking = self._rank_words(sentences.words.take(tokens), N_TRIED)
            tags[tokens], probabilities[tokens] = first_fitting_in(ranking, tokens, fit)
        return tags, probabilities

    def _rank_words(self, words: Column, n_best: int) -> Ranking:
        """By the first pass alone, which sees no context."""
        ids, types = words.normalized()
        tags, probabilities = self._profiles.afresh(types, n_best).candidates.table(n_best)
        return Ranking(tags=tags[ids], probabilities=probabilities[ids])

    def knows(self, words: Column) -> Flags:
        words = words.normalized()
        return self.lexicon.has(self.vocabulary.index.find(words.types))[words.ids]

    def _candidates(self, sentences: Sentences, n_best: int) -> Candidates:
        if self.scheme != "none":
            n_best = max(n_best, _GRAMMAR_WIDTH)
        candidates = self.decode(sentences, n_best)
        recalled = without_forbidden(self.reminders.recall(sentences), sentences, self.tags)
        promote(recalled, candidates.offsets, candidates.classes, candidates.probabilities)
        return candidates

    def decode(
        self,
        sentences: Sentences,
        n_best: int,
        after_pass: Callable[[int, TokenBatch], None] | None = None,
    ) -> Candidates:
        """Run the passes, listing at least `n_best` tags for each token."""
        words = self.respelled(sentences)
        profiles = self._profiles.of(words.types, n_best)
        batch = TokenBatch(self.windowing.window(sentences._replace(words=words), profiles.table))

        def score(number: int) -> None:
            if number == 0:
                batch.candidates = profiles.candidates.take(words.ids)
            else:
                self.stages[number].vote(batch)

        def after(number: int) -> None:
            if number == 0 and (allowed := Allowed.of(sentences, self.tags)):
                bind(batch, allowed, self.tag_values, words, self._rank_words)
            if after_pass:
                after_pass(number, batch)

        run_passes(self.recipe.passes, [batch], self.tag_values, score, after)
        return batch.candidates

    def _has_entries(self, words: Symbols) -> Flags:
        ids = self.vocabulary.index.find(words)
        return self.lexicon.has(ids) | self.listed.has(ids)

    def _profile(self, words: Symbols, n_best: int) -> Profiles:
        """The first pass, which needs to run only once for each word type."""
        stage = self.stages[0]
        vote_table, pass_weights = stage.vote_table, stage.pass_weights
        if self.spelling is None:
            words = self.typography.normalized(words, self._has_entries)
        table = self.windowing.attributes.table(words)
        groups = groups_in(table)
        nodes = stage.match(self.windowing.window_on_types(table), None, groups)
        allowed = self.listed.trie, self.listed.nodes(words_in(table))
        found = top_candidates(
            vote_table, pass_weights, nodes, groups, self.recipe.candidates, n_best, allowed
        )
        types = found.open_cases()
        stage.add_votes(nodes.take(types, axis=1), types, groups[types], found)
        return Profiles(table=table, candidates=found)

    def _chosen(self, candidates: Candidates, sentences: Sentences) -> I32:
        return self.tags_of(candidates, sentences.offsets, Allowed.of(sentences, self.tags))

    def tags_of(self, candidates: Candidates, offsets: I64, allowed: Allowed | None = None) -> I32:
        if self.scheme == "none":
            return candidates.classes[candidates.offsets[:-1]]
        return self._grammar.best(*candidates.table(_GRAMMAR_WIDTH), offsets, allowed)

    def describe(self) -> dict[str, Any]:
        from mbtag.tagging.forest.description import describe_levels

        return {
            "recipe": "forest",
            "tags": self.tags.size,
            "words": len(self.lexicon.words),
            "reminders": len(self.reminders.keys),
            "chunk_scheme": self.scheme,
            "word_lists": list(self.lists),
            "fitted_weights": sum(one.votes.size + one.biases.size for one in self.weights),
            "fitted_votes": self.recipe.epochs > 0,
            "tag_parts": self.parts.size if self.parts else 0,
            "passes": [
                {
                    "pass": number + 1,
                    "cases": int(forest.trie.totals()[1:2].sum()),
                    "nodes": forest.trie.n_nodes,
                    "counts": len(forest.votes),
                }
                for number, forest in enumerate(self.forests)
            ],
            "levels": describe_levels(self.layout, self.forests, self.weights[-1]),
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        strings = self.vocabulary.strings
        (i,) = self.vocabulary.index.find(Column.of([word]).normalized().types)
        entry = self.lexicon.entry(i, self.tags)
        lists = self.vocabulary.lists.items()
        values = {name: strings.at(ids[i]) for name, ids in lists if 0 <= i < len(ids) and ids[i]}
        return {"word": word, "known": bool(entry), "tags": entry, "lists": values}

    def check(self) -> None:
        n_tags, n_groups = self.tags.size, len(GROUPS)
        require(len(self.forests) == len(self.weights) == len(self.recipe.passes), "passes")
        n_values = 2 + len(self.layout.agreement)
        require(n_tags > 0 and self.tag_values.shape == (n_tags, n_values), "tags")
        require(are_within(self.tag_values, self.vocabulary.strings.size), "tags")
        require(are_within(self.vocabulary.lists["frequency"], PADDING + n_groups), "groups")
        # The names go into features, where a sign such as @ would make them read another track.
        require(all(name.isidentifier() for name in self.lists), "word lists")
        for lexicon in (self.lexicon, self.listed):
            lexicon.check_ids(self.vocabulary.strings.size, n_tags)
        require(are_within(self.reminders.tags, n_tags), "reminders")
        n_levels = 0
        for forest, weights, planned in zip(
            self.forests, self.weights, self.layout.passes, strict=True
        ):
            n_levels += len(forest.levels)
            require(np.array_equal(forest.levels, planned.levels), "trees")
            require(are_within(forest.trie.classes, n_tags), "tags in the trees")
            require(weights.votes.shape == (n_groups, n_levels * N_BUCKETS), "weights")
            require(weights.biases.shape == (n_groups, n_tags), "weights")
        if self.parts:
            require(len(self.parts.offsets) == n_tags + 1, "parts of tags")
            require(len(self.part_votes) == len(self.forests), "votes for parts")
            for forest, own in zip(self.forests, self.part_votes, strict=True):
                require(len(own.entries) == forest.trie.n_nodes + 1, "votes for parts")
                require(are_within(own.parts, self.parts.size), "votes for parts")
        require(self.windowing, "features")
