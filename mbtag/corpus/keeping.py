"""Under `tag --keep`: which columns of a table are the model's, and how their blanks are filled."""

from collections.abc import Iterator, Sequence, Set

import numpy as np

from mbtag.base.arrays import I64x2
from mbtag.base.cells import constant, either, filled
from mbtag.base.given import overlaid
from mbtag.base.notations import UNIVERSAL_TAGS
from mbtag.base.splice import Edit
from mbtag.base.symbols import MISSING, Column
from mbtag.corpus.batches import without
from mbtag.corpus.request import Field, Request

BLANKS = ("", "_")


def without_blanks(cells: Column) -> Column:
    for blank in BLANKS:
        cells = without(cells, blank)
    return cells


def likely_tags(request: Request) -> Set[str]:
    """The model's tags and, if they are universal ones, those that its corpus lacked."""
    tags = set(request.known_tags)
    return UNIVERSAL_TAGS if tags and tags <= UNIVERSAL_TAGS else tags


def kept_places(rows: list[list[str]], request: Request) -> list[int]:
    """Where the model's columns are, from 0, by the first rows. Some may be past the last column.

    They stand side by side, from the last column that has the model's tags, or else at the end.
    """
    width, n_kept = max(map(len, rows), default=1), len(request.kept)
    columns = [[row[i] if i < len(row) else "" for row in rows] for i in range(width)]
    lowest = 1 + len(request.features)
    numbered = [field.number - 1 for field in request.kept]
    if n_kept > 1 and all(lowest <= place < width for place in numbered):
        return numbered
    with_tags = [i for i in range(lowest, width) if _has_tags(columns[i], request)]
    with_blanks = [i for i in range(lowest, width) if not set(BLANKS).isdisjoint(columns[i])]
    at_end = max(width - n_kept, lowest)
    if numbered[0] in with_tags:
        first = numbered[0]
    elif with_tags:
        # A later column of the model may share tags with the first, as XPOS does with UPOS.
        first = max((i for i in with_tags if i <= at_end), default=with_tags[0])
    elif not request.known_tags or any(i >= at_end for i in with_blanks):
        first = at_end
    else:
        first = max(width, lowest)
    return list(range(first, first + n_kept))


def features_before(place: int, request: Request) -> tuple[Field, ...]:
    """The features, with those that count from the end now counted back from this column."""
    return tuple(
        field._replace(number=place + field.number + 1) if field.number < 0 else field
        for field in request.features
    )


def _has_tags(cells: list[str], request: Request) -> bool:
    values = [cell for cell in cells if cell not in BLANKS]
    tags = likely_tags(request)
    return 2 * sum(value in tags for value in values) > len(values)


def filling(
    starts: I64x2, ends: I64x2, place: int, old: Column, new: Column, separator: str
) -> Iterator[Edit]:
    """Put `new` in the cells of a column where `old` is MISSING, and leave the others' bytes."""
    is_blank = old.ids == MISSING
    is_absent = starts[place] == ends[place - 1]  # the line ends before this cell's separator
    first = np.where(is_blank, starts[place], ends[place])
    yield Edit(first, first, either(is_absent, "", separator))
    ids, types = filled(new)
    texts = Column(np.where(is_blank, ids, np.int32(MISSING)), types)
    yield Edit(first, ends[place], overlaid(constant("", len(ids)), texts))


def in_file_order(places: Sequence[int]) -> list[int]:
    """The numbers of the kept columns, from left to right."""
    return sorted(range(len(places)), key=places.__getitem__)
