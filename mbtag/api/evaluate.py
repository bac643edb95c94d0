"""Score a model, or another tagger's output, against gold files."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.api.train import check_spans, holds_lemmas, label_fields, read_labelled
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.notations import CUT, Notation
from mbtag.base.symbols import Column, Symbols
from mbtag.base.version import __version__
from mbtag.corpus.reading import Corpus, read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.corpus.tag_columns import foreign_tag
from mbtag.metrics.letters import score_letters
from mbtag.metrics.scores import Prediction, predict, score
from mbtag.metrics.tags import Aligned
from mbtag.metrics.ud import score_together, ud_scores
from mbtag.models import Model
from mbtag.tagging.protocol import SupervisedTagger

_CONTENT = ("upos", "xpos", "feats", "lemma")  # the fields of CoNLL-U that taggers fill


class Trial(NamedTuple):
    """A gold corpus, and someone's answers for it."""

    corpus: Corpus
    field: Field
    prediction: Prediction
    notation: Notation = "tags"  # of the answers
    others: tuple[tuple[Field, Prediction], ...] = ()  # for the further columns of a model

    @property
    def gold(self) -> Column:
        return self.corpus.sentences.columns[self.field.name]

    @property
    def induced(self) -> bool:
        """Whether the answers cannot simply be compared with the gold labels."""
        return self.notation not in ("tags", "chunks")

    def report(self, model: str = "-") -> dict[str, Any]:
        """The scores, signed with `model` and all else that they depend on."""
        columns = [(self.field, self.prediction), *self.others]
        scores = self._scores_together(columns) if self.others else self._scores()
        if self.corpus.format == "conllu" and not self.induced:
            gold = self.corpus.sentences.columns
            pairs = {field.conllu: (gold[field.name], found.tags) for field, found in columns}
            scores |= {"ud_scores": official} if (official := ud_scores(pairs)) else {}
        places = ",".join(self._place(field) for field, _ in columns)
        spans = "|spans:conlleval" if "span_f1" in scores else ""
        return scores | {"signature": f"model:{model}|column:{places}{spans}|mbtag:{__version__}"}

    def _place(self, field: Field) -> str:
        if self.corpus.format == "conllu":
            return field.conllu
        return str(field.number) if field.number > 0 else "last"

    def _scores(self) -> dict[str, Any]:
        if self.induced:
            from mbtag.metrics.induced import score_induced

            return score_induced(self.notation, self.corpus, self.gold, self.prediction.tags)
        if self.corpus.format == "letters":
            return score_letters(self.gold, self.prediction, self.corpus.sentences)
        scores = score(self.gold, self.prediction, self.corpus.sentences.offsets)
        if holds_lemmas(self.field, self.corpus.format):
            del scores["per_tag"]  # it would be a dictionary
            scores.pop("calibration_error", None)  # several scripts may give the same lemma
        return scores

    def _scores_together(self, columns: list[tuple[Field, Prediction]]) -> dict[str, Any]:
        """A token is right if all its columns are. Each column's own scores follow."""
        trials = [Trial(self.corpus, field, prediction) for field, prediction in columns]
        aligned = [Aligned.of(trial.gold, trial.prediction.tags) for trial in trials]
        scores = score_together(aligned, self.prediction.known, self.corpus.sentences.offsets)
        scores["columns"] = {
            self._place(trial.field): {
                name: value
                for name, value in trial._scores().items()
                if name == "tokens" or name.endswith(("accuracy", "f1"))
            }
            for trial in trials
        }
        return scores


def try_model(
    model: Model,
    paths: Sequence[PathLike],
    *,
    column: str | None = None,
    features: Sequence[str] = (),
    format: str | None = None,
    encoding: str | None = None,
) -> Trial:
    """Tag the gold files. The gold columns are those that the model learnt, unless named."""
    wanted, notation = _gold_fields(model, column), model.outputs[0].notation
    request = model.request(format, encoding, features)._replace(labels=tuple(wanted.values()))
    if notation == "cuts":  # a list of words and their pieces must be read as words, not letters
        format = "columns" if format == "letters" else format
        request = request._replace(format=format, known_tags=(CUT,))
    corpus = read_labelled(paths, request)
    check_spans(corpus, request.labels)
    sentences, predictions = corpus.inputs(request), []
    model.review_features(sentences)
    for field, labeller in model.outputs[: max(wanted) + 1]:
        predictions.append(predict(labeller, sentences))
        sentences = sentences.with_column(field.name, predictions[-1].tags)
    first, *others = ((field, predictions[i]) for i, field in wanted.items())
    for i, field in wanted.items():
        output = model.outputs[i]
        has_tags = notation in ("tags", "chunks") and output.labeller.kind != "lemmas"
        if has_tags and isinstance(output.tagger, SupervisedTagger):
            _require_tag_set(corpus, field, output.tagger.tags, predictions[i].tags, "--column")
    return Trial(corpus, *first, notation, tuple(others))


def _gold_fields(model: Model, column: str | None) -> dict[int, Field]:
    """For the outputs that are to be scored, by number, where their gold values are."""
    own = [output.field for output in model.outputs]
    # Induced word classes are held against parts of speech.
    is_own = column is None and model.outputs[0].notation != "classes"
    named = own if is_own else list(label_fields(column))
    meant = [_output_meant(field, own) for field in named]
    numbers = [number for number in meant if number is not None]
    if len(own) > 1 and column is not None and len(numbers) == len(named):
        named = [f if f.number > 0 else own[i] for i, f in zip(numbers, named, strict=True)]
        if len(named) == len(own) and all(field.name.isdecimal() for field in named):
            numbers = list(range(len(own)))  # numbers only tell where the columns have moved
    elif len(named) == len(own):
        numbers = list(range(len(own)))
    else:
        choices = ",".join(f.name if f.name.isdecimal() else f.conllu for f in own)
        raise UsageError(f"the model fills {choices}; with --column, name some of those")
    names = [field.name for field in model.features]
    return {
        i: field._replace(name=f"gold {field.name}") if field.name in names else field
        for i, field in zip(numbers, named, strict=True)
    }


def _output_meant(field: Field, own: list[Field]) -> int | None:
    """A number means what it did in training, and not CoNLL-U's field of that number."""
    if field.name.isdecimal():
        return next((i for i, one in enumerate(own) if one.number == field.number), None)
    return next((i for i, one in enumerate(own) if one.conllu == field.conllu), None)


def try_file(
    tagged: PathLike,
    paths: Sequence[PathLike],
    *,
    column: str | None = None,
    tagged_column: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Trial:
    """Take the answers from a tagged file. With no gold files, it also holds the gold column."""
    fields = label_fields(column)
    places = [field._replace(number=i - len(fields)) for i, field in enumerate(fields)]
    if tagged_column is not None:
        places = list(label_fields(tagged_column))
    if len(places) != len(fields):
        raise UsageError("--column and --tagged-column must name as many columns")
    found = tuple(place._replace(name=f"answer {i + 1}") for i, place in enumerate(places))
    if not paths:
        if len(fields) == 1 and fields[0].number == -1:
            fields = (fields[0]._replace(number=-2),)
        corpus = answers = read_tagged([tagged], Request(format, encoding, fields + found))
        if corpus.format == "conllu" and fields[0].conllu == found[0].conllu:
            raise UsageError(f"name the gold files to score {tagged} against")
    else:
        corpus, answers = _gold_and_answers(paths, tagged, Request(format, encoding, fields), found)
        if tagged_column is None:
            _refuse_copies(corpus, answers, fields)
    check_spans(corpus, fields)
    for field, place in zip(fields, found, strict=True):
        tags = answers.sentences.columns[place.name]
        if not tags.types.size and corpus.sentences.columns[field.name].types.size:
            message = f"the {field.name} column is blank; name another with --column"
            raise DataError(message, answers.sources[0])
        _require_tag_set(corpus, field, tags.types, tags, "--column and --tagged-column")
    predictions = (Prediction(answers.sentences.columns[place.name]) for place in found)
    first, *others = zip(fields, predictions, strict=True)
    return Trial(corpus, *first, "tags", tuple(others))


def _gold_and_answers(
    paths: Sequence[PathLike], tagged: PathLike, request: Request, found: tuple[Field, ...]
) -> tuple[Corpus, Corpus]:
    """Of CoNLL-U both also hold each field of `_CONTENT`, as the column `all FIELD`."""

    def read(files: Sequence[PathLike], labels: tuple[Field, ...], format: str | None) -> Corpus:
        return read_labelled(files, Request(format, request.encoding, labels, extras=extras))

    extras = tuple(Field(f"all {name}", 0, name) for name in _CONTENT)
    gold = read(paths, request.labels, request.format)
    answers = read([tagged], found, "letters" if gold.format == "letters" else request.format)
    _require_same_words(gold, answers)
    return gold, answers


def _require_tag_set(
    gold: Corpus, field: Field, tag_set: Symbols, answers: Column, options: str
) -> None:
    """A score near nought would only say that the wrong columns were compared."""
    names, tags = tag_set.tolist(), gold.sentences.columns[field.name]
    found = foreign_tag(tags, set(names))
    # Two tag sets may share a few names. Then most tags on each side are new to the other,
    # whereas a poor tagger of the same tag set gives tags that the gold has.
    if not found and foreign_tag(answers, set(tags.types.tolist()), 0.5, fewest_tokens=200):
        found = foreign_tag(tags, set(names), 0.5, fewest_tokens=200)
    if found and gold.format != "letters":  # whose scoring knows better what to say
        raise DataError(
            f"expected gold tags such as {names[0]!r}, found ones such as {found!r}; "
            f"say where the tags are with {options}",
            gold.sources[0],
        )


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
    for token in np.flatnonzero(expected[:n_shared] != found[:n_shared])[:1].tolist():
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
