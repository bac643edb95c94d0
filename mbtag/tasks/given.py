"""Let a labeller see the cells that the user has filled, and keep those whatever it answers.

In a sum such as upos+feats, a given value may have empty parts, which the answer completes.
"""

import numpy as np

from mbtag.base.arrays import Array, Flags
from mbtag.base.cells import join_columns
from mbtag.base.given import given_values, overlaid
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols, distinct
from mbtag.corpus.batches import without
from mbtag.corpus.formats.conllu import parts_of
from mbtag.corpus.request import Field
from mbtag.tagging.allowed import with_choices


def listed_name(name: str) -> str:
    """The column with a lexicon's choices for another, as `tagging/allowed.py` takes them."""
    return f"listed\t{name}"


def bound(sentences: Sentences, field: Field, tags: Symbols | None) -> Sentences:
    """The sentences as the labeller of one column gets them. `tags` is its tag set, if any."""
    choices = sentences.columns.get(listed_name(field.name))
    if (given := given_values(sentences, field.name)) is not None:
        given = given.normalized()
        if "+" in field.conllu and tags is not None:
            given = Column(given.ids, _completions(field.conllu, given.types, tags))
        choices = given if choices is None else overlaid(choices, given)
    return sentences if choices is None else with_choices(sentences, choices)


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


def is_given(sentences: Sentences, field: Field) -> Flags:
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


def _part_table(place: str, values: Symbols) -> Array:
    """[value, part]"""
    each = Column(np.arange(values.size, dtype=np.int32), values)
    return np.array([part.types.tolist() for _, part in parts_of(place, each)], str).T
