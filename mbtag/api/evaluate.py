"""Score a model, or another tagger's output, against gold files."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mbtag.api.arguments import Columns, as_corpus_input, column_names, explaining_options
from mbtag.api.tagger import Tagger, load
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.notations import CUT
from mbtag.base.sentences import Sentences
from mbtag.corpus.in_memory import Text
from mbtag.corpus.reading import Corpus, CorpusInput, read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.metrics.scores import Prediction
from mbtag.metrics.tags import Aligned
from mbtag.models import Model
from mbtag.tagging.protocol import SupervisedTagger
from mbtag.tasks.columns import ALL, check_gold, label_fields, read_labelled
from mbtag.tasks.scoring import Evaluation
from mbtag.tasks.task import task_of, task_of_format

_CONTENT = ("upos", "xpos", "feats", "lemma")  # the fields of CoNLL-U that taggers fill


@explaining_options
def evaluate(
    tagger: Tagger | PathLike,
    gold: Text,
    *,
    column: Columns = None,
    features: Columns = None,
    from_raw: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """Score a tagger on files or on tagged sentences. The result is that of `mbtag eval --json`."""
    if from_raw:
        from mbtag.api.evaluate_raw import evaluate_from_raw

        return evaluate_from_raw(tagger, as_corpus_input(gold), column=column, **reading)
    evaluation = evaluate_tagger(tagger, gold, column=column, features=features, **reading)
    return evaluation.report()


def evaluate_tagger(
    tagger: Tagger | PathLike, gold: Text, encoder_loss: float | None = None, **options: Any
) -> Evaluation:
    """`evaluate_model`, signed with the tagger's checksum."""
    tagger = tagger if isinstance(tagger, Tagger) else load(tagger)
    if encoder_loss is not None:
        tagger = tagger.with_encoder_loss(encoder_loss)
    return evaluate_model(tagger.model, as_corpus_input(gold), **options)._replace(
        checksum=tagger.checksum
    )


def evaluate_model(
    model: Model,
    gold: CorpusInput,
    *,
    column: Columns = None,
    features: Columns = None,
    **reading: Any,
) -> Evaluation:
    """Tag the gold files. The gold columns are those that the model learnt, unless named."""
    wanted, notation = _gold_fields(model, column_names(column)), model.outputs[0].notation
    request = model.request(features=column_names(features), **reading)
    request = request._replace(labels=tuple(wanted.values()))
    if notation == "cuts":  # a list of words and their pieces must be read as words, not letters
        format = "columns" if task_of_format(request.format) else request.format
        request = request._replace(format=format, known_tags=(CUT,))
    corpus = read_labelled(gold, request)
    check_gold(corpus, request.labels)
    sentences = corpus.inputs(request)
    model.review_features(sentences)
    predictions = predict_columns(model, sentences, max(wanted) + 1)
    makers = [output for output in model.outputs for _ in output.fields]
    for i, field in wanted.items():
        tagger = makers[i].tagger
        has_tag_set = notation in ("tags", "chunks") and makers[i].task.has_tag_set
        if has_tag_set and isinstance(tagger, SupervisedTagger):
            task = task_of(field, corpus.format)
            task.check_answers(corpus, field, tagger.tags, predictions[i].tags, "--column")
    first, *others = ((field, predictions[i]) for i, field in wanted.items())
    return Evaluation(
        corpus, *first, notation=notation, others=tuple(others), features=request.features
    )


def predict_columns(model: Model, sentences: Sentences, n_wanted: int) -> list[Prediction]:
    """For each of the model's columns, or at least for that many of the first."""
    predictions: list[Prediction] = []
    for output in model.outputs:
        if len(predictions) >= n_wanted:
            break
        found = output.task.predict(output.labeller, sentences)
        for field, prediction in zip(output.fields, found, strict=True):
            sentences = sentences.with_column(field.name, prediction.tags)
        predictions += found
    return predictions


def _gold_fields(model: Model, names: Sequence[str]) -> dict[int, Field]:
    """For the model's columns that are to be scored, by number, where their gold values are."""
    own = model.fields
    names = [] if [name.lower() for name in names] == [ALL] else names
    # Induced word classes are held against parts of speech.
    is_own = not names and model.outputs[0].notation != "classes"
    named = own if is_own else list(label_fields(names))
    meant = [_output_meant(field, own) for field in named]
    numbers = [number for number in meant if number is not None]
    if len(own) > 1 and names and len(numbers) == len(named):
        named = [f if f.number > 0 else own[i] for i, f in zip(numbers, named, strict=True)]
        if len(named) == len(own) and all(field.name.isdecimal() for field in named):
            numbers = list(range(len(own)))  # numbers only tell where the columns have moved
    elif len(named) == len(own):
        numbers = list(range(len(own)))
    else:
        choices = ",".join(f.name if f.name.isdecimal() else f.conllu for f in own)
        raise UsageError(f"the model fills {choices}; with --column, name some of those")
    features = [field.name for field in model.features]
    return {
        i: field._replace(name=f"gold {field.name}") if field.name in features else field
        for i, field in zip(numbers, named, strict=True)
    }


def _output_meant(field: Field, own: list[Field]) -> int | None:
    """A number means what it did in training, and not CoNLL-U's field of that number."""
    if field.name.isdecimal():
        return next((i for i, one in enumerate(own) if one.number == field.number), None)
    return next((i for i, one in enumerate(own) if one.conllu == field.conllu), None)


def evaluate_file(
    tagged: PathLike,
    paths: CorpusInput,
    *,
    column: Columns = None,
    tagged_column: Columns = None,
    **reading: Any,
) -> Evaluation:
    """Take the answers from a tagged file. With no gold files, it also holds the gold column."""
    fields = label_fields(column_names(column))
    places = [field._replace(number=i - len(fields)) for i, field in enumerate(fields)]
    if tagged_column is not None:
        places = list(label_fields(column_names(tagged_column)))
    if len(places) != len(fields):
        raise UsageError("--column and --tagged-column must name as many columns")
    found = tuple(place._replace(name=f"answer {i + 1}") for i, place in enumerate(places))
    request = Request.of(**reading)
    if tagged_column is None:
        request = request._replace(answers=[place.name for place in found])
    if not paths:
        if len(fields) == 1 and fields[0].number == -1:
            fields = (fields[0]._replace(number=-2),)
        corpus = answers = read_tagged([tagged], request._replace(labels=fields + found))
        if corpus.format == "conllu" and fields[0].conllu == found[0].conllu:
            raise UsageError(f"name the gold files to score {tagged} against")
    else:
        corpus, answers = _gold_and_answers(paths, tagged, request._replace(labels=fields), found)
        if tagged_column is None:
            _refuse_copies(corpus, answers, fields)
    check_gold(corpus, fields)
    for field, place in zip(fields, found, strict=True):
        tags = answers.sentences.columns[place.name]
        if not tags.types.size and corpus.sentences.columns[field.name].types.size:
            message = f"the {field.name} column is blank; name another with --column"
            raise DataError(message, answers.sources[0])
        task = task_of(field, corpus.format)
        task.check_answers(corpus, field, tags.types, tags, "--column and --tagged-column")
    predictions = (Prediction(answers.sentences.columns[place.name]) for place in found)
    first, *others = zip(fields, predictions, strict=True)
    return Evaluation(corpus, *first, others=tuple(others))


def _gold_and_answers(
    paths: CorpusInput, tagged: PathLike, request: Request, found: tuple[Field, ...]
) -> tuple[Corpus, Corpus]:
    """Of CoNLL-U both also hold each field of `_CONTENT`, as the column `all FIELD`."""

    def read(files: CorpusInput, labels: tuple[Field, ...], format: str | None) -> Corpus:
        return read_labelled(files, request._replace(format=format, labels=labels, extras=extras))

    extras = tuple(Field(f"all {name}", 0, name) for name in _CONTENT)
    gold = read(paths, request.labels, request.format)
    answers = read([tagged], found, gold.format if task_of_format(gold.format) else request.format)
    _require_same_words(gold, answers)
    return gold, answers


def _refuse_copies(gold: Corpus, answers: Corpus, fields: Sequence[Field]) -> None:
    """A tagger copies the gold fields that it does not fill, and a copy would score 100%."""
    expected, found = gold.sentences.columns, answers.sentences.columns
    if "all upos" not in expected.keys() & found.keys():  # one of them is not CoNLL-U
        return
    filled = [name for name in _CONTENT if found[f"all {name}"].types.tolist() not in ([], ["_"])]
    changed = [
        name
        for name in filled
        if Aligned.of(expected[f"all {name}"], found[f"all {name}"]).wrong.any()
    ]
    for field in fields:
        parts = set(field.conllu.split("+"))
        if changed and parts <= set(filled) and parts.isdisjoint(changed):
            raise UsageError(
                f"{answers.sources[0]} has just the gold {field.conllu.upper()}, and other "
                f"{changed[0].upper()}; say what was tagged, as in --column {changed[0]}, or if "
                "the tagger really made no error, name the same with --tagged-column too"
            )


def _require_same_words(gold: Corpus, answers: Corpus) -> None:
    expected, found, words = Aligned.of(gold.sentences.words, answers.sentences.words)
    n_shared = min(len(expected), len(found))
    differing = np.flatnonzero(expected[:n_shared] != found[:n_shared])
    if len(differing):
        token = int(differing[0])
        source, line = gold.place(token)
        raise DataError(
            f"expected {words.at(expected[token])!r} as at {source}:{line}, "
            f"found {words.at(found[token])!r}; both must have the same tokens",
            *answers.place(token),
        )
    if len(expected) != len(found):
        raise DataError(
            f"the gold text has {len(expected):,} tokens and the tagged text {len(found):,}; "
            "the shorter one has nothing to match this line",
            *(gold if len(expected) > n_shared else answers).place(n_shared),
        )
