"""A user's list of abbreviations."""

from mbtag.base.errors import DataError
from mbtag.base.files import PathLike, name_of
from mbtag.corpus.sources import read_text


def read_abbreviations(path: PathLike, encoding: str | None = None) -> list[str]:
    """One on each line, with or without its last full stop. A comment begins with `#`."""
    entries = []
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        entry = line.partition("#")[0].strip()
        if any(len(part.split()) > 1 for part in entry.split(".")):
            message = f"expected one abbreviation on a line, such as Prof., found {entry[:40]!r}"
            raise DataError(message, name_of(path), number)
        entries.append(entry)
    return entries
