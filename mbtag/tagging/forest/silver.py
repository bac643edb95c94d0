"""Train a forest on gold text and on silver text, which is what another model has tagged.

Both are counted in the trees, but only gold tokens fit the weights.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from mbtag.base.arrays import I64, owners_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column
from mbtag.features.vocabulary import WordList
from mbtag.tagging.forest.folds import FoldDivision, divide
from mbtag.tagging.forest.recipe import ForestRecipe
from mbtag.tagging.forest.tagger import ForestTagger
from mbtag.tagging.forest.training import Training
from mbtag.tagging.protocol import Silver

_NOWHERE = -1


def train(
    recipe: ForestRecipe,
    sentences: Sentences,
    tags: Column,
    features: Sequence[str],
    word_lists: Mapping[str, WordList],
    silver: Silver,
) -> ForestTagger:
    pooled, pooled_tags, division = pool(sentences, tags, silver)
    return Training(recipe, pooled, pooled_tags, features, word_lists, division=division).tagger


def pool(
    sentences: Sentences, tags: Column, silver: Silver
) -> tuple[Sentences, Column, FoldDivision]:
    """The gold and then the silver text, in folds that tell nothing of each other's gold tags.

    A teacher may have learnt from the gold text. If only one fold has a word, the teacher then
    repeats that fold's tag wherever the word occurs. So a silver sentence joins the fold of its
    rarest such word, and loses the tags of those that belong to other folds.
    """
    divisions, n_gold = [divide(sentences), divide(silver.sentences)], sentences.n_tokens
    offsets = np.concatenate([divisions[0].offsets[:-1], divisions[1].offsets + n_gold])
    pooled = Sentences.concatenate([sentences, silver.sentences])
    tags = Column.concatenate([tags, silver.tags])
    folds, owners = np.concatenate([one.folds for one in divisions]), owners_of(offsets)
    words = pooled.words.normalized().lowered()
    homes = _only_folds(words, folds[owners[:n_gold]])[words.ids]
    tokens = n_gold + np.flatnonzero((homes != _NOWHERE)[n_gold:])
    tokens = tokens[np.argsort(words.frequencies()[words.ids[tokens]], kind="stable")]
    moved, rarest = np.unique(owners[tokens], return_index=True)
    folds[moved] = homes[tokens[rarest]]
    tags.ids[tokens[homes[tokens] != folds[owners[tokens]]]] = MISSING
    return pooled, tags, FoldDivision(offsets=offsets, folds=folds, n_gold=n_gold)


def _only_folds(words: Column, folds: I64) -> I64:
    """For each word type, the one fold that has it. `folds` are those of the first tokens."""
    pairs = np.unique(np.stack([words.ids[: len(folds)], folds]), axis=1)
    homes = np.full(words.types.size, _NOWHERE)
    homes[pairs[0]] = pairs[1]
    homes[np.bincount(pairs[0], minlength=len(homes)) > 1] = _NOWHERE
    return homes
