"""The forms of a word: strings derived from its spelling, such as its lower case or a suffix.

To add one, give it a code, a row in `FORMS` and a branch in `_spell_form`.
"""

from typing import NamedTuple

from mbtag.base.arrays import U8, Flags, I32x2
from mbtag.base.jit.intrinsics import widen
from mbtag.base.symbols import Index, Symbols, copy_bytes, find
from mbtag.features.letters import (
    CAPITAL,
    DIGIT,
    KIND,
    LOWER,
    MARK,
    OTHER,
    UPPER,
    backward,
    decode,
    encode,
    forward,
)

(
    _WORD, _LOWER, _TITLE, _PREFIX, _SUFFIX, _STEM, _ENDING, _HEAD, _FIRST_PART, _LAST_PART,
    _SHAPE, _LENGTH, _FIRST, _LAST, _HYPHEN, _CAPITAL, _DIGIT, _HAPAX,
) = range(18)  # fmt: skip

# name: (code, meaning). N in a name stands for a number.
FORMS = {
    "word": (_WORD, "the word"),
    "lower": (_LOWER, "the word in lower case"),
    "title": (_TITLE, "the word with only an initial capital"),
    "prefixN": (_PREFIX, "the first N letters"),
    "suffixN": (_SUFFIX, "the last N letters"),
    "stem": (_STEM, "the longest shorter word that it starts with"),
    "ending": (_ENDING, "what follows the stem"),
    "head": (_HEAD, "the longest shorter word that it ends with"),
    "firstpart": (_FIRST_PART, "the part before the first hyphen or space"),
    "lastpart": (_LAST_PART, "the part after the last hyphen or space"),
    "shape": (_SHAPE, "the shape"),
    "length": (_LENGTH, "the length"),
    "firstN": (_FIRST, "letter N"),
    "lastN": (_LAST, "letter N from the end"),
    "hyphen": (_HYPHEN, "whether it has a hyphen"),
    "capital": (_CAPITAL, "whether it starts with a capital"),
    "digit": (_DIGIT, "whether it has a digit"),
    "hapax": (_HAPAX, "the word if it is frequent, or else its kind"),
}

MAX_EXTRA_BYTES = 12  # a form takes at most this, plus twice the bytes of its word

_LONGEST_ENDING = 8
_LONGEST_HEAD = 16
_SHORTEST_STEM = 3
_LONGEST_LENGTH = 12
_LONGEST_SHAPE = 8
_SHAPE_LETTERS = (0, *b"Xxad")  # by kind of character
_HAPAX_PREFIX = tuple(b"HAPAX-")
_UNDERSCORE, _EQUALS, _DASH, _SPACE, _ZERO, _H, _C, _N = b"_=- 0HCN"


class Speller(NamedTuple):
    """What `spell` needs besides the words."""

    forms: I32x2  # [form] its code and its number
    strings: Index
    lexical: Flags  # [string id] may it be a stem or a head? Later ids may not
    frequent: Flags  # [string id] does `hapax` keep it?


class _Word(NamedTuple):
    text: U8
    lower: U8
    stem_end: int  # in `lower`, 0 if there is none
    head_start: int  # in `lower`, its length if there is none


def spell(speller: Speller, characters: I32x2, words: Symbols, lower: U8, out: Symbols) -> None:
    """Write each form of each word to `out`, word by word. `lower` is scratch for one word."""
    forms = speller.forms
    needs_lower = needs_stem = needs_head = False
    for code in forms[:, 0]:
        needs_lower |= _is_piece(code)
        needs_stem |= code == _STEM or code == _ENDING
        needs_head |= code == _HEAD
    at = n_spelled = out.offsets[0] = 0
    for i in range(len(words.offsets) - 1):
        text = words.data[words.offsets[i] : words.offsets[i + 1]]
        end = _recase(characters, text, LOWER, lower, 0) if needs_lower else 0
        stem_end = _stem_end(speller, lower, end) if needs_stem else 0
        head_start = _head_start(speller, lower, end) if needs_head else end
        word = _Word(text, lower[:end], stem_end, head_start)
        for form in range(len(forms)):
            code, number = forms[form, 0], widen(forms[form, 1])
            at = _spell_form(speller, characters, word, code, number, out.data, at)
            n_spelled += 1
            out.offsets[n_spelled] = at


def _spell_form(
    speller: Speller, characters: I32x2, word: _Word, code: int, number: int, out: U8, at: int
) -> int:
    text = word.text
    if _is_piece(code):
        start, end = _piece(word, code, number)
        return copy_bytes(word.lower, start, end, out, at)
    if code == _WORD or (code == _HAPAX and _listed(speller, speller.frequent, text, 0, len(text))):
        return copy_bytes(text, 0, len(text), out, at)
    if code == _TITLE:
        return _recase(characters, text, UPPER, out, at)
    if code == _SHAPE:
        return _shape(characters, text, out, at)
    if code == _LENGTH:
        return _length(text, out, at)
    if code == _FIRST or code == _LAST:
        return _letter(text, code, number, out, at)
    return _flags(characters, text, code, out, at)


def _is_piece(code: int) -> bool:
    return code == _LOWER or _PREFIX <= code <= _LAST_PART


def _piece(word: _Word, code: int, number: int) -> tuple[int, int]:
    """The range of the lower-cased word that a form is. Empty if the word has no such piece."""
    lower, start, end = word.lower, 0, len(word.lower)
    if code == _PREFIX:
        end = forward(lower, 0, end, number)
    elif code == _SUFFIX:
        start = backward(lower, end, 0, number)
    elif code == _STEM:
        end = word.stem_end
    elif code == _ENDING:
        start = word.stem_end if word.stem_end else end
    elif code == _HEAD:
        start = word.head_start
    elif code != _LOWER:
        first = last = 0
        for i in range(1, end - 1):
            if lower[i] == _DASH or lower[i] == _SPACE:
                first, last = first if first else i, i + 1
        return (0, first) if code == _FIRST_PART or not last else (last, end)
    return start, end


def _listed(speller: Speller, members: Flags, text: U8, start: int, end: int) -> bool:
    i = find(speller.strings, text, start, end)
    return 0 <= i < len(members) and members[i]


def _stem_end(speller: Speller, lower: U8, end: int) -> int:
    shortest = forward(lower, 0, end, _SHORTEST_STEM)
    for _ in range(_LONGEST_ENDING):
        end = backward(lower, end, 0, 1)
        if end < shortest:
            break
        if _listed(speller, speller.lexical, lower, 0, end):
            return end
    return 0


def _head_start(speller: Speller, lower: U8, end: int) -> int:
    start = max(forward(lower, 0, end, 1), backward(lower, end, 0, _LONGEST_HEAD))
    latest = backward(lower, end, 0, _SHORTEST_STEM)
    while 0 < start <= latest:
        if _listed(speller, speller.lexical, lower, start, end):
            return start
        start = forward(lower, start, end, 1)
    return end


def _recase(characters: I32x2, text: U8, first_case: int, out: U8, at: int) -> int:
    i, case = 0, widen(first_case)
    while i < len(text):
        code, i = decode(text, i)
        at = encode(widen(characters[code, case]), out, at)
        case = LOWER
    return at


def _shape(characters: I32x2, text: U8, out: U8, at: int) -> int:
    """X for capitals, x for small letters, a for uncased ones and d for digits; a run is one."""
    i = previous = n_runs = 0
    while i < len(text) and n_runs < _LONGEST_SHAPE:
        code, i = decode(text, i)
        kind = characters[code, KIND]
        if kind != MARK:
            symbol = code if kind == OTHER else _SHAPE_LETTERS[kind]
            if symbol != previous:
                at = encode(symbol, out, at)
                previous, n_runs = symbol, n_runs + 1
    return at


def _length(text: U8, out: U8, at: int) -> int:
    i = length = 0
    while i < len(text) and length < _LONGEST_LENGTH:
        i, length = forward(text, i, len(text), 1), length + 1
    if length >= 10:
        at = encode(_ZERO + length // 10, out, at)
    return encode(_ZERO + length % 10, out, at)


# The remaining forms are spelled as MBT spells them, so that the same values coincide.


def _letter(text: U8, code: int, number: int, out: U8, at: int) -> int:
    if code == _FIRST:
        start = forward(text, 0, len(text), number - 1)
        end = forward(text, start, len(text), 1)
    else:
        end = backward(text, len(text), 0, number - 1)
        start = backward(text, end, 0, 1)
    out[at], out[at + 1] = _UNDERSCORE, _EQUALS
    return copy_bytes(text, start, end, out, at + 1) if start < end else at + 2


def _flags(characters: I32x2, text: U8, code: int, out: U8, at: int) -> int:
    hyphen = capital = digit = False
    i = 0
    while i < len(text):
        is_first = i == 0
        character, i = decode(text, i)
        hyphen |= character == _DASH
        capital |= is_first and characters[character, KIND] == CAPITAL
        digit |= characters[character, KIND] == DIGIT
    if code == _HAPAX:
        for byte in _HAPAX_PREFIX:
            out[at], at = byte, at + 1
    else:
        out[at], at = _UNDERSCORE, at + 1
    start = at
    for form, holds, letter in (
        (_HYPHEN, hyphen, _H),
        (_CAPITAL, capital, _C),
        (_DIGIT, digit, _N),
    ):
        if holds and (code == form or code == _HAPAX):
            out[at], at = letter, at + 1
    return at if at > start else encode(_ZERO, out, at)
