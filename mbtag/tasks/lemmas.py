"""The task of lemmas, and its labeller.

A word's candidate lemmas are ranked by its spelling, its tags and the lemmas that exist (see
`lemmatising/`). Where that leaves doubt, a tagger of edit scripts adds what the context says.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Flags, offsets_of, ranges
from mbtag.base.errors import require
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols, distinct
from mbtag.corpus.reading import Corpus
from mbtag.corpus.request import Field
from mbtag.features.casing import HAS_LETTERS, kinds_in, map_text
from mbtag.memory.ranking import hashes_of
from mbtag.metrics.scores import Prediction
from mbtag.tagging.protocol import SupervisedTagger
from mbtag.tagging.recipes import Recipe
from mbtag.tagging.reminders import CONFIDENCE
from mbtag.tagging.spelling.respeller import Respeller, Spelling
from mbtag.tasks.lemmatising.lemma_list import LemmaList
from mbtag.tasks.lemmatising.scripts import Scripts, edit_scripts, forms_of, irregular_tokens
from mbtag.tasks.lemmatising.shortlists import WIDTH, Shortlists
from mbtag.tasks.recipes import in_place_of_default
from mbtag.tasks.tags import EncodedLabels, TagTask, forest_in, with_reminders
from mbtag.tasks.task import TrainingData

_ADDRESS = re.compile(
    r"\w://|^www\.\w|\w@[\w-]+\.\w|^[\w.-]+\w\.(com|org|net|edu|gov)(/|$)|^[\w.-]+\.[a-z]{2,}/",
    re.IGNORECASE,
)
_REACH = 2  # the tokens on each side that a forest is shown
_FLOOR = 0.05  # added to the tagger's probabilities, since it knows fewer lemmas
_TRUST = 0.35  # their exponent
_TRUST_IF_REMEMBERED = 1.5
_UNCHANGED = 0.98  # how often an address, a sign or a number is its own lemma


class LemmaTask(TagTask):
    label_noun = "lemmas"
    has_tag_set = False

    def encode(self, words: Column, labels: Column) -> EncodedLabels:
        tags, scripts = edit_scripts(words, labels)
        return EncodedLabels(tags, lambda tagger: Lemmatiser.of(tagger, tags.types, scripts))

    def complete(
        self, labeller: Any, sentences: Sentences, gold: Column, data: TrainingData
    ) -> Labeller:
        """The pattern recipes stay as they are, unless there is a lexicon to heed."""
        has_lexicon = data.lexicon is not None and data.lexicon.lemmas.types.size > 0
        if forest_in(labeller.tagger) is None and not has_lexicon:
            return labeller
        earlier = [field.name for field in data.earlier]
        columns = [*earlier, *(name for name in sentences.columns if name not in earlier)]
        return replace(
            labeller,
            lemma_list=LemmaList.learn(sentences, gold, columns, data.lexicon),
            spelling=data.spelling() if data.spelling and forest_in(labeller.tagger) else None,
        )

    def recipe(self, chosen: Recipe) -> Recipe:
        return in_place_of_default(chosen, "lemmas")

    def check_gold(self, corpus: Corpus, fields: Sequence[Field]) -> None:
        """Any string may be a lemma."""

    def place(self, field: Field, values: Column, others: Collection[Field]) -> Field:
        return field

    def remind(self, labeller: Any, sentences: Sentences, gold: Column, tags: Column) -> Labeller:
        """A forgotten lemma is irregular wherever it stands."""
        irregular = irregular_tokens(sentences.words, tags)
        return with_reminders(
            labeller, sentences, gold.normalized(), tags, anywhere=True, irregular=irregular
        )

    def score(self, corpus: Corpus, field: Field, prediction: Prediction) -> dict[str, Any]:
        scores = super().score(corpus, field, prediction)
        del scores["per_tag"]  # it would be a dictionary
        return scores


@dataclass(frozen=True)
class Lemmatiser:
    kind: ClassVar[str] = "lemmas"

    tagger: SupervisedTagger
    scripts: Scripts  # in the order of the tagger's tags
    # Without a list, each word gets the lemma from the likeliest script that fits, or else itself.
    lemma_list: LemmaList | None = None
    spelling: Spelling | None = None

    @staticmethod
    def of(tagger: SupervisedTagger, names: Symbols, scripts: Scripts) -> "Lemmatiser":
        return Lemmatiser(tagger, scripts.take(Index.of(names).find(tagger.tags)))

    @cached_property
    def _respeller(self) -> Respeller | None:
        forest = forest_in(self.tagger)
        return Respeller(self.spelling, *forest.known_words()) if self.spelling and forest else None

    def label(self, sentences: Sentences) -> Column:
        return self.choose(sentences)[0]

    def choose(self, sentences: Sentences) -> tuple[Column, F32]:
        if self.lemma_list:
            return self.shortlists(sentences).best()
        words = sentences.words.normalized()
        forms = forms_of(words.types)
        chosen, probabilities = self.tagger.first_fitting(
            sentences, lambda tokens, tags: self.scripts.sizes(forms, words.ids[tokens], tags) > 0
        )
        tokens, scripts = self._recalled(sentences._replace(words=words))
        chosen[tokens], probabilities[tokens] = scripts, CONFIDENCE
        return distinct(self.scripts.apply(forms, words.ids, chosen)), probabilities

    def respelled(self, sentences: Sentences) -> Sentences:
        """With the words that the lemmas are made from."""
        written = sentences.words.normalized()
        sentences = sentences._replace(words=written)
        if not (self._respeller and self.lemma_list):
            return sentences
        is_listed = self.lemma_list.is_only_listed if self.lemma_list.listed.forms.size else None
        return sentences._replace(words=self._respeller.respelled(sentences, is_listed, False))

    def shortlists(self, sentences: Sentences) -> Shortlists:
        """For a model that has a `lemma_list`."""
        assert self.lemma_list
        written = sentences.words.normalized()
        sentences = sentences._replace(words=written)
        respelled = self.respelled(sentences)
        found = self.lemma_list.shortlists(respelled)
        tokens = np.flatnonzero(~found.is_remembered[found.rows])
        found = self._in_context(found, respelled)

        new, best = written.take(tokens), found.lemmas[found.rows[tokens], 0]
        is_unchanged = _is_unchanged(new.types) & ~self.lemma_list.is_only_listed(new.types)
        is_unchanged = is_unchanged[new.ids] & (best != MISSING)
        # A corpus may drop the separators of numbers, as in 1,000.
        some = new.types.take(new.ids[is_unchanged]), found.spellings.take(best[is_unchanged])
        bare, lemmas = (hashes_of(strings) for strings in (map_text(some[0], _ungrouped), some[1]))
        is_unchanged[is_unchanged] = bare != lemmas
        tokens = tokens[is_unchanged | (best == MISSING)]
        found = found.overruled(tokens, written.types.take(written.ids[tokens]), _UNCHANGED)

        tokens, scripts = self._recalled(sentences)
        return found.overruled(tokens, self._applied(written.take(tokens), scripts), CONFIDENCE)

    def _recalled(self, sentences: Sentences) -> tuple[I64, I32]:
        """The tokens that have a reminder, and its script."""
        recalled = self.tagger.reminders.recall(sentences)
        tokens = np.flatnonzero(recalled != MISSING)
        words = sentences.words.take(tokens)
        # Two words may share a hash.
        tokens = tokens[self.scripts.sizes(forms_of(words.types), words.ids, recalled[tokens]) > 0]
        return tokens, recalled[tokens]

    def _applied(self, words: Column, scripts: I32) -> Symbols:
        return self.scripts.apply(forms_of(words.types), words.ids, scripts)

    def _in_context(self, found: Shortlists, sentences: Sentences) -> Shortlists:
        """With the tagger's probabilities multiplied in, for the tokens that are in doubt."""
        tokens = found.in_doubt()
        if not len(tokens):
            return found
        rows, words = found.rows[tokens], sentences.words.take(tokens)
        lemmas, shares = found.lemmas[rows], found.probabilities[rows]
        reach = _REACH if self.tagger.kind == "forest" else sentences.n_tokens
        around, places = _around(sentences, tokens, reach)
        scripts, probabilities = (table[places] for table in self.tagger.rank(around, WIDTH))

        owners, ranks = np.nonzero(scripts != MISSING)
        forms = forms_of(words.types)
        fits = self.scripts.sizes(forms, words.ids[owners], scripts[owners, ranks]) > 0
        owners, ranks = owners[fits], ranks[fits]
        made = self.scripts.apply(forms, words.ids[owners], scripts[owners, ranks])
        hashes = hashes_of(found.spellings.take(lemmas.ravel())).reshape(lemmas.shape)[owners]
        votes = np.zeros_like(shares)
        agrees = hashes == hashes_of(made)[:, np.newaxis]
        np.add.at(votes, owners, np.where(agrees, probabilities[owners, ranks, np.newaxis], 0))

        trust = np.where(found.is_remembered[rows], _TRUST_IF_REMEMBERED, _TRUST)
        mixed = shares * (votes + _FLOOR) ** trust[:, np.newaxis].astype(np.float32)
        mixed *= shares.sum(axis=1, keepdims=True) / mixed.sum(axis=1, keepdims=True)
        order = np.argsort(-mixed, axis=1, kind="stable")
        return found.with_rows(
            tokens, np.take_along_axis(lemmas, order, 1), np.take_along_axis(mixed, order, 1)
        )

    def knows(self, words: Column) -> Flags:
        return self.tagger.knows(words)

    def describe(self) -> dict[str, Any]:
        facts = {"edit_scripts": len(self.scripts.cases)}
        if self.lemma_list:
            facts["lemmas"] = self.lemma_list.corpus.spellings.size
            facts["listed_lemmas"] = self.lemma_list.listed.spellings.size
        return facts | self.tagger.describe()

    def describe_word(self, word: str) -> dict[str, Any]:
        facts = self.tagger.describe_word(word)
        return facts | {"readings": self.lemma_list.readings_of(word)} if self.lemma_list else facts

    def check(self) -> None:
        require(len(self.scripts.cases) == self.tagger.tags.size, "edit scripts")


def _is_unchanged(words: Symbols) -> Flags:
    """Whether each word is a web or mail address, or has no letters."""
    found = kinds_in(words) & HAS_LETTERS == 0
    dotted = words.holding((words.data == ord(".")) | (words.data == ord(":")))
    found[dotted] |= np.array([bool(_ADDRESS.search(w)) for w in words.take(dotted).tolist()], bool)
    return found


def _ungrouped(text: str) -> str:
    return re.sub(r"(?<=\d)[,. \xa0\u202f](?=\d{3}(?!\d))", "", text)


def _around(sentences: Sentences, tokens: I64, reach: int) -> tuple[Sentences, I64]:
    """The text within reach of some tokens, and their places in it. A gap ends a sentence."""
    offsets = sentences.offsets
    own = offsets.searchsorted(tokens, side="right") - 1
    starts = np.maximum(tokens - reach, offsets[own])
    ends = np.minimum(tokens + reach + 1, offsets[own + 1])
    firsts = np.flatnonzero(np.append(True, starts[1:] >= ends[:-1]))
    starts, ends = starts[firsts], np.maximum.reduceat(ends, firsts)
    kept = ranges(starts, ends - starts)
    columns = {name: column.take(kept) for name, column in sentences.columns.items()}
    around = Sentences(offsets_of(ends - starts), sentences.words.take(kept), columns)
    return around, kept.searchsorted(tokens)
