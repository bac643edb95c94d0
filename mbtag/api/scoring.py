"""Score a model, or another tagger's output, against gold files."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.symbols import Column
from mbtag.base.version import __version__
from mbtag.corpus.reading import Corpus, read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.evaluation.scores import Prediction, predict, score
from mbtag.evaluation.spans import are_chunk_tags
from mbtag.evaluation.tags import Aligned
from mbtag.models import Model
from mbtag.tagging.tagger import Tagger


class Trial(NamedTuple):
    """A gold corpus, and someone's answers for it."""

    corpus: Corpus
    field: Field
    prediction: Prediction
    induced: bool = False  # the answers are classes with names of their own

    @property
    def gold(self) -> Column:
        return self.corpus.sentences.columns[self.field.name]

    def report(self, model: str = "-") -> dict[str, Any]:
        """The scores, signed with `model` and all else that they depend on."""
        if self.induced:
            from mbtag.evaluation.clusters import score_clusters

            scores = score_clusters(self.gold, self.prediction.tags)
        else:
            scores = score(self.gold, self.prediction, self.corpus.sentences.offsets)
        number = self.field.number if self.field.number > 0 else "last"
        column = self.field.conllu if self.corpus.format == "conllu" else number
        spans = "|spans:conlleval" if "span_f1" in scores else ""
        return scores | {"signature": f"model:{model}|column:{column}{spans}|mbtag:{__version__}"}


def try_model(
    model: Model,
    paths: Sequence[PathLike],
    *,
    column: str | None = None,
    features: Sequence[str] = (),
    format: str | None = None,
    encoding: str | None = None,
) -> Trial:
    """Tag the gold files. The gold column is the one that the model learnt, unless named."""
    supervised = isinstance(model.labeller, Tagger)
    field = model.outputs[0].field if supervised and column is None else Field.named(column)
    field = field._replace(name="gold")
    request = model.request(format, encoding, features)._replace(labels=(field,))
    corpus = read_tagged(paths, request)
    prediction = predict(model.labeller, corpus.inputs(request))
    induced = not supervised and not are_chunk_tags(prediction.tags)
    return Trial(corpus, field, prediction, induced)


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
    field, answer = Field.named(column), Field.named(tagged_column)._replace(name="answer")
    if tagged_column is None:
        answer = answer._replace(conllu=field.conllu)
    if not paths:
        field = field if column else field._replace(number=-2)
        corpus = answers = read_tagged([tagged], Request(format, encoding, (field, answer)))
        if corpus.format == "conllu" and field.conllu == answer.conllu:
            raise UsageError(f"name the gold files to score {tagged} against")
    else:
        corpus = read_tagged(paths, Request(format, encoding, (field,)))
        answers = read_tagged([tagged], Request(format, encoding, (answer,)))
        _require_same_words(corpus, answers)
    return Trial(corpus, field, Prediction(answers.sentences.columns["answer"]))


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
