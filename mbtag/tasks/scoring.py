"""Score the answers for a gold corpus, each column by its task."""

from collections.abc import Collection
from typing import Any, NamedTuple

from mbtag.base.notations import Notation
from mbtag.base.symbols import Column
from mbtag.base.version import __version__
from mbtag.corpus.reading import Corpus
from mbtag.corpus.request import Field
from mbtag.metrics.features import per_feature
from mbtag.metrics.scores import Prediction
from mbtag.metrics.tags import Aligned, Verdicts, accuracies
from mbtag.metrics.ud import ud_scores
from mbtag.tasks.task import Step, steps_for, task_of


class Evaluation(NamedTuple):
    """A gold corpus and the predictions for it, of a model or from a tagged file."""

    corpus: Corpus
    field: Field
    prediction: Prediction
    notation: Notation = "tags"  # of the answers
    others: tuple[tuple[Field, Prediction], ...] = ()  # for the further columns of a model
    checksum: str = "-"  # of the model
    features: tuple[Field, ...] = ()  # the gold columns that the model read

    @property
    def gold(self) -> Column:
        return self.corpus.sentences.columns[self.field.name]

    @property
    def induced(self) -> bool:
        """Whether the answers cannot simply be compared with the gold labels."""
        return self.notation not in ("tags", "chunks")

    @property
    def columns(self) -> list[tuple[Field, Prediction]]:
        return [(self.field, self.prediction), *self.others]

    def main_steps(self) -> list[Step]:
        """The first task, and those that fill several columns, since they bring their measures."""
        first, *later = steps_for([field for field, _ in self.columns], self.corpus.format)
        return [first, *(step for step in later if len(step.fields) > 1)]

    def verdicts(self) -> dict[str, Verdicts]:
        """By the measures of `main_steps`."""
        answers = {field.name: prediction.tags for field, prediction in self.columns}
        return {
            name: own
            for task, fields in self.main_steps()
            for name, own in task.judge(self.corpus, fields, answers).items()
        }

    def only(self, fields: Collection[Field]) -> "Evaluation":
        (field, prediction), *others = (one for one in self.columns if one[0] in fields)
        return self._replace(field=field, prediction=prediction, others=tuple(others))

    def report(self, model: str | None = None) -> dict[str, Any]:
        """The scores, signed with all that they depend on. `model` stands for the checksum."""
        columns = self.columns
        if self.others:
            scores = self._scores_together(columns)
        elif self.induced:
            from mbtag.metrics.induced import score_induced

            scores = score_induced(self.notation, self.corpus, self.gold, self.prediction.tags)
        else:
            scores = self._scores(self.field, self.prediction)
        if features := self._scores_by_feature():
            scores["per_feature"] = features
        if self.corpus.format == "conllu" and not self.induced:
            gold = self.corpus.sentences.columns
            pairs = {field.conllu: (gold[field.name], found.tags) for field, found in columns}
            # What a model only reads is copied to its output, and so is right.
            copied = {field.conllu: (gold[field.name],) * 2 for field in self.features}
            offsets = (self.corpus.sentences.offsets,) * 2
            official = ud_scores(copied | pairs, offsets)
            for name in ud_scores(copied, offsets):
                del official[name]
            if official:
                scores["ud_scores"] = official
        places = ",".join(self._place(field) for field, _ in columns)
        spans = "|spans:conlleval" if "span_f1" in scores else ""
        signature = f"model:{model or self.checksum}|column:{places}{spans}|mbtag:{__version__}"
        return scores | {"signature": signature}

    def _place(self, field: Field) -> str:
        if self.corpus.format == "conllu":
            return field.conllu
        return str(field.number) if field.number > 0 else field.heading or "last"

    def _scores(self, field: Field, prediction: Prediction) -> dict[str, Any]:
        return task_of(field, self.corpus.format).score(self.corpus, field, prediction)

    def _scores_by_feature(self) -> list[dict[str, Any]]:
        gold = self.corpus.sentences.columns
        return [
            row
            for field, prediction in self.columns
            if task_of(field, self.corpus.format).has_tag_set and not self.induced
            for row in per_feature(Aligned.of(gold[field.name], prediction.tags))
        ]

    def _scores_together(self, columns: list[tuple[Field, Prediction]]) -> dict[str, Any]:
        """A token is right if all its columns are. The tasks' and the columns' scores follow."""
        sentences = self.corpus.sentences
        answers = {field.name: prediction.tags for field, prediction in columns}
        aligned = [Aligned.of(sentences.columns[name], tags) for name, tags in answers.items()]
        scores = accuracies(aligned, self.prediction.known, sentences.offsets)
        for task, fields in steps_for([field for field, _ in columns], self.corpus.format):
            scores |= task.score_jointly(self.corpus, fields, answers)
        scores["columns"] = {
            self._place(field): {
                name: value
                for name, value in self._scores(field, prediction).items()
                if name == "tokens" or name.endswith(("accuracy", "f1"))
            }
            for field, prediction in columns
        }
        return scores
