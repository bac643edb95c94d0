"""The role that a character plays in prose, from its category and its name in Unicode."""

import unicodedata

import numpy as np

from mbtag.base.arrays import I32, I64, U8, Flags
from mbtag.base.symbols import Column

# 0 is for no character, and for one that has not been looked up yet.
(
    NOTHING, SMALL, CAPITAL, CAPITALS, UNCASED, SYLLABLE, NUMBER, ADDRESS,
    STOP, TERMINAL, COMMA, COLON, OPENING, CLOSING, QUOTE, APOSTROPHE, HYPHEN, DASH, RAISED, SIGN,
) = range(20)  # fmt: skip
N_ROLES = SIGN + 1

ELLIPSIS = "…"
WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
# The soft hyphen, marks of direction, and spaces without width. Joiners belong to spelling.
INVISIBLE = (
    "\xad\u061c\u180e\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e"
    "\u2060\u2061\u2062\u2063\u2064\u2066\u2067\u2068\u2069\ufeff"
)

_VOWELS = frozenset("aeiouyæøœıəαεηιουωаеиоуыэюяієъ")
_LISTED = {
    **dict.fromkeys("." + ELLIPSIS, STOP),
    **dict.fromkeys("‽។៕။།॥᠃", TERMINAL),  # their names do not say that they end sentences
    **dict.fromkeys("՞՜", SMALL),  # Armenian sets its marks of question and stress within words
    **dict.fromkeys("¿¡", OPENING),
    **dict.fromkeys('"“”„‟«»‹›＂', QUOTE),
    **dict.fromkeys("'‘’‚‛", APOSTROPHE),
    **dict.fromkeys("-‐‑", HYPHEN),
    **dict.fromkeys("¹²³⁰⁴⁵⁶⁷⁸⁹†‡", RAISED),
}
_BY_NAME = {
    **dict.fromkeys(("FULL STOP", "QUESTION MARK", "EXCLAMATION MARK", "DANDA"), TERMINAL),
    "COMMA": COMMA,
    "COLON": COLON,
}
_BY_CATEGORY = {
    "Ll": SMALL,
    "Lu": CAPITAL,
    "Lt": CAPITAL,
    "Lo": UNCASED,
    "Lm": UNCASED,
    "Nd": NUMBER,
    "Ps": OPENING,
    "Pi": OPENING,
    "Pe": CLOSING,
    "Pf": CLOSING,
    "Pd": DASH,
}

_roles = np.zeros(0x110000, np.uint8)  # filled as characters turn up


def role_of(character: str) -> int:
    if character in _LISTED:
        return _LISTED[character]
    category = unicodedata.category(character)
    if category == "Po":
        name = unicodedata.name(character, "")
        return next((role for ending, role in _BY_NAME.items() if name.endswith(ending)), SIGN)
    if category == "Ll" and character.title() == character and "ა" <= character <= "ჿ":
        return UNCASED  # Georgian has capitals, but begins no sentence with one
    return _BY_CATEGORY.get(category, SIGN)


def roles_of(codes: I32) -> U8:
    roles = _roles[codes]
    if roles.all():
        return roles
    for code in set(codes[roles == NOTHING].tolist()):
        _roles[code] = role_of(chr(code))
    return _roles[codes]


def lack_vowels(words: Column) -> Flags:
    """For words in lower case, in the Latin, Greek and Cyrillic alphabets."""
    spelled = (unicodedata.normalize("NFD", word) for word in words.types.tolist())
    lacks = [max(letters) < "\u0530" and _VOWELS.isdisjoint(letters) for letters in spelled]
    return np.array(lacks, bool)[words.ids]


def sizes_at(text: U8, places: I64) -> I64:
    """The number of bytes of the characters that begin there."""
    return 1 + np.searchsorted([0xC0, 0xE0, 0xF0], text[places], side="right")


def codes_at(text: U8, places: I64) -> I32:
    """The code points of the characters that begin there."""
    codes = text[places].astype(np.int32)
    wide = np.flatnonzero(codes > 0x7F)
    if len(wide):
        starts, sizes = places[wide], sizes_at(text, places[wide])
        found = codes[wide] & (0xFF >> (sizes + 1))
        for i in range(1, sizes.max()):
            found = np.where(i < sizes, found << 6 | text.take(starts + i, mode="clip") & 63, found)
        codes[wide] = found
    return codes
