"""Learn a column from a small corpus with the help of a base model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.repeats import wordings
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column, Index
from mbtag.corpus.request import Field
from mbtag.tagging.adapted.base import Base, Input, Opinion, has_opinions, with_answers
from mbtag.tagging.adapted.evidence import Counts
from mbtag.tagging.adapted.fitting import fit_weights
from mbtag.tagging.adapted.labeller import AdaptedChooser, AdaptedTagger
from mbtag.tagging.bio import scheme_of
from mbtag.tagging.protocol import SupervisedTagger
from mbtag.tagging.reminders import Reminders, find_reminders
from mbtag.tasks.task import Learnt, Task, TrainingData

_N_FOLDS = 5
_ENOUGH = 5000  # held-out tokens to fit the weights on


class BaseModel(NamedTuple):
    """The parts of a model that are adapted, column by column."""

    outputs: Sequence[tuple[Field, Labeller]]  # those that fill one column
    features: tuple[Field, ...]

    def partner(self, field: Field, is_first: bool) -> int | None:
        """The output that gives the same column. A first column of tags may be of another set."""
        places = [own.conllu for own, _ in self.outputs]
        if field.conllu in places:
            return places.index(field.conllu)
        is_tags = field.conllu != "lemma" and places[:1] not in ([], ["lemma"])
        return 0 if is_first and is_tags else None

    def learn(self, task: Task, data: TrainingData) -> Learnt:
        """In place of `task.learn`."""
        learnt = task.learn(data)
        number = self.partner(data.fields[0], not data.earlier)
        if number is None or not has_opinions(learnt.labeller):
            return learnt
        base = self._base(number, data)
        return learnt._replace(labeller=_adapted(task, data, learnt.labeller, base))

    def _base(self, number: int, data: TrainingData) -> Base:
        """It reads the new model's earlier columns where there are any, since those are better."""
        sentences = data.sentences
        pairs = zip(self.features, sentences.columns, strict=False)  # the features come first
        inputs = [Input(field.name, source) for field, source in pairs]
        sources = {self.partner(field, i == 0): field.name for i, field in enumerate(data.earlier)}
        for i, (field, labeller) in enumerate(self.outputs[:number]):
            if i in sources and _shares_tags(labeller, sentences.columns[sources[i]]):
                inputs.append(Input(field.name, sources[i]))
            elif i in sources:
                answers = labeller.label(Base(labeller, tuple(inputs)).reading(sentences))
                inputs.append(_translating(field.name, sources[i], sentences, answers))
            else:
                inputs.append(Input(field.name, labeller=labeller))
        return Base(self.outputs[number][1], tuple(inputs))


def _translating(name: str, source: str, sentences: Sentences, answers: Column) -> Input:
    """Across tag sets, each value is translated into the base's commonest answer for it."""
    values = sentences.columns[source].by_spelling()
    is_filled, n_answers = (values.ids != MISSING) & (answers.ids != MISSING), answers.types.size
    keys = (values.ids.astype(np.int64) * n_answers + answers.ids)[is_filled]
    pairs, counts = np.unique(keys, return_counts=True)
    pairs = pairs[np.argsort(-counts, kind="stable")]
    seen, firsts = np.unique(pairs // n_answers, return_index=True)
    return Input(
        name, source, values.types.take(seen), answers.types.take(pairs[firsts] % n_answers)
    )


def _shares_tags(base: Any, gold: Column) -> bool:
    """Whether the base has the tags of most tokens. Two tag sets may share a few by chance."""
    tags = base.tags if isinstance(base, SupervisedTagger) else base.tagger.tags
    counts = gold.frequencies()
    return bool(2 * counts[Index.of(tags).find(gold.types) != MISSING].sum() > counts.sum())


def _adapted(task: Task, data: TrainingData, own: Labeller, base: Base) -> Labeller:
    sentences, gold = data.sentences, data.gold[0]
    is_tagger = isinstance(own, SupervisedTagger)
    gold = gold if task.has_tag_set else gold.normalized()
    opinion = base.opinion(sentences, shares_labels=False)
    shares_labels = not task.has_tag_set or _shares_tags(base.labeller, gold)
    if shares_labels and isinstance(base.labeller, SupervisedTagger):
        gold = Column.concatenate([gold, Column(np.empty(0, np.int32), base.labeller.tags)])
    elif shares_labels:
        is_tagger = False  # the base may give any label
    gold = gold.by_frequency()

    def counts_of(tokens: I64) -> Counts:
        labels, answers = Column(gold.ids[tokens], gold.types), opinion.answers.take(tokens)
        return Counts.of(sentences.words.take(tokens), answers, labels, shares_labels)

    def stacked_on(part: TrainingData, tokens: I64) -> Labeller | None:
        """Only a forest for the first column gains enough from the base's answers."""
        if not is_tagger or data.encoder or data.recipe.family != "forest":
            return None
        inputs = with_answers(part.sentences, opinion.take(tokens))
        return task.learn(part._replace(sentences=inputs, as_tagged=inputs)).labeller

    everything, held_out = np.arange(sentences.n_tokens), []
    for rest, fold in _splits(sentences, gold):
        others, tokens, held = (
            sentences.tokens_of(rest),
            sentences.tokens_of(fold),
            sentences.take(fold),
        )
        part = data._replace(
            gold=(data.gold[0].take(others),),
            sentences=sentences.take(rest),
            as_tagged=data.as_tagged.take(rest),
        )
        unseen = Opinion.of(task.learn(part).labeller, held)
        of_base, stacked = opinion.take(tokens), stacked_on(part, others)
        of_stacked = Opinion.of(stacked, with_answers(held, of_base)) if stacked else None
        evidence = counts_of(others).evidence(held.words, unseen, of_base, of_stacked)
        held_out.append((evidence, gold.ids[tokens]))
    adapted = (AdaptedTagger if is_tagger else AdaptedChooser)(
        own=own,
        base=base,
        stacked=stacked_on(data, everything),
        counts=counts_of(everything),
        weights=fit_weights(held_out),
        scheme=scheme_of(gold, sentences.offsets) if is_tagger else "none",
        reminders=Reminders(),
    )
    reminders = find_reminders(
        lambda reminders, some: replace(adapted, reminders=reminders).label(some),
        data.as_tagged,
        gold,
        gold.ids,
    )
    return replace(adapted, reminders=reminders)


def _splits(sentences: Sentences, gold: Column) -> list[tuple[I64, I64]]:
    """The sentences to learn from and those to hold out, for as many folds as are needed."""
    # Folds are stretches of the corpus, which differ from each other as new text will. Copies of a
    # sentence stay together.
    numbers = wordings(sentences).astype(np.int64)
    folds = numbers * _N_FOLDS // (numbers.max() + 1)
    n_labels = np.add.reduceat(gold.ids != MISSING, sentences.offsets[:-1], dtype=np.int64)
    splits, n_held = [], 0
    for fold in range(_N_FOLDS):
        is_held = folds == fold
        if n_held < _ENOUGH and n_labels[is_held].any() and n_labels[~is_held].any():
            splits.append((np.flatnonzero(~is_held), np.flatnonzero(is_held)))
            n_held += n_labels[is_held].sum()
    return splits
