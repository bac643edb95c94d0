"""Rank the repeated sequences of words in a text by how much each behaves like one word.

The log-likelihood ratio says that words attract each other, which is also true of fragments
("Angeles Times") and of free combinations ("each player"). It is scaled by three further signs.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F64, I32, I64, Flags, I32x2, owners_of
from mbtag.base.progress import progress
from mbtag.base.symbols import MISSING, Index, Symbols, distinct
from mbtag.discovery.spelling import N_FUNCTION_WORDS
from mbtag.discovery.text import RawText
from mbtag.features.attributes import form_of
from mbtag.graphs.cooccurrence import log_likelihood
from mbtag.graphs.counting import count_pairs

# A function word may start or end a phrase only if the normalised PMI reaches this ("New York").
_FIXED = 0.6
_SOLID_BONUS = 3


class PhraseRanking(NamedTuple):
    phrases: I32x2  # [place, phrase] word ids, then MISSING
    counts: I64
    scores: F64


class _PaddedText(NamedTuple):
    """The text in lower case, with MISSING around sentences and for tokens that have no letter."""

    ids: I32
    is_capitalised: Flags
    words: Symbols  # commonest first, punctuation and numbers included
    n_tokens: int


class _Ngrams(NamedTuple):
    """The frequent sequences of one length."""

    words: I32x2  # [place, n-gram]
    counts: I64  # [n-gram]
    starts: I64  # [occurrence] in the padded sequence
    ids: I32  # [occurrence] its n-gram
    beginnings: I64  # [n-gram] the n-gram of the level below that lacks its last word
    endings: I64  # [n-gram] the one that lacks its first


def rank(text: RawText, min_count: int, longest: int) -> tuple[Symbols, PhraseRanking]:
    """The words in lower case, and the phrases of two to `longest` of them, best first."""
    padded = _padded_text(text)
    levels: list[_Ngrams] = []
    found = []
    for ngrams in progress(_levels(padded, min_count, longest), "counting phrases", longest):
        levels.append(ngrams._replace(starts=ngrams.starts[:0].copy(), ids=ngrams.ids[:0].copy()))
        if len(levels) > 1:
            scores = _association(levels, padded.n_tokens) * _signs(padded, ngrams)
            kept = scores > 0
            padding = ((0, longest - len(levels)), (0, 0))
            phrases = np.pad(ngrams.words[:, kept], padding, constant_values=MISSING)
            found.append(PhraseRanking(phrases, ngrams.counts[kept], scores[kept]))
    ranking = PhraseRanking(*(np.concatenate(field, axis=-1) for field in zip(*found, strict=True)))
    order = np.argsort(-ranking.scores, kind="stable")
    return padded.words, PhraseRanking(*(field[..., order] for field in ranking))


def _padded_text(text: RawText) -> _PaddedText:
    lower = form_of(text.words, "lower")
    lowered, numbers = text.with_forms(distinct(lower))
    has_letter = np.array([any(map(str.isalpha, word)) for word in lowered.words.tolist()])
    is_capitalised = np.array([word[:1].istitle() for word in text.words.tolist()])
    numbers = np.where(has_letter[numbers], numbers, np.int32(MISSING))
    offsets, (ids, _), _ = text.whole
    return _PaddedText(
        np.insert(numbers[ids], offsets, MISSING),
        np.insert(is_capitalised[ids], offsets, False),
        lowered.words,
        len(ids),
    )


def _levels(padded: _PaddedText, min_count: int, longest: int) -> Iterator[_Ngrams]:
    """Single words, pairs and so on. A frequent n-gram is two shorter ones that overlap."""
    n_words = padded.words.size
    counts = np.bincount(padded.ids + 1, minlength=n_words + 1)[1:]
    starts = np.flatnonzero(np.append(counts >= min_count, False)[padded.ids])
    none = np.empty(0, np.int64)
    level = _Ngrams(
        np.arange(n_words, dtype=np.int32)[None], counts, starts, padded.ids[starts], none, none
    )
    yield level
    for _ in range(longest - 1):
        firsts = np.flatnonzero(np.diff(level.starts) == 1)
        keys = (level.ids[firsts].astype(np.int64) << 32) | level.ids[firsts + 1]
        keys, ids, counts = np.unique(keys, return_inverse=True, return_counts=True)
        frequent = counts >= min_count
        beginnings, endings = keys[frequent] >> 32, keys[frequent] & 0xFFFFFFFF
        kept = frequent[ids]
        level = _Ngrams(
            np.vstack([level.words[:, beginnings], level.words[-1, endings]]),
            counts[frequent],
            level.starts[firsts[kept]],
            (np.cumsum(frequent, dtype=np.int32) - 1)[ids[kept]],
            beginnings,
            endings,
        )
        yield level


def _association(levels: list[_Ngrams], n_tokens: int) -> F64:
    """For the longest n-grams, G2 at the weakest joint. 0 if a function word hangs on loosely."""
    words, counts = levels[-1][:2]
    # The frequencies of each n-gram's beginnings and endings, from the longest to a single word.
    beginning = ending = np.arange(len(counts))
    before, after = [], []
    for below, level in zip(levels[-2::-1], levels[:0:-1], strict=True):
        beginning, ending = level.beginnings[beginning], level.endings[ending]
        before.append(below.counts[beginning])
        after.append(below.counts[ending])
    first, second = np.array(before[::-1], np.float64), np.array(after, np.float64)
    weakest = log_likelihood(counts, first, second, n_tokens).min(axis=0)
    npmi = np.log(n_tokens / first * counts / second) / np.log(n_tokens / counts)
    is_loose = (words[[0, -1]] < N_FUNCTION_WORDS) & (npmi[[0, -1]] < _FIXED)
    return np.where(is_loose.any(axis=0), 0, weakest)


def _signs(padded: _PaddedText, ngrams: _Ngrams) -> F64:
    """The factor for being complete, for one case throughout, and for a solid spelling."""
    starts, length = ngrams.starts, len(ngrams.words)
    differ = padded.is_capitalised[starts] != padded.is_capitalised[starts + length - 1]
    agreement = 1 - np.bincount(ngrams.ids, differ, len(ngrams.counts)) / (ngrams.counts + 1)
    bonus = np.where(_is_also_solid(padded, ngrams), _SOLID_BONUS, 1)
    return np.sqrt(_completeness(padded, ngrams) * agreement) * bonus


def _completeness(padded: _PaddedText, ngrams: _Ngrams) -> F64:
    """From 0 to 1: whether the neighbours vary, and whether what follows starts something new.

    A break is punctuation, a number or the edge of a sentence. Each break after a phrase shows
    that it ends there. Repeats of one function word count for less, since it may belong to the
    phrase, and so do breaks before it, since stock openings of sentences have those too.
    """
    counts, shape = ngrams.counts, (len(ngrams.counts), padded.words.size)
    before = count_pairs(ngrams.ids, padded.ids[ngrams.starts - 1], shape)
    after = count_pairs(ngrams.ids, padded.ids[ngrams.starts + len(ngrams.words)], shape)
    breaks_before, breaks_after = counts - before.sum(axis=1), counts - after.sum(axis=1)
    variety_before = (np.sqrt(breaks_before) + np.diff(before.indptr) + 1) / (counts + 1)
    variety_after = (breaks_after + np.diff(after.indptr) + 1) / (counts + 1)
    functional = np.where(after.indices < N_FUNCTION_WORDS, np.sqrt(after.data), 0)
    closings = breaks_after + np.bincount(owners_of(after.indptr), functional, len(counts))
    return variety_before * variety_after * (closings + 1) / (counts + 2)


def _is_also_solid(padded: _PaddedText, ngrams: _Ngrams) -> Flags:
    """Whether the text also spells each n-gram as one word, with hyphens or without."""
    parts = np.array(padded.words.tolist(), object)[ngrams.words.T].tolist()
    index = Index.of(padded.words)
    plain, hyphenated = (index.find(Symbols.of(map(glue.join, parts))) for glue in ("", "-"))
    return (plain != MISSING) | (hyphenated != MISSING)
