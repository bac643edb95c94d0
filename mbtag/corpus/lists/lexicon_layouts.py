"""Which cells of a lexicon hold the form, the tags and the lemma."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from mbtag.corpus.headings import TAG, WORD, folded

_LEMMA = re.compile(r"lemmas?|headword")
_TAG = re.compile(f"(?!lemma|feats)(?:{TAG.pattern})|msd")
_NEITHER = re.compile(r"[\d.,]+|_|\w+=\S+")  # a frequency, a blank, or features
_ENOUGH = 20  # cells, to judge a column by its likeness to the forms


class LexiconLayout(NamedTuple):
    """Cells count from 0."""

    word: int = 0
    tags: slice = slice(1, None)
    lemma_offset: int | None = (
        None  # from a tag's cell to its lemma's; 0 is TreeTagger's `TAG lemma`
    )
    has_tags: bool = True  # if not, the cells in `tags` hold only lemmas
    has_header: bool = False


def find_layout(rows: Sequence[Sequence[str]], known_tags: Collection[str]) -> LexiconLayout:
    """The layout of some rows, of which the first is the file's first."""
    if layout := _named_in(rows[0], rows[1:], known_tags):
        return layout
    cells = [(row[0], cell) for row in rows for cell in row[1:] if cell not in known_tags]
    tails = [(word, cell.split(" ", 1)[1].strip()) for word, cell in cells if " " in cell]
    if tails and _lemma_score(tails, known_tags) > 0:
        return LexiconLayout(lemma_offset=0)
    columns = [[(row[0], row[i]) for row in rows if row[i:] and row[i]] for i in (1, 2, 3)]
    first, second, third = (_lemma_score(column, known_tags) for column in columns)
    # Further cells are either more pairs of a tag and a lemma, or something else.
    has_pairs = all(len(list(filter(None, row))) % 2 for row in rows) and not all(
        _NEITHER.fullmatch(cell) for _, cell in columns[2]
    )
    if second > max(first, 0):
        return LexiconLayout(tags=slice(1, None if has_pairs else 2, 2), lemma_offset=1)
    if first > 0 and all(_NEITHER.fullmatch(cell) for _, cell in columns[1]):
        return LexiconLayout(tags=slice(1, 2), lemma_offset=0, has_tags=False)
    if first > 0:
        return LexiconLayout(tags=slice(2, None if has_pairs else 3, 2), lemma_offset=-1)
    if third > 0 and len(columns[2]) == len(rows):  # two tag sets, and then the lemma
        place = _best_known(rows, (1, 2), known_tags)
        return LexiconLayout(tags=slice(place, place + 1), lemma_offset=3 - place)
    return LexiconLayout()


def tags_in(cell: str, known_tags: Collection[str]) -> list[str]:
    return [cell] if cell in known_tags else re.findall("[^ ,;]+", cell) or [cell]


def names_columns(row: Sequence[str], known_tags: Collection[str]) -> bool:
    """Whether it is a header with known names, for the forms and for their tags or lemmas."""
    return bool(_places(row, WORD, known_tags)) and names_labels(row, known_tags)


def names_labels(row: Sequence[str], known_tags: Collection[str]) -> bool:
    return any(_places(row, names, known_tags) for names in (_TAG, _LEMMA))


def _places(row: Sequence[str], names: re.Pattern[str], known_tags: Collection[str]) -> list[int]:
    return [
        i for i, cell in enumerate(row) if names.fullmatch(folded(cell)) and cell not in known_tags
    ]


def _named_in(
    header: Sequence[str], rows: Sequence[Sequence[str]], known_tags: Collection[str]
) -> LexiconLayout | None:
    if not names_columns(header, known_tags):
        return None
    words, tags, lemmas = (_places(header, names, known_tags) for names in (WORD, _TAG, _LEMMA))
    place = _best_known(rows, tags, known_tags) if tags else lemmas[0]
    takes_the_rest = not lemmas and place == len(header) - 1
    return LexiconLayout(
        word=words[0],
        tags=slice(place, None if takes_the_rest else place + 1),
        lemma_offset=lemmas[0] - place if lemmas else None,
        has_tags=bool(tags),
        has_header=True,
    )


def _best_known(
    rows: Sequence[Sequence[str]], places: Sequence[int], known_tags: Collection[str]
) -> int:
    return max(places, key=lambda i: sum(row[i] in known_tags for row in rows if row[i:]))


def _lemma_score(cells: Sequence[tuple[str, str]], known_tags: Collection[str]) -> float:
    """Above 0 if the cells, each given with its form, are lemmas. The higher, the surer."""
    n_alike = n_others = 0
    for word, cell in cells:
        if cell == "-" or cell.casefold() == word.casefold():
            n_alike += cell not in known_tags
        elif not (
            any(tag in known_tags for tag in tags_in(cell, known_tags))
            or cell.isupper() > word.isupper()
            or _NEITHER.fullmatch(cell)
        ):
            is_alike = not _pairs(word).isdisjoint(_pairs(cell))
            n_alike, n_others = n_alike + is_alike, n_others + (not is_alike)
    n_lemmas = n_alike + n_others
    # Many cells that are unlike their forms are the tags of another tag set.
    if 2 * n_lemmas <= len(cells) or (len(cells) >= _ENOUGH and 3 * n_alike < n_lemmas):
        return 0
    return (n_lemmas + n_alike) / len(cells)


def _pairs(word: str) -> set[str]:
    """Its pairs of letters, where the first letter is a pair with the start."""
    word = " " + word.casefold()
    return {word[i : i + 2] for i in range(len(word) - 1)}
