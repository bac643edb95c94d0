"""The first lines of a file, from which its format and layout are decided."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from mbtag.base.notations import UNIVERSAL_TAGS
from mbtag.corpus.sources import decode

DOCUMENT_START = "-DOCSTART-"

_PENN_TAGS = """
CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH
VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB -LRB- -RRB-
"""
USUAL_TAGS = frozenset({*UNIVERSAL_TAGS, *_PENN_TAGS.split()})

_MAX_BYTES = 1 << 18
_ENOUGH = 10_000  # characters: from 40 long lines to 400 short ones
_QUOTED_CELLS = re.compile(r'"[^\t]+"(?:\t"[^\t]*")+')
_LOOKS_LIKE_A_TAG = re.compile(r"[A-Z][A-Z0-9$_|+.:-]++(?<![.:])|[BI]-.+|[OX]")


class FileStart:
    """`lines` are stripped of blanks. Unless the file has `ended`, its last line may be partial."""

    def __init__(self, head: bytes, source: str, ended: bool = True) -> None:
        self.source, self.head = source, head
        rest = head.lstrip(b" \t\r\n")
        first_line = 1 + head.count(b"\n", 0, len(head) - len(rest))
        self._start = head.rfind(b"\n", 0, len(head) - len(rest)) + 1
        rest = head[max(self._start, len(head) - len(rest) - _MAX_BYTES // 2) :]
        self.is_final = ended or len(rest) > _MAX_BYTES  # more of the file would not change it
        if len(rest) > _MAX_BYTES or not ended:
            rest = rest[:_MAX_BYTES]
            end = rest.rfind(b"\n") + 1
            # An unfinished line would mislead, unless it is so long that it tells the most.
            rest = rest[: max(end, rest.rfind(b" ")) if len(rest) - end > _MAX_BYTES // 2 else end]
        text = decode(rest, source, first_line)
        self.lines: list[str] = []
        self.unstripped_lines: list[str] = []
        weight = 0
        for line in text.removesuffix("\n").split("\n"):
            self.lines.append(line.removeprefix("\ufeff").strip(" \t\r"))
            self.unstripped_lines.append(line)
            if self.lines[-1][:1] not in ("", "<"):
                weight += min(max(len(line), 25), 250)
            if weight >= _ENOUGH:
                self.is_final = True
                break

    def before(self, line: int) -> bytes:
        """The file's bytes before one of `lines`."""
        earlier = "".join(f"{text}\n" for text in self.unstripped_lines[:line])
        return self.head[: self._start] + earlier.encode()

    def first_line_of_text(self) -> tuple[str, int]:
        """The first line that is not blank, however long, and its number."""
        start = len(self.head) - len(self.head.removeprefix(b"\xef\xbb\xbf").lstrip())
        number = 1 + self.head.count(b"\n", 0, start)
        return decode(self.head[start:].partition(b"\n")[0], self.source, number), number

    @cached_property
    def rows(self) -> list[str]:
        """The lines that would be tokens in the `columns` format."""
        return [line for line in self.lines if not is_boundary(line)]


def is_boundary(line: str) -> bool:
    return line in ("", "<utt>") or line.split(None, 1)[:1] == [DOCUMENT_START]


def is_markup(line: str) -> bool:
    return len(line) > 2 and line[0] == "<" and line[-1] == ">" and "\t" not in line


def are_quoted(rows: list[str]) -> bool:
    """Whether every cell is in quotes, as a spreadsheet may save it."""
    return bool(rows) and all(map(_QUOTED_CELLS.fullmatch, rows))


def usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """The commonest number of fields, and the share of the rows that have it."""
    if not rows:
        return 1, 1.0
    width, count = Counter(map(len, rows)).most_common(1)[0]
    return width, count / len(rows)


def look_like_tags(values: list[str], known_tags: Collection[str]) -> bool:
    """Whether most are tags. Punctuation proves nothing: it is often its own tag."""
    telling = [value for value in values if any(map(str.isalpha, value))]
    n_tags = sum(v in known_tags or bool(_LOOKS_LIKE_A_TAG.fullmatch(v)) for v in telling)
    return 2 * n_tags > len(telling)


def are_surely_tags(values: list[str], known_tags: Collection[str]) -> bool:
    """Capitals may be words too. These are well-known tags, or repeat as tags do."""
    telling = [value for value in values if any(map(str.isalpha, value))]
    n_known = sum(
        value in known_tags or value in USUAL_TAGS or value == "O" or value[:2] in ("B-", "I-")
        for value in telling
    )
    repeat = len(telling) >= 10 and 2 * len(set(telling)) <= len(telling)
    return 2 * n_known > len(telling) or (repeat and look_like_tags(values, known_tags))
