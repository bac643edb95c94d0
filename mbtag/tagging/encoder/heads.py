"""Heads: small networks that read the vectors of a word and its neighbours, and score the tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, Array, F32x2, I32x2, offsets_of, owners_of
from mbtag.base.errors import DataError, require
from mbtag.base.parallel import slices
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Index, Symbols

F16x2 = Annotated[Array, np.float16, 2]

REACH = 1  # the neighbours on each side that a head reads
_TOKENS_AT_ONCE = 2000


class Head(NamedTuple):
    """The weights of three layers, as `[input, output]`. The last row of each is its bias."""

    word: F16x2  # from the standardised vector
    values: F16x2  # [value] what each value of a further column adds to that layer; it has no bias
    context: F16x2  # from that layer, for the word and its neighbours
    output: F16x2  # from the sum of both layers to the classes


class Inputs(NamedTuple):
    """What heads read of some tokens in a row."""

    vectors: Array  # [token, width]
    values: I32x2  # [token, column] rows of `Head.values`
    sentences: I32  # [token] a neighbour counts only if it has the same number here

    def take(self, tokens: Array | slice) -> "Inputs":
        return Inputs(*(array[tokens] for array in self))


def scores_of(head: Head, inputs: Inputs, dropout: Any = lambda layer: layer) -> Any:
    """`[token, class]`. All arrays are torch's here, and the vectors are standardised."""
    import torch

    def linear(layer: Any, weights: Any) -> Any:
        return torch.addmm(weights[-1], layer, weights[:-1])

    vectors, values, sentences = (torch.as_tensor(array) for array in inputs)
    words = dropout((linear(vectors, head.word) + head.values[values].sum(1)).relu())
    tokens = torch.arange(len(words))
    window = []
    for offset in range(-REACH, REACH + 1):
        is_inside = (sentences.roll(offset) == sentences) & (tokens.roll(offset) + offset == tokens)
        window.append(words.roll(offset, 0).where(is_inside[:, None], 0))
    context = dropout(linear(torch.cat(window, 1), head.context).relu())
    return linear(words + context, head.output)


@dataclass(frozen=True)
class Heads:
    """Several heads, which vote together.

    Class i is tag i, but if there are more tags than classes, the last class stands for the rest.
    """

    means: F32  # [width] of the vectors in training
    scales: F32
    columns: dict[str, Symbols]  # the further columns, each with the values that have a row
    members: tuple[Head, ...] = ()

    @cached_property
    def _indexes(self) -> list[Index]:
        return [Index.of(values) for values in self.columns.values()]

    @property
    def n_values(self) -> int:
        """The rows of `Head.values`. The first is for all values without one of their own."""
        return 1 + sum(values.size for values in self.columns.values())

    def inputs(self, sentences: Sentences, vectors: Array) -> Inputs:
        if vectors.shape[1] != len(self.means):
            raise DataError("the encoder's vectors do not fit the model; train it again")
        rows = np.zeros((sentences.n_tokens, len(self.columns)), np.int32)
        starts = 1 + offsets_of([values.size for values in self.columns.values()])
        for i, (name, index) in enumerate(zip(self.columns, self._indexes, strict=True)):
            column = sentences.columns[name].normalized()
            ids = column.mapped(index.find(column.types))
            rows[:, i] = np.where(ids == MISSING, 0, starts[i] + ids)
        return Inputs(vectors, rows, owners_of(sentences.offsets))

    def standardised(self, inputs: Inputs) -> Inputs:
        import torch

        vectors = torch.from_numpy(inputs.vectors).float()
        means, scales = torch.tensor(self.means), torch.tensor(self.scales)
        return inputs._replace(vectors=vectors.sub_(means).div_(scales))

    def log_probabilities(self, inputs: Inputs, members: Sequence[Head] = ()) -> F32x2:
        """`[token, class]`, by the mean score of all members, or of those that are given."""
        import torch

        from mbtag.tagging.encoder.devices import one_thread

        parts = []
        with one_thread():
            heads = [
                Head(*(torch.tensor(layer).float() for layer in head))
                for head in members or self.members
            ]
            for part in slices(len(inputs.vectors), _TOKENS_AT_ONCE):
                start = max(part.start - REACH, 0)
                some = self.standardised(inputs.take(slice(start, part.stop + REACH)))
                scores = torch.stack([scores_of(head, some) for head in heads]).mean(0)
                parts.append(scores[part.start - start : part.stop - start].log_softmax(1).numpy())
        return np.concatenate(parts)

    def check(self) -> None:
        require(self.members and len(self.means) == len(self.scales), "heads")
        require(np.isfinite(self.means).all() and (self.scales > 0).all(), "heads")
        n_classes = self.members[0].output.shape[1]
        for head in self.members:
            n_units = head.word.shape[1]
            shapes = [
                (len(self.means) + 1, n_units),
                (self.n_values, n_units),
                ((2 * REACH + 1) * n_units + 1, n_units),
                (n_units + 1, n_classes),
            ]
            require(n_classes and [layer.shape for layer in head] == shapes, "heads")
            require(all(np.isfinite(layer).all() for layer in head), "heads")
