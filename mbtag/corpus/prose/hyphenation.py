"""Put together the words that were broken at the end of a line."""

import re
from collections.abc import Iterator

import numpy as np

from mbtag.base.arrays import I64, U8
from mbtag.corpus.prose.habits import CASE, LEADS_ON, WordHabits, spelled_as_units

_LETTERS = r"(?:[^\W\d_]|[\xad\u0300-\u036f\u0900-\u0963\u0980-\u0dff])+"
# Beside hyphens, these are the soft one, Fraktur's, and the sign that OCR gives for that.
_BEFORE = re.compile(rf"(?<![^\W\d_])({_LETTERS}?|\d+)([-‐\xad⸗¬])\Z")
_AFTER = re.compile(rf"{_LETTERS}|\d+")
_LAST_BYTES = [hyphen.encode()[-1] for hyphen in "-‐\xad⸗¬"]
_LONGEST_PART = 96  # bytes
_NEAR = 1 << 14  # bytes of the paragraph in which the whole word is sought, each way


def broken_words(text: U8, wraps: I64, known: WordHabits) -> Iterator[tuple[int, int]]:
    """The byte ranges to leave out of `text`, where the spaces at `wraps` were line breaks.

    The hyphen goes if the word is known without it. Otherwise the break alone goes, as it must
    in `well-known`.
    """
    wraps = wraps[np.isin(text[wraps - 1], _LAST_BYTES)]
    if not len(wraps):
        return
    string, breaks = text.tobytes(), []
    for at in wraps.tolist():
        front = string[max(at - _LONGEST_PART, 0) : at].rpartition(b" ")[2].decode(errors="ignore")
        back = string[at + 1 : at + _LONGEST_PART].decode(errors="ignore")
        if (before := _BEFORE.search(front)) and (after := _AFTER.match(back)):
            is_free = back[after.end() :].startswith(" ")
            left, right = (part.replace("\xad", "") for part in (before[1], after[0]))
            breaks.append((at, left, before[2], right, is_free))
    spellings = spelled_as_units(
        word for _, left, _, right, _ in breaks for word in (left + right, f"{left}-{right}", right)
    )
    habits = known.find(spellings.types)[spellings.ids].reshape(-1, 3).tolist()
    for (at, left, hyphen, right, is_free), (whole, hyphenated, second) in zip(
        breaks, habits, strict=True
    ):
        is_word = not any(map(str.isdigit, left + right))
        is_word &= left.isupper() or not right[:1].isupper()
        is_known = (whole & CASE and not hyphenated) or _is_near(string, at, left + right)
        if hyphen in "\xad¬" or (is_word and is_known):
            yield at - len(hyphen.encode()), at + 1
        elif hyphenated or not (is_free and second & LEADS_ON):  # as in `pre- and post-war`
            yield at, at + 1


def _is_near(text: bytes, at: int, word: str) -> bool:
    start, end = max(at - _NEAR, 0), at + _NEAR
    start = max(text.rfind(b"\n", start, at), start)
    paragraph_end = text.find(b"\n", at, end)
    end = end if paragraph_end < 0 else paragraph_end
    code = word.encode()
    while (start := text.find(code, start, end)) >= 0:
        after = start + len(code)
        if not text[start - 1 : start].isalpha() and not text[after : after + 1].isalpha():
            return True
        start = after
    return False
