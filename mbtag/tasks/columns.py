"""The columns that `--column` names, and reading a corpus that has them."""

from collections.abc import Sequence

from mbtag.base.cells import filled
from mbtag.base.errors import DataError, UsageError
from mbtag.corpus.reading import Corpus, CorpusInput, input_name, read_corpus, read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.tasks import TASKS
from mbtag.tasks.task import steps_for

ALL = "all"  # as a name, it stands for these fields of CoNLL-U:
_ALL_FIELDS = ("upos", "xpos", "feats", "lemma", "head", "deprel")


def label_fields(names: Sequence[str]) -> tuple[Field, ...]:
    """The columns of those names, or the default one. Those with a task of their own come last.

    Among numbered columns, a task's are the last unless they have a place, as in `lemma:3`.
    """
    if not names:
        return (Field.named(None),)
    names = [one for name in names for one in (_ALL_FIELDS if name.lower() == ALL else [name])]
    last_places = {
        column: number
        for entry in TASKS.values()
        for number, column in enumerate(entry.columns, -len(entry.columns))
    }
    plain, of_tasks = [], []
    for name in names:
        heading, _, where = name.partition(":")
        if (column := heading.lower()) in last_places:
            place = Field.named(where) if where else Field(column, last_places[column], "", heading)
            of_tasks.append(place._replace(name=column, conllu=column))
        else:
            plain.append(Field.named(name))
    if len({field.name for field in plain + of_tasks}) < len(names):
        raise UsageError("--column names a column twice")
    order = list(last_places)
    return (*plain, *sorted(of_tasks, key=lambda field: order.index(field.name)))


def one_label_field(names: Sequence[str]) -> Field:
    first, *others = label_fields(names)
    if others:
        raise UsageError("name one --column at a time; a sum such as upos+feats counts as one")
    return first


def one_task_fields(names: Sequence[str]) -> tuple[Field, ...]:
    """One column, or several that end in those that one task fills together, as head,deprel."""
    fields = label_fields(names)
    is_joint = len(steps_for(fields, "conllu")[-1].fields) > 1
    return fields if is_joint else (one_label_field(names),)


def name_of_field(field: Field, format: str) -> str | None:
    """The name that means this column to `label_fields`. None is the default column."""
    if format == "conllu":
        return f"misc:{field.conllu}" if field.conllu[0].isupper() else field.conllu
    place = str(field.number) if field.number > 0 else field.heading or None
    if any(field.name in entry.columns for entry in TASKS.values()):
        return f"{field.name}:{place}" if place not in (None, field.name) else field.name
    return place


def read_labelled(given: CorpusInput, request: Request) -> Corpus:
    """Like `read_tagged`, but of several labels some may be blank."""
    if len(request.labels) == 1:
        return read_tagged(given, request)
    corpus = read_corpus(given, request)
    if not any(corpus.sentences.columns[label.name].types.size for label in request.labels):
        message = "expected tagged sentences, found none; check --column"
        raise DataError(message, input_name(given))
    return corpus


def read_for_training(given: CorpusInput, request: Request) -> tuple[Corpus, Request]:
    """The checked corpus, and the request with any features that its one task reads by default."""
    steps = steps_for(request.labels, "conllu")
    names = steps[0].task.default_features if len(steps) == 1 and not request.features else ()
    defaults = tuple(map(Field.named, names))
    corpus = read_labelled(given, request._replace(extras=request.extras + defaults))
    check_gold(corpus, request.labels)
    sentences = corpus.sentences
    for field in defaults:
        column = sentences.columns.get(field.name)
        if column is not None and column.types.tolist() not in ([], ["_"]):
            sentences = sentences.with_column(field.name, filled(column))
            request = request._replace(features=(*request.features, field))
    return corpus._replace(sentences=sentences), request


def check_gold(corpus: Corpus, labels: Sequence[Field]) -> None:
    """Let each task refuse labels that it cannot learn or score."""
    for task, fields in steps_for(labels, corpus.format):
        task.check_gold(corpus, fields)
