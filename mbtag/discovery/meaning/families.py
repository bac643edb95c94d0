"""Families of word forms, such as serve, serves and served: one stem, and similar contexts."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from mbtag.base.arrays import F64, I32, F32x2, Flags, I64x2
from mbtag.base.symbols import Symbols

_SHORTEST_STEM = 3
_LONGEST_ENDING = 3
_MAX_FORMS = 30  # of one stem; pairs are quadratic in them
_CAPITALS_APART = 0.7
_MIN_STEMS = 5  # that take both endings of an alternation
# Cosines grow with the text, so these are shares of the mean for the most productive alternation.
_USUAL_COSINE = 0.45  # between the two forms, on average over the stems
_MIN_COSINE = 0.5  # between the two forms of one stem


def heads_of(words: Symbols, vectors: F32x2, eligible: Flags, capitals: F64 | None = None) -> I32:
    """For each word, the first word of its family. Words come commonest first, with unit vectors.

    Two endings alternate if, over many stems, the forms that they make occur in similar contexts.
    `capitals` has each word's share of tokens with a capital, which tells Wein from weinen.
    """
    first, second, rules = _pairs(words.tolist(), eligible).T
    cosines = np.einsum("ij,ij->i", vectors[first], vectors[second])
    n_stems = np.bincount(rules)[rules]
    # A mean over few stems may be luck, so it is shrunk.
    usual = np.bincount(rules, cosines)[rules] / (n_stems + _MIN_STEMS)
    scale = max(usual[np.bincount(rules, cosines)[rules].argmax()], 0.05) if len(rules) else 1
    alike = cosines >= _MIN_COSINE * scale
    kin = (n_stems >= _MIN_STEMS) & (usual >= _USUAL_COSINE * scale) & alike
    if capitals is not None:
        kin &= np.abs(capitals[first] - capitals[second]) < _CAPITALS_APART
    heads = np.arange(words.size, dtype=np.int32)
    # A form joins only a head, and directly, or chains of near misses would link unrelated words.
    for form, head in sorted(zip(second[kin].tolist(), first[kin].tolist(), strict=True)):
        if heads[form] == form and heads[head] == head:
            heads[form] = head
    return heads


def _pairs(words: list[str], eligible: Flags) -> I64x2:
    """Rows of a word, a later word with the same stem, and a number for their pair of endings."""
    forms = defaultdict(list)
    for number, word in enumerate(words):
        if eligible[number] and not any(map(str.isdigit, word)):
            for cut in range(max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM), len(word) + 1):
                forms[word[:cut]].append((number, word[cut:]))
    rules: dict[frozenset[str], int] = {}
    rows = [
        (first, second, rules.setdefault(frozenset((one, other)), len(rules)))
        for stem, group in forms.items()
        for (first, one), (second, other) in combinations(group[:_MAX_FORMS], 2)
        # Short words that differ in their last letters, such as wine and wind, are seldom kin.
        if one[:1] != other[:1] and (len(stem) > _SHORTEST_STEM or not (one and other))
    ]
    return np.array(rows, np.int64).reshape(-1, 3)
