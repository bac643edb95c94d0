"""What a task must do, and which task a column belongs to."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, Flags
from mbtag.base.errors import DataError, require
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.request import Field
from mbtag.corpus.tag_columns import foreign_tag
from mbtag.tasks import TASKS

# Tagging imports this module, and should not wait for what only training and scoring need.
if TYPE_CHECKING:
    from mbtag.corpus.lists.word_lists import Entries
    from mbtag.corpus.reading import Corpus
    from mbtag.features.vocabulary import WordList
    from mbtag.metrics.scores import Prediction
    from mbtag.metrics.tags import Verdicts
    from mbtag.tagging.encoder.recipe import EncoderSetup
    from mbtag.tagging.protocol import Silver
    from mbtag.tagging.recipes import Recipe
    from mbtag.tagging.spelling.respeller import Spelling


class TrainingData(NamedTuple):
    """What a task learns from."""

    corpus: "Corpus"  # for the file and line of a token
    fields: tuple[Field, ...]  # the columns to fill, as the model will name them
    gold: tuple[Column, ...]  # their values
    sentences: Sentences  # with the features, and the gold values of the earlier columns
    as_tagged: Sentences  # the same, with the model's own answers in the earlier columns
    earlier: tuple[Field, ...]
    recipe: "Recipe"  # as the user chose it
    settings: Mapping[str, Any]  # the user's changes to the recipe that is trained in the end
    word_lists: Mapping[str, "WordList"]
    as_mbt: bool  # count every copy of a sentence, and make no reminders
    silver: "Silver | None" = None  # what a teacher gave for the first of the fields
    encoder: "EncoderSetup | None" = None
    lexicon: "Entries | None" = None  # the user's, with any lemmas
    spelling: "Callable[[], Spelling] | None" = None  # learns it once for all columns
    features: tuple[Field, ...] = ()


class Learnt(NamedTuple):
    labeller: Labeller
    n_repeats: int = 0  # the sentences that were left out as copies


@dataclass(frozen=True)
class JointLabeller:
    """The base of a labeller that fills several columns: those of `TrainingData.fields`."""

    # The name of its confidence, where that of the model's first column is written too.
    confidence_key: ClassVar[str] = "JointConfidence"

    fields: tuple[Field, ...]

    def label_all(self, sentences: Sentences) -> Sequence[Column]:
        """A column for each field. Safe on several threads, and blind to how text is batched."""
        raise NotImplementedError

    def choose_all(self, sentences: Sentences) -> tuple[Sequence[Column], F32 | None]:
        """`label_all`, and if it can tell, the probability that all a token's values are right."""
        return self.label_all(sentences), None

    def knows(self, words: Column) -> Flags | None:
        """If it can tell, whether each token's word is in the training corpus."""
        return None

    def label(self, sentences: Sentences) -> Column:
        return self.label_all(sentences)[0]

    def check(self) -> None:
        require(self.fields and all(field.conllu for field in self.fields), "columns")


def label_columns(labeller: Labeller, sentences: Sentences) -> Sequence[Column]:
    """Every column that a labeller fills."""
    if isinstance(labeller, JointLabeller):
        return labeller.label_all(sentences)
    return [labeller.label(sentences)]


class Task:
    """A task has no state, and must define `learn` alone. Its labeller does the decoding."""

    # What messages call its labels, tokens and sentences, and a file in its own format.
    label_noun = "tags"
    token_noun = "tokens"
    sentence_noun = "sentences"
    input_noun = "text"

    has_tag_set = False  # whether its labels are the tags of its tagger
    # The fields of CoNLL-U that it reads, where filled, if it is learnt alone and none are named.
    default_features: tuple[str, ...] = ()

    def check_gold(self, corpus: "Corpus", fields: Sequence[Field]) -> None:
        """Refuse a corpus whose labels cannot be learnt or scored."""

    def place(self, field: Field, values: Column, others: Collection[Field]) -> Field:
        """A numbered column with a place in CoNLL-U too, which `others` have not taken."""
        return field

    def learn(self, data: TrainingData) -> Learnt:
        """The labeller is a `JointLabeller` if the task fills several columns."""
        raise NotImplementedError

    def for_words(self, model: Any) -> Labeller:
        """For a task with a format of its own: what applies a model to words in other formats."""
        raise NotImplementedError

    def predict(self, labeller: Labeller, sentences: Sentences) -> list["Prediction"]:
        """The answers for each column, to be scored."""
        from mbtag.metrics.scores import Prediction, map_batches, predict

        if not isinstance(labeller, JointLabeller):
            return [predict(labeller, sentences)]
        columns, shares = zip(*map_batches(labeller.choose_all, sentences), strict=True)
        confidence = None if shares[0] is None else np.concatenate(shares)
        known = labeller.knows(sentences.words)
        return [
            Prediction(Column.concatenate(parts), known, confidence)
            for parts in zip(*columns, strict=True)
        ]

    def check_answers(
        self, corpus: "Corpus", field: Field, tag_set: Symbols, answers: Column, options: str
    ) -> None:
        """Refuse answers from another tag set than the gold. `options` would correct that.

        A score near nought would only say that the wrong columns were compared.
        """
        names, gold = tag_set.tolist(), corpus.sentences.columns[field.name]
        found = foreign_tag(gold, set(names))
        # Two tag sets may share a few names. Then most tags on each side are new to the other,
        # whereas a poor tagger of the same tag set gives tags that the gold has.
        if not found and foreign_tag(answers, set(gold.types.tolist()), 0.5, 200):
            found = foreign_tag(gold, set(names), 0.5, 200)
        if found:
            raise DataError(
                f"expected gold tags such as {names[0]!r}, found ones such as {found!r}; "
                f"say where the tags are with {options}",
                corpus.sources[0],
            )

    def score(self, corpus: "Corpus", field: Field, prediction: "Prediction") -> dict[str, Any]:
        """The scores of one column."""
        from mbtag.metrics.scores import score

        return score(corpus.sentences.columns[field.name], prediction, corpus.sentences.offsets)

    def score_jointly(
        self, corpus: "Corpus", fields: Sequence[Field], answers: Mapping[str, Column]
    ) -> dict[str, Any]:
        """The scores that need all its `fields`. `answers` has every scored column, by name."""
        return {}

    def judge(
        self, corpus: "Corpus", fields: Sequence[Field], answers: Mapping[str, Column]
    ) -> dict[str, "Verdicts"]:
        """For each of its measures that is a share of tokens, which are right; main one first."""
        from mbtag.metrics.tags import Aligned, Verdicts

        gold = corpus.sentences.columns
        return {
            "accuracy": Verdicts.of([Aligned.of(gold[f.name], answers[f.name]) for f in fields])
        }


class Step(NamedTuple):
    """A task, and the columns that it fills in one go."""

    task: Task
    fields: tuple[Field, ...]


def steps_for(fields: Sequence[Field], format: str) -> list[Step]:
    """The columns of a corpus in that format, divided among tasks, in the order of learning."""
    if task := task_of_format(format):
        return [Step(task, (field,)) for field in fields]
    left, steps = list(fields), []
    for name, entry in TASKS.items():
        while taken := _fields_for(entry.columns, left, format):
            steps.append(Step(task_named(name), taken))
            left = [field for field in left if field not in taken]
    return [*(Step(task_named("tags"), (field,)) for field in left), *steps]


def _fields_for(columns: Sequence[str], fields: Sequence[Field], format: str) -> tuple[Field, ...]:
    """The field for each column, or none if one is lacking."""
    names = [field.conllu if format == "conllu" else field.name for field in fields]
    if not set(columns) <= set(names):
        return ()
    return tuple(fields[names.index(column)] for column in columns)


def task_of(field: Field, format: str) -> Task:
    """The task of a column that is taken on its own."""
    return steps_for([field], format)[0].task


def task_of_format(format: str | None) -> Task | None:
    """The task whose own format this is, if any."""
    for name, entry in TASKS.items():
        if format and entry.format == format:
            return task_named(name)
    return None


def task_named(name: str) -> Task:
    return import_class(TASKS[name].task)()


def import_class(place: str) -> type:
    """The class at `module:Class`."""
    module, name = place.split(":")
    return getattr(import_module(module), name)
