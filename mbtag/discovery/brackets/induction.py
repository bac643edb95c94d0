"""Learn the chunker by expectation maximisation, and the side to which phrases branch."""

import numpy as np

from mbtag.base.arrays import F64, I32, Array, F64x2, I32x2
from mbtag.base.progress import progress
from mbtag.discovery import pos
from mbtag.discovery.brackets.chunker import (
    ALLOWED,
    BEGIN,
    INSIDE,
    N_STATES,
    OUTSIDE,
    STOP,
    expect,
    stream_of,
)
from mbtag.discovery.brackets.parser import Brackets, ChunkerAlphabet
from mbtag.discovery.brackets.punctuation import WORD, marks_of
from mbtag.discovery.text import RawText
from mbtag.graphs.counting import count_pairs

_N_CLASSES = 24
_MAX_WORDS = 100  # that stand for themselves
_TOKENS_FOR_A_WORD = 1000
_SAMPLED_TOKENS = 400_000  # the chunker has few parameters
_ROUNDS = 60
_SMOOTHING = 0.1
_PERSISTENCE = 0.4  # the power of the initial preferences that stays in the model
_N_LEANING = 20  # the commonest words, which show the side of function words
_SHUNNED = 0.25  # a word shuns a place if it is there this much as often as by chance
_SHOWN_PAIRS = 50


def induce(text: RawText, seed: int, tagger: pos.PosTagger | None) -> Brackets:
    tagger = tagger or pos.discover(text, seed=seed, classes=_N_CLASSES)
    step = text.whole.n_tokens // _SAMPLED_TOKENS + 1
    sample = RawText.read([text.whole.take(np.arange(0, text.whole.n_sentences, step))])
    lowered = sample.lowered()
    are_words = marks_of(lowered.words) == WORD
    n_common = min(sample.whole.n_tokens // _TOKENS_FOR_A_WORD, _MAX_WORDS)
    units = ChunkerAlphabet(tagger, lowered.words.take(np.flatnonzero(are_words)[:n_common]))
    stream = stream_of(units.of(sample.whole)[0], sample.whole.offsets)
    commonness = np.log(lowered.frequencies)[lowered.whole.words.ids]
    rightward = _branches_right(stream, stream_of(commonness, sample.whole.offsets))
    commonest = np.flatnonzero(are_words)[:_N_LEANING] + 1
    words = stream_of(lowered.whole.words.ids + 1, sample.whole.offsets)
    rightward = rightward and not _leans_left(stream, words, commonest)
    preferences = _preferences(stream, units.size)
    steps = (ALLOWED / ALLOWED.sum(axis=1, keepdims=True)).ravel() * preferences
    for _ in progress(range(_ROUNDS), "chunking"):
        counts, inside = expect(steps, stream)
        steps = _maximised(counts) * preferences**_PERSISTENCE
    pairs = _commonest_joins(stream, inside, units.size)
    return Brackets(units, steps / steps.max(), "right" if rightward else "left", pairs)


def _branches_right(stream: I32, commonness: F64) -> bool:
    """Whether stretches begin with commoner words than they end with (Gervain et al. 2008).

    Common words are function words, and these stand on the side of a phrase where its head is.
    """
    changes = np.diff((stream != STOP).astype(np.int8))
    return bool(commonness[1:][changes > 0].sum() >= commonness[:-1][changes < 0].sum())


def _leans_left(stream: I32, words: I32, commonest: Array) -> bool:
    """Whether more of the commonest words shun the start of a stretch than shun its end.

    Postpositions and enclitics need a word before them. They show a left-branching language whose
    stretches end in rare words all the same, such as the inflected verbs of Turkish.
    """
    changes = np.diff((stream != STOP).astype(np.int8))
    size = commonest.max(initial=0) + 1
    firsts, lasts, everywhere = (
        np.bincount(some, minlength=size)[commonest]
        for some in (words[1:][changes > 0], words[:-1][changes < 0], words)
    )
    few = _SHUNNED * everywhere * (changes > 0).sum() / max((stream != STOP).sum(), 1)
    return bool((firsts < few).sum() > (lasts < few).sum())


def _preferences(stream: I32, n_units: int) -> F64x2:
    """Chunks begin and end as stretches do: the separation values of Haenig et al. (2008).

    Without this bias, learning often settles on chunks like "of the" instead.
    """
    stops = stream == STOP
    expected = np.bincount(stream, minlength=n_units) * stops.sum() / max((~stops).sum(), 1)

    def preference(units: I32) -> F64x2:
        return ((np.bincount(units, minlength=n_units) + 1) / (expected + 1))[:, np.newaxis]

    steps = np.ones((n_units, N_STATES, N_STATES))
    steps[:, BEGIN] *= preference(stream[1:][stops[:-1]])
    steps[:, INSIDE, [STOP, BEGIN, OUTSIDE]] *= preference(stream[:-1][stops[1:]])
    return steps.reshape(n_units, -1)


def _maximised(counts: F64x2) -> F64x2:
    by_states = counts.reshape(-1, N_STATES, N_STATES)
    totals = by_states.sum(axis=0) + _SMOOTHING * ALLOWED
    transitions = totals / totals.sum(axis=1, keepdims=True)
    steps = (by_states + _SMOOTHING) / (totals + _SMOOTHING * len(counts)) * transitions
    steps[STOP, STOP] = transitions[STOP]
    return steps.reshape(counts.shape)


def _commonest_joins(stream: I32, inside: F64, n_units: int) -> I32x2:
    seconds = np.flatnonzero(inside > 0.5)
    counts = count_pairs(stream[seconds - 1], stream[seconds], (n_units, n_units)).tocoo()
    best = np.argsort(-counts.data, kind="stable")[:_SHOWN_PAIRS]
    return np.column_stack([counts.row, counts.col, counts.data]).astype(np.int32)[best]
