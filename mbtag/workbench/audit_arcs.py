"""Find the doubtful arcs of a treebank: those that a parser would draw otherwise, unseen."""

from collections import Counter
from typing import Any

import numpy as np

from mbtag.base.arrays import I32, owners_of
from mbtag.base.errors import UsageError
from mbtag.base.symbols import Column
from mbtag.metrics.scores import Prediction
from mbtag.metrics.tags import Aligned
from mbtag.parsing.trees import NO_HEAD, column_of, heads_of
from mbtag.tasks.dependencies.task import held_out_trees
from mbtag.workbench.concordance import Quote
from mbtag.workbench.copies import with_copies
from mbtag.workbench.dataset import Dataset


class ArcFindings:
    """It answers as `audit.Findings` does. An arc is written as `nsubj of “sleeps” (3)`."""

    def __init__(self, dataset: Dataset) -> None:
        if [field.conllu for field in dataset.request.labels] != ["head", "deprel"]:
            raise UsageError(
                "audit one task at a time, such as --column upos or --column head,deprel"
            )
        self._copies = dataset.copies
        corpus, (head, relation) = dataset.corpus, dataset.request.labels
        sentences, features = corpus.sentences, dataset.request.features
        found = held_out_trees(corpus, (head, relation), features, dataset.evidence.encoder)
        self._corpus, self._confidence = corpus, found.confidence
        self._present = heads_of(sentences.columns[head.name], sentences.offsets)
        self._proposed = found.heads
        relations = Aligned.of(sentences.columns[relation.name], found.relations)
        self._relations = [Column(ids, relations.tags).tolist() for ids in relations[:2]]
        self._words = sentences.words.tolist()
        self._starts = sentences.offsets[owners_of(sentences.offsets)]

        differs = (self._present != self._proposed) | relations.wrong
        tokens = np.flatnonzero(differs & (self._present != NO_HEAD))
        tags = sentences.columns[features[0].name] if features else sentences.words
        present = _kinds(tags.ids, self._present, relations.gold)
        proposed, counts = _kinds(tags.ids, self._proposed, relations.predicted), Counter(present)
        self._n_present = np.array([counts[kind] - 1 for kind in present])
        self._n_proposed = np.array([counts[kind] for kind in proposed])
        self._n_proposed -= [one == other for one, other in zip(present, proposed, strict=True)]
        # An arc is doubtful if the parser is sure of another, and the corpus has few of its kind.
        self._scores = -np.log(1.01 - found.confidence) - 0.5 * np.log1p(self._n_present)
        self.tokens = tokens[np.argsort(-self._scores[tokens], kind="stable")]

        answers = column_of(found.heads, sentences.offsets), found.relations
        self.evaluation = dataset.evaluation(
            [Prediction(c, None, found.confidence) for c in answers]
        )

    def rows(self, top: int | None = None) -> list[dict[str, Any]]:
        """The likeliest errors, each followed by any copies of its sentence."""
        return with_copies(self._rows(top), self.tokens[:top], self._copies)

    def _rows(self, top: int | None) -> list[dict[str, Any]]:
        rows = []
        for token in self.tokens[:top].tolist():
            present = self._arc(token, self._present, self._relations[0], "present")
            proposed = self._arc(token, self._proposed, self._relations[1], "proposed")
            facts = {
                "confidence": round(float(self._confidence[token]), 4),
                "score": round(float(self._scores[token]), 2),
                "evidence": self._evidence(token) | {"precedent": None},
            }
            rows.append(Quote.of(self._corpus, token).as_row() | present | proposed | facts)
        return rows

    def notes(self) -> list[str]:
        """The proposal for every suspect, and the evidence."""
        line = "{present} -> {proposed}. "
        return [line.format(**row) + in_words(row["evidence"]) for row in self._rows(None)]

    def _evidence(self, token: int) -> dict[str, int]:
        return {
            "arcs_like_present": int(self._n_present[token]),
            "arcs_like_proposed": int(self._n_proposed[token]),
        }

    def _arc(self, token: int, heads: I32, relations: list[str], side: str) -> dict[str, Any]:
        head, relation = int(heads[token]), relations[token]
        number = 0 if head == len(heads) else head - int(self._starts[token]) + 1
        text = f"{relation} of “{self._words[head]}” ({number})" if number else relation
        return {side: text, f"{side}_head": number, f"{side}_relation": relation}


def in_words(evidence: dict[str, Any]) -> str:
    return (
        "Other arcs with the same two tags, direction and relation: "
        "as proposed {arcs_like_proposed:,}×, as at present {arcs_like_present:,}×."
    ).format(**evidence)


def _kinds(tags: I32, heads: I32, relations: I32) -> list[tuple[int, ...]]:
    """For each token: its tag, its head's tag, the side of its head, and its relation."""
    parts = tags, np.append(tags, -1)[heads], heads > np.arange(len(heads)), relations
    return list(zip(*(part.tolist() for part in parts), strict=True))
