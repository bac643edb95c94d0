"""Words as sentences of letters, and a word's answer as a label for each letter.

An answer is the word with marks at its cuts (`hy-phen`), or a symbol for each letter. The labels
tell which: those of cuts are `join` and such as `cut(-)`, for what follows the letter.
"""

import re
import unicodedata
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Flags, offsets_of
from mbtag.base.cells import concatenate_ranges, join_ranges
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.splice import join_to_strings
from mbtag.base.symbols import Column, Symbols, intern
from mbtag.corpus.batches import SPACE

JOIN = "join"

_CUT = re.compile(r"cut\((.+)\)")
_FIRST_MARK_BYTE = 0xCC  # UTF-8 below this holds no combining character


class Labels(NamedTuple):
    column: Column  # by letter; of no use unless all words fit
    fits: Flags  # by word


def split(words: Symbols) -> Sentences:
    """Each word, of which none is empty, as its letters. A letter includes its combining marks."""
    data = words.data
    starts = np.flatnonzero((data & 0xC0) != 0x80)
    letters = intern(data, starts, np.append(starts[1:], len(data)))
    if data.max(initial=0) >= _FIRST_MARK_BYTE:
        begins = ~np.array(list(map(_combines, letters.types.tolist())))[letters.ids]
        begins[starts.searchsorted(words.offsets[:-1])] = True
        starts = starts[begins]
        letters = intern(data, starts, np.append(starts[1:], len(data)))
    return Sentences(starts.searchsorted(words.offsets), letters)


def folded(letters: Sentences) -> Sentences:
    """The letters as models see them, so that a list in lower case also serves for names."""
    return letters._replace(words=letters.words.normalized().lowered())


def _combines(character: str) -> bool:
    # The range is that of the vowels and finals into which NFD takes Hangul apart.
    return unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"


def read_cuts(letters: Sentences, answers: Symbols) -> Labels:
    """`hy-phen`, `un kind` or `zon+licht`. Any run of spaces and punctuation marks a cut."""
    pieces = split(answers)
    both = Column.concatenate([folded(letters).words, folded(pieces).words])
    is_mark = np.array([not piece[0].isalnum() for piece in both.types.tolist()], bool)
    spans, fits = np.zeros((2, letters.n_tokens), np.int64), np.zeros(answers.size, bool)
    _align(both.ids, is_mark, letters.offsets, pieces.offsets, spans[0], spans[1], fits)
    places = offsets_of(np.diff(pieces.words.types.offsets)[pieces.words.ids])
    marks = intern(answers.data, places[spans[0]], places[spans[1]])
    names = (f"cut({mark})" if mark else JOIN for mark in marks.types.tolist())
    return Labels(Column(marks.ids, Symbols.of(names)), fits)


def read_symbols(letters: Sentences, answers: Symbols) -> Labels:
    """`f@kt`: a character for each letter."""
    symbols = split(answers)
    fits = np.diff(symbols.offsets) == np.diff(letters.offsets)
    return Labels(symbols.words.normalized(), fits)


def read_spaced_symbols(letters: Sentences, answers: Symbols) -> Labels:
    """`F AE K T`: a symbol of any length for each letter."""
    inside = answers.data != SPACE
    runs_on = np.zeros(len(inside) + 1, bool)
    runs_on[1:-1] = inside[1:] & inside[:-1]
    runs_on[answers.offsets] = False
    starts, lasts = np.flatnonzero(inside & ~runs_on[:-1]), np.flatnonzero(inside & ~runs_on[1:])
    fits = np.diff(starts.searchsorted(answers.offsets)) == np.diff(letters.offsets)
    return Labels(intern(answers.data, starts, lasts + 1).normalized(), fits)


Style = Callable[[Sentences, Symbols], Labels]


def is_cut_label(label: str) -> bool:
    return label == JOIN or bool(_CUT.fullmatch(label))


def are_cuts(labels: Collection[str]) -> bool:
    return bool(labels) and all(map(is_cut_label, labels))


def writable_cuts(letters: Sentences, labels: Column) -> Column:
    """The labels without cuts after a word's end, or beside its own spaces and hyphens."""
    marks, join = _marks(labels.types), labels.types.size
    is_gap = [letter in marks or letter.isspace() for letter in letters.words.types.tolist()]
    gaps = np.flatnonzero(np.array(is_gap, bool)[letters.words.ids])
    ids = labels.ids.copy()
    ids[gaps] = ids[gaps - 1] = ids[letters.offsets[1:] - 1] = join
    return Column(ids, Symbols.concatenate([labels.types, Symbols.of([JOIN])]))


def _marks(labels: Symbols) -> list[str]:
    return [match[1] if (match := _CUT.fullmatch(label)) else "" for label in labels.tolist()]


def spell(letters: Sentences, labels: Column) -> Column:
    """Each word's answer. Symbols get spaces between them if any is longer than a letter."""
    names = labels.types.tolist()
    if not are_cuts(names):
        is_long = any(not all(map(_combines, name[1:])) for name in names)
        return join_ranges(labels, letters.offsets, " " if is_long else "")
    ids, types = writable_cuts(letters, labels)
    text = join_to_strings([("", letters.words), ("", Column(ids, Symbols.of(_marks(types))))])
    return concatenate_ranges(text, letters.offsets)


@kernel
def _align(
    ids: I32, is_mark: Flags, letters: I64, pieces: I64, starts: I64, ends: I64, fits: Flags
) -> None:
    """Find the pieces of each word's answer that stand between each letter and the next.

    `ids` has all letters, then all pieces, and `letters` and `pieces` [word + 1] their offsets.
    `starts` and `ends` [letter] get ranges of pieces, and `fits` [word] whether all letters match.
    """
    answers = ids[letters[len(letters) - 1] :]
    for word in range(len(fits)):
        piece, last = pieces[word], pieces[word + 1]
        fit = True
        for letter in range(letters[word], letters[word + 1]):
            fit = fit and piece < last and answers[piece] == ids[letter]
            piece = starts[letter] = min(piece + 1, last)
            if letter + 1 < letters[word + 1]:
                while piece < last and is_mark[answers[piece]]:
                    if answers[piece] == ids[letter + 1]:
                        break
                    piece += 1
            ends[letter] = piece
        fits[word] = fit and piece == last
