"""Let a labeller see the cells that the user has filled, and keep those whatever it answers.

In a sum such as upos+feats, a given value may have empty parts, which the answer completes.
"""

import numpy as np

from mbtag.base.arrays import I64, Array, Flags
from mbtag.base.cells import join_columns
from mbtag.base.given import given_values, overlaid
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols, distinct
from mbtag.corpus.batches import without
from mbtag.corpus.formats.conllu.fields import parts_of
from mbtag.corpus.request import Field
from mbtag.tagging.allowed import with_choices
from mbtag.tagging.bio import Scheme, neighbours_of


def listed_name(name: str) -> str:
    """The column with a lexicon's choices for another, as `tagging/allowed.py` takes them."""
    return f"listed\t{name}"


def bound(sentences: Sentences, field: Field, tags: Symbols | None, scheme: Scheme) -> Sentences:
    """The sentences as the labeller of one column gets them. `tags` is its tag set, if any."""
    choices = sentences.columns.get(listed_name(field.name))
    if (given := given_values(sentences, field.name)) is not None:
        given = given.normalized()
        if "+" in field.conllu and tags is not None:
            given = Column(given.ids, _completions(field.conllu, given.types, tags))
        elif scheme != "none" and tags is not None:
            given = _with_neighbours(given, sentences.offsets, tags, scheme)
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


def _with_neighbours(given: Column, offsets: I64, tags: Symbols, scheme: Scheme) -> Column:
    """A given tag inside a span binds the blanks beside it to the tags that keep the span whole."""
    before, after = neighbours_of(given.types, tags, scheme)
    following, preceding = np.roll(given.ids, -1), np.roll(given.ids, 1)
    following[offsets[1:] - 1] = preceding[offsets[:-1]] = MISSING
    pairs, ids = np.unique(np.stack([following, preceding], axis=1), axis=0, return_inverse=True)

    def both(next_tag: int, last_tag: int) -> str | None:
        sides = [(before, next_tag), (after, last_tag)]
        lists = [text.split("\t") for side, i in sides if i != MISSING and (text := side.at(i))]
        return "\t".join(tag for tag in lists[0] if tag in lists[-1]) if lists else None

    choices = Column.of(both(*pair) for pair in pairs.tolist())
    return overlaid(Column(choices.ids[ids.ravel()], choices.types), given)


def _completions(place: str, values: Symbols, tags: Symbols) -> Symbols:
    """For each value of a sum, the tags that agree with its filled parts."""
    names, parts = np.array(tags.tolist(), object), _part_table(place, tags)
    agreeing = (((parts == row) | (row == "")).all(axis=1) for row in _part_table(place, values))
    return Symbols.of("\t".join(names[agrees]) for agrees in agreeing)


def _part_table(place: str, values: Symbols) -> Array:
    """[value, part]"""
    each = Column(np.arange(values.size, dtype=np.int32), values)
    return np.array([part.types.tolist() for _, part in parts_of(place, each)], str).T
