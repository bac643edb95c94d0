"""Split a corpus into folds, and describe each fold's words by the lexicon of the others.

A word that occurs in only one fold is unknown there, just as new words are in new text.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Flags
from mbtag.base.parallel import parallel_map
from mbtag.base.repeats import folds_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols, distinct
from mbtag.features.attributes import LEXICAL_LIST, form_of
from mbtag.features.vocabulary import Vocabulary, WordList
from mbtag.features.window import Window
from mbtag.tagging.forest.layout import GROUPS, FeatureLayout, groups_of
from mbtag.tagging.forest.passes import TokenBatch
from mbtag.tagging.forest.recipe import ForestRecipe
from mbtag.tagging.lexicon import Lexicon

N_FOLDS = 12
# From this many tokens on, half the folds and half the epochs cost very little accuracy.
LARGE_CORPUS = 750_000


class Fold(NamedTuple):
    tokens: I64  # [token] its number in the corpus
    batch: TokenBatch
    type_window: Window  # each word type once, for the first pass
    answers: I32  # [token] its tag, or MISSING
    rare: Flags  # [token] whether its word is rare in the whole corpus
    is_gold: Flags  # [token] whether its tag may fit the weights


class FoldDivision(NamedTuple):
    offsets: I64  # of the sentences, where a very long one is cut up
    folds: I64  # [sentence]
    n_gold: int  # the tokens after these are silver


@dataclass
class _Counts:
    """How often each word had each tag, so that a fold's share can be taken out."""

    recipe: ForestRecipe
    words: Column
    tags: Column

    def __post_init__(self) -> None:
        # Tokens without a tag form pairs of their own, which no lexicon counts.
        n_ids = self.tags.types.size + 1
        keys = self.words.ids.astype(np.int64) * n_ids + self.tags.ids + 1
        pairs, self._pair_of, self._counts = np.unique(
            keys, return_inverse=True, return_counts=True
        )
        self._words, self._tags = (pairs // n_ids).astype(np.int32), (pairs % n_ids - 1)
        self._lowers = distinct(form_of(self.words.types, "lower"))

    def word_lists(self, without: I64) -> dict[str, WordList]:
        counts = self._counts - np.bincount(self._pair_of[without], minlength=len(self._counts))
        tag_ids = np.where(counts > 0, self._tags, MISSING).astype(np.int32)
        tags, percent = self.tags.types, self.recipe.ambiguity_percent
        exact, folded = (
            Lexicon.of(words, tag_ids, tags.size, counts.astype(np.int32))
            for words in (self._words, self._lowers.ids[self._words])
        )
        words, lowers = self.words.types.take(exact.words), self._lowers.types.take(folded.words)
        groups = groups_of(exact.frequencies(), self.recipe.rare_frequency)
        return {
            "frequency": WordList(words, Column(groups, Symbols.of(GROUPS))),
            "class": WordList(words, exact.ambiguity_classes(tags, percent, as_set=True)),
            LEXICAL_LIST: WordList(lowers, folded.ambiguity_classes(tags, percent)),
        }


def make_folds(
    recipe: ForestRecipe,
    layout: FeatureLayout,
    sentences: Sentences,
    tags: Column,
    word_lists: Mapping[str, WordList],
    division: FoldDivision | None = None,
) -> tuple[list[Fold], Vocabulary]:
    """The folds, and a vocabulary of all their values, with the whole corpus's word lists."""
    counts = _Counts(recipe, sentences.words, tags)
    whole = Vocabulary.empty()
    for name in GROUPS[1:]:  # one by one, since their ids must follow this order
        whole = whole.including(Symbols.of([name]))[0]
    whole = whole.with_lists(counts.word_lists(np.empty(0, np.int64))).with_lists(word_lists)
    n_folds = N_FOLDS // 2 if sentences.n_tokens >= LARGE_CORPUS else N_FOLDS
    offsets, fold_of, n_gold = division or divide(sentences, n_folds)
    sentences = sentences._replace(offsets=offsets)

    def describe(fold: int) -> tuple[Sentences, I64, dict[str, WordList], Symbols]:
        own = np.flatnonzero(fold_of == fold)
        part, tokens = sentences.take(own), sentences.tokens_of(own)
        lists = counts.word_lists(tokens)
        forms = layout.windowing(whole.with_lists(lists)).strings_in(part)
        values = [word_list.values.types for word_list in lists.values()]
        return part, tokens, lists, distinct(Symbols.concatenate([forms, *values])).types

    parts = parallel_map(describe, np.unique(fold_of).tolist())
    whole = whole.including(Symbols.concatenate([strings for *_, strings in parts]))[0]
    rare = (sentences.words.frequencies() <= recipe.rare_frequency)[sentences.words.ids]

    def lay_out(described: tuple[Sentences, I64, dict[str, WordList], Symbols]) -> Fold:
        part, tokens, lists, _ = described
        windowing = layout.windowing(whole.with_lists(lists))
        window = windowing.window(part)
        type_window = windowing.window_on_types(window.table)
        return Fold(
            tokens=tokens,
            batch=TokenBatch(window),
            type_window=type_window,
            answers=tags.ids[tokens],
            rare=rare[tokens],
            is_gold=tokens < n_gold,
        )

    return parallel_map(lay_out, parts), whole


def divide(sentences: Sentences, n_folds: int = N_FOLDS) -> FoldDivision:
    sentences = _divisible(sentences)
    return FoldDivision(sentences.offsets, folds_of(sentences, n_folds), sentences.n_tokens)


def _divisible(sentences: Sentences) -> Sentences:
    """Cut up any sentence that is a large part of the corpus, as when no ends are marked."""
    longest = max(sentences.n_tokens // (4 * N_FOLDS), 200)
    offsets = sentences.offsets
    overlong = np.flatnonzero(np.diff(offsets) > longest)
    cuts = [np.arange(offsets[i] + longest, offsets[i + 1], longest) for i in overlong]
    return sentences._replace(offsets=np.sort(np.concatenate([offsets, *cuts])))
