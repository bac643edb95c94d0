"""Each word's co-occurrences, reduced to dense vectors of two kinds: its topic and its role."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, I32, Array, F32x2, Flags, offsets_of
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
_HALF_WEIGHT = 2e-4  # a word with this share of the text counts half in a context (Arora 2017)
_WINDOW = 25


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

    def topics(self, n_dimensions: int, seed: int) -> F32x2:
        """Unit vectors from the five content words on either side."""
        counts = add_up(partial(_count_topics, n_common=self.n_common), self.text)
        common = np.flatnonzero(self.content[: self.n_common])
        around = add_up(partial(_count_around, words=common, n_common=self.n_common), self.text)
        pmi = positive_pmi(counts + counts.T + around)
        return self.centred(reduced(pmi, n_dimensions, seed, 0.5))

    def roles(self, n_dimensions: int, seed: int, power: float, *more: Sparse) -> F32x2:
        """Unit vectors from the left and the right neighbours, and any further counts by word.

        The last two rows stand for an unknown word and for no word.
        """
        from scipy.sparse import hstack

        following = add_up(_count_roles, self.text)
        blocks = [following, following.T.tocsr(), *more]
        pmi = hstack([positive_pmi(counts) for counts in blocks], format="csr")
        return self.centred(reduced(pmi, n_dimensions, seed, power))

    def centred(self, vectors: F32x2) -> F32x2:
        """Unit vectors without the direction that all words share. A zero vector stays one."""
        vectors, weights = unit_rows(vectors), np.sqrt(self.text.frequencies, dtype=np.float32)
        mean = weights @ vectors[: len(weights)] / weights.sum()
        return unit_rows(vectors - mean * vectors.any(axis=1, keepdims=True))

    def space(self, topics: F32x2, roles: F32x2, role_weights: Sequence[float]) -> ContextSpace:
        shares = self.text.frequencies / self.text.whole.n_tokens
        weights = (_HALF_WEIGHT / (_HALF_WEIGHT + shares))[:, np.newaxis]
        weights[: self.n_common] = 0
        return ContextSpace(
            in_bytes(unit_rows(topics) * weights / max(weights.max(), 1e-9)),
            in_bytes(unit_rows(roles)),
            _by_place(np.arange(1, _WINDOW + 1) ** -0.5),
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


def _count_roles(batch: Sentences) -> Sparse:
    unknown = batch.words.types.size
    ids = np.where(batch.words.ids == MISSING, np.int32(unknown), batch.words.ids)
    firsts = np.append(ids, np.full(batch.n_sentences, unknown + 1, np.int32))
    following = shifted(ids, batch.offsets, 1, unknown + 1)
    seconds = np.append(following, ids[batch.offsets[:-1]])
    return count_pairs(firsts, seconds, (unknown + 2, unknown + 2))
