"""A tagger for a later column of a model, held to what agrees with the earlier columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Flags, are_within
from mbtag.base.errors import DataError, require
from mbtag.base.sentences import Sentences
from mbtag.base.splice import join_to_strings
from mbtag.base.symbols import MISSING, Column, Index, Symbols, distinct
from mbtag.tagging.allowed import Allowed, without_forbidden
from mbtag.tagging.protocol import SupervisedTagger
from mbtag.tagging.reminders import CONFIDENCE


@dataclass(frozen=True)
class ConsistentTagger:
    """Gives the likeliest tag that the corpus has together with the token's earlier columns."""

    kind: ClassVar[str] = "consistent"

    tagger: SupervisedTagger
    given: tuple[str, ...]  # the earlier columns
    contexts: Symbols  # the combinations of their values
    pairs: I64  # context x number of tags + tag, for each pair in the corpus; rising
    defaults: I32  # [context] its commonest tag, for when no ranked tag agrees; MISSING if none

    @staticmethod
    def of(
        tagger: SupervisedTagger, sentences: Sentences, given: Sequence[str], tags: Column
    ) -> "ConsistentTagger":
        contexts, n_tags = _contexts(sentences, given), tagger.tags.size
        ids = tags.mapped(Index.of(tagger.tags).find(tags.types))
        keys = (contexts.ids.astype(np.int64) * n_tags + ids)[ids != MISSING]
        pairs, counts = np.unique(keys, return_counts=True)
        by_count = pairs[np.argsort(-counts, kind="stable")]
        seen, firsts = np.unique(by_count // n_tags, return_index=True)
        defaults = np.full(contexts.types.size, MISSING, np.int32)
        defaults[seen] = by_count[firsts] % n_tags
        return ConsistentTagger(tagger, tuple(given), contexts.types, pairs, defaults)

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.contexts)

    def label(self, sentences: Sentences) -> Column:
        return self.choose(sentences)[0]

    def choose(self, sentences: Sentences) -> tuple[Column, F32]:
        found = _contexts(sentences, self.given)
        contexts = found.mapped(self._index.find(found.types))
        defaults = np.append(self.defaults, np.int32(MISSING))[contexts]

        def agree(tokens: I64, tags: I32) -> Flags:
            keys = contexts[tokens].astype(np.int64) * self.tagger.tags.size + tags
            seen = self.pairs.take(self.pairs.searchsorted(keys), mode="clip") == keys
            return seen | (defaults[tokens] == MISSING)  # the corpus says nothing on those

        tags, probabilities = self.tagger.first_fitting(sentences, agree)
        recalled = self.tagger.reminders.recall(sentences)
        recalled = without_forbidden(recalled, sentences, self.tagger.tags)
        tokens = np.flatnonzero(recalled != MISSING)
        tags[tokens], probabilities[tokens] = recalled[tokens], CONFIDENCE
        tags = np.where(tags == MISSING, defaults, tags)
        if allowed := Allowed.of(sentences, self.tagger.tags):  # the user outranks the corpus
            tokens = allowed.misfits(tags)
            tags[tokens] = allowed.first[tokens]
        return Column(tags, self.tagger.tags), probabilities

    def knows(self, words: Column) -> Flags:
        return self.tagger.knows(words)

    def describe(self) -> dict[str, Any]:
        facts = {"agrees_with": list(self.given), "combinations": len(self.pairs)}
        return facts | self.tagger.describe()

    def describe_word(self, word: str) -> dict[str, Any]:
        return self.tagger.describe_word(word)

    def check(self) -> None:
        require(self.given and len(self.pairs), "combinations")
        require(0 < len(self.defaults) == self.contexts.size, "combinations")
        require(are_within(self.defaults, self.tagger.tags.size, MISSING), "combinations")


def _contexts(sentences: Sentences, given: Sequence[str]) -> Column:
    for name in set(given) - set(sentences.columns):
        raise DataError(f"the model also reads column {name}, which the input lacks")
    return distinct(join_to_strings([("\t", sentences.columns[name]) for name in given]))
