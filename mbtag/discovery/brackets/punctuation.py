"""Which tokens are punctuation, by Unicode's categories alone."""

import unicodedata
from functools import cache

import numpy as np

from mbtag.base.arrays import U8
from mbtag.base.symbols import Symbols

# A quotation mark or a hyphen ends a chunk, but the phrase around it goes on.
WORD, MARK, BREAK = range(3)

# Unicode files these under punctuation, though they stand for words.
_SIGNS = "#%&@*/\\§¶‰‱٪＃％＆＠"
_MARKS = "\"'`-‐‑"
_LONGEST = 12  # bytes
_ASCII_WORD = np.array([chr(byte).isalnum() and byte < 128 for byte in range(256)])


def marks_of(words: Symbols) -> U8:
    """WORD, MARK or BREAK for each string."""
    marks, lengths = np.full(words.size, WORD, np.uint8), np.diff(words.offsets)
    short = np.flatnonzero((lengths > 0) & (lengths <= _LONGEST))
    doubtful = short[~_ASCII_WORD[words.data[words.offsets[short]]]]
    marks[doubtful] = [_mark(word) for word in words.take(doubtful).tolist()]
    return marks


def _mark(word: str) -> int:
    if not _of_character(word[0]):
        return WORD
    kinds = set(map(_of_character, word))
    return WORD if WORD in kinds else BREAK if word.startswith("--") else max(kinds)


@cache
def _of_character(character: str) -> int:
    category = unicodedata.category(character)
    if character in _MARKS or category in ("Pi", "Pf"):
        return MARK
    return BREAK if category[0] == "P" and character not in _SIGNS else WORD
