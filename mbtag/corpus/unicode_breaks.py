"""Words and sentences by Unicode's rules (ICU), for when no tokeniser was learnt."""

from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from mbtag.base.arrays import I64, U8
from mbtag.base.extras import require_extra
from mbtag.base.progress import notify
from mbtag.corpus.batches import SPACE
from mbtag.corpus.spacing import Division, Tokeniser


@cache
def unicode_tokeniser() -> Tokeniser:
    require_extra(
        "raw",
        "raw text (if it is tokenised, give --format text) has no learnt tokeniser here, so it",
    )
    notify("no tokeniser was learnt, so Unicode's rules split the text; a corpus's may differ")
    return _divide


def _divide(text: U8) -> Division:
    from icu4py.breakers import SentenceBreaker, WordBreaker

    string = text.tobytes().decode()
    # ICU counts in UTF-16, where a character of four bytes is two units.
    firsts = np.flatnonzero(text & 0xC0 != 0x80)
    places = np.append(firsts.repeat(1 + (text[firsts] >= 0xF0)), len(text))
    # ICU keeps a space with a combining mark after it, so cut at each space as well.
    spaces = np.flatnonzero(text <= SPACE)
    is_edge = np.zeros(len(text) + 1, bool)
    is_edge[places[_edges(WordBreaker(string, ""))]] = is_edge[spaces] = is_edge[spaces + 1] = True
    edges = np.flatnonzero(is_edge)
    solid = text[edges[:-1]] > SPACE
    starts, ends = edges[:-1][solid], edges[1:][solid]
    sentences = np.searchsorted(places[_edges(SentenceBreaker(string, ""))], starts, side="right")
    return Division.of(text, starts, ends, np.diff(sentences, append=-1) != 0)


def _edges(breaker: Any) -> I64:
    return np.fromiter(chain.from_iterable(breaker.segments()), np.int64)
