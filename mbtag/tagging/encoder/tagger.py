"""A forest and an encoder's heads, which tag together."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Flags, are_within, offsets_of
from mbtag.base.errors import require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.tagging.allowed import Allowed, without_forbidden
from mbtag.tagging.bio import Grammar, Scheme
from mbtag.tagging.chooser import first_fitting_in
from mbtag.tagging.encoder.encoder import Encoder
from mbtag.tagging.encoder.heads import Heads
from mbtag.tagging.encoder.mixing import (
    N_CANDIDATES,
    Skipping,
    VoterMixture,
    VoterShares,
    doubts_of,
)
from mbtag.tagging.encoder.recipe import EncoderRecipe, EncoderSetup
from mbtag.tagging.protocol import Fit, Ranking, SupervisedTagger
from mbtag.tagging.reminders import Reminders, promote

_TOKENS_AT_ONCE = 30_000  # enough to fill batches of equally long sentences
_GRAMMAR_WIDTH = 6  # the candidates among which a valid sequence of chunk tags is sought


class Gain(NamedTuple):
    """Counts of held-out tokens in training."""

    tokens: int
    forest_errors: int
    errors: int  # with the encoder on every sentence


@dataclass(frozen=True)
class EncoderTagger:
    kind: ClassVar[str] = "encoder"

    forest: SupervisedTagger
    encoder: Encoder
    heads: Heads
    mixture: VoterMixture
    skipping: Skipping
    max_loss: float  # the percentage points that skipping may cost
    scheme: Scheme
    gain: Gain
    reminders: Reminders = field(default_factory=Reminders)

    @cached_property
    def recipe(self) -> EncoderRecipe:
        return EncoderSetup(self.encoder, self.max_loss).added_to(self.forest.recipe)

    @property
    def tags(self) -> Symbols:
        return self.forest.tags

    @cached_property
    def _grammar(self) -> Grammar:
        return Grammar(self.tags, self.scheme)

    def label(self, sentences: Sentences) -> Column:
        return Column(self.rank(sentences, 1).tags[:, 0].copy(), self.tags)

    def rank(self, sentences: Sentences, n_best: int) -> Ranking:
        forest = self.forest.rank(sentences, N_CANDIDATES)
        ranking = forest.led_by(forest.tags[:, 0].copy(), 2 * N_CANDIDATES)
        for tokens, evidence in self.evidence(sentences, forest):
            mixed = self.mixture.rank(evidence)
            width = mixed.tags.shape[1]
            ranking.tags[tokens, :width], ranking.probabilities[tokens, :width] = mixed
        rows = offsets_of(np.full(sentences.n_tokens, 2 * N_CANDIDATES))
        recalled = without_forbidden(self.reminders.recall(sentences), sentences, self.tags)
        promote(recalled, rows, ranking.tags.ravel(), ranking.probabilities.ravel())
        if self.scheme == "none":
            return ranking.led_by(ranking.tags[:, 0].copy(), n_best)
        tags, probabilities = (array[:, :_GRAMMAR_WIDTH].copy() for array in ranking)
        allowed = Allowed.of(sentences, self.tags)
        best = self._grammar.best(tags, probabilities, sentences.offsets, allowed)
        return ranking.led_by(best, n_best)

    def first_fitting(self, sentences: Sentences, fit: Fit) -> tuple[I32, F32]:
        if self.scheme != "none":
            ranking = self.rank(sentences, N_CANDIDATES)
            return first_fitting_in(ranking, np.arange(sentences.n_tokens), fit)
        tags, probabilities = self.forest.first_fitting(sentences, fit)
        forest = self.forest.rank(sentences, N_CANDIDATES)
        for tokens, evidence in self.evidence(sentences, forest):
            ranking = self.mixture.rank(_fitting(evidence, tokens, fit))
            found = ranking.tags[:, 0] != MISSING
            tags[tokens[found]] = ranking.tags[found, 0]
            probabilities[tokens[found]] = ranking.probabilities[found, 0]
        return tags, probabilities

    def evidence(self, sentences: Sentences, forest: Ranking) -> Iterator[tuple[I64, VoterShares]]:
        """The tokens of the sentences that need the encoder, in parts, and what both voters say."""
        if not sentences.n_tokens:
            return
        doubts, allowed = doubts_of(forest, sentences.offsets), Allowed.of(sentences, self.tags)
        needed = np.flatnonzero(self.skipping.encoded(doubts, self.max_loss))
        # Sentences of a like length go together, since only those can share a batch.
        lengths = np.diff(sentences.offsets)
        needed = needed[np.argsort(lengths[needed], kind="stable")]
        part_of = offsets_of(lengths[needed])[:-1] // _TOKENS_AT_ONCE
        for number in np.unique(part_of):
            own = needed[part_of == number]
            part, tokens = sentences.take(own), sentences.tokens_of(own)
            inputs = self.heads.inputs(part, self.encoder.vectors(part))
            ranking = Ranking(forest.tags[tokens], forest.probabilities[tokens])
            evidence = VoterShares.of(ranking, self.heads.log_probabilities(inputs), self.tags.size)
            yield tokens, _fitting(evidence, tokens, allowed.fits) if allowed else evidence

    def knows(self, words: Column) -> Flags:
        return self.forest.knows(words)

    def describe(self) -> dict[str, Any]:
        n_tokens = max(self.gain.tokens, 1)
        encoder = {
            "name": self.encoder.name,
            "revision": self.encoder.revision,
            "sha256": self.encoder.sha256,
            "used": not self.skipping.is_always,
            "weight": self.mixture.heads_weight,
            "forest_weight": self.mixture.forest_weight,
            "max_loss": self.max_loss,
            "held_out_accuracy": 1 - self.gain.errors / n_tokens,
            "forest_held_out_accuracy": 1 - self.gain.forest_errors / n_tokens,
        }
        return {"encoder": encoder, **self.forest.describe(), "reminders": len(self.reminders.keys)}

    def describe_word(self, word: str) -> dict[str, Any]:
        return self.forest.describe_word(word)

    def check(self) -> None:
        require(self.forest.kind == "forest" and 0 <= self.max_loss <= 100, "encoder")
        require(set(self.heads.columns) <= set(getattr(self.forest, "columns", ())), "heads")
        n_classes = self.heads.members[0].output.shape[1]
        require(min(self.tags.size, 2) <= n_classes <= self.tags.size, "heads")
        require(are_within(self.reminders.tags, self.tags.size), "reminders")


def _fitting(evidence: VoterShares, tokens: I64, fit: Fit) -> VoterShares:
    """Without the candidates that do not fit."""
    fits = evidence.tags != MISSING
    fits[fits] = fit(tokens.repeat(fits.sum(axis=1)), evidence.tags[fits])
    return evidence._replace(tags=np.where(fits, evidence.tags, np.int32(MISSING)))
