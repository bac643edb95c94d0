"""What a model file holds: labellers, the columns they fill and the columns they read."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import numpy as np

from mbtag.base import container
from mbtag.base.arrays import F32, U8
from mbtag.base.errors import DataError, ModelError, UsageError, require
from mbtag.base.files import PathLike
from mbtag.base.notations import Notation, are_chunk_tags
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.request import Field, Request
from mbtag.corpus.spacing import Tokeniser
from mbtag.corpus.tag_columns import closed_tag_set, foreign_tag
from mbtag.discovery import PROCEDURES
from mbtag.tagging import FAMILIES
from mbtag.tagging.protocol import SupervisedTagger
from mbtag.tasks import TASKS
from mbtag.tasks.given import bound, kept
from mbtag.tasks.task import (
    JointLabeller,
    Task,
    import_class,
    label_columns,
    task_named,
    task_of_format,
)

if TYPE_CHECKING:
    from mbtag.tasks.binding import BindingLexicon


class Stored(Protocol):
    """Whatever a file may hold: a `Model`, or a classifier for tables."""

    def describe(self) -> dict[str, Any]: ...


class Output(NamedTuple):
    """A labeller, and the column that it fills or the first of several."""

    field: Field
    labeller: Labeller

    @property
    def fields(self) -> tuple[Field, ...]:
        return self.labeller.fields if isinstance(self.labeller, JointLabeller) else (self.field,)

    @property
    def task(self) -> Task:
        """The one that the labeller's kind stands for. Other labellers give plain tags."""
        kind = getattr(self.labeller, "own", self.labeller).kind  # that is, before any adapting
        return task_named(kind if kind in TASKS else "tags")

    @property
    def tagger(self) -> Any:
        """What ranks the tags, inside any wrapper that chooses among them."""
        return getattr(self.labeller, "tagger", self.labeller)

    @property
    def tag_set(self) -> Symbols | None:
        return getattr(self.labeller, "tags", getattr(self.tagger, "tags", None))

    @property
    def notation(self) -> Notation:
        labeller = self.labeller
        if labeller.kind in PROCEDURES:
            return PROCEDURES[labeller.kind].notation
        if isinstance(labeller, SupervisedTagger) and are_chunk_tags(labeller.tags):
            return "chunks"
        return "tags"

    def input(self, sentences: Sentences) -> Sentences:
        """With the tags to which the user has bound the tokens, if any."""
        return bound(sentences, self.field, self.tag_set, getattr(self.tagger, "scheme", "none"))

    def check(self) -> None:
        require(self.field.conllu, "column")


@dataclass(frozen=True)
class Model:
    kind: ClassVar[str] = "model"

    outputs: tuple[Output, ...]  # applied in order; each may read the columns of those before it
    features: tuple[Field, ...] = ()  # the input columns that they read
    format: str = ""  # of the training corpus
    training: dict[str, int] = field(default_factory=dict)  # counts, such as "tokens"
    tokeniser: U8 | None = None  # for raw text; packed, so that other input never waits for it
    # Each feature's values in training, or none if its set is open. Older files lack this.
    tag_sets: dict[str, Symbols] = field(default_factory=dict)

    @staticmethod
    def of(labeller: Labeller, **training: int) -> "Model":
        """A discovered model, whose column is named after its kind."""
        output = Output(Field(labeller.kind, -1, labeller.kind.capitalize()), labeller)
        return Model((output,), training=training)

    @property
    def labeller(self) -> Labeller:
        """The first, and most often the only one."""
        return self.outputs[0].labeller

    @property
    def fields(self) -> list[Field]:
        """All the columns that it fills, in the order of `label`."""
        return [field for output in self.outputs for field in output.fields]

    @property
    def is_supervised(self) -> bool:
        return self.labeller.kind not in PROCEDURES

    def suited_to(self, format: str | None) -> "Model":
        """The model for text in that format. In any but its own, one of letters labels words."""
        task = task_of_format(self.format)
        if task is None or format in (None, self.format):
            return self
        outputs = (
            Output(output.field, task.for_words(replace(self, outputs=self.outputs[: i + 1])))
            for i, output in enumerate(self.outputs)
        )
        return replace(self, outputs=tuple(outputs), format="")

    def label(
        self,
        sentences: Sentences,
        first: Column | None = None,
        lexicon: "BindingLexicon | None" = None,
        confidences: dict[str, F32] | None = None,
    ) -> list[tuple[Field, Column]]:
        """Each column that the model fills. Give the `first` if it is known already.

        Labellers of several columns put their confidence into `confidences`, under their own key.
        """
        self.review_features(sentences)
        sentences = lexicon.listing(sentences) if lexicon else sentences
        labels: list[tuple[Field, Column]] = []
        for output in self.outputs:
            if first is not None and not labels and len(output.fields) == 1:
                columns: Sequence[Column] = [first]
            elif confidences is not None and isinstance(output.labeller, JointLabeller):
                columns, confidence = output.labeller.choose_all(output.input(sentences))
                if confidence is not None:
                    confidences[output.labeller.confidence_key] = confidence
            else:
                columns = label_columns(output.labeller, output.input(sentences))
            for place, column in zip(output.fields, columns, strict=True):
                if lexicon:
                    column = lexicon.corrected(column, place.name, sentences)
                column = kept(column, sentences, place)
                labels.append((place, column))
                sentences = sentences.with_column(place.name, column)
        return labels

    def review_features(self, sentences: Sentences) -> None:
        """Refuse a feature whose tags are of another set than in training."""
        for name, _, place, _ in self.features:
            if self.format == "conllu" and any(task.columns == (place,) for task in TASKS.values()):
                continue  # a column with a task of its own, such as lemmas, has no tag set
            values = sentences.columns[name].normalized()
            known = self._known_values(name, values, sentences.words)
            # A few tokens are proof only if none of their tags is known.
            found = known and (
                foreign_tag(values, known, fewest_shared=0.25)
                or foreign_tag(values, known, fewest_tokens=5)
            )
            if found:
                raise DataError(
                    f"the model never saw values such as {found!r} in its feature {name}; give it "
                    "the tag set that it was trained with, or say where that is with --features"
                )

    def _known_values(self, name: str, values: Column, words: Column) -> set[str]:
        """What a feature's values are held against: nothing, if new ones are to be expected."""
        if name in self.tag_sets:
            return set(self.tag_sets[name].tolist())
        # An older model has only the strings of all its columns together.
        vocabulary = getattr(self.outputs[0].tagger, "vocabulary", None)
        if vocabulary is None or not closed_tag_set(values, words).size:
            return set()
        seen = np.flatnonzero(vocabulary.index.find(values.types) != MISSING)
        return {"", *values.types.take(seen).tolist()}

    def request(
        self,
        format: str | None = None,
        encoding: str | None = None,
        features: Sequence[str] = (),
        **options: Any,
    ) -> Request:
        """How to read text for this model. `features` says where its features are, if moved."""
        if features and len(features) != len(self.features):
            raise UsageError(
                f"the model reads {len(self.features)} further columns, "
                f"and --features names {len(features)}"
            )
        moved = zip(self.features, features, strict=False)
        fields = tuple(Field.named(new)._replace(name=old.name) for old, new in moved)
        first = self.outputs[0]
        tags = first.tag_set.tolist() if first.tag_set and self.is_supervised else ()
        return Request.of(self._format_to_read(format), encoding, **options)._replace(
            features=fields or self.features,
            known_tags=frozenset(tags),
            tokeniser=self.load_tokeniser,
        )

    def _format_to_read(self, asked: str | None) -> str | None:
        """A format that belongs to a task is read by all models of that task, and no others."""
        if task := task_of_format(self.format):
            if asked not in (None, self.format):
                raise UsageError(f"this model reads {task.input_noun}; leave out --format")
            return self.format
        if self.is_supervised and (task := task_of_format(asked)):
            raise UsageError(
                f"this model tags words; to tag {task.token_noun}, train with --format {asked}"
            )
        return asked

    def load_tokeniser(self) -> Tokeniser | None:
        """None if the corpus did not show its spacing. A method, so that a request can defer it."""
        return self._unpacked_tokeniser

    @cached_property
    def _unpacked_tokeniser(self) -> Tokeniser | None:
        from mbtag.tasks.tokenising.tokeniser import LearntTokeniser

        return None if self.tokeniser is None else LearntTokeniser.unpacked(self.tokeniser)

    def describe(self) -> dict[str, Any]:
        facts: dict[str, Any] = {
            "features": [field.name for field in self.features],
            "training": self.training,
        }
        if self.tokeniser is not None:
            facts["tokeniser"] = "learnt"
        outputs = [
            {
                "kind": output.labeller.kind,
                "column": ",".join(field.name for field in output.fields),
                **output.labeller.describe(),
            }
            for output in self.outputs
        ]
        if len(outputs) == 1:
            # The first two keys are named only to put them first.
            return {"kind": None, "column": None, **facts, **outputs[0]}
        return facts | {output["column"]: output for output in outputs}

    def describe_word(self, word: str) -> dict[str, Any]:
        word = unicodedata.normalize("NFC", word)
        model = self.suited_to("text")
        if len(self.outputs) == 1:
            return model.labeller.describe_word(word)
        return {field.name: labeller.describe_word(word) for field, labeller in model.outputs}

    def save(self, path: PathLike) -> None:
        container.save(self, path)

    def check(self) -> None:
        require(self.outputs, "model")


def stored_kinds() -> dict[str, str]:
    """Where the class for each `kind` in a file is. Only those in use are imported.

    A family of taggers, a task or a discovery procedure gets here by its row in its own table.
    """
    return {
        "model": "mbtag.models:Model",
        "classifier": "mbtag.tables.model:TableModel",
        "adapted": "mbtag.tagging.adapted.labeller:AdaptedTagger",
        "adapted-chooser": "mbtag.tagging.adapted.labeller:AdaptedChooser",
        "consistent": "mbtag.tagging.consistent:ConsistentTagger",
        "encoder": "mbtag.tagging.encoder.tagger:EncoderTagger",
        **{kind: f"mbtag.tagging.{kind}.tagger:{kind.title()}Tagger" for kind in FAMILIES},
        **{kind: entry.labeller for kind, entry in TASKS.items() if entry.labeller},
        **{kind: f"mbtag.discovery.{kind}:LABELLER" for kind in PROCEDURES},
    }


def class_of_kind(kind: str) -> type:
    kinds = stored_kinds()
    require(kind in kinds, f"kind of model {kind!r}, perhaps from a newer mbtag")
    return import_class(kinds[kind])


def is_model(path: PathLike) -> bool:
    """A pipe is taken for none, since it cannot be read twice."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(len(container.MAGIC)) == container.MAGIC


def load_stored(path: PathLike) -> Any:
    """A model or a classifier."""
    schema: Any = Stored
    return container.load(schema, path, class_of_kind)


def load_model(path: PathLike) -> Model:
    stored = load_stored(path)
    if not isinstance(stored, Model):
        message = "this is a classifier for tables, not a tagger; apply it with `mbtag classify`"
        raise ModelError(message, str(path))
    return stored


def checksum_of(path: PathLike) -> str:
    """What tells one model file from another, for the signature of a report."""
    if not Path(path).is_file():
        return "piped"
    with Path(path).open("rb") as file:
        file.seek(-4, os.SEEK_END)
        return file.read().hex()
