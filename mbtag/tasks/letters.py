"""Word lists, whose tokens are letters and whose sentences are words: hyphens, sounds, morphs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import I64
from mbtag.base.errors import DataError, UsageError
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.batches import without
from mbtag.corpus.letter_labels import (
    JOIN,
    are_cuts,
    folded,
    is_cut_label,
    spell,
    split,
    writable_cuts,
)
from mbtag.corpus.reading import Corpus
from mbtag.corpus.request import Field
from mbtag.metrics.boundaries import BoundaryScore
from mbtag.metrics.scores import Prediction
from mbtag.metrics.tags import Aligned, per_sentence
from mbtag.tagging.recipes import Recipe, built_in
from mbtag.tasks.recipes import in_place_of_default
from mbtag.tasks.tags import TagTask

_SEVEN_LETTERS = "wwwFWwww"


class LetterTask(TagTask):
    """The reader has already encoded each word's answer as a tag for each letter."""

    token_noun = "letters"
    sentence_noun = "words"
    input_noun = "a list of words"

    def recipe(self, chosen: Recipe) -> Recipe:
        if chosen in (built_in("igtree"), built_in("mbt")):
            return replace(chosen, known=_SEVEN_LETTERS, frequent_words=0)  # type: ignore[type-var]
        return in_place_of_default(chosen, "letters")

    def check_gold(self, corpus: Corpus, fields: Sequence[Field]) -> None:
        """Symbols for letters may well look like tags that mark spans."""

    def check_tags(self, tags: Column, corpus: Corpus) -> None:
        super().check_tags(tags, corpus)
        if len(set(map(is_cut_label, tags.types.tolist()))) > 1:
            raise DataError(
                "some lists mark cuts and others give a symbol for each letter; train on one kind",
                corpus.sources[-1],
            )

    def place(self, field: Field, values: Column, others: Collection[Field]) -> Field:
        return field._replace(conllu=f"Letters{len(others) or ''}")

    def for_words(self, model: Any) -> Labeller:
        return WholeWords(model)

    def check_answers(
        self, corpus: Corpus, field: Field, tag_set: Symbols, answers: Column, options: str
    ) -> None:
        """`score` knows better what to say."""

    def score(self, corpus: Corpus, field: Field, prediction: Prediction) -> dict[str, Any]:
        """The scores of any tagger, led by those for letters, whole words and cuts."""
        letters = corpus.sentences
        gold = letters.columns[field.name]
        by_cuts = are_cuts(gold.types.tolist())
        if by_cuts != are_cuts(prediction.tags.types.tolist()):
            kinds = {False: "a symbol for each letter", True: "words with cuts"}
            raise DataError(
                f"the gold answers are {kinds[by_cuts]}, but those to be scored are "
                f"{kinds[not by_cuts]}; check the files and --column"
            )
        if by_cuts:
            prediction = prediction._replace(tags=writable_cuts(letters, prediction.tags))
        scores = super().score(corpus, field, prediction)
        report = {
            "words": scores["sentences"],
            "letter_accuracy": scores["accuracy"],
            "word_accuracy": scores["sentence_accuracy"],
        }
        if by_cuts:
            report |= _score_cuts(Aligned.of(gold, prediction.tags), letters.offsets).summary()
        return report | scores


def _score_cuts(aligned: Aligned, offsets: I64) -> BoundaryScore:
    """Any mark is a cut, so a list with spaces can be held against a model with hyphens."""
    is_cut = np.array([name != JOIN for name in aligned.tags.tolist()])
    gold, found = is_cut[aligned.gold], is_cut[aligned.predicted]
    exact = per_sentence(gold != found, offsets) == 0
    return BoundaryScore(
        n_words=len(exact),
        n_exact=int(exact.sum()),
        n_gold=int(gold.sum()),
        n_predicted=int(found.sum()),
        n_correct=int((gold & found).sum()),
    )


@dataclass(frozen=True)
class WholeWords:
    """Labels each word with its answer, such as `hy-phen`, from a model of letters. Not stored."""

    kind: ClassVar[str] = "letters"

    model: Any  # a `Model`, with the answer in its last column

    def label(self, sentences: Sentences) -> Column:
        if self.model.features:
            raise UsageError("this model reads further columns of letters, so it needs a word list")

        def answers(words: Symbols) -> Symbols:
            letters = split(words)
            return spell(letters, self.model.label(folded(letters))[-1][1]).types

        return without(sentences.words, "").map_types(answers)

    def describe(self) -> dict[str, Any]:
        return self.model.describe()

    def describe_word(self, word: str) -> dict[str, Any]:
        return {"word": word, "answer": self.label(Sentences.of([[word]])).tolist()[0]}

    def check(self) -> None:
        self.model.check()
