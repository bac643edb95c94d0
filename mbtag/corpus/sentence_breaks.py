"""Break a corpus that marks no sentences at its sentence-final punctuation."""

import re

import numpy as np

from mbtag.base.arrays import Flags, owners_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column

_STOP = re.compile(r"[.!?。！？｡।॥؟۔։።။។།]{1,2}")
_CLOSING = re.compile(r"[)\]”’»」』）]|''|-RRB-")
_MIN_STOPS = 5  # one long sentence may quote a few others


def with_breaks(sentences: Sentences, longest: int) -> Sentences:
    """Break those with more than `longest` tokens and several stops. If none has, the same object.

    It looks at each sentence alone, so the result does not depend on how the text is batched.
    """
    offsets = sentences.offsets
    is_long = np.diff(offsets) > longest
    if not is_long.any():
        return sentences
    owners = owners_of(offsets)
    is_stop, is_closing = (_matches(sentences.words, kind) for kind in (_STOP, _CLOSING))
    is_closing[offsets[:-1]] = False
    # A sentence goes on through the brackets and quotes that close after its stop.
    last_other = np.maximum.accumulate(np.where(is_closing, 0, np.arange(len(owners))))
    ends = is_stop[last_other] & ~np.append((is_stop | is_closing)[1:], False)
    ends[offsets[1:] - 1] = False
    is_broken = is_long & (np.bincount(owners[ends], minlength=len(is_long)) >= _MIN_STOPS)
    if not is_broken.any():
        return sentences
    breaks = np.flatnonzero(ends & is_broken[owners]) + 1
    return sentences._replace(offsets=np.union1d(offsets, breaks))


def _matches(words: Column, pattern: re.Pattern[str]) -> Flags:
    return np.array([bool(pattern.fullmatch(word)) for word in words.types.tolist()])[words.ids]
