"""Lists of words that users bring: lexicons with possible tags, and Brown clusters."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator

from mbtag.base.errors import DataError
from mbtag.base.files import PathLike
from mbtag.corpus.delimited import Row, read_rows
from mbtag.corpus.sample import are_quoted
from mbtag.corpus.sources import read_text

_FIRST_SEPARATOR = re.compile(r'(?:"(?:[^"]|"")+"|.[^ ,;]*)([ ,;])')


def read_lexicon(
    path: PathLike, known_tags: Collection[str] = (), encoding: str | None = None
) -> dict[str, set[str]]:
    """A word and its possible tags on each line. A word may have several lines."""
    lexicon: dict[str, set[str]] = {}
    for line, (word, *cells) in _rows(path, encoding):
        tags = {
            tag
            for cell in filter(None, cells)
            for tag in ([cell] if cell in known_tags else re.findall("[^ ,;]+", cell) or [cell])
        }
        if not (word and tags):
            found = f"only {word[:40]!r}" if word else "no word"
            message = f"expected a word and its possible tags, found {found}"
            raise DataError(message, os.fspath(path), line)
        lexicon.setdefault(word, set()).update(tags)
    n_swapped = sum(
        word in known_tags and tags.isdisjoint(known_tags) for word, tags in lexicon.items()
    )
    if 2 * n_swapped > len(lexicon):
        raise DataError("expected the word first on each line, found tags there", os.fspath(path))
    return lexicon


def read_brown_clusters(path: PathLike, encoding: str | None = None) -> dict[str, str]:
    """The bit string of each word, from lines of bits, word and perhaps a count."""
    paths: dict[str, str] = {}
    for line, cells in _rows(path, encoding):
        if len(cells) < 2 or not all(cells[:2]) or any(cells[3:]) or cells[0].strip("01"):
            raise DataError(
                f"expected a Brown cluster's bits, a word and a count, found {cells[0][:40]!r}; "
                "give such a file or a model from `mbtag discover pos`",
                os.fspath(path),
                line,
            )
        paths.setdefault(cells[1], cells[0])
    return paths


def _rows(path: PathLike, encoding: str | None) -> Iterator[Row]:
    """The cells of each line that has any, in NFC. Tabs, commas, semicolons or spaces part them."""
    text = unicodedata.normalize("NFC", read_text(path, encoding))
    lines = [line.strip(" \t") for line in text.split("\n")]
    if not any(lines):
        raise DataError("the word list is empty", os.fspath(path))
    first_lines = [line for line in lines if line][:1000]
    separator = _separator(first_lines)
    is_csv = separator in ",;" or are_quoted(first_lines)
    # A word may be a lone quotation mark, which must not swallow the lines after it.
    return read_rows("\n".join(lines), os.fspath(path), separator, quoted=is_csv, multiline=False)


def _separator(lines: list[str]) -> str:
    if any("\t" in line for line in lines):
        return "\t"
    found = Counter(match[1] for match in map(_FIRST_SEPARATOR.match, lines) if match)
    return max(" ,;", key=found.__getitem__)
