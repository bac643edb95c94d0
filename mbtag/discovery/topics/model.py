"""The model: how much each word speaks for each topic."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import F32, are_offsets, are_within, owners_of, ranges
from mbtag.base.errors import require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.discovery.spelling import are_weights
from mbtag.features.attributes import find_lowered
from mbtag.graphs.graph import Graph


@dataclass(frozen=True)
class Topics:
    """Topics are numbered from the largest down. A sentence with none of their words gets none."""

    kind: ClassVar[str] = "topics"

    names: Symbols  # [topic] as in "wine_grape_vineyard"
    keywords: Symbols  # [topic] its most significant words, with spaces between
    shares: F32  # [topic] of the nodes
    words: Symbols  # in lower case
    votes: Graph  # from a word to the topics in which it is significant

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.words)

    def label(self, sentences: Sentences) -> Column:
        words = find_lowered(self._index, sentences.words)
        tokens = np.flatnonzero(words != MISSING)
        degrees = self.votes.degrees()[words[tokens]]
        arcs = ranges(self.votes.offsets[words[tokens]], degrees)
        voters = np.repeat(owners_of(sentences.offsets)[tokens], degrees).astype(np.int64)
        cells, ids = np.unique(
            voters * self.names.size + self.votes.targets[arcs], return_inverse=True
        )
        cells = cells[np.argsort(-np.bincount(ids, self.votes.weights[arcs]), kind="stable")]
        decided, best = np.unique(cells // self.names.size, return_index=True)
        topics = np.full(sentences.n_sentences, MISSING, np.int32)
        topics[decided] = cells[best] % self.names.size
        return Column(np.repeat(topics, np.diff(sentences.offsets)), self.names)

    def describe(self) -> dict[str, Any]:
        rows = zip(self.names.tolist(), self.shares.tolist(), self.keywords.tolist(), strict=True)
        return {"topics": [{"topic": n, "share": share, "words": w} for n, share, w in rows]}

    def describe_word(self, word: str) -> dict[str, Any]:
        known = int(find_lowered(self._index, Column.of([word]))[0])
        votes = [] if known == MISSING else zip(*self.votes.neighbours(known), strict=True)
        rows = [{"topic": self.names.at(topic), "vote": float(vote)} for topic, vote in votes]
        return {"word": word, "topics": rows}

    def check(self) -> None:
        offsets, topics, weights = self.votes
        require(0 < self.names.size == self.keywords.size == len(self.shares), "topics")
        require(len(offsets) == self.words.size + 1 and are_offsets(offsets, len(topics)), "votes")
        require(len(weights) == len(topics) and are_within(topics, self.names.size), "votes")
        require(are_weights(weights) and are_weights(self.shares), "votes")
