"""Let a labeller see the cells that the user has filled, and keep those whatever it answers.

In a sum such as upos+feats, a given value may have empty parts, which the answer completes.
"""

import numpy as np

from mbtag.base.cells import join_columns
from mbtag.base.given import given_values, overlaid
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols, distinct
from mbtag.corpus.batches import without
from mbtag.corpus.formats.conllu import parts_of
from mbtag.corpus.request import Field
from mbtag.tagging.allowed import with_choices


def bound(sentences: Sentences, field: Field, tags: Symbols | None) -> Sentences:
    """The sentences as the labeller of one column gets them. `tags` is its tag set, if any."""
    given = given_values(sentences, field.name)
    if given is None:
        return sentences
    given = given.normalized()
    if "+" in field.conllu and tags is not None:
        given = Column(given.ids, _completions(field.conllu, given.types, tags))
    return with_choices(sentences, given)


def kept(answers: Column, sentences: Sentences, field: Field) -> Column:
    """The answers where the user gave nothing."""
    given = given_values(sentences, field.name)
    if given is None:
        return answers
    if "+" not in field.conllu:
        return overlaid(answers, given)
    pairs = zip(parts_of(field.conllu, answers), parts_of(field.conllu, given), strict=True)
    parts = [overlaid(own, without(over.retyped(over.types), "")) for (_, own), (_, over) in pairs]
    return distinct(join_columns([("+" if i else "", part) for i, part in enumerate(parts)]).types)


def is_given(sentences: Sentences, field: Field) -> np.ndarray:
    """For each token, whether its whole value is given."""
    given = given_values(sentences, field.name)
    if given is None:
        return np.zeros(sentences.n_tokens, bool)
    whole = given.ids != MISSING
    for _, part in parts_of(field.conllu, given):
        whole &= part.mapped(np.diff(part.types.offsets).astype(np.int32)) > 0
    return whole


def _completions(place: str, values: Symbols, tags: Symbols) -> Symbols:
    """For each value of a sum, the tags that agree with its filled parts."""
    names, parts = np.array(tags.tolist(), object), _part_table(place, tags)
    agreeing = (((parts == row) | (row == "")).all(axis=1) for row in _part_table(place, values))
    return Symbols.of("\t".join(names[agrees]) for agrees in agreeing)


def _part_table(place: str, values: Symbols) -> np.ndarray:
    """[value, part]"""
    each = Column(np.arange(values.size, dtype=np.int32), values)
    return np.array([part.types.tolist() for _, part in parts_of(place, each)], str).T
