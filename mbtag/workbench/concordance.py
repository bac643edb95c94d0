"""Tokens in their sentences, with file and line, and corpus text made safe to display."""

import re
from typing import Any, NamedTuple

import numpy as np

from mbtag.corpus.reading import Corpus

_LONGEST_SHOWN = 200  # characters of one word or tag
# Control characters could drive a terminal, and direction overrides would reorder our own text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Quote(NamedTuple):
    file: str
    line: int
    left: str
    word: str
    right: str

    @staticmethod
    def of(corpus: Corpus, token: int, reach: int = 10) -> "Quote":
        """With up to `reach` words of its sentence on each side. An ellipsis marks a cut."""
        offsets, (ids, types) = corpus.sentences.offsets, corpus.sentences.words
        sentence = np.searchsorted(offsets, token, side="right") - 1
        first, last = offsets[sentence : sentence + 2].tolist()
        start, end = max(first, token - reach), min(last, token + reach + 1)
        words = types.take(ids[start:end]).tolist()
        left, right = words[: token - start], words[token - start + 1 :]
        if start > first:
            left.insert(0, "…")
        if end < last:
            right.append("…")
        return Quote(*corpus.place(token), " ".join(left), words[token - start], " ".join(right))

    def as_row(self) -> dict[str, Any]:
        context = f"{self.left} [{self.word}] {self.right}".strip()
        return {"file": self.file, "line": self.line, "word": self.word, "context": context}


def visible(text: str) -> str:
    """The text with its control characters spelled out, and any very long word cut short."""
    text = re.sub(rf"(?<!\S)(\S{{{_LONGEST_SHOWN}}})\S+", r"\1…", text)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
