"""Text as models see it, and what a model must do with it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from mbtag.base.arrays import I64, Array, offsets_of, ranges
from mbtag.base.symbols import Column


class Sentences(NamedTuple):
    """A batch or a whole corpus. Sentence i is tokens `offsets[i]:offsets[i + 1]`, never none.

    `columns` holds any further columns, by the names that `--column` and `--features` use.
    """

    offsets: I64
    words: Column
    columns: Mapping[str, Column] = MappingProxyType({})

    @staticmethod
    def of(sentences: Iterable[Sequence[str]]) -> "Sentences":
        """Lists of words as a batch. Empty lists are left out."""
        kept = [sentence for sentence in sentences if len(sentence)]
        return Sentences(offsets_of(list(map(len, kept))), Column.of(chain.from_iterable(kept)))

    @staticmethod
    def concatenate(parts: Sequence["Sentences"]) -> "Sentences":
        if not parts:
            return Sentences.of([])
        return Sentences(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            Column.concatenate([part.words for part in parts]),
            {
                name: Column.concatenate([part.columns[name] for part in parts])
                for name in parts[0].columns
            },
        )

    @property
    def n_sentences(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_tokens(self) -> int:
        return len(self.words.ids)

    def tokens_of(self, sentences: Array) -> I64:
        """The tokens of the sentences with these numbers."""
        return ranges(self.offsets[sentences], np.diff(self.offsets)[sentences])

    def take(self, sentences: Array) -> "Sentences":
        """The sentences with these numbers, as if they had been read on their own."""
        tokens = self.tokens_of(sentences)
        return Sentences(
            offsets_of(np.diff(self.offsets)[sentences]),
            self.words.take(tokens),
            {name: column.take(tokens) for name, column in self.columns.items()},
        )

    def with_column(self, name: str, column: Column) -> "Sentences":
        return self._replace(columns={**self.columns, name: column})

    def split(self, items: list[Any]) -> list[list[Any]]:
        """A list with an item for each token, as a list for each sentence."""
        return [items[start:end] for start, end in pairwise(self.offsets.tolist())]


class Labeller(Protocol):
    """What `train` and `discover` make and `tag` applies: it adds one column to any text.

    A labeller is a frozen dataclass whose annotated fields are what the model file stores (see
    `container.py`). What can be derived from them is a `cached_property`.
    """

    kind: ClassVar[str]  # its name in model files

    def label(self, sentences: Sentences) -> Column:
        """A label for each token. Safe on several threads, and blind to how text is batched."""

    def describe(self) -> dict[str, Any]:
        """What `inspect` shows, in JSON's types. A list of dicts is shown as a table."""

    def describe_word(self, word: str) -> dict[str, Any]:
        """What `inspect --word` shows."""

    def check(self) -> None:
        """`require` all that kernels assume of the fields. Called on loading."""
