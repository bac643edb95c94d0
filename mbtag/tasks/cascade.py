"""Learn the columns of a corpus task by task. Each task may read the columns before it."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.errors import DataError
from mbtag.base.progress import notify
from mbtag.base.repeats import without_repeats
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.lists.word_lists import Entries
from mbtag.corpus.reading import Corpus
from mbtag.corpus.request import Field, Request
from mbtag.corpus.tag_columns import closed_tag_set
from mbtag.features.vocabulary import WordList
from mbtag.tagging.encoder.recipe import EncoderSetup
from mbtag.tagging.protocol import Silver
from mbtag.tagging.recipes import Recipe
from mbtag.tagging.spelling.respeller import Spelling
from mbtag.tagging.spelling.training import learn_spelling
from mbtag.tasks.adapting import BaseModel
from mbtag.tasks.task import (
    Step,
    Task,
    TrainingData,
    label_columns,
    steps_for,
    task_of,
    task_of_format,
)


class Cascade(NamedTuple):
    """The parts of a model that are learnt from the columns of a corpus."""

    labellers: list[tuple[Field, Labeller]]  # each with its first column
    features: tuple[Field, ...]
    counts: dict[str, int]
    tag_sets: dict[str, Symbols]


def filled_steps(corpus: Corpus, request: Request) -> list[Step]:
    """What there is to learn. Many treebanks lack XPOS or lemmas, and one command serves all."""
    labels = []
    for label in request.labels:
        if corpus.sentences.columns[label.name].types.size:
            labels.append(label)
        else:
            notify(f"the {label.name} column is blank, so the model leaves it alone")
    if not labels:
        raise DataError("the column is blank; name another with --column", corpus.sources[0])
    return steps_for(labels, corpus.format)


def learn_cascade(
    corpus: Corpus,
    request: Request,
    steps: list[Step],
    *,
    recipe: Recipe,
    settings: Mapping[str, Any],
    word_lists: Mapping[str, WordList],
    as_mbt: bool,
    base: BaseModel | None = None,
    encoder: EncoderSetup | None = None,
    lexicon: Entries | None = None,
    equivalences: Sequence[Sequence[str]] = (),
    silver: Mapping[str, Silver] | None = None,
) -> Cascade:
    """Learn from a corpus that was read with `request`. See `TrainingData` for the options."""
    features: list[Field] = []
    for from_end, field in enumerate(request.features, -len(request.features)):
        features.append(_placed(task_of(field, corpus.format), field, from_end, corpus, features))
    n_columns = sum(len(step.fields) for step in steps)
    sentences = as_tagged = corpus.inputs(request)
    first = corpus.sentences.columns[steps[0].fields[0].name]
    spelling = cache(partial(_spelling_of, sentences, first, equivalences))
    filled: list[Field] = []
    labellers, n_repeats = [], 0
    for task, labels in steps:
        earlier = tuple(filled)
        for label in labels:
            field = _placed(task, label, len(filled) - n_columns, corpus, features + filled)
            if corpus.format == "conllu" and field.name == "tag":
                field = field._replace(name=field.conllu)
            filled.append(field)
        data = TrainingData(
            corpus=corpus,
            fields=tuple(filled[len(earlier) :]),
            gold=tuple(corpus.sentences.columns[label.name] for label in labels),
            sentences=sentences,
            as_tagged=as_tagged,
            earlier=earlier,
            recipe=recipe,
            settings=settings,
            word_lists=word_lists,
            as_mbt=as_mbt,
            encoder=encoder,
            lexicon=lexicon,
            spelling=None if task_of_format(corpus.format) else spelling,
            silver=silver.get(labels[0].name) if silver else None,
            features=tuple(features),
        )
        learnt = base.learn(task, data) if base else task.learn(data)
        labellers.append((data.fields[0], learnt.labeller))
        n_repeats = max(n_repeats, learnt.n_repeats)
        if len(filled) < n_columns:
            answers = label_columns(learnt.labeller, as_tagged)
            for field, gold, answer in zip(data.fields, data.gold, answers, strict=True):
                sentences = sentences.with_column(field.name, gold)
                as_tagged = as_tagged.with_column(field.name, answer)
        # The tags of a lexicon are those of the first column.
        word_lists = {name: words for name, words in word_lists.items() if name != "lexicon"}
    counts = {
        "sentences": sentences.n_sentences,
        "tokens": sentences.n_tokens,
        "missing_tags": int(np.count_nonzero(first.ids == MISSING)),
        "tags": first.types.size,
    }
    if n_repeats:
        counts["repeated_sentences"] = n_repeats
    tag_sets = {
        field.name: closed_tag_set(sentences.columns[field.name], sentences.words)
        for field in features
    }
    return Cascade(labellers=labellers, features=tuple(features), counts=counts, tag_sets=tag_sets)


def _spelling_of(
    sentences: Sentences, tags: Column, equivalences: Sequence[Sequence[str]]
) -> Spelling:
    """Copies of a sentence count once, as they do for the tagger."""
    kept = without_repeats(sentences, tags)
    return learn_spelling(sentences.take(kept), tags.take(sentences.tokens_of(kept)), equivalences)


def _placed(
    task: Task, field: Field, from_end: int, corpus: Corpus, others: Collection[Field]
) -> Field:
    """The field with a place in the kind of format that the model was not trained on, too."""
    if corpus.format == "conllu":
        return field._replace(number=from_end)
    if not field.number:  # it was found by its name, which other files may lack
        field = field._replace(number=from_end)
        if field.conllu:
            return field
    return task.place(field, corpus.sentences.columns[field.name], others)
