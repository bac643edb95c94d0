"""Find the likely annotation errors in a corpus."""

from typing import Any

import numpy as np

from mbtag.api.evaluate import Trial
from mbtag.base.errors import DataError, UsageError
from mbtag.base.symbols import Column, Index
from mbtag.metrics.scores import Prediction
from mbtag.tagging.forest.recipe import ForestRecipe
from mbtag.tagging.recipes import Recipe
from mbtag.workbench.concordance import Quote
from mbtag.workbench.dataset import Dataset
from mbtag.workbench.suspects import NO_TOKEN, Audit

_RIVALS = 8  # a present tag that ranks lower counts as having no chance


class Findings:
    """The tokens of a corpus that a forest would tag otherwise, had it not seen them."""

    def __init__(self, study: Dataset, recipe: Recipe) -> None:
        recipe, study = study.suited(recipe), study.as_learnt()
        if not isinstance(recipe, ForestRecipe):
            raise UsageError("audit needs a forest recipe; leave out --recipe")
        if study.corpus.sentences.n_sentences < 2 and study.corpus.sentences.n_tokens < 1000:
            message = "one sentence has nothing to be checked against; give more of the corpus"
            raise DataError(message, study.corpus.sources[0])
        training = study.jackknife(recipe)
        self._corpus, self._names = study.corpus, training.tagger.tags
        held_out = training.held_out(_RIVALS)
        self._tags = study.gold.mapped(Index.of(self._names).find(study.gold.types))
        self._audit = Audit(study.corpus.sentences, self._tags, held_out)
        self.suspects = self._audit.suspects()
        answers = Column(held_out.tags[:, 0].copy(), self._names)
        prediction = Prediction(answers, None, held_out.probabilities[:, 0])
        self.trial = Trial(study.corpus, study.field, prediction)

    def rows(self, top: int | None = None) -> list[dict[str, Any]]:
        """The likeliest errors, each with what the rest of the corpus says."""
        tokens, proposed, confidence, _, scores = (array[:top] for array in self.suspects)
        present, names, evidence = self._tags[tokens], self._names.tolist(), self._evidence(top)
        precedents = self._audit.precedents(tokens, proposed).tolist()
        return [
            Quote.of(self._corpus, token).as_row()
            | {
                "present": names[present[i]],
                "proposed": names[proposed[i]],
                "confidence": round(float(confidence[i]), 4),
                "score": round(float(scores[i]), 2),
                "evidence": evidence[i] | {"precedent": self._quote(precedents[i])},
            }
            for i, token in enumerate(tokens.tolist())
        ]

    def notes(self) -> list[str]:
        """The evidence on every suspect, in words."""
        return list(map(in_words, self._evidence(None)))

    def _evidence(self, top: int | None) -> list[dict[str, Any]]:
        tokens, proposed, _, probability, _ = (array[:top] for array in self.suspects)
        of_word, between = self._audit.of_word, self._audit.between_same_tags
        columns = {
            "word_elsewhere": of_word.total(tokens),
            "word_as_present": of_word.count(tokens, self._tags[tokens]),
            "word_as_proposed": of_word.count(tokens, proposed),
            "between_same_tags_as_present": between.count(tokens, self._tags[tokens]),
            "between_same_tags_as_proposed": between.count(tokens, proposed),
            "present_probability": np.round(probability.astype(float), 4),
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def _quote(self, token: int) -> dict[str, Any] | None:
        return None if token == NO_TOKEN else Quote.of(self._corpus, token, 5).as_row()


def in_words(evidence: dict[str, Any]) -> str:
    """The evidence of a row, in two sentences."""
    word = "The word occurs nowhere else."
    if evidence["word_elsewhere"]:
        word = (
            "Elsewhere this word has the proposed tag {word_as_proposed:,}× "
            "and the present one {word_as_present:,}×."
        )
    between = (
        "Between these neighbours' tags: proposed {between_same_tags_as_proposed:,}×, "
        "present {between_same_tags_as_present:,}×."
    )
    return f"{word} {between}".format(**evidence)
