"""Match the words of two divisions of one text, by the rules of the CoNLL 2018 shared task.

A word that is a whole token matches one that covers the same characters. Around multiword tokens,
words match by the longest common subsequence of their spellings, whatever their case.
"""

import unicodedata
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, offsets_of, owners_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING
from mbtag.corpus.spacing import Tokens


class Word(NamedTuple):
    start: int  # of its token, among the characters of the text without its spaces
    end: int
    is_part: bool  # of a multiword token
    lower: str


class TextSpans(NamedTuple):
    """A division of a text."""

    text: str  # without spaces
    tokens: I64  # offsets in `text`
    sentences: I64  # offsets in `text`
    words: list[Word]

    @staticmethod
    def of(sentences: Sentences) -> "TextSpans":
        tokens = Tokens.of(sentences)
        forms = list(map(_without_spaces, tokens.forms.tolist()))
        edges, owners = offsets_of(list(map(len, forms))), owners_of(tokens.words)
        is_part = np.diff(tokens.words)[owners] > 1
        lowers = [_without_spaces(word).lower() for word in sentences.words.tolist()]
        starts, ends = edges[owners].tolist(), edges[owners + 1].tolist()
        return TextSpans(
            text="".join(forms),
            tokens=edges,
            sentences=edges[np.searchsorted(tokens.words, sentences.offsets)],
            words=list(map(Word, starts, ends, is_part.tolist(), lowers)),
        )


def _without_spaces(form: str) -> str:
    return form if form.isalnum() else "".join(c for c in form if unicodedata.category(c) != "Zs")


def span_f1(gold: I64, found: I64) -> float:
    """Of the ranges between two lists of offsets."""
    expected, answers = (
        {*zip(o[:-1].tolist(), o[1:].tolist(), strict=True)} for o in (gold, found)
    )
    return 2 * len(expected & answers) / (len(gold) + len(found) - 2)


def partners_of(gold: list[Word], found: list[Word]) -> I64:
    """For each gold word, the number of the found word that matches it, or MISSING."""
    partners = np.full(len(gold), MISSING, np.int64)
    i = j = 0
    while i < len(gold) and j < len(found):
        own, other = gold[i], found[j]
        if own.is_part or other.is_part:
            # A plain word that began earlier has no share in the multiword token.
            i += not own.is_part and own.start < other.start
            j += not other.is_part and other.start < own.start
            stop_i, stop_j = _region(gold, found, i, j, own.end if own.is_part else other.end)
            for one, another in _common(gold[i:stop_i], found[j:stop_j]):
                partners[i + one] = j + another
            i, j = stop_i, stop_j
        elif (own.start, own.end) == (other.start, other.end):
            partners[i] = j
            i, j = i + 1, j + 1
        elif own.start <= other.start:
            i += 1
        else:
            j += 1
    return partners


def _region(gold: list[Word], found: list[Word], i: int, j: int, end: int) -> tuple[int, int]:
    """Where each list leaves the text up to `end`, which overlapping multiword tokens extend."""

    def is_inside(words: list[Word], at: int) -> bool:
        if at == len(words):
            return False
        return words[at].start < end if words[at].is_part else words[at].end <= end

    while is_inside(gold, i) or is_inside(found, j):
        if j == len(found) or (i < len(gold) and gold[i].start <= found[j].start):
            word, i = gold[i], i + 1
        else:
            word, j = found[j], j + 1
        if word.is_part:
            end = max(end, word.end)
    return i, j


def _common(gold: list[Word], found: list[Word]) -> list[tuple[int, int]]:
    """The places of a longest common subsequence."""
    longest = np.zeros((len(gold) + 1, len(found) + 1), np.int32)  # from each pair of places on
    for i, j in reversed(list(np.ndindex(len(gold), len(found)))):
        if gold[i].lower == found[j].lower:
            longest[i, j] = longest[i + 1, j + 1] + 1
        else:
            longest[i, j] = max(longest[i + 1, j], longest[i, j + 1])
    pairs, i, j = [], 0, 0
    while i < len(gold) and j < len(found):
        if gold[i].lower == found[j].lower:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif longest[i, j] == longest[i + 1, j]:
            i += 1
        else:
            j += 1
    return pairs
