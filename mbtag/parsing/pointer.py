"""With an encoder, a small network points at each word's likely head, as evidence for the forest.

Each word's vector gives one hidden layer for it as a dependent and one for it as a head. An arc
scores their product, plus a score for its direction and length. A root points at itself.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, I64, Array, F32x2
from mbtag.base.errors import DataError, require
from mbtag.base.sentences import Sentences
from mbtag.tagging.encoder.encoder import Encoder

REACH = 24  # words on either side, beyond which all distances score alike
BLOCK = 256  # the most words whose arcs are scored together; longer sentences are cut
SURENESS = (0.5, 0.75, 0.9, 0.98)  # the probabilities at which it rises by one


class Pointed(NamedTuple):
    """By token. A head is a token, or the number of tokens for a root."""

    heads: I32
    rivals: I32  # the second likeliest
    sureness: I32  # from 1

    @staticmethod
    def blank(n_tokens: int) -> "Pointed":
        return Pointed(*np.zeros((3, n_tokens), np.int32))

    def enter(self, tokens: I64, scores: F32x2) -> None:
        """From `scores[dependent, head]` among these tokens, which are one sentence's."""
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        ranked = tokens[np.argsort(-scores, axis=1, kind="stable")[:, :2]]
        ranked[ranked == tokens[:, np.newaxis]] = len(self.heads)
        self.heads[tokens], self.rivals[tokens] = ranked[:, 0], ranked[:, -1]
        self.sureness[tokens] = 1 + np.searchsorted(SURENESS, 1 / chances.sum(axis=1))


class PointerNetwork(NamedTuple):
    hidden: F32x2  # [width, 2 x size] for dependents, then for heads
    biases: F32  # [2 x size]
    output: F32x2  # [size, size + 2 x REACH + 1] to what is sought in a head, and to distances

    def layers(self, inputs: Array) -> tuple[Array, Array]:
        """What each word seeks, and what it offers. These lines also run on torch's tensors."""
        hidden = (inputs @ self.hidden + self.biases).clip(min=0)
        size = len(self.output)
        return hidden[:, :size] @ self.output, hidden[:, size:]

    def check(self) -> None:
        size = len(self.output)
        require(self.hidden.shape[1] == len(self.biases) == 2 * size, "pointer")
        require(self.output.shape[1] == size + 2 * REACH + 1, "pointer")


def arc_scores(sought: Array, offered: Array) -> Array:
    """`scores[dependent, head]` for consecutive words, from `Network.layers`."""
    n_words, size = offered.shape
    places = np.arange(n_words)
    distances = np.clip(places - places[:, np.newaxis], -REACH, REACH)
    return sought[:, :size] @ offered.T + sought[places[:, np.newaxis], size + REACH + distances]


def pieces_of(offsets: I64) -> list[I64]:
    """The tokens of each sentence, or of each BLOCK of a longer one."""
    ends = zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True)
    return [
        np.arange(at, min(at + BLOCK, end))
        for start, end in ends
        for at in range(start, end, BLOCK)
    ]


@dataclass(frozen=True)
class Pointer:
    encoder: Encoder
    means: F32  # [width]
    scales: F32  # [width]
    networks: tuple[PointerNetwork, ...]  # one for each fold of training; their scores are averaged

    def point(self, sentences: Sentences) -> Pointed:
        pointed = Pointed.blank(sentences.n_tokens)
        if sentences.n_tokens:
            self.enter(pointed, self.encoder.vectors(sentences), pieces_of(sentences.offsets))
        return pointed

    def enter(self, pointed: Pointed, vectors: Array, pieces: list[I64]) -> None:
        if vectors.shape[1] != len(self.means):
            raise DataError("the model does not fit its encoder; train it again")
        for tokens in pieces:
            inputs = self.standardised(vectors[tokens])
            scores = [arc_scores(*network.layers(inputs)) for network in self.networks]
            pointed.enter(tokens, np.mean(scores, axis=0))

    def standardised(self, vectors: Array) -> F32x2:
        return (vectors.astype(np.float32) - self.means) / self.scales

    def check(self) -> None:
        widths = {len(self.means), len(self.scales), *(len(one.hidden) for one in self.networks)}
        require(self.networks and len(widths) == 1 and (self.scales > 0).all(), "pointer")
