"""Dependency trees as arrays: to and from a column of heads, checked, and held to given arcs.

`heads[token]` is a token of the same batch, or the number of tokens for a root.
"""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Flags, owners_of
from mbtag.base.symbols import MISSING, Column, Symbols

NO_HEAD = MISSING  # the cell is blank
BAD_HEAD = -2  # it holds something that is no word of the sentence


class Fault(NamedTuple):
    token: int
    problem: str


def heads_of(column: Column, offsets: I64) -> I32:
    """From a column that counts the words of each sentence from 1, with 0 for the root."""
    numbers = [
        int(text) if text.isascii() and text.isdecimal() and len(text) < 10 else BAD_HEAD
        for text in column.types.tolist()
    ]
    own, owners = column.mapped(np.array(numbers, np.int32)), owners_of(offsets)
    heads = np.where(own > 0, offsets[owners] + own - 1, own)
    heads[heads >= offsets[1:][owners]] = BAD_HEAD
    heads[own == 0] = len(heads)
    return heads.astype(np.int32)


def column_of(heads: I32, offsets: I64) -> Column:
    """The inverse of `heads_of`, for whole trees."""
    numbers = np.where(heads == len(heads), 0, heads + 1 - offsets[owners_of(offsets)])
    names = Symbols.of(map(str, range(numbers.max(initial=0) + 1)))
    return Column(numbers.astype(np.int32), names)


def first_fault(column: Column, offsets: I64, *, partial: bool = False) -> Fault | None:
    """Where the heads first fail to make a tree, or with `partial` a part of one.

    A sentence without any heads is no fault: it has not been annotated.
    """
    heads, owners = heads_of(column, offsets), owners_of(offsets)
    if len(bad := np.flatnonzero(heads == BAD_HEAD)):
        found, length = column.types.at(column.ids[bad[0]]), np.diff(offsets)[owners[bad[0]]]
        return Fault(int(bad[0]), f"expected a head from 0 to {length}, found {found!r}")
    is_annotated = np.bincount(owners[heads != NO_HEAD], minlength=len(offsets)) > 0
    roots, second_roots = np.flatnonzero(heads == len(heads)), np.zeros(len(heads), bool)
    second_roots[roots[1:][owners[roots[1:]] == owners[roots[:-1]]]] = True
    faults = {
        "this word has no head, while others of its sentence have": (
            (heads == NO_HEAD) & is_annotated[owners] & (not partial)
        ),
        "this is the second word of its sentence with the head 0": second_roots,
        "the heads lead from this word back to itself": _on_cycles(heads, offsets),
    }
    found_faults = [Fault(int(at.argmax()), problem) for problem, at in faults.items() if at.any()]
    return min(found_faults, default=None)


def _on_cycles(heads: I32, offsets: I64) -> Flags:
    """Whoever climbs more arcs than a sentence has words is beyond the root, or on a cycle."""
    above = np.append(np.where(heads < 0, len(heads), heads), len(heads))
    for _ in range(int(np.diff(offsets).max(initial=1)).bit_length()):
        above = above[above]
    reached = np.zeros(len(above), bool)
    reached[above] = True
    return reached[:-1]


def with_given(heads: I32, given: I32, may_be_root: Flags, offsets: I64) -> I32:
    """Trees with all `given` heads, and as many as fit of the parser's own `heads`."""
    nobody, heads = len(heads), heads.copy()
    differs = np.where(given == NO_HEAD, (heads == nobody) & ~may_be_root, given != heads)
    for sentence in np.unique(owners_of(offsets)[differs]).tolist():
        tokens = range(offsets[sentence], offsets[sentence + 1])
        _mend(heads, given, may_be_root, tokens)
    return heads


def _mend(heads: I32, given: I32, may_be_root: Flags, tokens: range) -> None:
    """Enter the arcs that close no cycle, given ones first. What is left hangs from the root."""
    nobody, above = len(heads), {token: token for token in tokens}

    def top_of(token: int) -> int:
        while above[token] != token:
            above[token] = above[above[token]]
            token = above[token]
        return token

    for token in tokens:
        if 0 <= given[token] < nobody:
            heads[token] = above[token] = int(given[token])
    free = [token for token in tokens if above[token] == token]
    root = max(free, key=lambda t: (given[t] == nobody, may_be_root[t], heads[t] == nobody))
    heads[root] = nobody
    for token in free:
        if token != root:
            if heads[token] == nobody or top_of(int(heads[token])) == token:
                heads[token] = root
            above[token] = int(heads[token])
