"""Change the case and the accents of many words at once."""

from collections.abc import Callable

import numpy as np

from mbtag.base.arrays import I64, U8, U32, I32x2, offsets_of
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import Symbols, gather
from mbtag.features.letters import (
    BASE,
    CAPITAL,
    DIGIT,
    KIND,
    SMALL,
    UNCASED,
    character_table,
    decode,
)

LOWER_CASE, TITLE_CASE, OTHER_CASE = range(3)
# Bits in what `kinds_in` gives.
HAS_ACCENTS, HAS_CAPITALS, HAS_SMALL, HAS_DIGITS = 1, 1 << CAPITAL, 1 << SMALL, 1 << DIGIT
HAS_LETTERS = HAS_CAPITALS | HAS_SMALL | 1 << UNCASED

_CAPITAL_I, _DOTTED_I, _DOTLESS_I = "I", "\u0130", "\u0131"


def map_text(words: Symbols, change: Callable[[str], str]) -> Symbols:
    """`change` each word in one call, on a text that has a NUL after each."""
    data = np.zeros(len(words.data) + words.size, np.uint8)
    _spread(words, data)
    data = np.frombuffer(change(data.tobytes().decode()).encode(), np.uint8)
    ends = np.flatnonzero(data == 0)
    return gather(data, np.append(0, ends + 1)[:-1], ends)


@kernel
def _spread(words: Symbols, data: U8) -> None:
    """Copy the words to `data`, with a gap after each. A NUL in a word becomes U+0001."""
    for i in range(len(words.offsets) - 1):
        for at in range(words.offsets[i], words.offsets[i + 1]):
            data[at + i] = max(words.data[at], 1)


def lower(text: str, dotless: bool) -> str:
    """Letter for letter. With `dotless`, as in Turkish, I is the capital of a dotless i."""
    if dotless:
        text = text.replace(_CAPITAL_I, _DOTLESS_I)
    return text.replace(_DOTTED_I, "i").lower()


def upper(text: str, dotless: bool) -> str:
    return (text.replace("i", _DOTTED_I) if dotless else text).upper()


def title(word: str, dotless: bool) -> str:
    """Of a word in lower case."""
    return upper(word[:1], dotless) + word[1:]


def lowered(words: Symbols, dotless: bool) -> Symbols:
    return map_text(words, lambda text: lower(text, dotless))


def has_dotless_i(words: Symbols) -> bool:
    """Whether the words are of a language that tells i from a dotless i."""
    data = words.data.tobytes()
    return 10 * data.count(_DOTLESS_I.encode()) > data.count(b"i")


def cases_of(words: Symbols) -> U8:
    """LOWER_CASE for each word without a capital, TITLE_CASE if only its first letter is one."""
    cases = np.empty(words.size, np.uint8)
    _fill_cases(character_table(words.data), words, cases)
    return cases


def case_of(characters: I32x2, text: U8, start: int, end: int) -> int:
    """The same for one word. For use in kernels."""
    at, case = start, LOWER_CASE
    while at < end:
        is_first = at == start
        code, at = decode(text, at)
        if characters[code, KIND] == CAPITAL:
            case = TITLE_CASE if is_first else OTHER_CASE
    return case


@kernel
def _fill_cases(characters: I32x2, words: Symbols, cases: U8) -> None:
    """Fill `cases[word]`."""
    for i in range(len(cases)):
        cases[i] = case_of(characters, words.data, words.offsets[i], words.offsets[i + 1])


def kinds_in(words: Symbols) -> U8:
    """For each word, bit k is set if it has a character of kind k, and bit 0 if it has accents."""
    kinds = np.empty(words.size, np.uint8)
    _fill_kinds(character_table(words.data), words, kinds)
    return kinds


@kernel
def _fill_kinds(characters: I32x2, words: Symbols, kinds: U8) -> None:
    """Fill `kinds[word]`."""
    for i in range(len(kinds)):
        at, found = words.offsets[i], 0
        while at < words.offsets[i + 1]:
            code, at = decode(words.data, at)
            found |= 1 << characters[code, KIND]
            if characters[code, BASE] != code:
                found |= HAS_ACCENTS
        kinds[i] = found


def codes_of(words: Symbols) -> U32:
    """The code points of all the words, one after another."""
    return np.frombuffer(words.data.tobytes().decode().encode("utf-32-le"), np.uint32)


def text_of(codes: U32) -> str:
    return codes.tobytes().decode("utf-32-le")


def letter_offsets(words: Symbols) -> I64:
    """Where each word is in `codes_of`."""
    return offsets_of(words.data & 0xC0 != 0x80)[words.offsets]


def base_codes(codes: U32) -> U32:
    """The letters without their accents."""
    characters = character_table(np.frombuffer(text_of(codes).encode(), np.uint8))
    return characters[codes, BASE].astype(np.uint32)


def without_accents(words: Symbols) -> Symbols:
    return strings_of(base_codes(codes_of(words)), letter_offsets(words))


def strings_of(codes: U32, offsets: I64) -> Symbols:
    """The inverse of `codes_of` and `letter_offsets`."""
    data = np.frombuffer(text_of(codes).encode(), np.uint8)
    return Symbols(data, np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))[offsets])
