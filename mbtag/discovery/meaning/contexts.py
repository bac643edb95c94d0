"""A token's context as a vector, and the choice of the label whose prototype is nearest to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array, F32x2, are_offsets, are_within
from mbtag.base.errors import require
from mbtag.base.jit.kernels import kernel
from mbtag.base.parallel import slices
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.features.attributes import find_lowered
from mbtag.graphs.embedding import dot, scale_to

I8x2 = Annotated[Array, np.int8, 2]

ONE = 127  # a unit vector is stored in bytes, at this length
MAX_CANDIDATES = 100

_WIDEST = 100  # the most weights in a window
_MAX_DIMENSIONS = 1024
_TOKENS_AT_ONCE = 1024  # their vectors stay in cache


class ContextSpace(NamedTuple):
    """A context is the sum of the topics around a token, then the role of each word next to it."""

    topics: I8x2  # [word, dimension] from the content words that it occurs with
    roles: I8x2  # [word, dimension] from its neighbours; two more rows: unknown, and no word
    topic_weights: F32  # by place, with the token in the middle
    role_weights: F32  # likewise

    @property
    def n_dimensions(self) -> int:
        return self.topics.shape[1] + len(self.role_weights) * self.roles.shape[1]

    def contexts(self, words: I32, offsets: I64, tokens: I64) -> F32x2:
        """A unit vector for each of some tokens. `words` may be MISSING."""
        vectors = np.zeros((len(tokens), self.n_dimensions), np.float32)
        sentences = np.searchsorted(offsets, tokens, side="right") - 1
        _describe(self, words, offsets, tokens, sentences, vectors)
        return vectors

    def check(self) -> None:
        require(len(self.roles) == len(self.topics) + 2, "word vectors")
        require(self.n_dimensions <= _MAX_DIMENSIONS, "word vectors")
        for weights in (self.topic_weights, self.role_weights):
            require(len(weights) <= _WIDEST and (np.abs(weights) <= 1).all(), "window")


class LabelCandidates(NamedTuple):
    """The labels that each family of words may get."""

    offsets: I64  # [family + 1] its range of candidates
    rows: I32  # [candidate] its prototype
    priors: F32  # [candidate] added to the cosine of context and prototype
    prototypes: I8x2  # [row, dimension]

    def check(self) -> None:
        require(are_offsets(self.offsets, len(self.rows)), "candidates")
        require(are_within(np.diff(self.offsets), MAX_CANDIDATES + 1, 1), "candidates")
        require(len(self.priors) == len(self.rows) and np.isfinite(self.priors).all(), "priors")
        require(are_within(self.rows, len(self.prototypes)), "prototypes")


@dataclass(frozen=True)
class Disambiguator:
    """Gives each token of a known family one of its candidates, whatever the token's case."""

    words: Symbols  # in lower case, commonest first
    families: I32  # [word], or MISSING if it gets no label
    space: ContextSpace
    candidates: LabelCandidates

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.words)

    def find(self, words: Column) -> tuple[I32, I32]:
        """For each token, its word and its family."""
        ids = find_lowered(self._index, words)
        return ids, np.append(self.families, np.int32(MISSING))[ids]

    def choose(self, words: Column, offsets: I64) -> I32:
        """For each token, its candidate or MISSING."""
        ids, families = self.find(words)
        chosen = self._firsts[families]
        doubtful = np.flatnonzero(self._are_ambiguous[families])
        for block in slices(len(doubtful), _TOKENS_AT_ONCE):
            tokens = doubtful[block]
            contexts, best = self.space.contexts(ids, offsets, tokens), families[tokens]
            _choose(self.candidates, contexts, best)
            chosen[tokens] = best
        return chosen

    def candidates_of(self, family: int) -> range:
        return range(0) if family == MISSING else range(*self.candidates.offsets[family:][:2])

    @cached_property
    def _firsts(self) -> I32:
        return np.append(self.candidates.offsets[:-1], MISSING).astype(np.int32)

    @cached_property
    def _are_ambiguous(self) -> Array:
        return np.append(np.diff(self.candidates.offsets) > 1, False)

    def check(self) -> None:
        require(self.words.size == len(self.families) == len(self.space.topics), "word list")
        require(are_within(self.families, len(self.candidates.offsets) - 1, MISSING), "families")
        require(self.candidates.prototypes.shape[1] == self.space.n_dimensions, "prototypes")


def in_bytes(vectors: Array) -> I8x2:
    """Vectors of at most unit length, as models store them."""
    return np.ascontiguousarray(np.rint(vectors * ONE), np.int8)


@kernel
def _describe(
    space: ContextSpace, words: I32, offsets: I64, tokens: I64, sentences: I64, vectors: F32x2
) -> None:
    """Fill `vectors[i]`, which is zero, with the unit vector of the context of `tokens[i]`.

    It is the weighted sum of the topics of the words nearby, and then the role of each neighbour.
    `words` and `offsets` are the text, and `sentences[i]` is the sentence of `tokens[i]`.
    """
    n_words, n_topics = space.topics.shape
    n_roles = space.roles.shape[1]
    for i in range(len(tokens)):
        first, end, topic = offsets[sentences[i]], offsets[sentences[i] + 1], vectors[i, :n_topics]
        start = tokens[i] - len(space.topic_weights) // 2
        for at in range(max(start, first), min(start + len(space.topic_weights), end)):
            if words[at] != MISSING:
                weight, row = space.topic_weights[at - start], space.topics[words[at]]
                for j in range(n_topics):
                    topic[j] += weight * np.float32(row[j])
        scale_to(topic, ONE)
        for place in range(len(space.role_weights)):
            at, word = tokens[i] - len(space.role_weights) // 2 + place, n_words + 1
            if first <= at < end:
                word = n_words if words[at] == MISSING else words[at]
            weight, row = space.role_weights[place], space.roles[word]
            role = vectors[i, n_topics + place * n_roles :]
            for j in range(n_roles):
                role[j] = weight * np.float32(row[j])
        scale_to(vectors[i], 1.0)


@kernel
def _choose(candidates: LabelCandidates, contexts: F32x2, chosen: I32) -> None:
    """Replace each family in `chosen` by its best candidate."""
    for i in range(len(chosen)):
        first, end, best = candidates.offsets[chosen[i]], candidates.offsets[chosen[i] + 1], -np.inf
        chosen[i] = first
        for candidate in range(first, end):
            cosine = dot(contexts[i], candidates.prototypes[candidates.rows[candidate]]) / ONE
            if cosine + candidates.priors[candidate] > best:
                best, chosen[i] = cosine + candidates.priors[candidate], candidate
