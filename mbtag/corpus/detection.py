"""Which format a file is in: by its name, by a sure sign, or else by the shape of its lines."""

import re
from itertools import pairwise

from mbtag.base.errors import DataError, UsageError
from mbtag.base.scripts import UNSPACED_RUN
from mbtag.corpus.delimited import words_of
from mbtag.corpus.formats import FORMATS
from mbtag.corpus.formats.text import is_tagged
from mbtag.corpus.protocol import Reader
from mbtag.corpus.request import Request
from mbtag.corpus.sample import (
    FileStart,
    is_boundary,
    look_like_tags,
    usual_width,
)

# Commas and stops of the Greek, Armenian, Arabic, Indic, Tibetan, Myanmar, Ethiopic, Khmer and
# Mongolian scripts, and those of Chinese and Japanese.
_STOPS = "…\u037e\u0387։՝،؛؟۔।॥།၊။።፣፤፧។៕᠂᠃"
_WIDE_STOPS = "。，、！？；｡､"
# A full stop counts after a word at a line's end, or after one that is too long for `Mr.` or `etc.`
_GLUED = (
    rf"""[^\s!-/:-@](?:[,;:!?{_STOPS})»”"]++|[.,!?][)»”"’']++)(?!\S)|\w[{_WIDE_STOPS}]"""
    r"""|(?<= )(?:[^\s.]*[^\s!-/:-@]\.+$|[^\W\dA-Z]{4,}\.+ )|^\w{5,}\.+(?!\S)"""
)
_FREE = rf"""(?<!\S)[.,()"{_STOPS}{_WIDE_STOPS}]+(?!\S)|(?<!\S)[;:!?]+$"""


def open_reader(sample: FileStart, request: Request) -> tuple[str, Reader]:
    """The format of the file that `sample` begins, and a reader for it."""
    name = request.format or detect(sample, request)
    if name not in FORMATS:
        raise UsageError(f"unknown format {name!r}; the formats are {', '.join(FORMATS)}")
    reader = FORMATS[name].reader(sample, request)
    return name, reader.keeping(sample, request) if request.kept else reader


def detect(sample: FileStart, request: Request) -> str:
    path = re.sub(r"\.(gz|bz2|xz|zst)$", "", sample.source.lower())
    named = next((name for name, format in FORMATS.items() if path.endswith(format.endings)), None)
    if named and named != "columns":  # `.conll` and `.tsv` are also used for other formats
        return named
    for name, format in FORMATS.items():
        if format.recognises and format.recognises(sample, request):
            return name
    if named or "<utt>" in sample.lines or any(map(is_boundary, filter(None, sample.lines))):
        return "columns"
    if not sample.rows:
        return "text"
    n_tabbed = sum("\t" in row for row in sample.rows)
    if 2 * n_tabbed >= len(sample.rows) or (request.kept and n_tabbed):
        return "columns"
    if is_tagged(sample, request):
        return "text"
    return "raw" if _is_prose(sample, request) else _columns_or_text(sample, request)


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
    return n_glued > n_free and 10 * n_glued >= len(rows) and not _has_tag_column(rows, request)


def _has_tag_column(rows: list[list[str]], request: Request) -> bool:
    width, share = usual_width(rows)
    lasts = [row[-1] for row in rows]
    return (
        len(rows) > 1 and width > 1 and share >= 0.9 and look_like_tags(lasts, request.known_tags)
    )


def _columns_or_text(sample: FileStart, request: Request) -> str:
    """For a file without tabs or word/TAG: is a line a token with its columns, or a sentence?"""
    rows = list(map(words_of, sample.rows))
    width, share = usual_width(rows)
    if request.fields:
        return "columns" if share >= 0.5 and (len(rows) > 1 or width <= 3) else "text"
    has_blank = any(line and not following for line, following in pairwise(sample.lines))
    in_blocks = has_blank and any(map(all, pairwise(sample.lines)))
    if width == 1 and share == 1:
        return "columns"
    if len(rows) == 1 and not has_blank:
        return "text"
    if width > 1 and share >= 0.6:
        columns = zip(*(row[1:] for row in rows if len(row) == width), strict=True)
        tagged = any(look_like_tags(list(values), request.known_tags) for values in columns)
        if tagged and (width <= 3 or in_blocks):
            return "columns"
    # Words alone, of which some have a space inside.
    singles = sum(len(row) == 1 for row in rows) / len(rows)
    short = singles >= (0.5 if in_blocks else 0.7) and max(map(len, rows)) <= 6
    if len(rows) >= 30 and (short or (in_blocks and share >= 0.95)):
        return "columns"
    if short or (share == 1 and len(rows) > 1 and (width == 2 or in_blocks)):
        raise DataError(
            "this could be `columns` (a token on each line) or `text` (a sentence on each line); "
            "say which with --format columns or --format text",
            sample.source,
        )
    return "text"
