"""Columns of a corpus as taggers fill them when they have not seen the sentence.

A model tags its own training corpus almost without error. A later task that learnt from those
answers would trust them far more than they deserve on new text.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.cells import filled
from mbtag.base.progress import progress
from mbtag.base.repeats import folds_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.corpus.request import Field
from mbtag.tasks.task import TrainingData, label_columns, steps_for

N_FOLDS = 3


def jackknifed(
    data: TrainingData, fields: Sequence[Field], folds: Iterable[int] = range(N_FOLDS)
) -> Sentences:
    """`data.as_tagged`, with `fields` in those folds filled by what the other folds teach."""
    fold_of = folds_of(data.sentences, N_FOLDS)
    members = [np.flatnonzero(fold_of == fold) for fold in range(N_FOLDS)]
    parts = [data.as_tagged.take(numbers) for numbers in members]
    for fold in progress(list(folds), "jackknifing"):
        if 0 < len(members[fold]) < len(fold_of):
            parts[fold] = _retagged(data, fields, np.flatnonzero(fold_of != fold), parts[fold])
    order = np.argsort(np.concatenate(members))
    return Sentences.concatenate(parts).take(order)


def _retagged(
    data: TrainingData, fields: Sequence[Field], numbers: I64, held_out: Sentences
) -> Sentences:
    """`held_out`, with the answers of a cascade that learns from the sentences of `numbers`."""
    gold, names = data.sentences.take(numbers), {field.name for field in fields}
    inputs = gold._replace(columns={n: c for n, c in gold.columns.items() if n not in names})
    earlier: tuple[Field, ...] = ()
    for task, own in steps_for(fields, data.corpus.format):
        columns = tuple(gold.columns[field.name] for field in own)
        if not all(column.types.size for column in columns):
            continue  # these sentences have nothing to teach
        # Reminders only serve the sentences that were learnt, and an encoder would cost far more
        # than its slightly fewer errors could teach.
        plain = data._replace(as_mbt=True, encoder=None, sentences=inputs, as_tagged=inputs)
        labeller = task.learn(plain._replace(fields=own, gold=columns, earlier=earlier)).labeller
        answers: Sequence[Column] = label_columns(labeller, held_out)
        for field, column, answer in zip(own, columns, answers, strict=True):
            inputs = inputs.with_column(field.name, filled(column))
            held_out = held_out.with_column(field.name, answer)
        earlier += own
    return held_out
