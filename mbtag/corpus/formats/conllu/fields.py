"""Which field of CoNLL-U a column goes in, sums such as `upos+feats`, and items of MISC."""

from collections.abc import Iterator, Sequence

import numpy as np

from mbtag.base.cells import (
    filled,
)
from mbtag.base.errors import UsageError
from mbtag.base.notations import UNIVERSAL_TAGS, are_chunk_tags
from mbtag.base.splice import join_to_strings
from mbtag.base.symbols import MISSING, Column, Symbols, distinct
from mbtag.corpus.batches import (
    Additions,
    without,
)
from mbtag.corpus.request import CONLLU_FIELDS

ESCAPES = {"\\": "\\", "|": "p", " ": "s"}  # as in UD's SpacesAfter


def likely_place(values: Symbols) -> str:
    """For a column from another format. It follows from the values alone, so that all agree."""
    if UNIVERSAL_TAGS.issuperset({*values.tolist()} - {"_"}):
        return "upos"
    return "Chunk" if are_chunk_tags(values) else "xpos"


def sum_of(parts: Sequence[Column]) -> Column:
    """The values joined by `+`. A sum with a MISSING part is MISSING."""
    if len(parts) == 1:
        return parts[0]
    sums = distinct(join_to_strings([("+" if i else "", part) for i, part in enumerate(parts)]))
    sums.ids[np.any([part.ids == MISSING for part in parts], axis=0)] = MISSING
    return sums.take(slice(None))


def given_sum(columns: Sequence[Column]) -> Column:
    """Here `_` is a blank in FEATS too. In a sum of fields, a blank one is an empty part."""
    parts = [without(column, "_") for column in columns]
    if len(parts) == 1:
        return parts[0]
    pieces = [("+" if i else "", filled(part, "")) for i, part in enumerate(parts)]
    return without(distinct(join_to_strings(pieces)), "+" * (len(parts) - 1))


def by_place(additions: Additions) -> dict[str, Column]:
    """The values for each field, and for each key in MISC."""
    parts = dict(part for field, values in additions for part in parts_of(field.conllu, values))
    if "misc" in parts and parts.keys() - set(CONLLU_FIELDS):
        raise UsageError("this model fills MISC, so nothing more can be put there")
    return parts


def parts_of(place: str, values: Column) -> Iterator[tuple[str, Column]]:
    """A column for a sum of fields, as a column for each."""
    names = place.split("+")
    if len(names) == 1:
        yield place, values
        return
    # Only XPOS and lemmas can hold a plus sign themselves.
    free = next((i for i, name in enumerate(names) if name in ("xpos", "lemma")), len(names) - 1)
    rows = []
    for tag in values.types.tolist():
        *before, rest = tag.split("+", free)
        rows.append([*before, *rest.rsplit("+", len(names) - free - 1), *"_" * len(names)])
    for i, name in enumerate(names):
        yield name, Column(values.ids, Symbols.of(row[i] for row in rows))


def misc_items(values: dict[str, Column]) -> Iterator[tuple[str, Column]]:
    """For each key, what stands before its value, and the values as MISC holds them."""
    for i, (key, column) in enumerate(values.items()):
        yield f"|{key}=" if i else f"{key}=", Column(column.ids, _escaped(column.types))


def _escaped(strings: Symbols) -> Symbols:
    letters = np.zeros(256, np.uint8)
    letters[list(map(ord, ESCAPES))] = list(map(ord, ESCAPES.values()))
    places = np.flatnonzero(letters[strings.data])
    data = strings.data.copy()
    data[places] = letters[data[places]]
    offsets = strings.offsets + np.searchsorted(places, strings.offsets)
    return Symbols(np.insert(data, places, ord("\\")), offsets)
