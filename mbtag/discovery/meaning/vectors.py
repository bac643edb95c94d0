"""The words that get vectors, and each one's topic: its co-occurrences as a dense vector."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, F64, I32, Array, F32x2, Flags, offsets_of
from mbtag.base.errors import DataError
from mbtag.base.progress import notify
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.discovery.meaning.contexts import ContextSpace, in_bytes
from mbtag.discovery.text import RawText
from mbtag.features.attributes import form_of
from mbtag.graphs.counting import add_up, count_pairs, shifted
from mbtag.graphs.embedding import positive_pmi, reduced
from mbtag.graphs.graph import Sparse
from mbtag.graphs.similarity import unit_rows

_MAX_WORDS = 30_000
_MAX_COMMON = 100  # words that say nothing of the topic
_SHORT = 3  # letters in a function word, at most
_BY_DISTANCE = (60, 30, 20, 15, 12)  # 1 / distance, in whole numbers so that sums are exact
_COMMON = 2e-4  # from about this share of the text, a word counts less in a context (Arora 2017)
_WINDOW = 25
_DECAY = 0.25  # the power of the distance by which a weight falls


class VectorWords(NamedTuple):
    """The words that get vectors."""

    text: RawText  # in lower case; other words are MISSING
    n_common: int  # the first so many are left out of topics
    content: Flags  # [word] whether it is a content word
    wanted: Flags  # [word] whether to label it

    @staticmethod
    def of(text: RawText, named: Collection[str] | None = None) -> "VectorWords":
        text = text.lowered()
        words, n_common = text.words, min(_MAX_COMMON, text.words.size // 20)
        kept = np.arange(words.size) < min(max((text.frequencies > 1).sum(), 100), _MAX_WORDS)
        found = np.empty(0, np.int32) if named is None else _found(text, named)
        kept[found] = True
        content = _content_words(words.take(np.flatnonzero(kept)).tolist(), n_common)
        wanted = content if named is None else np.isin(np.flatnonzero(kept), found)
        ids = np.where(kept, np.arange(words.size), MISSING).astype(np.int32)
        return VectorWords(text.with_forms(Column(ids, words))[0], n_common, content, wanted)

    def spellings(self, original: RawText) -> Symbols:
        """Each word in the case that it most often has in the original text."""
        words = self.text.words
        found = Index.of(words).find(form_of(original.words, "lower"))
        written = np.flatnonzero(found != MISSING)
        places = np.arange(words.size) + original.words.size
        np.minimum.at(places, found[written], written)
        return Symbols.concatenate([original.words, words]).take(places)

    def capital_shares(self, original: RawText) -> F64:
        """For each word, the share of its tokens that are not in lower case."""
        found = Index.of(original.words).find(self.text.words)
        return 1 - np.append(original.frequencies, 0)[found] / self.text.frequencies

    def topics(self, n_dimensions: int, seed: int) -> F32x2:
        """Unit vectors from the five content words on either side."""
        counts = add_up(partial(_count_topics, n_common=self.n_common), self.text)
        common = np.flatnonzero(self.content[: self.n_common])
        around = add_up(partial(_count_around, words=common, n_common=self.n_common), self.text)
        pmi = positive_pmi(counts + counts.T + around)
        return self.centred(reduced(pmi, n_dimensions, seed, 0.5))

    def centred(self, vectors: F32x2) -> F32x2:
        """Unit vectors without the direction that all words share. A zero vector stays one."""
        vectors, weights = unit_rows(vectors), np.sqrt(self.text.frequencies, dtype=np.float32)
        mean = weights @ vectors[: len(weights)] / weights.sum()
        return unit_rows(vectors - mean * vectors.any(axis=1, keepdims=True))

    def space(self, topics: F32x2, roles: F32x2, role_weights: Sequence[float]) -> ContextSpace:
        """`roles` are vectors from a word's neighbours. An unknown word and no word have none."""
        shares = self.text.frequencies / self.text.whole.n_tokens
        weights = (_COMMON / (_COMMON + shares))[:, np.newaxis] ** 2
        weights[: self.n_common] = 0
        return ContextSpace(
            in_bytes(unit_rows(topics) * weights / max(weights.max(), 1e-9)),
            in_bytes(np.pad(unit_rows(roles), ((0, 2), (0, 0)))),
            _by_place(np.arange(1, _WINDOW + 1) ** -_DECAY),
            np.array(role_weights, np.float32),
        )


def numbered(heads: I32, labelled: Flags) -> I32:
    """A number from 0 for each distinct head, in their order, and MISSING for unlabelled words."""
    families = np.full(len(heads), MISSING, np.int32)
    families[labelled] = np.unique(heads[labelled], return_inverse=True)[1]
    return families


def _content_words(words: list[str], n_common: int) -> Flags:
    """Words with letters, except those both common and short, as function words are by Zipf's law.

    Frequency alone would rule out the very words that a specialised text is about.
    """
    wanted = np.array([any(map(str.isalpha, word)) for word in words])
    if not wanted.any():
        raise DataError("the text has no words with letters; discovery needs running text")
    if len(common := np.flatnonzero(wanted[:n_common])):
        lengths = np.array([len(words[word]) for word in common])
        wanted[common[lengths <= min(np.median(lengths), _SHORT)]] = False
    return wanted if wanted.any() else ~wanted


def _found(text: RawText, named: Collection[str]) -> Array:
    words = Column.of(named).normalized().types
    found = Index.of(text.words).find(form_of(words, "lower"))
    absent = words.take(np.flatnonzero(found == MISSING)).tolist()
    if len(absent) == words.size:
        raise DataError("none of the named words is in the text; list one word on each line")
    if absent:
        notify(f"the text lacks {len(absent):,} of the named words, such as {absent[0]!r}")
    return found[found != MISSING]


def _by_place(by_distance: Array) -> F32:
    return np.concatenate([by_distance[::-1], [0], by_distance]).astype(np.float32)


def _count_topics(batch: Sentences, n_common: int) -> Sparse:
    kept, size = batch.words.ids >= n_common, batch.words.types.size
    ids, offsets = batch.words.ids[kept], offsets_of(kept)[batch.offsets]
    return sum(
        weight * count_pairs(ids, shifted(ids, offsets, distance), (size, size))
        for distance, weight in enumerate(_BY_DISTANCE, 1)
    )


def _count_around(batch: Sentences, words: Array, n_common: int) -> Sparse:
    """The topics of words that are too common to be part of others' topics."""
    ids, size = batch.words.ids, batch.words.types.size
    tokens, others = np.flatnonzero(np.isin(ids, words)), np.where(ids < n_common, MISSING, ids)
    return sum(
        weight * count_pairs(ids[tokens], shifted(others, batch.offsets, i)[tokens], (size, size))
        for distance, weight in enumerate(_BY_DISTANCE, 1)
        for i in (-distance, distance)
    )
