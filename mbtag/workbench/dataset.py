"""A tagged corpus, read once for the many training runs of an experiment."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.api.arguments import Columns, column_names
from mbtag.api.evaluate import predict_columns
from mbtag.api.train import fit
from mbtag.api.word_lists import Resources
from mbtag.base.arrays import I64
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.progress import notify
from mbtag.base.repeats import without_repeats
from mbtag.base.symbols import Column
from mbtag.corpus.reading import Corpus, CorpusInput
from mbtag.corpus.request import Field, Request
from mbtag.metrics.crossvalidation import Split
from mbtag.metrics.scores import Prediction
from mbtag.tagging.encoder.recipe import EncoderSetup
from mbtag.tagging.protocol import HeldOut
from mbtag.tagging.recipes import Recipe
from mbtag.tasks.cascade import filled_steps
from mbtag.tasks.columns import one_label_field, one_task_fields, read_for_training
from mbtag.tasks.scoring import Evaluation
from mbtag.tasks.tags import TagTask
from mbtag.tasks.task import task_of
from mbtag.workbench.copies import Copies


class Dataset(NamedTuple):
    corpus: Corpus
    request: Request
    evidence: Resources
    copies: Copies | None = None  # the sentences that `read` left out

    @staticmethod
    def read(
        paths: CorpusInput,
        *,
        column: Columns = None,
        features: Columns = None,
        lexicon: Sequence[PathLike] = (),
        clusters: Sequence[PathLike] = (),
        encoder: PathLike | None = None,
        joint: bool = False,
        **reading: Any,
    ) -> "Dataset":
        """The options are those of `mbtag train`. Copies of a sentence are left out.

        `joint` allows the several columns of a task such as parsing.
        """
        names = column_names(column)
        labels = one_task_fields(names) if joint else (one_label_field(names),)
        request = Request.of(**reading)._replace(
            labels=labels, features=tuple(map(Field.named, column_names(features)))
        )
        if len({field.name for field in request.fields}) < len(request.fields):
            raise UsageError("--column and --features name a column twice")
        corpus, request = read_for_training(paths, request)
        steps = filled_steps(corpus, request)
        request = request._replace(labels=tuple(field for step in steps for field in step.fields))
        dataset = Dataset(
            corpus, request, Resources(lexicon, clusters).for_steps(steps, corpus, request)
        )
        dataset = dataset._replace(
            evidence=dataset.evidence._replace(encoder=EncoderSetup.of(encoder))
        )
        kept = without_repeats(dataset.corpus.sentences)
        if n_copies := dataset.corpus.sentences.n_sentences - len(kept):
            notify(f"sentences left out as copies of earlier ones: {n_copies:,}")
            return dataset.take(kept)._replace(copies=Copies(corpus, kept))
        return dataset

    @property
    def field(self) -> Field:
        return self.request.labels[0]

    @property
    def gold(self) -> Column:
        return self.corpus.sentences.columns[self.field.name]

    @property
    def offsets(self) -> I64:
        return self.corpus.sentences.offsets

    @property
    def task(self) -> TagTask:
        task = task_of(self.field, self.corpus.format)
        if not isinstance(task, TagTask):
            raise UsageError(f"this needs a column that is learnt as tags, not {self.field.name}")
        return task

    def suited(self, recipe: Recipe) -> Recipe:
        return self.task.recipe(recipe)

    def as_learnt(self) -> "Dataset":
        """With the tags that a tagger learns, which for lemmas are edit scripts."""
        tags, decoder = self.task.encode(self.corpus.sentences.words, self.gold)
        if decoder is None:
            return self
        field = Field("script", self.field.number, "Script")
        sentences = self.corpus.sentences.with_column(field.name, tags)
        request = self.request._replace(labels=(field,))
        return Dataset(self.corpus._replace(sentences=sentences), request, self.evidence)

    def take(self, sentences: I64) -> "Dataset":
        """Some sentences, by rising numbers. Their tokens keep their files and lines."""
        corpus, tokens = self.corpus, self.corpus.sentences.tokens_of(sentences)
        part = corpus._replace(
            sentences=corpus.sentences.take(sentences),
            lines=corpus.lines[tokens],
            offsets=np.searchsorted(tokens, corpus.offsets),
        )
        return self._replace(corpus=part, copies=None)

    def predict(self, recipe: Recipe, split: Split) -> Prediction:
        """Train on one part of a split, and tag the other."""
        return self.predict_all(recipe, split)[0]

    def predict_all(self, recipe: Recipe, split: Split) -> list[Prediction]:
        """`predict`, for each of the request's labels."""
        model = fit(self.take(split.train).corpus, self.request, recipe, self.evidence)
        if len(model.fields) < len(self.request.labels):
            message = "a column is blank in all but one fold; leave it out of --column"
            raise DataError(message, self.corpus.sources[0])
        inputs = self.take(split.test).corpus.inputs(self.request)
        return predict_columns(model, inputs, len(model.fields))

    def evaluation(self, predictions: Sequence[Prediction]) -> Evaluation:
        first, *others = zip(self.request.labels, predictions, strict=True)
        return Evaluation(self.corpus, *first, others=tuple(others), features=self.request.features)

    def held_out(self, recipe: Recipe, n_best: int) -> HeldOut:
        """One training run, which tags each token by the counts of other sentences on its way."""
        self.task.check_tags(self.gold, self.corpus)
        sentences = self.corpus.inputs(self.request)
        word_lists = self.evidence.word_lists(sentences, self.gold, self.request.encoding)
        if self.evidence.encoder:
            recipe = self.evidence.encoder.added_to(recipe)
        return recipe.held_out(sentences, self.gold, list(sentences.columns), word_lists, n_best)
