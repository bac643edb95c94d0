"""Tell `-o *.conllu`, where the shell has made a corpus the output, from a rerun.

Both can arrive as `-o a.conllu b.conllu`. So a command of that shape notes its output in the
folder's journal, and replaces only a file that is noted there.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from os.path import commonprefix
from pathlib import Path

from mbtag.base.errors import UsageError
from mbtag.base.journal import Entry, digest_of, note, read_journal


@contextmanager
def sparing_first_match(output: str, inputs: Sequence[str]) -> Iterator[None]:
    """Around the writing of `output`."""
    following, path = _inputs_after(output, inputs), Path(output)
    if not following or not _may_be_one_wildcard([output, *following]):
        yield
        return
    source = f"{sys.argv[1]} {Path(following[0]).name}"
    if path.is_file() and path.stat().st_size:
        entries = read_journal(path.parent).get(path.name, [])
        if (digest_of(path), source) not in {(entry.digest, entry.source) for entry in entries}:
            raise UsageError(
                f"{output} exists, and may be the first match of a wildcard after -o; "
                "name another file to write, or to replace this one put -o after the inputs"
            )
    yield
    if path.is_file() and (digest := digest_of(path)):
        with suppress(OSError):  # the output is written, and a rerun will say what to do
            note(path.parent, Entry(name=path.name, digest=digest, source=source))


def _inputs_after(output: str, inputs: Sequence[str]) -> list[str]:
    """Those that directly follow `-o OUTPUT` on the command line."""
    words = sys.argv
    for i in range(1, len(words)):
        if words[i - 1] in ("-o", "--output") and words[i] == output:
            return list(takewhile(set(inputs).__contains__, words[i + 1 :]))
    return []


def _may_be_one_wildcard(names: list[str]) -> bool:
    from glob import escape, glob

    first, second = names[:2]
    # Shells sort by bytes or, in most locales, by letters and digits alone.
    if first > second and _letters(first) > _letters(second):
        return False
    if (Path(first).parent, Path(first).suffix) == (Path(second).parent, Path(second).suffix):
        return True
    start = commonprefix([first, second])  # noqa: RUF071
    end = commonprefix([name[len(start) :][::-1] for name in names[:2]])[::-1]  # noqa: RUF071
    matches = set(glob(f"{escape(start)}*{escape(end)}"))  # noqa: PTH207
    return second in matches and matches <= set(names)


def _letters(name: str) -> str:
    from unicodedata import normalize

    return "".join(filter(str.isalnum, normalize("NFD", name.casefold())))
