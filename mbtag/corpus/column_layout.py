"""What the first rows of a file of columns tell: its quoting, a header, or a misfit."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise

from mbtag.base.notations import UNIVERSAL_TAGS
from mbtag.corpus.delimited import words_of
from mbtag.corpus.request import Request
from mbtag.corpus.sample import USUAL_TAGS, are_surely_tags, look_like_tags

Rows = list[list[str]]  # of cells, all as wide

_CSV_ROW = re.compile(r"\S*[,;](\S*)")
_QUOTED_CELL = re.compile(r'"[^",]*+(?:,|"")(?:[^"]|"")*+"')
_ID = re.compile(r"(?:[0-9]+[-._:])*([0-9]{1,9})")
_NAME = re.compile(r"[^\W\d]+(?:[ _.-]+[^\W\d]+)*\.?")
_WORD_ELSEWHERE = re.compile(
    "wort(form)?|woord|vorm|mot|forme|forma|palabra|palavra|paraula|parola|cuvânt|ord|orð|sana|sõna"
    "|szó|słowo|slovo|riječ|beseda|слово|словоформа|дума|λέξη|kelime|sözcük|kata|từ|كلمة|الكلمة|واژه"
    "|מילה|शब्द|单词|單詞|词|詞|词语|単語|단어|คำ|verbum"
)
_SPAN_TAG = re.compile(r"O|[BIESLUM](?:[-_].+)?")
_LIST = re.compile(r"""\[(?:'.*['"]|".*['"])\]""", re.DOTALL)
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
    return bool(cells) and all(map(is_sparsely_quoted, cells))


def is_sparsely_quoted(cell: str) -> bool:
    return bool(_QUOTED_CELL.fullmatch(cell))


def seems_header(rows: Rows, request: Request, word: int = 0) -> bool:
    """Whether, above a column of tags or numbers, the first row has a word of another shape.

    Where it says "word" in some language, any name will do that is no tag.
    """
    says_word = len(rows) > 1 and any(_WORD_ELSEWHERE.fullmatch(cell.lower()) for cell in rows[0])
    for place, (name, *cells) in enumerate(zip(*rows, strict=True)):
        is_new = name not in cells and name not in request.known_tags
        if place == word or not is_new or not _NAME.fullmatch(name):
            continue
        is_long = len(name) > max(map(len, cells), default=0) or not name.isascii()
        if says_word and is_long and not name.isupper() and name.lower() != rows[0][word].lower():
            return True
        if len(cells) < 2:
            continue
        if _is_stray_tag(name, cells, rows[0]):
            return True
        repeat = len(cells) >= 20 and 4 * len(set(cells)) <= len(cells)
        shapes = set(map(_shape, cells)) - {"other"}
        if look_like_tags(cells, request.known_tags) or repeat or shapes == {"digits"}:
            if shapes and _shape(name) not in shapes:
                return True
            if is_long and len(name) > 5 and name.isalpha() and are_surely_tags(cells, ()):
                return True
    return False


def _is_stray_tag(name: str, cells: list[str], row: list[str]) -> bool:
    """Whether a cell of the first row is shaped like a tag, but belongs to no set with the rest."""
    if name in USUAL_TAGS or _SPAN_TAG.fullmatch(name):
        return False
    if all(map(_SPAN_TAG.fullmatch, cells)):
        return True
    # The names in a header share their letter case, as a word and its tag seldom do.
    if len(set(map(_shape, filter(None, row)))) > 1 or not name.isalpha() or len(name) < 4:
        return False
    # Where other tags occur only once, so may the first token's.
    is_closed = len(cells) >= 20 and min(Counter(cells).values()) > 1
    return UNIVERSAL_TAGS.issuperset(cells) or is_closed


def _shape(cell: str) -> str:
    if not any(map(str.isalpha, cell)):
        return "digits" if cell.isdigit() else "other"
    if cell.isupper() or cell.islower():
        return "upper" if cell.isupper() else "lower"
    return "mixed" if cell.lower() != cell else "no case"


def misfit(rows: Rows, request: Request, first: int = 1) -> str | None:
    """Why the column numbered `first`, with which the rows begin, cannot be the words."""
    columns = list(map(list, zip(*rows, strict=True)))
    if not columns:
        return None
    if all(map(_LIST.fullmatch, columns[0])):
        return (
            f"expected a token on each line, found lists of words in column {first}; save the "
            "data set as JSON Lines, as its `to_json` does"
        )
    may_be_id = any(map(str.isdigit, columns[0][-1]))
    for number, cells in enumerate(columns[: 2 if may_be_id else 1], first):
        if 2 * sum(len(words_of(cell)) > 3 for cell in cells) > len(cells):
            return (
                f"expected a token on each line, found sentences in column {number}; keep that "
                "column alone, a sentence on each line, and read it with --format raw"
            )
    if len(columns) < 2:
        return None
    has_spare = len(columns) > 1 + len(request.fields)
    if has_spare and are_ids(columns[0]):
        with_letters = (
            i
            for i, cells in enumerate(columns, 1)
            if i > 1 and any(map(str.isalpha, "".join(cells)))
        )
        word = next(with_letters, 2)  # further numbers, such as offsets, may come before it
        fix = f"--word-column {word}"
        if names_sentences(columns[0]):
            fix += " --sentence-column 1"
        if word <= len(columns):
            return f"expected words in column 1, found numbers that count; say {fix}"
    n_first, n_second = (len(set(cells)) for cells in columns[:2])
    are_tags = [look_like_tags(cells, request.known_tags) for cells in columns[:2]]
    if are_tags == [True, False] and 2 * n_first <= n_second:
        fix = "--word-column 2 --column 1" if request.labels else "--word-column 2"
        return f"expected words in column 1, found tags; say {fix}"
    return None


def names_sentences(ids: list[str]) -> bool:
    """Whether a column has one value for the tokens of a sentence, or one for the first alone."""
    return 2 * sum(after in (before, "") for before, after in pairwise(ids)) >= len(ids) - 1 > 0


def are_ids(cells: list[str]) -> bool:
    """Such as `1`, `7-1` or `Sentence: 1`."""
    if len(cells) >= _MIN_ROWS and names_sentences(cells):
        return all(cell[-1].isdigit() for cell in cells if cell)
    return _counts_up(cells)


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
