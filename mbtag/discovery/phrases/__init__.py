"""Phrases: collocations of two or more words, found by ranking and marked in BIO notation."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from mbtag.base.arrays import F32, F64, I32, I64, Array, I32x2, are_within
from mbtag.base.errors import require
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.discovery.discoverer import Discoverer, Option
from mbtag.discovery.spelling import are_weights, check_threshold
from mbtag.features.attributes import find_lowered
from mbtag.memory.trie import NO_NODE, ROOT, Arcs, build, child

if TYPE_CHECKING:
    from mbtag.discovery.text import RawText

LONGEST = 4
MAX_WORDS = 10

_LABELS = Symbols.of(["O", "B-MWU", "I-MWU"])
_OUTSIDE, _BEGIN, _INSIDE = range(3)


@dataclass(frozen=True)
class Phrases:
    """Marks the listed phrases that reach the threshold, whatever their case."""

    kind: ClassVar[str] = "phrases"

    words: Symbols  # in lower case
    phrases: I32x2  # [place, phrase] ids of words, then MISSING; the best phrase first
    counts: I64  # [phrase]
    scores: F32  # [phrase]
    threshold: float

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.words)

    @cached_property
    def _matcher(self) -> tuple[Arcs, F64]:
        """The trie of the phrases to mark, and what is gained by the one that ends at each node."""
        marked = self.scores >= self.threshold
        phrases = np.ascontiguousarray(self.phrases[:, marked])
        trie, ends = build(phrases, np.zeros(phrases.shape[1], np.int32), 1)
        gains = np.zeros(trie.n_nodes)
        # Each joint counts, so that "New York City" is preferred to the commoner "New York".
        gains[ends] = ((phrases != MISSING).sum(axis=0) - 1) * np.log1p(self.scores[marked])
        return Arcs.of(trie), gains

    def label(self, sentences: Sentences) -> Column:
        ids = find_lowered(self._index, sentences.words)
        labels, totals = np.empty(len(ids), np.int32), np.empty(len(ids) + 1)
        _mark(*self._matcher, sentences.offsets, ids, totals, labels)
        return Column(labels, _LABELS)

    def describe(self) -> dict[str, Any]:
        return {
            "threshold": self.threshold,
            "marked": int((self.scores >= self.threshold).sum()),
            "phrases": self.rows(slice(None)),
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        """The phrases that hold the word, or all of several words."""
        found = np.ones(len(self.scores), np.bool_)
        for known in find_lowered(self._index, Column.of(word.split())).tolist():
            found &= (self.phrases == known).any(axis=0) & (known != MISSING)
        return {"word": word, "threshold": self.threshold, "phrases": self.rows(found)}

    def rows(self, some: Array | slice) -> list[dict[str, Any]]:
        words = self.words.tolist()
        fields = self.phrases.T[some], self.counts[some], self.scores[some]
        return [
            {
                "phrase": " ".join(words[word] for word in phrase if word != MISSING),
                "count": count,
                "score": float(f"{score:.6g}"),
            }
            for phrase, count, score in zip(*(field.tolist() for field in fields), strict=True)
        ]

    def check(self) -> None:
        length, n_phrases = self.phrases.shape
        require(2 <= length <= MAX_WORDS, "phrase length")
        require(n_phrases == len(self.counts) == len(self.scores), "phrase list")
        require(are_within(self.phrases, self.words.size, MISSING), "phrase words")
        require(are_within(self.phrases[:2], self.words.size), "phrase words")
        require(are_weights(self.scores), "phrase scores")
        check_threshold(self.threshold)


def discover(
    text: "RawText",
    *,
    seed: int = 0,
    min_count: int | None = None,
    longest: int = LONGEST,
    threshold: float | None = None,
) -> Phrases:
    """Rank the phrases of a text. Nothing here is random, so `seed` has no effect."""
    from mbtag.discovery.phrases.ranking import rank
    from mbtag.graphs.cooccurrence import ONE_PERCENT

    check_threshold(threshold)
    if min_count is None:
        # Twice is evidence in a small text, and five times is in one of several million tokens.
        min_count = min(max(round(math.log10(text.whole.n_tokens)) - 2, 2), 5)
    if threshold is None:
        # In more text, ever looser combinations become significant.
        threshold = max(ONE_PERCENT, round(math.cbrt(text.whole.n_tokens) / 5, 1))
    words, ranking = rank(text, min_count, longest)
    used = Column(ranking.phrases.ravel(), words).take(slice(None))
    phrases = used.ids.reshape(ranking.phrases.shape)
    scores = ranking.scores.astype(np.float32)
    return Phrases(used.types, phrases, ranking.counts, scores, float(threshold))


@kernel
def _mark(arcs: Arcs, gains: F64, offsets: I64, words: I32, totals: F64, labels: I32) -> None:
    """In each sentence, mark the phrases that do not overlap and gain the most together."""
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        # From the end backward: the best total from each token on, and the length taken there.
        totals[end] = 0
        for start in range(end - 1, first - 1, -1):
            totals[start], labels[start] = totals[start + 1], 1
            node = ROOT
            for token in range(start, end):
                node = child(arcs, node, words[token])
                if node == NO_NODE:
                    break
                if gains[node] > 0 and gains[node] + totals[token + 1] >= totals[start]:
                    totals[start] = gains[node] + totals[token + 1]
                    labels[start] = token + 1 - start
        while first < end:
            length = labels[first]
            labels[first] = _BEGIN if length > 1 else _OUTSIDE
            for token in range(first + 1, first + length):
                labels[token] = _INSIDE
            first += length


LABELLER = Phrases
DISCOVERER = Discoverer(
    discover=discover,
    help="""Rank collocations, and mark them as B-MWU and I-MWU.

    \b
    mbtag discover phrases text.txt -o phrases.mbt
    mbtag inspect phrases.mbt --json
    """,
    summary=lambda model: f"{len(model.scores):,} phrases",
    options=(
        Option(
            name="min_count",
            type="integer",
            help="How often a phrase must occur. By default 2 to 5, as the text grows.",
            minimum=2,
        ),
        Option(
            name="longest",
            type="integer",
            help="The most words in a phrase.",
            default=LONGEST,
            minimum=2,
            maximum=MAX_WORDS,
        ),
        Option(
            name="threshold",
            type="number",
            help="The score from which `tag` marks a phrase. By default 6.63, and more "
            "in a large text.",
        ),
    ),
)
