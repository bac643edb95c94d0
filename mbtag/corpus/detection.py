"""Which format a file is in: by its name, by a sure sign, or else by the shape of its lines."""

import re
from itertools import pairwise

from mbtag.base.errors import DataError, UsageError
from mbtag.base.scripts import UNSPACED_RUN
from mbtag.corpus.column_layout import is_csv
from mbtag.corpus.delimited import words_of
from mbtag.corpus.formats import FORMATS
from mbtag.corpus.formats.text import is_tagged
from mbtag.corpus.protocol import Reader
from mbtag.corpus.request import Request
from mbtag.corpus.sample import (
    FileStart,
    are_surely_tags,
    is_boundary,
    look_like_tags,
    usual_width,
)
from mbtag.corpus.table_layout import declared_names

# Commas and stops of the Greek, Armenian, Arabic, Indic, Tibetan, Myanmar, Ethiopic, Khmer and
# Mongolian scripts, and those of Chinese and Japanese.
_STOPS = "…\u037e\u0387։՝،؛؟۔।॥།၊။።፣፤፧។៕᠂᠃"
_WIDE_STOPS = "。，、！？；｡､"
_TITLES = r"(?:vs|etc|cf|ca|bzw|vgl|dr|mr|mrs|ms|st|pp|no|nr|ul|gen|hr|fr|sv|im|al)\."
# A full stop counts after a word at a line's end, or after one that is too long for `Mr.` or `etc.`
_GLUED = (
    rf"""[^\s!-/:-@](?:[,;:!?{_STOPS})»”"]++|[.,!?][)»”"’']++)(?!\S)|\w[{_WIDE_STOPS}]"""
    rf"""|\b(?!{_TITLES})[^\W\dA-Z]{{2,3}}\. (?=[A-Z])|\b[^\W\d]{{5,}}\.+ (?=[A-Z])"""
    r"""|\w[)\]][.,;:](?!\S)|(?<!\S)[(\[]\w{3,} |\w[.!?]\]$"""
    r"""|(?<= )(?:[^\s.]*[^\s!-/:-@]\.+$|[^\W\dA-Z]{4,}\.+ )|^\w{5,}\.+(?!\S)"""
)
_FREE = rf"""(?<!\S)[.,()"{_STOPS}{_WIDE_STOPS}]+(?!\S)|(?<!\S)[;:!?]+$"""
_TREE = re.compile(r"(?:\( ?)?(?:\([^\s()]* ?)+\((?:[^\s()a-z]+ [^\s()]+\)|\S+ \S+\) ?\()")
_TAG_SEPARATORS = "_|\\#^"


def open_reader(sample: FileStart, request: Request) -> tuple[str, Reader]:
    """The format of the file that `sample` begins, and a reader for it."""
    name = request.format or detect(sample, request)
    if name == "conllu" and declared_names(sample):
        name = "columns"  # CoNLL-U Plus
    if name not in FORMATS:
        raise UsageError(f"unknown format {name!r}; the formats are {', '.join(FORMATS)}")
    if name != "raw" and (flag := request.options.raw_text_flag):
        raise UsageError(
            f"{flag} is for raw text, and {sample.source} is read as {name}; leave it out, "
            "or give --format raw if this is prose"
        )
    reader = FORMATS[name].reader(sample, request)
    return name, reader.keeping(sample, request) if request.kept else reader


def detect(sample: FileStart, request: Request) -> str:
    path = re.sub(r"\.(gz|bz2|xz|zst)$", "", sample.source.lower())
    named = next((name for name, format in FORMATS.items() if path.endswith(format.endings)), None)
    if declared_names(sample):
        return "columns"
    if named and named != "columns":  # `.conll` and `.tsv` are also used for other formats
        return named
    for name, format in FORMATS.items():
        if format.recognises and format.recognises(sample, request):
            return name
    _refuse_trees(sample)
    if request.options.tag_separator is not None:
        return "text"
    if request.options.word_column is not None or request.options.sentence_column is not None:
        return "columns"
    if request.options.raw_text_flag and not named and not _has_tagged_tokens(sample, request):
        return "raw"
    if sample.rows and not any("\t" in row for row in sample.rows):
        _refuse_other_separators(sample, request)
    if named or "<utt>" in sample.lines or any(map(is_boundary, filter(None, sample.lines))):
        return "columns"
    if not sample.rows:
        return "text"
    rows = [row for row in sample.rows if not row.startswith("# ")] or sample.rows
    n_tabbed = sum("\t" in row for row in rows)
    if 2 * n_tabbed >= len(rows) or (request.kept and n_tabbed):
        return "columns"
    if is_tagged(sample, request):
        return "text"
    if len(rows) < len(sample.rows) and _has_comments(sample, rows):
        return "columns"
    if len(rows) > 1 and is_csv(rows, request):
        return "columns"  # whose reader names CSV
    return "raw" if _is_prose(sample, request) else _columns_or_text(sample, request)


def _has_tagged_tokens(sample: FileStart, request: Request) -> bool:
    """Whether most lines have columns, or the words have tags."""
    n_tabbed = sum("\t" in row for row in sample.rows)
    return bool(sample.rows) and (
        2 * n_tabbed > len(sample.rows)
        or _has_tag_column(list(map(words_of, sample.rows)), request)
        or is_tagged(sample, request)
    )


def _refuse_trees(sample: FileStart) -> None:
    if _TREE.match(" ".join(row[:200] for row in sample.rows[:20])):
        raise DataError(
            "these are Penn Treebank trees, which mbtag does not read; write their leaves as "
            "word/TAG, a sentence on each line",
            sample.source,
        )


def _refuse_other_separators(sample: FileStart, request: Request) -> None:
    """`The_DT owl_NN` must not pass for two words, or for a word and its tag."""
    tokens = [token for row in sample.rows[:50] for token in words_of(row)[:50]]
    for separator in _TAG_SEPARATORS:
        splits = (token.rpartition(separator) for token in tokens)
        tags = [tag for word, _, tag in splits if word and tag]
        if len(tags) >= 0.9 * len(tokens) and (
            are_surely_tags(tags, request.known_tags)
            or (
                len(tags) > max(3, len(sample.rows))
                and all(map(str.islower, tags[:4]))
                and len(set(tags)) < len(tags)
            )
            or (len(tags) > 1 and look_like_tags(tags, ()))
        ):
            example = next(token for token in tokens if separator in token)[:40]
            raise DataError(
                f"{example!r} looks like a word and its tag; say --tag-separator '{separator}', "
                "or if it is one word, name the --format",
                sample.source,
            )


def _has_comments(sample: FileStart, rows: list[str]) -> bool:
    """Whether comments as in CoNLL-U stand between lines of a few columns."""
    cells = list(map(words_of, rows))
    width, share = usual_width(cells)
    has_keys = any(re.match(r"# *[\w. ]+ = ", row) for row in sample.rows)
    has_tags = look_like_tags([row[-1] for row in cells], ())
    return has_keys and share >= 0.9 and (width == 1 or len(rows) > 2 or has_tags)


def _is_prose(sample: FileStart, request: Request) -> bool:
    """Whether words run together, or punctuation stands against them more often than apart."""
    if request.fields:
        return False
    rows, text = list(map(words_of, sample.rows)), "\n".join(row[:1000] for row in sample.rows)
    may_be_unspaced = max(text) >= "\u0e00"  # the pattern is slow to compile
    if may_be_unspaced and 2 * sum(map(len, re.findall(UNSPACED_RUN, text))) > len(text):
        return True
    if all(len(word) == 1 or word.isalnum() for row in rows for word in row):
        return False
    n_glued, n_free = (len(re.findall(marks, text, re.MULTILINE)) for marks in (_GLUED, _FREE))
    # A list of words may have some, such as `etc.`, and so may text without other punctuation.
    if 10 * n_glued < len(rows) or 2 * n_glued <= n_free or _has_tag_column(rows, request):
        return False
    if n_glued <= 2 * n_free:
        raise DataError(
            "some punctuation touches its word and some stands apart; say --format raw to have "
            "this text tokenised, or --format text if it is tokenised already",
            sample.source,
        )
    return True


def _has_tag_column(rows: list[list[str]], request: Request) -> bool:
    width, share = usual_width(rows)
    lasts = [row[-1] for row in rows]
    return (
        len(rows) > 1 and width > 1 and share >= 0.9 and are_surely_tags(lasts, request.known_tags)
    )


def _columns_or_text(sample: FileStart, request: Request) -> str:
    """For a file without tabs or word/TAG: is a line a token with its columns, or a sentence?"""
    rows = list(map(words_of, sample.rows))
    width, share = usual_width(rows)
    lasts = [row[-1] for row in rows]
    if request.fields:
        is_capitals = width > 2 and "".join(sample.rows).isupper() and all(sample.lines)
        if (
            is_capitals
            and all(map(str.isalpha, lasts))
            and min(map(len, lasts)) > 3
            and not are_surely_tags(lasts, request.known_tags)
        ):
            raise _ambiguity(sample)
        return "columns" if share >= 0.5 and (len(rows) > 1 or width <= 3) else "text"
    has_blank = any(line and not following for line, following in pairwise(sample.lines))
    in_blocks = has_blank and any(map(all, pairwise(sample.lines)))
    if width == 1 and share == 1:
        return "columns"
    if len(rows) == 1 and not has_blank:
        return "text"
    if width > 1 and share >= 0.6:
        columns = list(map(list, zip(*(r[1:] for r in rows if len(r) == width), strict=True)))
        if width <= 3 or in_blocks:
            if any(are_surely_tags(values, request.known_tags) for values in columns):
                return "columns"
            if any(look_like_tags(values, request.known_tags) for values in columns):
                raise _ambiguity(sample)
    # Words alone, of which some have a space inside.
    singles = sum(len(row) == 1 for row in rows) / len(rows)
    short = singles >= (0.5 if in_blocks else 0.7) and max(map(len, rows)) <= 6
    if len(rows) >= 30 and (short or (in_blocks and share >= 0.95)):
        return "columns"
    if short or (share == 1 and len(rows) > 1 and (width == 2 or in_blocks)):
        raise _ambiguity(sample)
    return "text"


def _ambiguity(sample: FileStart) -> DataError:
    return DataError(
        "this could be `columns` (a token on each line) or `text` (a sentence on each line); "
        "say which with --format columns or --format text",
        sample.source,
    )
