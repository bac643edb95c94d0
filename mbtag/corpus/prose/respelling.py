"""Type a text as a corpus would have, so that what was learnt of `"` holds for `«` as well.

Only the tokeniser sees the result. Tokens are cut from the text as it was written.
"""

import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, U8, Flags, offsets_of, ranges
from mbtag.base.symbols import Symbols, gather
from mbtag.corpus.batches import SPACE
from mbtag.corpus.prose import characters as roles
from mbtag.corpus.prose.characters import ELLIPSIS, INVISIBLE, codes_at, role_of, roles_of, sizes_at

LONG_DASH = "--"
# A corpus often has just one kind of these, or so few of another that they would mislead.
TYPESET = {
    **dict.fromkeys("“”„‟«»‹›", '"'),
    **dict.fromkeys("‘’‚‛", "'"),
    **dict.fromkeys("‐‑‒–−", "-"),
    **dict.fromkeys(("—", "―", LONG_DASH), " - "),
    ELLIPSIS: "...",
}
# What may stand in for a sign that the corpus lacks, best first.
_STAND_INS = {
    roles.STOP: "。।",
    roles.TERMINAL: ".。।",
    roles.COMMA: ",，、",
    roles.COLON: ":：,，",
    roles.OPENING: "(（",
    roles.CLOSING: ")）",
    roles.DASH: "-",
}
_ZERO_WIDTH_SPACE = 0x200B


class Respelling(NamedTuple):
    """The new text is made of pieces. They are the old text and an edit by turns."""

    text: U8
    offsets: I64  # of the pieces in the new text
    sources: I64  # [piece] where it begins in the old text

    def origins(self, places: I64) -> I64:
        """Where these bytes, in rising order, come from. All of an edit comes from its start."""
        counts = np.diff(np.searchsorted(places, self.offsets))
        origins = places + (self.sources - self.offsets[:-1]).repeat(counts)
        edits = ranges(offsets_of(counts)[1:-1:2], counts[1::2])
        origins[edits] = self.sources[1::2].repeat(counts[1::2])
        return origins


def respelled(text: U8, known: Collection[str], fixed: Flags) -> tuple[Respelling, Flags]:
    """The new text, and which of its bytes are `fixed`.

    `known` has the signs that the corpus teaches, which stay as they are. So do `fixed` bytes.
    """
    starts, ends, spellings = _edits(text, frozenset(known))
    free = np.flatnonzero(~fixed[starts])
    free = free[np.argsort(starts[free])]
    starts, ends, spellings = starts[free], ends[free], spellings.take(free)
    sources = np.append(0, np.stack([starts, ends], axis=1))
    firsts, lasts = sources.copy(), np.append(sources[1:], len(text))
    # The spellings are put after the text, so that each piece is a range of one array.
    firsts[1::2], lasts[1::2] = (
        len(text) + spellings.offsets[:-1],
        len(text) + spellings.offsets[1:],
    )
    new = gather(np.append(text, spellings.data), firsts, lasts)
    marks = np.append(fixed, np.zeros(len(spellings.data), bool)).view(np.uint8)
    respelling = Respelling(text=new.data, offsets=new.offsets, sources=sources)
    return respelling, gather(marks, firsts, lasts).data.view(bool)


def _edits(text: U8, known: frozenset[str]) -> tuple[I64, I64, Symbols]:
    """Byte ranges that do not overlap, and what takes the place of each."""
    wanted = text >= 0xC2
    for sign in "?!:;,[]{}.":
        if _stand_in(sign, known) is not None:
            wanted |= text == ord(sign)
    places = np.flatnonzero(wanted)
    codes = codes_at(text, places)
    found = roles_of(codes)
    is_sign = found > roles.ADDRESS
    # In scripts without spaces, the space without width is what parts words.
    is_sign &= (codes != _ZERO_WIDTH_SPACE) | (text[places - 3] < 0xE0)
    starts = places[is_sign]
    signs, ids = np.unique(codes[is_sign], return_inverse=True)
    stand_ins = [_stand_in(chr(code), known) for code in signs.tolist()]
    changes = np.array([spelling is not None for spelling in stand_ins], bool)[ids]
    starts, ids = starts[changes], ids[changes]
    ends, codes = starts + sizes_at(text, starts), signs[ids]
    spellings = [spelling or "" for spelling in stand_ins]
    spaces = _inner_spaces(text, starts, ends, codes)
    starts, ends = np.append(starts, spaces), np.append(ends, spaces + 1)
    ids = np.append(ids, np.full(len(spaces), len(spellings)))
    spellings.append("")
    if LONG_DASH not in known:
        firsts, lasts = _typed_dashes(text)
        starts, ends = np.append(starts, firsts), np.append(ends, lasts)
        ids = np.append(ids, np.full(len(firsts), len(spellings)))
        spellings.append(TYPESET[LONG_DASH])
    # An invisible character that begins a word stays, since no token may be left without text.
    is_empty = np.array([not spelling for spelling in spellings], bool)[ids]
    kept = ~is_empty | (text[starts - 1] > SPACE)
    return starts[kept], ends[kept], Symbols.of(spellings).take(ids[kept])


@lru_cache(1 << 10)
def _stand_in(sign: str, known: frozenset[str]) -> str | None:
    """None if the sign stays."""
    if sign in INVISIBLE:
        return ""
    if sign in known:
        return None
    if sign in TYPESET:
        return TYPESET[sign]
    role = role_of(sign)
    if role not in _STAND_INS:
        return None
    narrow = "?" if "QUESTION" in unicodedata.name(sign) else unicodedata.normalize("NFKC", sign)
    wide = chr(ord(sign) + 0xFEE0) if sign.isascii() else sign
    found = next((other for other in (narrow, wide, *_STAND_INS[role]) if other in known), None)
    # A wide sign has its space built in.
    if found and found.isascii() and unicodedata.east_asian_width(sign) in "WF":
        return f" {found}" if role == roles.OPENING else f"{found} "
    return found


def _inner_spaces(text: U8, starts: I64, ends: I64, codes: I64) -> I64:
    """The spaces that French sets inside its quotes, given the ranges of some signs."""
    before, after = text[starts - 1], text[ends]
    follows_word = (before > SPACE) & ~np.isin(before, [*b"(['", "’".encode()[-1]])
    opens = np.isin(codes, [*map(ord, "«‹“")]) & (after == SPACE) & ~follows_word
    closes = np.isin(codes, [*map(ord, "»›”")]) & (before == SPACE)
    # German opens with the sign that closes in French, and sets it against what follows.
    closes &= (after <= SPACE) | np.isin(after, [*b".,;:!?)]"])
    return np.union1d(starts[closes] - 1, ends[opens])


def _typed_dashes(text: U8) -> tuple[I64, I64]:
    """The runs of two or three hyphens."""
    hyphens = np.flatnonzero(text == ord("-"))
    firsts: Flags = np.diff(hyphens, prepend=-2) > 1
    starts, ends = hyphens[firsts], hyphens[np.roll(firsts, -1)] + 1
    is_dash = (ends - starts == 2) | (ends - starts == 3)
    return starts[is_dash], ends[is_dash]
