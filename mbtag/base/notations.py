"""What a column's labels stand for, and how spans are spelled in them."""

import re
from typing import Literal

import numpy as np

from mbtag.base.arrays import I64, Array, ranges
from mbtag.base.symbols import Column, Symbols

Notation = Literal[
    "tags",  # of the token, from the tag set of a corpus
    "classes",  # of the token, under names of the model's own
    "senses",  # the same, but each word has its own
    "cuts",  # the word in pieces: `re+work+ing`
    "sentences",  # the sentence's class, on each of its tokens
    "chunks",  # `B-NP`, `I-NP`, `O`
    "brackets",  # `((*`, `*`, `*)`
]

UNIVERSAL_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)
CUT = "+"
CHUNK_TAG = re.compile(r"[BIESLU](?:-(.+))?")  # any but `O`; the group is the chunk's type


def are_chunk_tags(tags: Symbols) -> bool:
    names = [name for name in tags.tolist() if name != "O"]
    return any(name[:1] in "BI" for name in names) and all(map(CHUNK_TAG.fullmatch, names))


def bracket_counts(labels: Column) -> tuple[Array, Array]:
    """How many brackets each token opens, and how many it closes."""
    names = [*labels.types.tolist(), ""]  # the last is for MISSING
    opened, closed = (np.array([name.count(mark) for name in names]) for mark in "()")
    return opened[labels.ids], closed[labels.ids]


def bracket_spans(labels: Column, outermost: bool = False) -> tuple[I64, I64]:
    """The first and last token of each pair of brackets, which must be balanced."""
    tokens, (opened, closed) = np.arange(len(labels.ids)), bracket_counts(labels)
    depths = np.cumsum(opened - closed)

    def by_depth(counts: Array, lowest: Array) -> I64:
        levels = ranges(lowest, counts)
        kept = (levels > 0) | outermost
        return np.repeat(tokens, counts)[kept][np.argsort(levels[kept], kind="stable")]

    # At one depth, opening and closing brackets alternate.
    return by_depth(opened, depths + closed - opened), by_depth(closed, depths)
