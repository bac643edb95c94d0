"""A hidden file that tells which files in a folder are just as mbtag wrote them, and from what."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

JOURNAL = ".mbtag-journal"


class Entry(NamedTuple):
    """A line of the journal, as a JSON list."""

    name: str  # of an output, within the folder
    digest: str  # of its content
    source: str  # what it was made from
    stamp: str = ""  # a digest of all else that it depends on


def read_journal(folder: Path) -> dict[str, list[Entry]]:
    """For each name, the latest entry comes first."""
    path = folder / JOURNAL
    entries: dict[str, list[Entry]] = {}
    for line in reversed(path.read_bytes().splitlines()) if path.exists() else ():
        with suppress(ValueError, TypeError):
            entry = Entry(*json.loads(line))
            entries.setdefault(entry.name, []).append(entry)
    return entries


def note(folder: Path, entry: Entry) -> None:
    with (folder / JOURNAL).open("a", encoding="ascii") as journal:
        journal.write("\n" + json.dumps(entry))  # a killed run may have left half a line


def digest_of(path: Path) -> str | None:
    """None if there is no such file."""
    if not path.exists():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
