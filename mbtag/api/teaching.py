"""What `train --teacher` does first: another model labels raw text, and the gold corrects it."""

from collections.abc import Sequence

import numpy as np

from mbtag.api.tagger import Tagger
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.progress import notify, progress
from mbtag.base.repeats import wordings
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index
from mbtag.corpus.reading import Corpus, read_corpus
from mbtag.corpus.request import Field, Request
from mbtag.metrics.scores import batches_of
from mbtag.models import Model, load_model
from mbtag.tagging.protocol import Silver
from mbtag.tasks.task import steps_for

_LEAST_RIGHT = 0.3  # of the gold tokens; a teacher with fewer has another tag set


def load_teacher(teacher: PathLike | Tagger, raw: Sequence[PathLike]) -> Model:
    if not raw:
        raise UsageError("--teacher needs text to label; give it with --raw")
    return teacher.model if isinstance(teacher, Tagger) else load_model(teacher)


def silver_text(
    teacher: Model, raw: Sequence[PathLike], corpus: Corpus, request: Request
) -> dict[str, Silver]:
    """For each column of tags that the teacher can give, by its name in `request.labels`.

    The sentences have the features and the earlier columns, under their names in `request`.
    """
    if len(teacher.features) != len(request.features):
        raise UsageError(
            f"the teacher reads {len(teacher.features)} further columns, and --features names "
            f"{len(request.features)}; name the same ones"
        )
    gold, inputs = corpus.sentences.columns, corpus.inputs(request)
    numbers = _taught_columns(teacher, corpus, request)
    on_gold = _answers(teacher, inputs)
    for name, number in numbers.items():
        _refuse_other_tag_set(on_gold[number], gold[name], name)
    text = _new_sentences(teacher, raw, inputs, request)
    answers, silver = _answers(teacher, text), {}
    for name, number in numbers.items():
        tags = _not_refuted(text.words, answers[number], inputs.words, on_gold[number], gold[name])
        silver[name] = Silver(text, tags)
        text = text.with_column(name, answers[number])
    notify(f"the teacher labelled {text.n_tokens:,} tokens for {', '.join(numbers)}")
    return silver


def _taught_columns(teacher: Model, corpus: Corpus, request: Request) -> dict[str, int]:
    """The teacher's column for each label. Later ones read the earlier, so there is no gap."""
    filled = [f for f in request.labels if corpus.sentences.columns[f.name].types.size]
    numbers: dict[str, int] = {}
    for task, (field, *_) in steps_for(filled, corpus.format):
        number = _partner(field, len(numbers), teacher, corpus.format)
        if number is None or not task.has_tag_set:
            break
        numbers[field.name] = number
    if not numbers:
        raise UsageError(
            f"the teacher fills {', '.join(field.name for field in teacher.fields)}; name a "
            "column of tags among those with --column"
        )
    if rest := [field.name for field in filled if field.name not in numbers]:
        notify(f"the gold corpus alone teaches {', '.join(rest)}")
    return numbers


def _partner(field: Field, place: int, teacher: Model, format: str) -> int | None:
    """Between treebanks, columns go by name, and otherwise by their order."""
    if format == teacher.format == "conllu":
        places = [own.conllu for own in teacher.fields]
        return places.index(field.conllu) if field.conllu in places else None
    return place if place < len(teacher.fields) else None


def _new_sentences(
    teacher: Model, raw: Sequence[PathLike], gold: Sentences, request: Request
) -> Sentences:
    """The raw text, without copies and without the sentences of the gold corpus."""
    reading = teacher.request(encoding=request.encoding)
    if request.tokeniser and request.tokeniser():  # the student's own words come first
        reading = reading._replace(tokeniser=request.tokeniser)
    text = read_corpus(raw, reading).inputs(reading)
    text = text._replace(columns=dict(zip(gold.columns, text.columns.values(), strict=True)))
    _, firsts = np.unique(wordings(Sentences.concatenate([gold, text])), return_index=True)
    new = firsts[firsts >= gold.n_sentences] - gold.n_sentences
    if not len(new):
        raise DataError("the raw text has no sentence that the gold corpus lacks", str(raw[0]))
    return text.take(new)


def _answers(teacher: Model, sentences: Sentences) -> list[Column]:
    names = (field.name for field in teacher.features)
    sentences = sentences._replace(
        columns=dict(zip(names, sentences.columns.values(), strict=True))
    )
    parts = [
        [column for _, column in teacher.label(sentences.take(batch))]
        for batch in progress(batches_of(sentences), "labelling")
    ]
    return [Column.concatenate(columns) for columns in zip(*parts, strict=True)]


def _in_tags_of(gold: Column, answers: Column) -> Column:
    """MISSING for a tag that the gold lacks."""
    return Column(answers.mapped(Index.of(gold.types).find(answers.types)), gold.types)


def _refuse_other_tag_set(answers: Column, gold: Column, name: str) -> None:
    is_right = (_in_tags_of(gold, answers).ids == gold.ids)[gold.ids != MISSING]
    if is_right.mean() < _LEAST_RIGHT:
        raise UsageError(
            f"the teacher gets only {is_right.mean():.0%} of the column {name} right, so it has "
            "other tags; first adapt it to the corpus with --base, and let that model teach"
        )


def _not_refuted(
    words: Column, answers: Column, gold_words: Column, on_gold: Column, gold: Column
) -> Column:
    """Without tags that the gold lacks, or that were mostly wrong for the word in the gold text."""
    ids = Column.concatenate([gold_words, words]).normalized().ids.astype(np.int64)
    on_gold, answers = _in_tags_of(gold, on_gold), _in_tags_of(gold, answers)
    keys = ids * (gold.types.size + 1) + np.concatenate([on_gold.ids, answers.ids])
    tested = np.flatnonzero(gold.ids != MISSING)
    pairs, pair_of = np.unique(keys[tested], return_inverse=True)
    balances = np.bincount(pair_of, np.where(on_gold.ids == gold.ids, 1, -1)[tested])
    answers.ids[np.isin(keys[len(gold.ids) :], pairs[balances < 0])] = MISSING
    return answers
