"""The pattern tagger: what it stores, and what can be asked of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, Flags, are_within, owners_of
from mbtag.base.errors import require
from mbtag.base.parallel import slices
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.features.vocabulary import NOTHING, Vocabulary
from mbtag.features.window import Feature, Window, Windowing
from mbtag.memory.neighbours.answers import Answers
from mbtag.memory.neighbours.classifier import Classifier
from mbtag.memory.neighbours.learner import SPELLED, Learner
from mbtag.tagging.allowed import Allowed, without_forbidden
from mbtag.tagging.bio import Grammar, Scheme
from mbtag.tagging.chooser import N_TRIED, first_fitting_in
from mbtag.tagging.lexicon import Lexicon
from mbtag.tagging.pattern.patterns import AMBITAG, AMBITAG_LIST, TAG
from mbtag.tagging.pattern.recipe import PatternRecipe
from mbtag.tagging.pattern.trees import TreeDecoder
from mbtag.tagging.protocol import Fit, Ranking
from mbtag.tagging.reminders import Reminders, promote

if TYPE_CHECKING:
    from mbtag.tagging.pattern.beam import BeamDecoder

_VOTES_AT_ONCE = 1 << 22  # at worst, every token has a vote for every tag


class CaseBase(NamedTuple):
    features: tuple[Feature, ...]
    classifier: Classifier
    tags: I32  # [class]

    def check(self) -> None:
        require(len(self.features) == self.classifier.n_features, "features")
        require(len(self.tags) == self.classifier.n_classes, "classes")
        require(all(offset < 0 for name, offset in self.features if name == TAG), "features")


class Decoding(NamedTuple):
    """The tags that the learners chose, which `label` may yet repair, and what they saw."""

    tags: I32
    window: Window  # with those tags in it
    strings: Symbols  # what its values stand for

    def known(self) -> Flags:
        return self.window.cases([0])[0] != NOTHING

    def take(self, tokens: slice) -> "Decoding":
        window = self.window._replace(positions=self.window.positions[tokens])
        return Decoding(self.tags[tokens], window, self.strings)


@dataclass(frozen=True)
class PatternTagger:
    kind: ClassVar[str] = "pattern"

    recipe: PatternRecipe
    tags: Symbols
    vocabulary: Vocabulary
    lexicon: Lexicon  # its words are ids in the vocabulary
    known: CaseBase
    unknown: CaseBase
    scheme: Scheme
    reminders: Reminders = field(default_factory=Reminders)

    @property
    def bases(self) -> tuple[CaseBase, CaseBase]:
        return self.known, self.unknown

    @property
    def features(self) -> list[Feature]:
        """Those of the window: the ambiguity class, which tells known words, then each base's."""
        return [Feature(AMBITAG), *self.known.features, *self.unknown.features]

    @cached_property
    def spans(self) -> tuple[range, range]:
        """For each base, its features in the window."""
        middle = 1 + len(self.known.features)
        return range(1, middle), range(middle, len(self.features))

    @cached_property
    def levels(self) -> list[I32]:
        """For each base, the window's feature at each level of its trie."""
        pairs = zip(self.bases, self.spans, strict=True)
        return [base.classifier.order + span.start for base, span in pairs]

    @cached_property
    def tag_values(self) -> I32:
        return self.vocabulary.index.find(self.tags)

    @cached_property
    def _windowing(self) -> Windowing:
        return Windowing(self.vocabulary, self.features, [TAG])

    @cached_property
    def _tree_decoder(self) -> TreeDecoder:
        return TreeDecoder(self)

    @cached_property
    def _beam_decoder(self) -> "BeamDecoder":
        return self._beam_decoder_for(self.vocabulary)

    def _beam_decoder_for(self, vocabulary: Vocabulary) -> "BeamDecoder":
        from mbtag.tagging.pattern.beam import BeamDecoder

        return BeamDecoder(self, vocabulary.strings)

    @cached_property
    def _grammar(self) -> Grammar:
        return Grammar(self.tags, self.scheme)

    def with_learners(self, known: Learner, unknown: Learner) -> "PatternTagger":
        """The tagger with other learners on the same cases, if it still holds them all."""

        def changed(base: CaseBase, learner: Learner) -> CaseBase:
            if learner == base.classifier.learner:
                return base
            from mbtag.memory.neighbours.training import retrain

            spellings = [self.vocabulary.strings] * len(base.features)
            return base._replace(classifier=retrain(base.classifier, learner, spellings))

        recipe = replace(self.recipe, known_learner=known, unknown_learner=unknown)
        bases = changed(self.known, known), changed(self.unknown, unknown)
        return replace(self, recipe=recipe, known=bases[0], unknown=bases[1])

    def decode(self, sentences: Sentences) -> Decoding:
        fixed = np.full(sentences.n_tokens, MISSING, np.int32)
        decoding, allowed = self._decode(sentences, fixed), Allowed.of(sentences, self.tags)
        if allowed is None:
            return decoding
        # A bound token gets the allowed tag with the most votes, which its neighbours then see.
        for part in slices(len(fixed), _VOTES_AT_ONCE // self.tags.size + 1):
            ranking = self._ranking(decoding.take(part), decoding.tags[part], N_TRIED)
            fixed[part] = first_fitting_in(ranking, np.arange(len(fixed))[part], allowed.fits)[0]
        fixed = np.where(allowed.is_bound & (fixed != MISSING), fixed, allowed.first)
        return self._decode(sentences, fixed)

    def _decode(self, sentences: Sentences, fixed: I32) -> Decoding:
        """Choose the tags that are MISSING in `fixed`."""
        vocabulary, windowing = self.vocabulary, self._windowing
        classifiers = [base.classifier for base in self.bases]
        reads_text = any(metric in SPELLED for each in classifiers for metric in each.metrics)
        if reads_text:  # so values that training lacked need ids too
            vocabulary = vocabulary.including(windowing.strings_in(sentences))[0]
            windowing = Windowing(vocabulary, self.features, [TAG])
        window, tags = windowing.window(sentences), fixed.copy()
        if self.recipe.beam == 1 and all(c.learner.algorithm == "igtree" for c in classifiers):
            self._tree_decoder.decode(window, tags)
        else:
            decoder = self._beam_decoder_for(vocabulary) if reads_text else self._beam_decoder
            decoder.decode(window, sentences.offsets, tags)
        return Decoding(tags, window, vocabulary.strings)

    def label(self, sentences: Sentences) -> Column:
        return Column(self.repaired(self.decode(sentences).tags, sentences), self.tags)

    def repaired(self, tags: I32, sentences: Sentences) -> I32:
        """The learners' tags, overruled by any reminders and made into well-formed spans."""
        if len(self.reminders.keys):
            recalled = without_forbidden(self.reminders.recall(sentences), sentences, self.tags)
            tags = np.where(recalled == MISSING, tags, recalled)
        if self.scheme == "none":
            return tags
        return self._grammar.repair(tags, sentences.offsets, Allowed.of(sentences, self.tags))

    def answers(self, decoding: Decoding, votes: bool = True) -> Answers:
        """What the classifier said of each token, given the tags finally chosen before it.

        Classes are tags. Votes stand in the order in which the case base first saw their tags.
        """
        known = decoding.known()
        tokens = np.flatnonzero(known), np.flatnonzero(~known)

        def parts() -> Iterator[Answers]:
            for base, span, some in zip(self.bases, self.spans, tokens, strict=True):
                cases, spellings = decoding.window.cases(span, some), [decoding.strings] * len(span)
                part = base.classifier.classify(cases, spellings, votes)
                cast = part.votes and part.votes._replace(classes=base.tags[part.votes.classes])
                yield part._replace(classes=base.tags[part.classes], votes=cast)

        return Answers.concatenate(list(parts())).take(np.argsort(np.concatenate(tokens)))

    def rank(self, sentences: Sentences, n_best: int) -> Ranking:
        """The probabilities are shares of the votes, which are not calibrated."""
        decoding = self.decode(sentences)
        chosen = self.repaired(decoding.tags, sentences)
        parts = slices(len(chosen), _VOTES_AT_ONCE // self.tags.size + 1) or [slice(0)]
        rankings = (self._ranking(decoding.take(some), chosen[some], n_best) for some in parts)
        ranking = Ranking(*map(np.concatenate, zip(*rankings, strict=True)))
        recalled = self.reminders.recall(sentences)
        recalled[recalled != chosen] = MISSING  # the repair of a span has the last word
        promote(recalled, np.arange(len(chosen) + 1) * n_best, *(part.ravel() for part in ranking))
        return ranking

    def _ranking(self, decoding: Decoding, chosen: I32, n_best: int) -> Ranking:
        votes = self.answers(decoding).votes
        assert votes is not None
        votes, owners = votes.normalized(), owners_of(votes.offsets)
        tags = np.full((len(chosen), n_best), MISSING, np.int32)
        probabilities = np.zeros(tags.shape, np.float32)
        tags[:, 0], probabilities[:, 0] = chosen, votes.of_class(chosen)
        if n_best == 1:
            return Ranking(tags, probabilities)
        rivals = np.flatnonzero(votes.classes != chosen[owners])
        rivals = rivals[np.lexsort((-votes.weights[rivals], owners[rivals]))]
        ranks = 1 + np.arange(len(rivals)) - np.searchsorted(owners[rivals], owners[rivals])
        rivals, ranks = rivals[ranks < n_best], ranks[ranks < n_best]
        tags[owners[rivals], ranks] = votes.classes[rivals]
        probabilities[owners[rivals], ranks] = votes.weights[rivals]
        return Ranking(tags, probabilities)

    def first_fitting(self, sentences: Sentences, fit: Fit) -> tuple[I32, F32]:
        return first_fitting_in(self.rank(sentences, N_TRIED), np.arange(sentences.n_tokens), fit)

    def knows(self, words: Column) -> Flags:
        words = words.normalized()
        return self.lexicon.has(self.vocabulary.index.find(words.types))[words.ids]

    def describe(self) -> dict[str, Any]:
        recipe = self.recipe
        ambitags = np.unique(self.vocabulary.lists[AMBITAG_LIST])
        facts: dict[str, Any] = {
            "tags": self.tags.size,
            "words": len(self.lexicon.words),
            "reminders": len(self.reminders.keys),
            "ambiguity_classes": int((ambitags != NOTHING).sum()),
            "ambiguity_percent": recipe.ambiguity_percent,
            "frequent_words": recipe.frequent_words,
            "rare_frequency": recipe.rare_frequency,
            "beam": recipe.beam,
        }
        for name, base in zip(("known", "unknown"), self.bases, strict=True):
            details = base.classifier.describe(list(map(str, base.features)))
            facts[f"{name}_words"] = {"pattern": getattr(recipe, name), **details}
        return facts

    def describe_word(self, word: str) -> dict[str, Any]:
        value = int(self.vocabulary.index.find(Column.of([word]).normalized().types)[0])
        counts = self.lexicon.entry(value, self.tags)
        facts = {"word": word, "known": bool(counts), "frequency": sum(counts.values())}
        ambitags = self.vocabulary.lists[AMBITAG_LIST]
        if not counts or not 0 <= value < len(ambitags):
            return facts
        ambitag = self.vocabulary.strings.at(ambitags[value])
        return facts | {"ambiguity_class": ambitag, "tags": counts}

    def check(self) -> None:
        require(all(are_within(base.tags, self.tags.size) for base in self.bases), "tags")
        self.lexicon.check_ids(self.vocabulary.strings.size, self.tags.size)
        require(are_within(self.reminders.tags, self.tags.size), "reminders")
        require(self._windowing, "features")  # making it checks their names and offsets
