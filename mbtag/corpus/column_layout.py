"""What the first rows of a file of columns tell: its quoting, its header, or a misfit."""

import re
from collections.abc import Collection
from itertools import pairwise

from mbtag.base.notations import UNIVERSAL_TAGS
from mbtag.corpus.delimited import words_of
from mbtag.corpus.request import Request
from mbtag.corpus.sample import look_like_tags

Rows = list[list[str]]  # of cells, all as wide

_WORD_HEADING = re.compile(r"(?i)words?|tokens?|(word[ _]?)?form|text")
_TAG_HEADING = re.compile(
    r"(?i)[ux]?pos(tag)?|part.of.speech|(\w+[ _-])?(tag|label)s?|lemma|feats|chunk|ner"
)
_CSV_ROW = re.compile(r"\S*[,;](\S*)")
_QUOTED_CELL = re.compile(r'"[^",]*+(?:,|"")(?:[^"]|"")*+"')
_ID = re.compile(r"(?:[0-9]+[-._:])*([0-9]{1,9})")
_MIN_ROWS = 3


def is_csv(lines: list[str], request: Request) -> bool:
    """Whether commas or semicolons part the cells. A few words may have a space inside."""
    lasts = [match[1] for match in map(_CSV_ROW.fullmatch, lines) if match]
    if len(lasts) == len(lines) and look_like_tags(lasts, request.known_tags):
        return True
    n_worded = sum(any(map(str.isalpha, cell)) for cell in lasts)
    return len(lasts) >= max(_MIN_ROWS, 0.8 * len(lines)) and 2 * n_worded > len(lasts)


def has_quoted_cells(lines: list[str]) -> bool:
    """Whether quotes occur only as a spreadsheet puts them, around a comma or a doubled quote."""
    cells = [cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell]
    return bool(cells) and all(map(_QUOTED_CELL.fullmatch, cells))


def has_header(rows: Rows, request: Request) -> bool:
    """Whether the first row names the columns, as in `word` and `tag`. `POS` may be a tag, too."""
    if not rows or not _WORD_HEADING.fullmatch(rows[0][0]):
        return False
    tags = {cell for row in rows[1:] for cell in row[1:] if row != rows[0]}
    if len(rows) > 1 and not tags:  # every row is like the first
        return False
    tags.update(request.known_tags)
    return any(_TAG_HEADING.fullmatch(cell) and cell not in tags for cell in rows[0][1:])


def misfit(rows: Rows, request: Request) -> str | None:
    """Why the first column cannot be the words, and what to do about it."""
    columns = list(map(list, zip(*rows, strict=True)))
    if len(columns) < 2:
        return None
    may_be_id = any(map(str.isdigit, columns[0][-1]))
    for number, cells in enumerate(columns[: 2 if may_be_id else 1], 1):
        if 2 * sum(len(words_of(cell)) > 3 for cell in cells) > len(cells):
            return (
                f"expected a token on each line, found sentences in column {number}; "
                f"keep them alone, as with `cut -f {number}`"
            )
    has_spare = len(columns) > 1 + len(request.fields)
    if has_spare and _counts_up(columns[0]) and not _counts_up(columns[1]):
        return "expected words in column 1, found numbers that count; drop them with `cut -f 2-`"
    n_first, n_second = (len(set(cells)) for cells in columns[:2])
    are_tags = [look_like_tags(cells, request.known_tags) for cells in columns[:2]]
    if are_tags == [True, False] and 2 * n_first <= n_second:
        return "expected words in column 1, found tags; swap the columns"
    return None


def _counts_up(cells: list[str]) -> bool:
    """Whether they number the tokens or the sentences."""
    numbers = [int(match[1]) for match in map(_ID.fullmatch, cells) if match]
    n_steps = sum(after - before in (0, 1) or after <= 1 for before, after in pairwise(numbers))
    return len(numbers) >= _MIN_ROWS and n_steps + 1 >= 0.9 * (len(cells) - 1)


def n_after_features(rows: Rows, request: Request) -> int:
    """How many columns follow the features, for a model that expects those at the end.

    A gold tag must not be read as a feature, so they are sought before it.
    """
    if request.labels or not request.features or request.features[-1].number != -1:
        return 0
    columns = list(zip(*rows, strict=True))
    wants_upos = request.features[-1].conllu == "upos"
    for place in reversed(range(len(request.features), len(columns))):
        if wants_upos and _are_among(columns[place], UNIVERSAL_TAGS):
            return len(columns) - 1 - place
    has_room = len(columns) > 1 + len(request.features)
    return int(has_room and _are_among(columns[-1], request.known_tags))


def _are_among(cells: tuple[str, ...], tags: Collection[str]) -> bool:
    return 2 * sum(cell in tags for cell in cells) > len(cells)
