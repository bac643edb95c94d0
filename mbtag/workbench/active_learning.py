"""Active learning: which sentences would teach a tagger the most for each token annotated?

A token is worth the tagger's doubt about it, plus its doubt about the word's other tokens, which
one example would also help to clear up. Each time a word is chosen its worth shrinks, so that a
batch does not teach one thing many times.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F64, Flags
from mbtag.base.sentences import Sentences

_OVERHEAD = 3  # tokens' worth of effort that any sentence costs, so that scraps do not win
_DECAY = 0.3  # what is left of an unknown word's worth once it has been chosen
_KNOWN_SHARE = 0.1  # one more example of a known word says little about its other tokens


class Choice(NamedTuple):
    sentence: int
    score: float  # its worth for each token, given the sentences chosen before it


def choose(sentences: Sentences, doubt: F64, known: Flags) -> Iterator[Choice]:
    """All sentences but repeats, best first. `doubt` is each token's chance of a wrong tag."""
    offsets, words = sentences.offsets, sentences.words.normalized().lowered().ids
    elsewhere = np.bincount(words, doubt)[words] - doubt
    worth = doubt * (1 + np.where(known, _KNOWN_SHARE, 1) * elsewhere)
    costs = np.diff(offsets) + _OVERHEAD
    novelty = np.ones(words.max(initial=0) + 1)
    decay = np.where(known, 1 - (1 - _DECAY) * doubt, _DECAY)
    # Scores only fall, so an old one is an upper bound, and most are never worked out again.
    bounds = np.add.reduceat(worth, offsets[:-1]) / costs
    heap = [(-bound, sentence) for sentence, bound in enumerate(bounds.tolist())]
    heapq.heapify(heap)
    seen: set[bytes] = set()
    while heap:
        sentence = heapq.heappop(heap)[1]
        span = slice(offsets[sentence], offsets[sentence + 1])
        if words[span].tobytes() in seen:
            continue
        types, firsts = np.unique(words[span], return_index=True)
        score = float(worth[span][firsts] @ novelty[types] / costs[sentence])
        if heap and score < -heap[0][0]:
            heapq.heappush(heap, (-score, sentence))
            continue
        seen.add(words[span].tobytes())
        novelty[types] *= decay[span][firsts]
        yield Choice(sentence, score)
