"""Votes for the parts of classes, so that classes with a part in common share evidence.

A node that has seen `NOUN|Case=Dat` may vote for `Case=Dat`, and so for `ADJ|Case=Dat` as well.
These votes are all fitted, and count in the second and third passes.
"""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import (
    F32,
    I32,
    I64,
    U8,
    U16,
    Flags,
    I32x2,
    are_offsets,
    are_within,
    offsets_of,
)
from mbtag.base.errors import require
from mbtag.base.jit.intrinsics import prefetch, unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import Symbols
from mbtag.memory.forest.candidates import Candidates
from mbtag.memory.trie import Trie

PART_UNIT = 1 / 64  # votes for parts are stored as signed bytes, in this unit


class Parts(NamedTuple):
    """The parts of each class."""

    offsets: I64  # [class + 1] its range in `ids`
    ids: I32
    names: Symbols  # [part]
    size: int  # the number of names; 0 if the classes have no parts

    @staticmethod
    def none() -> "Parts":
        offsets, ids = np.zeros(1, np.int64), np.empty(0, np.int32)
        return Parts(offsets=offsets, ids=ids, names=Symbols.of([]), size=0)

    def of(self, label: int) -> list[int]:
        return self.ids[self.offsets[label] : self.offsets[label + 1]].tolist()

    def check(self) -> None:
        require(are_offsets(self.offsets, len(self.ids)), "parts")
        require(0 < self.size == self.names.size and are_within(self.ids, self.size), "parts")


class PartVotes(NamedTuple):
    """The votes of a forest's nodes for parts."""

    entries: I32  # [node + 1] its range in `parts` and `votes`
    parts: U16  # [entry]
    votes: U8  # [entry]

    @staticmethod
    def none() -> "PartVotes":
        return PartVotes(np.zeros(1, np.int32), np.empty(0, np.uint16), np.empty(0, np.uint8))

    @staticmethod
    def blank(trie: Trie, parts: Parts, fewest_cases: int) -> "PartVotes":
        """A vote of 0 at each node with enough cases, for each part of each class seen there."""
        if not parts.size:
            return PartVotes.none()._replace(entries=np.zeros(trie.n_nodes + 1, np.int32))
        most = np.diff(parts.offsets)[trie.classes].sum()
        entries, found = np.zeros(trie.n_nodes + 1, np.int32), np.empty(most, np.uint16)
        wanted = trie.totals() >= fewest_cases
        _list_parts(trie, parts, wanted, np.full(parts.size, -1, np.int32), entries, found)
        n = entries[-1]
        return PartVotes(entries=entries, parts=found[:n].copy(), votes=np.zeros(n, np.uint8))

    def fitted(self, votes: F32, least: float, kept_nodes: Flags) -> "PartVotes":
        """With those of `votes[entry]` that reach `least`, for a forest of only some nodes."""
        kept = (np.abs(votes) >= least) & np.repeat(kept_nodes, np.diff(self.entries))
        rounded = np.rint(votes[kept] / PART_UNIT).clip(-127, 127).astype(np.int8)
        entries = offsets_of(kept)[self.entries[np.append(kept_nodes, True)]].astype(np.int32)
        return PartVotes(entries=entries, parts=self.parts[kept], votes=rounded.view(np.uint8))

    def at(self, node: int) -> dict[int, float]:
        """A node's points for each part."""
        own = slice(self.entries[node], self.entries[node + 1])
        points = self.votes[own].view(np.int8) * PART_UNIT
        return dict(zip(self.parts[own].tolist(), points.tolist(), strict=True))

    def check(self) -> None:
        require(len(self.parts) == len(self.votes), "votes for parts")
        require(are_offsets(self.entries, len(self.votes)), "votes for parts")


@kernel
def _list_parts(
    trie: Trie, parts: Parts, wanted: Flags, last_seen: I32, entries: I32, found: U16
) -> None:
    """List in `found` the parts seen at each wanted node, and fill in `entries[node + 1]`.

    `last_seen[part]` is scratch, all -1.
    """
    n = 0
    for node in range(len(wanted)):
        if wanted[node]:
            for label in trie.classes[trie.entries[node] : trie.entries[node + 1]]:
                for part in parts.ids[parts.offsets[label] : parts.offsets[label + 1]]:
                    if last_seen[part] != node:
                        last_seen[part], found[n] = node, part
                        n += 1
        entries[node + 1] = n


def total_of(parts: Parts, totals: F32, label: int) -> float:
    """The sum of `totals[part]` over the parts of a class. For use in kernels."""
    total = np.float32(0)
    for i in range(parts.offsets[label], parts.offsets[label + 1]):
        total += totals[unsigned(parts.ids[unsigned(i)])]
    return total  # type: ignore[return-value]


@kernel
def add_part_votes(
    part_votes: PartVotes,
    parts: Parts,
    nodes: I32x2,
    cases: I64,
    totals: F32,
    candidates: Candidates,
) -> None:
    """Add what `nodes[level, i]` give to their parts to the running candidates of `cases[i]`.

    `totals` is scratch by part.
    """
    entries, voted, votes = part_votes
    for i in range(len(cases) if parts.size else 0):
        totals[:] = 0
        for level in range(len(nodes)):
            prefetch(entries, nodes[level, min(i + 1, len(cases) - 1)])
            node = nodes[level, i]
            for entry in range(entries[unsigned(node)], entries[unsigned(node + 1)]):
                totals[voted[unsigned(entry)]] += np.float32(np.int8(votes[unsigned(entry)]))
        start = candidates.offsets[cases[i]]
        for row in range(start, start + candidates.running[cases[i]]):
            total = total_of(parts, totals, candidates.classes[row]) * PART_UNIT
            candidates.scores[row, 1] += total
            candidates.scores[row, 2] += total
