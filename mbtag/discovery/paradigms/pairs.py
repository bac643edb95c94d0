"""Pairs of words with one stem, and the evidence that they are forms of one word."""

from collections import Counter, defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F64, I64, Array, F32x2, F64x2, Flags

SHORTEST_STEM = 3
LONGEST_ENDING = 9

_MAX_FORMS = 60  # of one stem; pairs are quadratic in them
_TRUSTED = 0.8
_UNLIKE = 0.0  # the cosine of unrelated words
_PRIOR_STEMS = 5
_PAIRS_AT_ONCE = 1 << 15


class Pairs(NamedTuple):
    """Each array has an item for each pair. An alternation is a pair of endings."""

    first: I64  # the word with the shorter ending
    second: I64
    stem_length: I64
    alternation: I64
    alternations: list[tuple[str, str]]

    @staticmethod
    def of(words: list[str]) -> "Pairs":
        """Words come commonest first. The stem is all that the two share."""
        forms = defaultdict(list)
        for number, word in enumerate(words):
            for cut in stem_lengths(word):
                forms[word[:cut]].append((len(word) - cut, word[cut:], number))
        numbers: dict[tuple[str, str], int] = {}
        rows = [
            (first, second, len(stem), numbers.setdefault((one, other), len(numbers)))
            for stem, group in forms.items()
            for (_, one, first), (_, other, second) in combinations(sorted(group[:_MAX_FORMS]), 2)
            if one[:1] != other[:1]
        ]
        first, second, lengths, alternation = np.array(rows, np.int64).reshape(-1, 4).T
        return Pairs(first, second, lengths, alternation, list(numbers))


def stem_lengths(word: str) -> range:
    return range(max(len(word) - LONGEST_ENDING, SHORTEST_STEM), len(word) + 1)


def evidence(pairs: Pairs, words: list[str], frequencies: Array, vectors: F32x2) -> F32x2:
    """`measures[pair, measure]`. Only the first words need have a vector.

    No measure names a letter, so that their weights hold for any language.
    """
    alternation, n_stems = pairs.alternation, np.bincount(pairs.alternation)

    def usual(values: Array) -> F64:
        """The mean for each alternation. One over few stems may be luck, so it is shrunk."""
        return np.bincount(alternation, values) / (n_stems + _PRIOR_STEMS)

    lengths, n_words, n_uses = _endings(pairs, words, n_stems)
    productivity = np.log(n_stems) / np.log(n_stems.max() + 1)
    use = np.log1p(n_uses) / np.log(n_uses.max() + 2)
    # A derived word takes endings of its own (teacher, teachers), and an inflected one does not.
    adds = lengths[alternation, 0] == 0
    as_base, as_extension = np.zeros((2, len(words)))
    np.maximum.at(as_base, pairs.first[adds], productivity[alternation[adds]])
    np.maximum.at(as_extension, pairs.second[adds], productivity[alternation[adds]])
    # The forms of a common word are all common, while a derived word has a life of its own.
    ones, others = np.log(frequencies / frequencies.min())[[pairs.first, pairs.second]]
    one, other = (
        logs - (np.bincount(alternation, logs) / n_stems)[alternation] for logs in (ones, others)
    )
    correlation = usual(one * other) / np.sqrt((usual(one**2) + 0.1) * (usual(other**2) + 0.1))
    cosines, trust = _cosines(pairs, frequencies, vectors)
    usual_cosine = np.bincount(alternation, cosines * trust) / (np.bincount(alternation, trust) + 2)
    scale = max(usual_cosine[n_stems.argmax()], 0.05)  # cosines grow with the text
    of_alternations = (
        productivity,
        np.log(n_stems / (n_words.min(axis=1) + _PRIOR_STEMS)),
        np.log(n_stems / (n_words.max(axis=1) + _PRIOR_STEMS)),
        np.log((n_uses + 1) / (n_words + _PRIOR_STEMS)).min(axis=1),
        use.min(axis=1),
        use.max(axis=1),
        *lengths.T,
        correlation,
        usual(others - ones),
        usual(as_base[pairs.second]),
        usual(np.where(adds, 0, as_base[pairs.first])),
        np.bincount(alternation, np.log(pairs.stem_length)) / n_stems,
        np.clip(usual_cosine / scale, -1, 1.5),
    )
    of_pairs = (
        adds,
        np.log(pairs.stem_length),
        np.abs(ones - others),
        as_base[pairs.second],
        np.minimum(as_extension[pairs.first], as_extension[pairs.second]),
        np.clip(cosines / scale, -1, 2) * trust,
        trust,
        np.full(len(adds), np.log1p(n_stems[n_stems > 2].sum() / n_stems.max())),  # rich or poor
    )
    by_alternation = np.array(of_alternations, np.float32).T
    return np.hstack([by_alternation[alternation], np.array(of_pairs, np.float32).T])


def are_unlike(measures: F32x2) -> Flags:
    """For each pair, whether both words are common and yet occur in unrelated contexts."""
    cosines, trust = measures[:, -3], measures[:, -2]
    return (trust > _TRUSTED) & (cosines < _UNLIKE)


def _endings(pairs: Pairs, words: list[str], n_stems: I64) -> Array:
    """Three tables `[alternation, side]`: an ending's letters, its words, and its repeated uses."""
    n_words = Counter(word[cut:] for word in words for cut in stem_lengths(word))
    numbers = {ending: number for number, ending in enumerate(n_words)}
    sides = np.array([(numbers[one], numbers[other]) for one, other in pairs.alternations])
    n_uses = np.bincount(sides.ravel(), np.repeat(n_stems - 1, 2), len(numbers))
    return np.array([list(map(len, n_words)), list(n_words.values()), n_uses])[:, sides]


def _cosines(pairs: Pairs, frequencies: Array, vectors: F32x2) -> F64x2:
    """Each pair's cosine, and from 0 to 1 how far its rarer word's frequency lets one trust it."""
    rarer = np.maximum(pairs.first, pairs.second)
    known = np.flatnonzero(rarer < len(vectors))
    cosines, trust = np.zeros((2, len(rarer)))
    for some in np.array_split(known, len(known) // _PAIRS_AT_ONCE + 1):
        ones, others = vectors[pairs.first[some]], vectors[pairs.second[some]]
        cosines[some] = np.einsum("ij,ij->i", ones, others)
    trust[known] = frequencies[rarer[known]] / (frequencies[rarer[known]] + 5)
    return np.array([cosines, trust])
