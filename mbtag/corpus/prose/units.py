"""Units: the pieces of text within which no token ends.

A unit is a run of letters, a run of digits, a web or mail address, or any other one character with
its marks. In a script that is written without spaces, each letter is a unit.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, U8, Flags, I32x2, I64x2, U8x2
from mbtag.base.jit.kernels import kernel
from mbtag.base.scripts import is_unspaced
from mbtag.base.symbols import Column, intern
from mbtag.corpus.batches import NEWLINE, SPACE
from mbtag.corpus.prose import characters as roles
from mbtag.corpus.prose.addresses import within_addresses
from mbtag.corpus.prose.characters import codes_at, roles_of
from mbtag.corpus.prose.respelling import respelled
from mbtag.corpus.spacing import Division
from mbtag.features.attributes import form_of
from mbtag.features.letters import (
    CAPITAL,
    DIGIT,
    KIND,
    MARK,
    OTHER,
    SMALL,
    character_table,
    decode,
    encode,
    fold_quote,
)

JOIN, TOKEN_END, SENTENCE_END = range(3)  # what may follow a unit

_LETTERS, _DIGITS, _SYLLABLE, _SIGN, _FLAG, _CLINGING = range(6)  # sorts of character
_JOINER = 0x200D
_START, _KEY_START, _KEY_MIDDLE, _KEY_END = range(4)
_GAP, _ROLE, _LENGTH = range(3)
_HYPHEN, _TOUCHING, _UPPER, _LOWER, _UNCASED, _ZERO = b"-_^ao0"
_PILCROW = ord("¶")
# A kernel takes its constants by bare names.
_NO_ROLE, _SMALL_WORD, _CAPITAL_WORD = roles.NOTHING, roles.SMALL, roles.CAPITAL
_CAPITALS_WORD, _ONE_SYLLABLE = roles.CAPITALS, roles.SYLLABLE
_NUMBER, _ADDRESS = roles.NUMBER, roles.ADDRESS


class Units(NamedTuple):
    """Arrays are by unit. If a sign is read as several, as `…` is, all but the last are empty."""

    starts: I64
    ends: I64
    signs: I32  # the character of a unit that is neither letters nor digits; otherwise 0
    roles: U8  # from `characters.py`
    gaps: U8  # what follows, once the text is respelled: SPACE, NEWLINE or 0
    lengths: U8  # in characters without their marks, up to 255
    words: Column  # in lower case, with 0 for each digit
    # The unit and two characters more: a space or `_`, and the kind of character that follows.
    keys: Column

    @property
    def paragraphs(self) -> I64:
        """Their offsets."""
        return np.append(0, np.flatnonzero(self.gaps == NEWLINE) + 1)

    def division(self, text: U8, after: U8) -> tuple[Division, I64]:
        """The tokens, given what follows each unit; and the last unit of each."""
        after = np.where(self.gaps == NEWLINE, SENTENCE_END, after)
        lasts = np.flatnonzero((after != JOIN) & (self.ends > self.starts))
        starts = self.starts[np.append(0, lasts[:-1] + 1)]
        return Division.of(text, starts, self.ends[lasts], after[lasts] == SENTENCE_END), lasts


def units_of(text: U8, known: Collection[str] = ()) -> Units:
    """`text` is as a `Tokeniser` takes it, and `known` has the signs that a corpus teaches."""
    respelling, inside = respelled(text, known, within_addresses(text))
    typed = respelling.text
    spans, signs = np.empty((4, len(typed)), np.int64), np.empty(len(typed), np.int32)
    facts, keys = np.zeros((3, len(typed)), np.uint8), np.empty(3 * len(typed) + 8, np.uint8)
    n_units = _scan(typed, character_table(typed), inside, spans, facts, signs, keys)
    starts, key_starts, key_middles, key_ends = spans[:, :n_units]
    gaps, found, lengths = facts[:, :n_units]
    starts = respelling.origins(starts)
    ends = np.append(starts[1:], len(text))
    ends = np.maximum(ends - (text[ends - 1] <= SPACE), starts)
    # The role of a sign is that of the one that was written, since `«` says more than `"`.
    unsettled = np.flatnonzero(found == roles.NOTHING)
    found[unsettled] = roles_of(codes_at(text, starts[unsettled]))
    _direct_quotes(text, starts, found, gaps)
    whole = intern(keys, key_starts, key_ends)
    return Units(
        starts=starts,
        ends=ends,
        signs=signs[:n_units],
        roles=found,
        gaps=gaps,
        lengths=lengths,
        words=_words_in(whole, key_middles - key_starts),
        keys=whole,
    )


def _words_in(keys: Column, sizes: I64) -> Column:
    """The first `sizes` bytes of each key, in lower case. Each type is spelled only once."""
    starts, type_sizes = keys.types.offsets[:-1], np.empty(keys.types.size, np.int64)
    type_sizes[keys.ids] = sizes
    alone = intern(keys.types.data, starts, starts + type_sizes).normalized()
    lower = alone.retyped(form_of(alone.types, "lower"))
    return Column(lower.ids.take(keys.ids), lower.types)


def _direct_quotes(text: U8, starts: I64, found: U8, gaps: U8) -> None:
    """Languages differ in which quote opens, but all set it against the words that it encloses."""
    quotes = np.flatnonzero((found == roles.QUOTE) | (found == roles.APOSTROPHE))
    previous, following = found[quotes - 1], found.take(quotes + 1, mode="clip")
    free_before = (gaps[quotes - 1] > 0) | (previous == roles.OPENING)
    free_after = (gaps[quotes] > 0) | ((following >= roles.STOP) & (following <= roles.CLOSING))
    after_sign = previous > roles.ADDRESS
    is_double = found[quotes] == roles.QUOTE
    found[quotes[free_before & (gaps[quotes] == 0)]] = roles.OPENING
    found[quotes[~free_before & free_after & (is_double | after_sign)]] = roles.CLOSING
    # A quote between two spaces shows its side only at the edge of a paragraph.
    loose = quotes[is_double & (gaps[quotes - 1] > 0) & (gaps[quotes] > 0)]
    found[loose[gaps[loose - 1] == NEWLINE]] = roles.OPENING
    found[loose[gaps[loose] == NEWLINE]] = roles.CLOSING
    # Where there are no spaces, the shape must tell.
    enclosed = quotes[~free_before & ~free_after & is_double]
    codes = codes_at(text, starts[enclosed])
    found[enclosed[codes == ord("“")]] = roles.OPENING
    found[enclosed[codes == ord("”")]] = roles.CLOSING


def plain(code: int) -> int:
    """Typeset quotes and hyphens count as typed ones, since a corpus often has just one kind."""
    return _HYPHEN if code == 0x2010 or code == 0x2011 else fold_quote(code)


def _is_invisible(code: int) -> bool:
    is_direction = code == 0x61C or 0x202A <= code <= 0x202E or 0x2060 <= code <= 0x2069
    return code == 0xAD or 0x200B <= code <= 0x200F or is_direction or code >= 0xE0000


def _sort(code: int, kind: int) -> int:
    if kind == DIGIT or code == 0xA0 or code == 0x202F:  # no-break spaces are left only in numbers
        return _DIGITS
    if kind == MARK or _is_invisible(code) or 0x1F3FB <= code <= 0x1F3FF:  # those are skin tones
        return _CLINGING
    if kind == OTHER:
        return _FLAG if 0x1F1E6 <= code <= 0x1F1FF else _SIGN
    return _SYLLABLE if is_unspaced(code) else _LETTERS


def _hint(code: int, kind: int) -> int:
    """What a unit is told of the character that begins the next."""
    if kind == OTHER:
        return code
    if kind == DIGIT:
        return _ZERO
    return _UPPER if kind == CAPITAL else _LOWER if kind == SMALL else _UNCASED


def _role(sort: int, kind: int, code: int, so_far: int, length: int) -> int:
    """Of a unit of `length` characters, after one more. NOTHING leaves it to the table of roles."""
    if length:
        is_capitals = kind == CAPITAL and so_far == _CAPITAL_WORD and length == 1
        return _CAPITALS_WORD if is_capitals else so_far
    if sort == _SYLLABLE:
        return _ONE_SYLLABLE
    if sort == _DIGITS:
        return _NUMBER
    if sort == _LETTERS and (kind == CAPITAL or code < 0x80):
        return _CAPITAL_WORD if kind == CAPITAL else _SMALL_WORD
    return _NO_ROLE


@kernel
def _scan(
    text: U8, characters: I32x2, inside: Flags, spans: I64x2, facts: U8x2, signs: I32, keys: U8
) -> int:
    """Cut `text` into units, and return their number. `inside` marks the bytes within addresses.

    `spans[:, unit]` gets its start and the bounds of its key in `keys`, `facts[:, unit]` its gap,
    role and length, and `signs[unit]` its sign.
    """
    at = written = previous = length = 0
    unit, current, gap = -1, _SIGN, NEWLINE  # the last unit, its sort, and the blank after it or 0
    while at < len(text):
        code, following = decode(text, at)
        if code <= SPACE:
            if unit >= 0 and gap != NEWLINE:
                gap = facts[_GAP, unit] = code
                if code == NEWLINE:
                    keys[written] = SPACE
                    written = spans[_KEY_END, unit] = encode(_PILCROW, keys, written + 1)
            at = following
            continue
        code = plain(code)
        kind = characters[code, KIND]
        sort = _sort(code, kind)
        in_run = sort == current and (sort <= _DIGITS or (sort == _FLAG and length == 1))
        clings = sort == _CLINGING or (previous == _JOINER and sort == current)
        if current == _CLINGING and not gap:  # a mark of direction, say, began the unit
            signs[unit] = code if sort >= _SIGN else 0
        elif gap or not (in_run or clings or inside[at]):
            if gap != NEWLINE:
                keys[written] = SPACE if gap else _TOUCHING
                written = spans[_KEY_END, unit] = encode(_hint(code, kind), keys, written + 1)
            unit, length = unit + 1, 0
            spans[_START, unit], spans[_KEY_START, unit] = at, written
            signs[unit] = code if sort >= _SIGN else 0
        if sort != _CLINGING:
            role = _role(sort, kind, code, facts[_ROLE, unit], length)
            facts[_ROLE, unit] = _ADDRESS if inside[at] else role
            length += 1
            facts[_LENGTH, unit] = min(length, 255)
        current = current if sort == _CLINGING and not gap else sort
        written = spans[_KEY_MIDDLE, unit] = encode(_ZERO if kind == DIGIT else code, keys, written)
        gap, previous, at = 0, code, following
    return unit + 1
