"""Units: the pieces of text within which no token ends.

A unit is a run of letters, a run of digits, a web or mail address, or any other one character.
In a script that is written without spaces, each letter is a unit.
"""

import re
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, U8, Flags, I32x2, I64x2
from mbtag.base.jit.kernels import kernel
from mbtag.base.scripts import is_unspaced
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import intern
from mbtag.corpus.batches import NEWLINE, SPACE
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

# Each begins with a fixed string, which `re` finds quickly.
_PATH = rb"[!#-;=?-~]*[\w/=]"
_WEB = (re.compile(rb"https?://" + _PATH), re.compile(rb"www\." + _PATH))
_MAIL_HOST = re.compile(rb"@[\w-]+(?:\.[\w-]+)*")
_MAIL_USER = re.compile(rb"\w[\w.+-]*\Z")

_LETTERS, _DIGITS, _SYLLABLE, _SIGN, _FLAG, _CLINGING = range(6)  # sorts of character
_JOINER = 0x200D
_START, _END, _KEY_START, _KEY_MIDDLE, _KEY_END = range(5)
_HYPHEN, _TOUCHING, _UPPER, _LOWER, _UNCASED, _ZERO = b"-_^ao0"
_PILCROW = ord("¶")


class Units(NamedTuple):
    starts: I64
    ends: I64
    signs: I32  # the character of a unit that is neither letters nor digits; otherwise 0
    # A sentence for each paragraph. A word is a unit and two characters more: a space or `_`, and
    # the kind of character that follows. From these the forest's first pass settles most units.
    # The column `unit` has the unit alone, in lower case.
    cases: Sentences


def units_of(text: U8) -> Units:
    """`text` is as a `Tokeniser` takes it."""
    spans, signs = np.empty((5, len(text)), np.int64), np.empty(len(text), np.int32)
    keys = np.empty(3 * len(text) + 8, np.uint8)
    n_units = _scan(text, character_table(text), _addresses(text), spans, signs, keys)
    starts, ends, key_starts, key_middles, key_ends = spans[:, :n_units]
    alone = intern(keys, key_starts, key_middles).normalized()
    cases = Sentences(
        np.append(0, np.flatnonzero(text[ends] == NEWLINE) + 1),
        intern(keys, key_starts, key_ends),
        {"unit": alone.retyped(form_of(alone.types, "lower"))},
    )
    return Units(starts, ends, signs[:n_units], cases)


def plain(code: int) -> int:
    """Typeset quotes and hyphens count as typed ones, since a corpus often has just one kind."""
    return _HYPHEN if code == 0x2010 or code == 0x2011 else fold_quote(code)


def _addresses(text: U8) -> Flags:
    """For each byte, whether it continues an address."""
    inside, string = np.zeros(len(text), bool), text.tobytes()
    for pattern in _WEB:
        for match in pattern.finditer(string):
            inside[match.start() + 1 : match.end()] = True
    for host in _MAIL_HOST.finditer(string):
        if user := _MAIL_USER.search(string, max(host.start() - 64, 0), host.start()):
            inside[user.start() + 1 : host.end()] = True
    return inside


def _sort(code: int, kind: int) -> int:
    if kind == DIGIT or code == 0xA0 or code == 0x202F:  # no-break spaces are left only in numbers
        return _DIGITS
    invisible = code == 0xAD or 0x200B <= code <= 0x200F or code == 0x2060 or code >= 0xE0000
    if kind == MARK or invisible or 0x1F3FB <= code <= 0x1F3FF:  # the last are skin tones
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


@kernel
def _scan(text: U8, characters: I32x2, inside: Flags, spans: I64x2, signs: I32, keys: U8) -> int:
    n_units = at = written = previous = 0
    current, gap = _SIGN, NEWLINE  # the sort of the last unit, and the blank after it or 0
    while at < len(text):
        code, following = decode(text, at)
        if code <= SPACE:
            gap = code
        else:
            code = plain(code)
            kind = characters[code, KIND]
            sort = _sort(code, kind)
            in_run = sort == current and (sort <= _DIGITS or sort == _FLAG)
            clings = sort == _CLINGING or (previous == _JOINER and sort == current)
            if current == _CLINGING and not gap:  # a mark of direction, say, began the unit
                signs[n_units - 1] = code if sort >= _SIGN else 0
            elif gap or not (in_run or clings or inside[at]):
                if gap != NEWLINE:
                    keys[written] = SPACE if gap else _TOUCHING
                    written = encode(_hint(code, kind), keys, written + 1)
                    spans[_KEY_END, n_units - 1] = written
                spans[_START, n_units], spans[_KEY_START, n_units] = at, written
                signs[n_units] = code if sort >= _SIGN else 0
                n_units += 1
            current = current if sort == _CLINGING and not gap else sort
            written = encode(_ZERO if kind == DIGIT else code, keys, written)
            spans[_END, n_units - 1], spans[_KEY_MIDDLE, n_units - 1] = following, written
            gap, previous = 0, code
        if code == NEWLINE:
            keys[written] = SPACE
            written = spans[_KEY_END, n_units - 1] = encode(_PILCROW, keys, written + 1)
        at = following
    return n_units
