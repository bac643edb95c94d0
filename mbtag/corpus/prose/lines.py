"""From a file's lines to paragraphs with single spaces, as a tokeniser takes them."""

import re
from functools import partial

import numpy as np

from mbtag.base.arrays import F64, I64, U8, Flags, ranges
from mbtag.base.scripts import is_wide
from mbtag.corpus.batches import NEWLINE, RETURN, SPACE
from mbtag.corpus.prose.characters import INVISIBLE, WIDE_SPACES, codes_at, sizes_at
from mbtag.corpus.prose.habits import WordHabits
from mbtag.corpus.prose.hyphenation import broken_words

_NO_BREAK_SPACES = 0xA0, 0x202F
_SOFT_HYPHEN, _JOINERS = 0xAD, "\u200c\u200d\ufe0e\ufe0f"
_BLANK_CODES = [*map(ord, WIDE_SPACES + INVISIBLE + _JOINERS), *range(0x7F, 0xA0)]
_MAY_BE_BLANK = np.isin(np.arange(256), [chr(code).encode()[0] for code in _BLANK_CODES])
_NARROWEST_WRAP, _WIDEST_WRAP = 16, 200  # characters
_MAX_SPREAD = 1 / 3  # the standard deviation of the lengths of wrapped lines, over their mean
_MIN_LINES = 8  # to judge that by
_FULL = 0.75  # of the longest line; among short paragraphs, one this long may still be wrapped
_AT_MARGIN = 0.85  # of the longest line, where lines may break after any character
_HEADING = 0.5  # of the longest line
_NARROWEST_PAGE = 50  # characters; narrower text may be verse, whose lines begin with capitals
_ITEM = re.compile(r"(?:[-*•‣◦▪]|\d{1,2}[.)]) ")
_ITEM_STARTS = list(b"-*123456789\xe2")


def tidied(text: bytes, known: WordHabits, by_line: bool = False) -> tuple[U8, I64]:
    """The text as a tokeniser takes it, and where each of its bytes was.

    With `by_line`, every line is a paragraph.
    """
    data = _with_plain_spaces(np.frombuffer(text + b"\n\n", np.uint8))
    solid = data > SPACE
    origins = np.flatnonzero(solid | np.append(False, solid[:-1]))
    tidy = np.maximum(data[origins], SPACE)
    # The byte that stands for each line end's gap; two line ends in one gap end a paragraph.
    line_ends = np.flatnonzero(data == NEWLINE)
    gaps = np.searchsorted(origins, line_ends, side="right") - 1
    if by_line or not len(tidy):
        tidy[gaps[gaps >= 0]] = NEWLINE
        return tidy, origins
    is_blank = np.diff(gaps, prepend=-1) == 0
    unwrapped, at_margin = _wrapping(data, line_ends, is_blank)
    tidy[gaps[is_blank & (gaps >= 0)]] = NEWLINE
    firsts = gaps[~is_blank]
    broken = np.array([*broken_words(tidy, firsts[tidy[firsts] == SPACE], known)], np.int64)
    starts, ends = broken.reshape(-1, 2).T
    tidy[gaps[unwrapped & (gaps >= 0)]] = NEWLINE
    # Chinese and Japanese are wrapped anywhere, even within a word, so there a break is no space.
    wraps = at_margin & ~unwrapped
    inner = gaps[wraps][is_wide(tidy, gaps[wraps] - 3) & is_wide(data, line_ends[wraps] + 1)]
    dropped = np.append(inner, ranges(starts, ends - starts))
    return (
        (np.delete(tidy, dropped), np.delete(origins, dropped)) if len(dropped) else (tidy, origins)
    )


def _with_plain_spaces(data: U8) -> U8:
    """With spaces over other white space, and over invisible characters that are not in a word."""
    places = np.flatnonzero(data >= 0x7F)
    places = places[_MAY_BE_BLANK[data[places]]]
    codes = codes_at(data, places)
    starts, codes = (array[np.isin(codes, _BLANK_CODES)] for array in (places, codes))
    if not len(starts):
        return data
    sizes = sizes_at(data, starts)
    is_invisible = np.isin(codes, [*map(ord, INVISIBLE + _JOINERS)])
    # A no-break space before three digits, as in 10 000, belongs to the number.
    around = data.take([starts - 1, *(starts + sizes + i for i in range(3))], mode="wrap")
    in_number = np.isin(codes, _NO_BREAK_SPACES) & (
        (around >= ord("0")) & (around <= ord("9"))
    ).all(0)
    plain, blank = data.copy(), ~is_invisible & ~in_number
    plain[ranges(starts[blank], sizes[blank])] = SPACE
    starts, sizes, codes = starts[is_invisible], sizes[is_invisible], codes[is_invisible]
    begins = np.append(True, starts[1:] != (starts + sizes)[:-1])[: len(starts)]
    runs = np.cumsum(begins) - 1
    at_front = (plain[starts[begins] - 1] <= SPACE)[runs]
    at_back = (plain[(starts + sizes)[np.roll(begins, -1)]] <= SPACE)[runs]
    # A joiner at the end of a word is part of its spelling, and a soft hyphen may end a line.
    ends_line = (codes == _SOFT_HYPHEN) & np.isin(plain[starts + sizes], (NEWLINE, RETURN))
    blank = at_front | (at_back & ~ends_line & ~np.isin(codes, [*map(ord, _JOINERS)]))
    plain[ranges(starts[blank], sizes[blank])] = SPACE
    return plain


def _wrapping(data: U8, line_ends: I64, is_blank: Flags) -> tuple[Flags, Flags]:
    """For each line, whether it is a paragraph, heading or sentence, and whether it is at a margin.

    The first shows in the stretch between two blank lines: its lines are too long, or too uneven.
    """
    starts = np.append(0, line_ends[:-1] + 1)
    lengths = np.add.reduceat((data & 0xC0 != 0x80) & (data != RETURN), starts, dtype=np.int32) - 1
    lengths = np.where(is_blank, 0.0, lengths)
    total = partial(np.bincount, stretches := np.cumsum(is_blank))
    n_lines, n_characters = total(~is_blank), total(lengths)
    too_long = 4 * total(lengths * (lengths > _WIDEST_WRAP)) > n_characters
    # The spread is over characters, so that the short last lines of paragraphs hardly count.
    uneven = total(lengths**3) * n_characters > (1 + _MAX_SPREAD**2) * total(lengths**2) ** 2
    run_on = 3 * total((data[starts] >= ord("a")) & (data[starts] <= ord("z"))) > n_lines
    longest = np.zeros(len(n_lines))
    np.maximum.at(longest, stretches, lengths)
    has_room = lengths < _FULL * longest[stretches]
    ragged = (uneven & ~run_on & (n_lines >= _MIN_LINES))[stretches] & has_room
    at_margin = lengths >= np.maximum(_AT_MARGIN * longest[stretches], _NARROWEST_WRAP)
    stands_alone = _headings_and_items(data, starts, lengths, longest[stretches])
    return too_long[stretches] | ragged | stands_alone, at_margin


def _headings_and_items(data: U8, starts: I64, lengths: F64, widths: F64) -> Flags:
    """The lines that were broken by hand: the next begins afresh, and its first word had room."""
    alone = np.zeros(len(starts), bool)
    lines = np.flatnonzero((lengths[:-1] > 0) & (lengths[1:] > 0))
    is_short = lengths[lines] < _FULL * widths[lines]
    lines = lines[is_short | np.isin(data[starts[lines + 1]], _ITEM_STARTS)]
    for line in lines.tolist():
        own = data[starts[line] : starts[line + 1]].tobytes().decode().strip()
        following = (
            data[starts[line + 1] :][:_WIDEST_WRAP].tobytes().decode(errors="ignore").lstrip()
        )
        needed = lengths[line] + 1 + len("".join(following.split(maxsplit=1)[:1]))
        if _ITEM.match(following):
            alone[line] = needed < _FULL * widths[line] or _ITEM.match(own) or own.endswith(":")
        elif following[:1].isupper() and own[-1:].isalnum() and widths[line] >= _NARROWEST_PAGE:
            alone[line] = needed < _HEADING * widths[line]
    return alone
