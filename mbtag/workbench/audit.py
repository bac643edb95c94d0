"""Find the likely annotation errors in a corpus."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array
from mbtag.base.errors import DataError, UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index
from mbtag.corpus.reading import CorpusInput, input_files
from mbtag.metrics.scores import Prediction
from mbtag.tagging.protocol import Ranking
from mbtag.tagging.recipes import Recipe
from mbtag.tasks.recipes import choose_recipe
from mbtag.tasks.scoring import Evaluation
from mbtag.workbench import audit_arcs
from mbtag.workbench.audit_arcs import ArcFindings
from mbtag.workbench.concordance import Quote, visible
from mbtag.workbench.copies import places_of, with_copies
from mbtag.workbench.dataset import Dataset
from mbtag.workbench.differences import differing, shared
from mbtag.workbench.lemma_reports import by_lemma
from mbtag.workbench.outputs import check_outputs, write_file

NO_TOKEN = -1

_RIVALS = 8  # a present tag that ranks lower counts as having no chance


def audit(
    corpus: CorpusInput, recipe: str | None, *, page: str | None = None, **reading: Any
) -> "Findings | ArcFindings":
    """What `mbtag audit` does. `reading` has the keywords of `Dataset.read`."""
    check_outputs({"report": page}, input_files(corpus), recipe, reading)
    chosen = choose_recipe(recipe)
    dataset = Dataset.read(corpus, joint=True, **reading)
    if len(dataset.request.labels) == 1:
        findings: Findings | ArcFindings = Findings(dataset, chosen)
    else:
        findings = ArcFindings(dataset)
    if page:
        from mbtag.workbench.pages import audit_page

        write_file(page, audit_page(findings, input_files(corpus)))
    return findings


class Findings:
    """The tokens of a corpus that a tagger would tag otherwise, had it not seen them."""

    def __init__(self, dataset: Dataset, recipe: Recipe) -> None:
        self._copies = dataset.copies
        recipe, labelled, dataset = dataset.suited(recipe), dataset, dataset.as_learnt()
        if not recipe.ranks_held_out:
            raise UsageError("audit needs a forest recipe; leave out --recipe")
        if dataset.corpus.sentences.n_sentences < 2 and dataset.corpus.sentences.n_tokens < 1000:
            message = "one sentence has nothing to be checked against; give more of the corpus"
            raise DataError(message, dataset.corpus.sources[0])
        self._corpus = dataset.corpus
        self._names, held_out = dataset.held_out(recipe, _RIVALS)
        answers = Column(held_out.tags[:, 0].copy(), self._names)
        self._noun = "tag" if labelled is dataset else "lemma"
        if labelled is not dataset:
            words = dataset.corpus.sentences.words
            held_out, answers = by_lemma(words, labelled.gold, self._names, held_out)
        self._tags = dataset.gold.mapped(Index.of(self._names).find(dataset.gold.types))
        self._disagreements = _Disagreements(dataset.corpus.sentences, self._tags, held_out)
        self.suspects = self._disagreements.suspects()
        self.tokens = self.suspects.tokens
        prediction = Prediction(answers, None, held_out.probabilities[:, 0])
        self.evaluation = Evaluation(labelled.corpus, labelled.field, prediction)

    def rows(self, top: int | None = None) -> list[dict[str, Any]]:
        """The likeliest errors, each with what the rest of the corpus says.

        The copies of an error follow it with `is_copy`, and do not count toward `top`.
        """
        return with_copies(self._rows(top), self.tokens[:top], self._copies)

    def _rows(self, top: int | None) -> list[dict[str, Any]]:
        tokens, proposed, confidence, _, scores = (array[:top] for array in self.suspects)
        (present, wanted), evidence = self._labels(tokens), self._evidence(top)
        precedents = self._disagreements.precedents(tokens, proposed).tolist()
        return [
            Quote.of(self._corpus, token).as_row()
            | {
                "present": present[i],
                "proposed": wanted[i],
                "confidence": round(float(confidence[i]), 4),
                "score": round(float(scores[i]), 2),
                "evidence": evidence[i] | {"precedent": self._quote(precedents[i])},
            }
            for i, token in enumerate(tokens.tolist())
        ]

    def _labels(self, tokens: I64) -> tuple[list[str], list[str]]:
        """The present and the proposed ones."""
        present, proposed = self.evaluation.gold, self.evaluation.prediction.tags
        return present.take(tokens).tolist(), proposed.take(tokens).tolist()

    def notes(self) -> list[str]:
        """The evidence on every suspect, in words."""
        notes = list(map(_in_words, self._evidence(None)))
        for i, pair in enumerate(zip(*self._labels(self.tokens), strict=True)):
            if shared(*pair):
                notes[i] = "Only {} would become {}. ".format(*differing(*pair)) + notes[i]
        for i, token in enumerate(self.suspects.tokens.tolist()):
            if places := [f"{file}:{line}" for file, line in places_of(token, self._copies)]:
                notes[i] += f" The same sentence is at {', '.join(places)}."
        return notes

    def _evidence(self, top: int | None) -> list[dict[str, Any]]:
        tokens, proposed, _, probability, _ = (array[:top] for array in self.suspects)
        of_word, between = self._disagreements.of_word, self._disagreements.between_same_tags
        columns = {
            "word_elsewhere": of_word.total(tokens),
            "word_as_present": of_word.count(tokens, self._tags[tokens]),
            "word_as_proposed": of_word.count(tokens, proposed),
            "between_same_tags_as_present": between.count(tokens, self._tags[tokens]),
            "between_same_tags_as_proposed": between.count(tokens, proposed),
            "present_probability": np.round(probability.astype(float), 4),
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        kind = {} if self._noun == "tag" else {"label": self._noun}
        return [dict(zip(columns, row, strict=True)) | kind for row in rows]

    def _quote(self, token: int) -> dict[str, Any] | None:
        return None if token == NO_TOKEN else Quote.of(self._corpus, token, 5).as_row()


def as_text(row: dict[str, Any]) -> str:
    heading = "{file}:{line}: {word}: {present} -> {proposed} ({confidence:.0%})"
    if "label" not in row["evidence"]:
        present, proposed = differing(row["present"], row["proposed"])
        row = row | {"present": present, "proposed": proposed}
    if row["is_copy"]:
        return visible(heading.format(**row) + ", in a copy of that sentence")
    lines = [heading.format(**row), f"    {row['context']}", f"    {_in_words(row['evidence'])}"]
    if precedent := row["evidence"]["precedent"]:
        lines.append("    Compare {file}:{line}: {context}".format(**precedent))
    return "\n".join(map(visible, lines))


def _in_words(evidence: dict[str, Any]) -> str:
    """The evidence of a row, in two sentences."""
    if "arcs_like_present" in evidence:
        return audit_arcs.in_words(evidence)
    word = "The word occurs nowhere else."
    if evidence["word_elsewhere"]:
        word = (
            "Elsewhere this word has the proposed {label} {word_as_proposed:,}× "
            "and the present one {word_as_present:,}×."
        )
    between = (
        "Between these neighbours' tags: proposed {between_same_tags_as_proposed:,}×, "
        "present {between_same_tags_as_present:,}×."
    )
    if "label" in evidence:  # the neighbours' edit scripts would mean nothing to a reader
        return word.format(**evidence)
    return f"{word} {between}".format(label="tag", **evidence)


class Suspects(NamedTuple):
    """By suspect, likeliest error first."""

    tokens: I64
    proposed: I32
    confidence: F32  # the held-out probability of the proposed tag
    present_probability: F32
    scores: F32


class Occurrences:
    """Finds the tokens that have the same key as a given one, and a given tag."""

    def __init__(self, keys: Array, tags: I32, n_tags: int) -> None:
        self._tags, self._n_tags = tags, n_tags
        self._bases = keys.astype(np.int64) * (n_tags + 1) + 1
        self._order = np.argsort(self._bases + tags, kind="stable")
        self._sorted = (self._bases + tags)[self._order]

    def count(self, tokens: I64, tags: I32) -> I64:
        """How many there are besides the token itself."""
        first, end = self._range(tokens, tags)
        return end - first - (self._tags[tokens] == tags)

    def total(self, tokens: I64) -> I64:
        """The same for any tag."""
        first, end = (self._sorted.searchsorted(self._bases[tokens] + n) for n in (0, self._n_tags))
        return end - first - 1

    def first(self, tokens: I64, tags: I32) -> I64:
        first, end = self._range(tokens, tags)
        return np.where(first < end, self._order[np.minimum(first, end - 1)], NO_TOKEN)

    def _range(self, tokens: I64, tags: I32) -> tuple[I64, I64]:
        keys = self._bases[tokens] + tags
        return self._sorted.searchsorted(keys), self._sorted.searchsorted(keys, side="right")


class _Disagreements:
    """`held_out` ranks each token's tags by a tagger that has not seen its sentence."""

    def __init__(self, sentences: Sentences, tags: I32, held_out: Ranking) -> None:
        self._offsets, self._tags, self._held_out = sentences.offsets, tags, held_out
        self._words = sentences.words.normalized().ids
        self._tags_around = self._around(tags)
        self.of_word = self._by(self._words)

    def suspects(self) -> Suspects:
        """The score is a logistic regression's, fitted on errors planted in three treebanks.

        A third of those were any tag, a third a common tag, and a third another tag of the word.
        """
        ranked, probabilities = self._held_out
        tokens = np.flatnonzero((self._tags != MISSING) & (ranked[:, 0] != self._tags))
        tags, confidence = self._tags[tokens], probabilities[tokens, 0]
        present = (probabilities[tokens] * (ranked[tokens] == tags[:, np.newaxis])).sum(axis=1)
        prior = (np.bincount(self._tags + 1)[tags + 1] - 0.5) / np.sum(self._tags != MISSING)

        def share(among: Occurrences, smoothing: int) -> Array:
            found = among.count(tokens, tags) + smoothing * prior
            return found / (among.total(tokens) + smoothing)

        # The tagger saw only its own guesses at the neighbours' tags, and not the annotator's.
        fit = sum(np.log(share(self._by(t), 5) / prior) for t in self._tags_around)
        scores = (
            -0.75 * np.log(present + 0.001)
            - 0.8 * np.log(1.01 - confidence)
            - 0.1 * np.log(share(self.of_word, 1))
            - 0.3 * fit
            + 0.4 * np.log(prior)
            + 0.2 * np.log1p(self.of_word.total(tokens))
        )
        order = np.argsort(-scores, kind="stable")
        return Suspects(
            tokens=tokens[order],
            proposed=ranked[tokens[order], 0],
            confidence=confidence[order],
            present_probability=present[order],
            scores=scores[order],
        )

    @cached_property
    def between_same_tags(self) -> Occurrences:
        return self._by(_paired(*self._tags_around))

    def precedents(self, tokens: I64, tags: I32) -> I64:
        """Where each token's word has that tag, next to the same words if possible."""
        found = self.of_word.first(tokens, tags)
        left, right = (_paired(self._words, other) for other in self._around(self._words))
        for keys in (right, left, _paired(left, right)):
            closer = self._by(keys).first(tokens, tags)
            found = np.where(closer == NO_TOKEN, found, closer)
        return found

    def _by(self, keys: Array) -> Occurrences:
        return Occurrences(keys, self._tags, int(self._tags.max()) + 1)

    def _around(self, values: I32) -> tuple[I32, I32]:
        """The values before and after each token, from 1. Outside its sentence is 0."""
        before, after = np.roll(values + 2, 1), np.roll(values + 2, -1)
        before[self._offsets[:-1]] = after[self._offsets[1:] - 1] = 0
        return before, after


def _paired(first: Array, second: Array) -> I64:
    """A small number for each distinct pair."""
    keys = first.astype(np.int64) * (int(second.max()) + 1) + second
    return np.unique(keys, return_inverse=True)[1]
