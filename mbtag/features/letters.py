"""Unicode letters inside kernels: UTF-8 in and out, case, and the kind of each character."""

import unicodedata

import numpy as np

from mbtag.base.arrays import U8, I32x2
from mbtag.base.jit.intrinsics import widen

# The columns of the character table.
KIND, LOWER, UPPER, BASE = range(4)
# The kinds. 0 marks a character that has not been looked up yet.
CAPITAL, SMALL, UNCASED, DIGIT, MARK, OTHER = range(1, 7)

_KINDS = {"Lu": CAPITAL, "Lt": CAPITAL, "Ll": SMALL, "L": UNCASED, "Nd": DIGIT, "M": MARK}
# Corpora mostly have the typewriter's quotes and prose the printer's.
CURLY_APOSTROPHES, CURLY_QUOTES = "’‘", "“”„"
_CURLY_APOSTROPHE_CODES = tuple(map(ord, CURLY_APOSTROPHES))
_CURLY_QUOTE_CODES = tuple(map(ord, CURLY_QUOTES))
_APOSTROPHE, _QUOTE = b"'\""
_N_CODE_POINTS = 0x110000
_STROKED = dict(zip("ıøØłŁđĐħĦ", "ioOlLdDhH", strict=True))  # Unicode does not decompose these

# Filling every row would take a second, so rows are filled as their characters turn up.
_table = np.zeros((_N_CODE_POINTS, 4), np.int32)


def character_table(text: U8) -> I32x2:
    """A table, by code point, that covers ASCII and every character in `text`."""
    if not _table[127, KIND]:
        _look_up(list(range(128)))
    if text.max(initial=0) > 127:
        wide = text[text > 127].tobytes().decode().encode("utf-32-le")
        codes = np.frombuffer(wide, np.uint32)
        _look_up(sorted(set(codes[_table[codes, KIND] == 0].tolist())))
    return _table


def _look_up(codes: list[int]) -> None:
    for code in codes:
        character = chr(code)
        category = unicodedata.category(character)
        _table[code, LOWER] = fold_quote(ord(character.lower()[0]))
        _table[code, UPPER] = ord(character.title()[0])
        _table[code, BASE] = ord(base_letter(character))
        # Written last, since other threads take it to mean that the row is complete.
        _table[code, KIND] = _KINDS.get(category) or _KINDS.get(category[0], OTHER)


def base_letter(character: str) -> str:
    """A letter without its accents, in a script that has capitals. Anything else stays."""
    if character.isascii() or character.lower() == character.upper():
        return character
    return _STROKED.get(character) or unicodedata.normalize("NFD", character)[0]


def fold_quote(code: int) -> int:
    """The typewriter's quote for a curly one. Any other code point stays."""
    if code < 0x80:
        return code
    if code in _CURLY_APOSTROPHE_CODES:
        return _APOSTROPHE
    return _QUOTE if code in _CURLY_QUOTE_CODES else code


def decode(data: U8, at: int) -> tuple[int, int]:
    """The code point at `at` in valid UTF-8, and where the next starts."""
    code = widen(data[at])
    if code < 0x80:
        return code, at + 1
    length = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    code &= 0xFF >> (length + 1)
    for i in range(1, length):
        code = (code << 6) | (data[at + i] & 0x3F)
    return code, at + length


def encode(code: int, data: U8, at: int) -> int:
    """Write a code point as UTF-8 and return where it ends."""
    if code < 0x80:
        data[at] = code
        return at + 1
    length = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    for i in range(length - 1, 0, -1):
        data[at + i] = 0x80 | (code & 0x3F)
        code >>= 6
    data[at] = ((0xFF00 >> length) & 0xFF) | code
    return at + length


def forward(data: U8, at: int, end: int, n_letters: int) -> int:
    """The place `n_letters` after `at`, or `end`."""
    while n_letters > 0 and at < end:
        at += 1
        while at < end and data[at] & 0xC0 == 0x80:
            at += 1
        n_letters -= 1
    return at


def backward(data: U8, at: int, start: int, n_letters: int) -> int:
    """The place `n_letters` before `at`, or `start`."""
    while n_letters > 0 and at > start:
        at -= 1
        while at > start and data[at] & 0xC0 == 0x80:
            at -= 1
        n_letters -= 1
    return at
