"""Nest the chunks of a sentence, and write the tree as CoNLL brackets such as `((*` and `*)`."""

import numpy as np

from mbtag.base.arrays import I64, Array, Flags, owners_of
from mbtag.base.symbols import Column, Symbols

_LONGEST_STRETCH = 50  # chunks; more would pile up brackets without end on one token


def column(offsets: I64, are_words: Flags, breaks: Flags, joined: Flags, leftward: bool) -> Column:
    """The brackets of each token. `joined` says that a word is in one chunk with the one before.

    In a stretch between breaks, each chunk makes a phrase with all that follow it or, `leftward`,
    with all that precede it. One more bracket holds the whole sentence.
    """
    n_tokens, sentences = len(joined), owners_of(offsets)
    words = np.flatnonzero(are_words)
    # Spans are first and last places among the words, so that none differ only by punctuation.
    chunks = _runs(~joined[words])
    stretches = np.diff((np.cumsum(breaks) + sentences)[words], prepend=-1)[chunks[0]] != 0
    begun = np.flatnonzero(stretches)
    stretches |= (
        np.arange(len(stretches)) - begun[np.cumsum(stretches) - 1]
    ) % _LONGEST_STRETCH == 0
    own = _runs(stretches)[:, np.cumsum(stretches) - 1]
    phrases = (chunks[0, own[0]], chunks[1]) if leftward else (chunks[0], chunks[1, own[1]])
    firsts, lasts = np.hstack([chunks, np.array(phrases)])
    edges = np.diff(sentences[words], prepend=-1, append=-1) != 0
    inner = (firsts < lasts) & ~(edges[firsts] & edges[lasts + 1])
    keys = np.sort(firsts[inner] * n_tokens + lasts[inner])
    firsts, lasts = divmod(keys[np.diff(keys, prepend=-1) != 0], max(n_tokens, 1))
    opened = np.bincount(np.append(words[firsts], offsets[:-1]), minlength=n_tokens)
    closed = np.bincount(np.append(words[lasts], offsets[1:] - 1), minlength=n_tokens)
    return _spelled(opened, closed)


def _runs(starts: Flags) -> Array:
    """The first and the last item of each run, in two rows."""
    bounds = np.flatnonzero(np.append(starts, True))
    return np.array([bounds[:-1], bounds[1:] - 1])


def _spelled(opened: Array, closed: Array) -> Column:
    base = int(closed.max(initial=0)) + 1
    codes = opened * base + closed
    seen = np.bincount(codes) > 0
    labels = ("(" * (code // base) + "*" + ")" * (code % base) for code in np.flatnonzero(seen))
    return Column((np.cumsum(seen, dtype=np.int32) - 1)[codes], Symbols.of(labels))
