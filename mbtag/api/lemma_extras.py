"""What a model can say of its lemmas: how likely each is, its rivals, and whether it exists."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import Flags
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.request import Field
from mbtag.models import Model, Output
from mbtag.tagging.protocol import Ranking
from mbtag.tasks.given import is_given


class LemmaFacts(NamedTuple):
    ranking: Ranking  # the lemma that was given comes first
    lemmas: Symbols  # what its ids stand for
    exists: Flags  # [token] whether the corpus, a lexicon or the user has that lemma


def lemma_output(model: Model) -> Output | None:
    """The output of lemmas, if it knows which exist."""
    return next((output for output in model.outputs if _lists_in(output.labeller)), None)


def lemma_facts(
    output: Output, sentences: Sentences, labels: Sequence[tuple[Field, Column]]
) -> LemmaFacts:
    """`labels` are the model's final answers. A lemma that the user decided on is certain."""
    labeller: Any = output.labeller
    for field, column in labels:
        sentences = sentences.with_column(field.name, column)
    final = sentences.columns[output.field.name]
    if labeller.kind == "lemmas":
        found = labeller.shortlists(output.input(sentences))
        names = found.spellings
        ranking = Ranking(found.lemmas[found.rows], found.probabilities[found.rows])
    else:
        (ids, names), probabilities = labeller.choose(output.input(sentences))
        ranking = Ranking(ids[:, np.newaxis].copy(), probabilities[:, np.newaxis].copy())
    ids, lemmas = Column.concatenate([Column(ranking.tags.ravel(), names), final])
    ranked, chosen = np.split(ids, [ranking.tags.size])
    ranking = ranking._replace(tags=ranked.reshape(ranking.tags.shape))
    is_certain = is_given(sentences, output.field) | (chosen != ranking.tags[:, 0])
    ranking.tags[is_certain], ranking.probabilities[is_certain] = MISSING, 0
    ranking.tags[is_certain, 0], ranking.probabilities[is_certain, 0] = chosen[is_certain], 1
    exists = has_lemmas(output, lemmas)[chosen] | is_certain
    return LemmaFacts(ranking=ranking, lemmas=lemmas, exists=exists)


def has_lemmas(output: Output, lemmas: Symbols) -> Flags:
    return np.logical_or.reduce([known.has(lemmas) for known in _lists_in(output.labeller)])


def _lists_in(labeller: Any) -> list[Any]:
    if labeller.kind == "adapted-chooser":
        return _lists_in(labeller.own) + _lists_in(labeller.base.labeller)
    return [labeller.lemma_list] if getattr(labeller, "lemma_list", None) else []
