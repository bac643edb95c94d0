"""Train a forest and some heads, and fit their weights on tokens that neither has seen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mbtag.base.arrays import I32, Array, owners_of
from mbtag.base.notations import chunk_spans
from mbtag.base.parallel import n_threads, parallel_map, slices
from mbtag.base.progress import progress
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.features.vocabulary import WordList
from mbtag.tagging.bio import scheme_of
from mbtag.tagging.encoder.devices import one_thread
from mbtag.tagging.encoder.head_training import train_head
from mbtag.tagging.encoder.heads import Head, Heads
from mbtag.tagging.encoder.mixing import N_CANDIDATES, Skipping, VoterMixture, VoterShares
from mbtag.tagging.encoder.recipe import EncoderRecipe
from mbtag.tagging.encoder.tagger import EncoderTagger, Gain
from mbtag.tagging.forest import training as forest_training
from mbtag.tagging.forest.folds import divide
from mbtag.tagging.protocol import HeldOut, Ranking

_N_FOLDS = 4
_SMALL_CORPUS = 25_000  # tokens
_MAX_CLASSES = 600
_MAX_VALUES = 1000  # of a further column
_SAMPLE = 20_000  # vectors to standardise by
_TOKENS_AT_ONCE = 20_000


def train(*arguments: Any) -> EncoderTagger:
    """The arguments are those of `train_and_hold_out`."""
    return train_and_hold_out(*arguments)[0]


def held_out(*arguments: Any) -> HeldOut:
    """The arguments are those of `train_and_hold_out`, and then `n_best`."""
    tagger, ranking = train_and_hold_out(*arguments[:-1])
    return HeldOut(tagger.tags, ranking.led_by(ranking.tags[:, 0].copy(), arguments[-1]))


def train_and_hold_out(
    recipe: EncoderRecipe,
    sentences: Sentences,
    tags: Column,
    features: Sequence[str],
    word_lists: Mapping[str, WordList],
) -> tuple[EncoderTagger, Ranking]:
    """The tagger, and each token's tags by the forest and the head that have not seen it."""
    vectors = recipe.setup.vectors(sentences)
    forest, by_forest = forest_training.train_and_hold_out(
        recipe.forest, sentences, tags, features, word_lists, n_best=N_CANDIDATES
    )
    answers = tags.mapped(Index.of(forest.tags).find(tags.types))
    heads, evidence = _train_heads(sentences, vectors, features, answers, forest.tags, by_forest)
    mixture = VoterMixture.fitted(evidence, answers)
    mixed = mixture.rank(evidence)
    is_tagged = answers != MISSING
    gain = Gain(
        tokens=int(is_tagged.sum()),
        forest_errors=int((by_forest.tags[:, 0] != answers)[is_tagged].sum()),
        errors=int((mixed.tags[:, 0] != answers)[is_tagged].sum()),
    )
    scheme, n_scored = scheme_of(tags, sentences.offsets), gain.tokens
    if scheme != "none":  # one wrong token spoils a whole span
        n_scored = max(len(chunk_spans(tags, sentences.offsets)[1].firsts), 1)
    skipping = Skipping.measured(by_forest, mixed, answers, sentences.offsets, n_scored)
    tagger = EncoderTagger(
        forest=forest,
        encoder=recipe.setup.encoder,
        heads=heads,
        mixture=mixture,
        skipping=skipping,
        max_loss=recipe.setup.max_loss,
        scheme=scheme,
        gain=gain,
    )
    return tagger, by_forest if skipping.is_always else mixed


def _train_heads(
    sentences: Sentences,
    vectors: Array,
    features: Sequence[str],
    answers: I32,
    tags: Symbols,
    by_forest: Ranking,
) -> tuple[Heads, VoterShares]:
    """A head for each fold, trained on the others, and what each makes of its own fold."""
    sample = vectors[:: 1 + len(vectors) // _SAMPLE].astype(np.float32)
    heads = Heads(
        means=sample.mean(axis=0),
        scales=sample.std(axis=0) + np.float32(1e-3),
        columns={name: _commonest(sentences.columns[name]) for name in features},
    )
    inputs, division = heads.inputs(sentences, vectors), divide(sentences)
    fold_of = division.folds[owners_of(division.offsets)] % _N_FOLDS
    names = tags.tolist()  # commonest first
    if len(names) > _MAX_CLASSES:
        names = [*names[: _MAX_CLASSES - 1], ""]
    classes = np.minimum(answers, len(names) - 1)

    def train_without(fold: int) -> Head:
        return train_head(heads, inputs, classes, np.flatnonzero(fold_of != fold), names, fold)

    # A small corpus cannot spare a fold, so further heads learn from all of it, and only they stay.
    folds = np.unique(fold_of).tolist()
    no_folds = [_N_FOLDS, _N_FOLDS + 1] if np.sum(answers != MISSING) < _SMALL_CORPUS else []
    jobs, trained = folds + no_folds, []
    with one_thread():
        for part in progress(slices(len(jobs), n_threads()), "training the heads"):
            trained += parallel_map(train_without, jobs[part])
    order, parts = [], []
    for fold, head in zip(folds, trained, strict=False):
        own = np.flatnonzero(fold_of == fold)
        for tokens in (own[part] for part in slices(len(own), _TOKENS_AT_ONCE)):
            ranking = Ranking(by_forest.tags[tokens], by_forest.probabilities[tokens])
            scores = heads.log_probabilities(inputs.take(tokens), [head])
            order.append(tokens)
            parts.append(VoterShares.of(ranking, scores, tags.size))
    evidence = VoterShares(*map(np.concatenate, zip(*parts, strict=True)))
    members = tuple(trained[len(folds) :] or trained)
    return replace(heads, members=members), evidence.take(np.argsort(np.concatenate(order)))


def _commonest(column: Column) -> Symbols:
    """Rare values are left out, so that the row for new values is trained too."""
    column = column.normalized().by_frequency()
    return column.types.take(slice(min(np.count_nonzero(column.frequencies() > 2), _MAX_VALUES)))
