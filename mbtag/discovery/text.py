"""The raw text that discovery learns from, held as four bytes for each token and column."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mbtag.base.arrays import I32, I64, Array, offsets_of
from mbtag.base.errors import DataError
from mbtag.base.progress import progress
from mbtag.base.sentences import Labeller, Sentences
from mbtag.base.symbols import MISSING, Column, Symbols, distinct

FILE = "file"  # the column that tells the files apart, where that is asked for

_BATCH_TOKENS = 1 << 19


@dataclass(frozen=True)
class RawText:
    """A corpus under one numbering. Iterate over it, as often as you like, for its batches.

    Words are in NFC and numbered from the commonest down, ties in byte order. Each
    batch has the whole vocabulary as its `types`, so counts over batches add up. What earlier
    models marked is in `batch.columns[kind]`, numbered in the same way.
    """

    whole: Sentences
    frequencies: I64  # [word]

    @staticmethod
    def read(batches: Iterable[Sentences], earlier: Sequence[Labeller] = ()) -> "RawText":
        """Take in the batches in one pass, with their columns, and apply the earlier models."""
        parts = [
            batch._replace(words=batch.words.normalized())
            for batch in progress(batches, "reading")
            if batch.n_tokens
        ]
        if not parts:
            raise DataError("the text is empty; discovery needs tokenised sentences")
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        words, frequencies = _joined([part.words for part in parts])
        columns = {
            name: _joined([part.columns[name] for part in parts])[0]
            for name in parts[0].columns
            if all(name in part.columns for part in parts)
        }
        parts.clear()
        text = RawText(Sentences(offsets, words, columns), frequencies)
        for labeller in earlier:
            text = text.labelled(labeller)
        return text

    @staticmethod
    def of(sentences: Iterable[Sequence[str]]) -> "RawText":
        return RawText.read([Sentences.of(sentences)])

    @property
    def words(self) -> Symbols:
        return self.whole.words.types

    def __iter__(self) -> Iterator[Sentences]:
        offsets, words, columns = self.whole
        firsts = np.searchsorted(offsets, np.arange(0, offsets[-1], _BATCH_TOKENS))
        for first, end in pairwise(sorted({*firsts.tolist(), self.whole.n_sentences})):
            tokens = slice(offsets[first], offsets[end])
            yield Sentences(
                offsets[first : end + 1] - offsets[first],
                Column(words.ids[tokens], words.types),
                {name: Column(ids[tokens], types) for name, (ids, types) in columns.items()},
            )

    def labelled(self, labeller: Labeller) -> "RawText":
        """The text with a model's labels as the column named for its kind."""
        labels = [
            labeller.label(batch.take(np.arange(batch.n_sentences)))
            for batch in progress(self, f"applying {labeller.kind}")
        ]
        return RawText(self.whole.with_column(labeller.kind, _joined(labels)[0]), self.frequencies)

    def with_forms(self, forms: Column) -> tuple["RawText", I32]:
        """The text with word i replaced by item i of `forms`, and each old word's new number.

        A MISSING form leaves MISSING tokens, which keep their places and are not counted.
        """
        kept = forms.ids != MISSING
        counts = np.bincount(forms.ids[kept], self.frequencies[kept], forms.types.size)
        order, ranks = _ranked(counts, forms.types)
        numbers = forms.mapped(ranks)
        words = Column(self.whole.words.mapped(numbers), forms.types.take(order))
        return RawText(self.whole._replace(words=words), counts[order].astype(np.int64)), numbers

    def lowered(self) -> "RawText":
        """The text with its words as the `lower` attribute spells them."""
        from mbtag.features.attributes import form_of

        return self.with_forms(distinct(form_of(self.words, "lower")))[0]


def _ranked(counts: Array, spellings: Symbols) -> tuple[I64, I32]:
    """The items that occur, commonest first, and each item's place among them."""
    order = spellings.byte_order()  # for ties, or the rare words would stand as in the text
    order = order[np.argsort(-counts[order], kind="stable")]
    return order[: np.count_nonzero(counts)], np.argsort(order).astype(np.int32)


def _joined(parts: Sequence[Column]) -> tuple[Column, I64]:
    """`Column.concatenate(parts).by_frequency()` and its frequencies, in a third of the memory."""
    merged = distinct(Symbols.concatenate([part.types for part in parts]))
    counts = np.bincount(merged.ids, np.concatenate([part.frequencies() for part in parts]))
    order, ranks = _ranked(counts, merged.types)
    numbers = np.split(ranks[merged.ids], offsets_of([part.types.size for part in parts])[1:-1])
    ids = np.empty(sum(len(part.ids) for part in parts), np.int32)
    pieces = np.split(ids, offsets_of([len(part.ids) for part in parts])[1:-1])
    for part, own_numbers, piece in zip(parts, numbers, pieces, strict=True):
        piece[:] = part.mapped(own_numbers)
    return Column(ids, merged.types.take(order)), counts[order].astype(np.int64)
