"""What references such as `&amp;`, `&#39;` and `&long-s;` stand for."""

import re

from mbtag.base.errors import DataError
from mbtag.corpus.batches import LONGEST_TOKEN
from mbtag.corpus.xml_text import character_of

_MAX_ENTITIES = 5000  # more could form a chain that overflows the stack of an older expat
_MAX_DEPTH = 20
_REFERENCE = re.compile(r"&([^&;\s]+);")
_TAG = re.compile(r"<[^<>]*>")
_ADVICE = "remove it from the DOCTYPE, and write its text in place of the references"


class Entities:
    """Those that a document declares itself. An external one is never read."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._declared: dict[str, tuple[str, int]] = {}  # each with its line
        self._texts: dict[str, str] = {}

    def declare(self, name: str, value: str | None, line: int) -> None:
        if len(self._declared) == _MAX_ENTITIES:
            message = f"a document may declare {_MAX_ENTITIES:,} entities; remove the unused ones"
            raise DataError(message, self._source, line)
        self._declared.setdefault(name, (" " if value is None else value, line))

    def expand_all(self) -> None:
        """At the end of the DOCTYPE, so that a bomb is refused before the parser meets it."""
        for name in self._declared:
            self.text_of(name)

    def text_of(self, name: str, depth: int = 0) -> str:
        if name in self._texts:
            return self._texts[name]
        if character := character_of(name):
            return character
        if name not in self._declared:
            # It is in a DTD that is not read. Most such names are those of HTML.
            from html.entities import html5

            return html5.get(f"{name};", "\ufffd")
        value, line = self._declared[name]
        if depth > _MAX_DEPTH:
            message = f"the entity {name} holds itself, or lies over {_MAX_DEPTH} entities deep"
            raise DataError(f"{message}; {_ADVICE}", self._source, line)
        parts = _REFERENCE.split(_TAG.sub("", value))
        parts[1::2] = (self.text_of(inner, depth + 1) for inner in parts[1::2])
        if sum(map(len, parts)) > LONGEST_TOKEN:
            message = f"an entity may stand for 64 KiB of text, and {name} stands for more"
            raise DataError(f"{message}; {_ADVICE}", self._source, line)
        return self._texts.setdefault(name, "".join(parts))

    def resolved(self, text: str) -> str:
        return _REFERENCE.sub(lambda reference: self.text_of(reference[1]), text)
