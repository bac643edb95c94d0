"""The stored labeller, which weighs the opinion of the base against its own."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from mbtag.base.arrays import F32, I32, F32x2, Flags, are_within
from mbtag.base.errors import require
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.tagging.adapted.base import Base, Opinion, has_opinions, with_answers
from mbtag.tagging.adapted.evidence import GROUPS, KINDS, Counts, probabilities_of
from mbtag.tagging.allowed import Allowed, without_forbidden
from mbtag.tagging.bio import Grammar, Scheme
from mbtag.tagging.chooser import N_TRIED, first_fitting_in
from mbtag.tagging.protocol import Fit, Ranking, SupervisedTagger
from mbtag.tagging.reminders import Reminders, promote

if TYPE_CHECKING:
    from mbtag.tagging.recipes import Recipe


@dataclass(frozen=True)
class Adapted:
    own: Labeller  # learnt from the small corpus alone
    base: Base
    stacked: Labeller | None  # like `own`, but it reads the base's answers as a further column
    counts: Counts
    weights: F32x2  # [group, kind of evidence]
    scheme: Scheme
    reminders: Reminders  # their tags are ids in `counts.labels`

    @property
    def tagger(self) -> Any:
        """What `explain` and `inspect --tree` can show."""
        return getattr(self.own, "tagger", self.own)

    def _ranking(self, sentences: Sentences, n_best: int) -> tuple[Ranking, Symbols]:
        own = Opinion.of(self.own, sentences)
        base = self.base.opinion(sentences, self.counts.shares_labels)
        stacked = Opinion.of(self.stacked, with_answers(sentences, base)) if self.stacked else None
        evidence = self.counts.evidence(sentences.words, own, base, stacked)
        shares, labels = probabilities_of(evidence, self.weights), evidence.labels
        table = Ranking(
            tags=np.full(evidence.is_listed.shape, MISSING, np.int32),
            probabilities=np.zeros(evidence.is_listed.shape, np.float32),
        )
        ids = evidence.ids
        if allowed := Allowed.of(sentences, labels):
            fits = allowed.fits(evidence.tokens, ids)
            ids, shares = np.where(fits, ids, MISSING), np.where(fits, shares + 1e-20, 0)
            shares /= np.bincount(evidence.tokens, shares)[evidence.tokens].clip(1e-30)
        table.tags[evidence.is_listed], table.probabilities[evidence.is_listed] = ids, shares
        best = table.tags[np.arange(sentences.n_tokens), table.probabilities.argmax(axis=1)]
        if allowed:
            best = np.where(best == MISSING, allowed.first, best)
        width = n_best if self.scheme == "none" else table.tags.shape[1]
        ranking = table.led_by(best, width)
        recalled = without_forbidden(self.reminders.recall(sentences), sentences, labels)
        promote(recalled, np.arange(len(best) + 1) * width, *(part.ravel() for part in ranking))
        if self.scheme != "none":
            best = Grammar(labels, self.scheme).best(*ranking, sentences.offsets, allowed)
            ranking = ranking.led_by(best, n_best)
        return ranking, labels

    def label(self, sentences: Sentences) -> Column:
        ranking, labels = self._ranking(sentences, 1)
        return Column(ranking.tags[:, 0].copy(), labels)

    def knows(self, words: Column) -> Flags:
        return self.own.knows(words) | self.base.labeller.knows(words)  # type: ignore[attr-defined]

    def describe(self) -> dict[str, Any]:
        weights = [
            {"word_known_to": group, **dict(zip(KINDS, row, strict=True))}
            for group, row in zip(GROUPS, self.weights.astype(float).round(3).tolist(), strict=True)
        ]
        return self.own.describe() | {
            "base": self.base.labeller.kind,
            "base_has_the_same_labels": self.counts.shares_labels,
            "reminders": len(self.reminders.keys),
            "weights_of_evidence": weights,
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        in_base = self.base.labeller.describe_word(word).get("tags", {})
        return self.own.describe_word(word) | {"tags_in_base": in_base}

    def check(self) -> None:
        require(has_opinions(self.own) and has_opinions(self.stacked or self.own), "labeller")
        require(self.weights.shape == (len(GROUPS), len(KINDS)), "weights")
        require((np.abs(self.weights) < 1e6).all(), "weights")
        require(are_within(self.reminders.tags, self.counts.labels.size), "reminders")


@dataclass(frozen=True)
class AdaptedChooser(Adapted):
    """For lemmas and other later columns, whose labellers give one answer each."""

    kind: ClassVar[str] = "adapted-chooser"

    def choose(self, sentences: Sentences) -> tuple[Column, F32]:
        ranking, labels = self._ranking(sentences, 1)
        return Column(ranking.tags[:, 0].copy(), labels), ranking.probabilities[:, 0].copy()

    def check(self) -> None:
        super().check()
        require(self.scheme == "none", "chunk scheme")


@dataclass(frozen=True)
class AdaptedTagger(Adapted):
    """`counts.labels` holds every tag that it can give."""

    kind: ClassVar[str] = "adapted"

    @property
    def tags(self) -> Symbols:
        return self.counts.labels

    @property
    def recipe(self) -> "Recipe":
        return self.tagger.recipe

    def rank(self, sentences: Sentences, n_best: int) -> Ranking:
        return self._ranking(sentences, n_best)[0]

    def first_fitting(self, sentences: Sentences, fit: Fit) -> tuple[I32, F32]:
        return first_fitting_in(self.rank(sentences, N_TRIED), np.arange(sentences.n_tokens), fit)

    def check(self) -> None:
        super().check()
        parts = [self.own, *([self.base.labeller] if self.counts.shares_labels else [])]
        names = self.tags.tolist()
        require(len(set(names)) == len(names), "tags")
        for part in parts:
            require(
                isinstance(part, SupervisedTagger) and {*part.tags.tolist()} <= {*names}, "tags"
            )
