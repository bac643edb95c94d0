"""What `train --base` takes over from a model, beside the opinions of its labellers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mbtag.api.tagger import Tagger
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.progress import notify
from mbtag.corpus.reading import Corpus, CorpusInput, format_of, input_files
from mbtag.corpus.request import Field, Request
from mbtag.models import Model, Output, load_model
from mbtag.tagging.adapted.base import has_opinions
from mbtag.tagging.adapted.labeller import Adapted
from mbtag.tasks.adapting import BaseModel
from mbtag.tasks.columns import label_fields, name_of_field
from mbtag.tasks.task import task_of_format


def load_base(base: PathLike | Tagger) -> Model:
    model = base.model if isinstance(base, Tagger) else load_model(base)
    if not model.is_supervised:
        raise UsageError(
            f"--base takes a model from `mbtag train`, found a {model.labeller.kind} model; "
            "give word classes with --clusters"
        )
    return model


def with_columns_of(base: Model, request: Request, given: CorpusInput, is_named: bool) -> Request:
    """The request with the base's features, and its columns unless the user has named some."""
    if not request.features:
        request = request._replace(features=base.features)
    if len(request.features) != len(base.features):
        raise UsageError(
            f"the base model reads {len(base.features)} further columns, and --features names "
            f"{len(request.features)}; name the same ones"
        )
    fields = [field for field, _ in _parts_of(base).outputs]
    if is_named or not fields or not _has_layout_of(base, request, given):
        return request
    names = [name_of_field(field, base.format) for field in fields]
    return request._replace(labels=label_fields([name for name in names if name]))


def _has_layout_of(base: Model, request: Request, given: CorpusInput) -> bool:
    paths = input_files(given)
    if not paths:
        return len(base.fields) > 1 and base.format != "conllu"
    # A pipe cannot be read twice, so it is taken to be like the base's corpus.
    format = format_of(paths[0], request) if Path(paths[0]).is_file() else request.format
    if base.format == "conllu":
        return format == "conllu" or (format is None and len(base.fields) > 1)
    return format != "conllu" and len(base.fields) > 1


def without_blank_features(request: Request, corpus: Corpus) -> Request:
    """FEATS with `_` throughout were never filled in, so those of the base should stay."""
    columns = corpus.sentences.columns
    labels = tuple(f for f in request.labels if columns[f.name].types.tolist() != ["_"])
    return request._replace(labels=labels or request.labels)


def _parts_of(base: Model) -> BaseModel:
    outputs = [(field, labeller) for field, labeller in base.outputs if has_opinions(labeller)]
    return BaseModel(outputs=outputs, features=base.features)


def parts_for(base: Model, corpus: Corpus) -> BaseModel:
    if type(task_of_format(base.format)) is not type(task_of_format(corpus.format)):
        raise UsageError("one of the base model and the corpus is of letters, and one is of words")
    return _parts_of(base)


def completed(model: Model, base: Model, is_named: bool) -> Model:
    """Unless columns were named, the model with those of the base that it has not learnt."""
    parts = _parts_of(base)
    partners = {parts.partner(field, i == 0): field for i, field in enumerate(model.fields)}
    if set(partners) == {None}:
        raise UsageError(
            f"the base model fills {_listed(base.fields)}, which is of no use for "
            f"{_listed(model.fields)}; name another --column, or leave out --base"
        )
    if alone := [f for i, f in enumerate(model.fields) if parts.partner(f, i == 0) is None]:
        notify(f"the base model is of no help with {_listed(alone)}, so only the corpus is used")
    learnt = {output.field.name: output for output in model.outputs}
    if is_named or len(base.fields) == 1:
        return model
    shares_tags = all(map(_has_tags_of_base, model.outputs))
    if not (shares_tags and base.format == model.format == "conllu"):
        if len(model.fields) < len(base.fields):
            reason = "copied only between CoNLL-U corpora" if shares_tags else "made for other tags"
            notify(
                f"the new model fills only {_listed(model.fields)}, not all of "
                f"{_listed(base.fields)}: the base's other columns are {reason}; "
                "to learn more from the corpus, name them with --column"
            )
        return model
    outputs = [learnt.get(output.field.name, output) for output in base.outputs]
    if copied := [
        f for output in outputs if output.field.name not in learnt for f in output.fields
    ]:
        notify(f"the base model fills {_listed(copied)} as it did before")
    numbered = (
        Output(ours.field._replace(number=theirs.field.number), ours.labeller)
        for ours, theirs in zip(outputs, base.outputs, strict=True)
    )
    return replace(model, outputs=tuple(numbered))


def _has_tags_of_base(output: Output) -> bool:
    return isinstance(output.labeller, Adapted) and output.labeller.counts.shares_labels


def _listed(fields: Sequence[Field]) -> str:
    return ", ".join(field.name for field in fields)
