"""Find where each candidate's class stands among the entries of the nodes that its case matched."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, U16, I32x2, U16x2, offsets_of, owners_of, ranges
from mbtag.base.jit.intrinsics import prefetch, unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.memory.forest.fitting import CandidateVotes

# A node is wide with more classes than this, and than a 32nd of all, so rows stay few.
_NARROW = 4
_NO_ROW = -1


class PlaceTable(NamedTuple):
    """Places count from 1, and 0 is none. A wide node has a row, which spares a search."""

    entries: I32  # [node + 1] its range in `classes`
    classes: U16  # [entry]
    row_of: I32  # [node]
    rows: U16x2  # [wide node, class]

    @staticmethod
    def of(entries: I32, classes: U16, n_classes: int) -> "PlaceTable":
        widths = np.diff(entries)
        wide = np.flatnonzero(widths > max(_NARROW, n_classes // 32))
        row_of = np.full(len(widths), _NO_ROW, np.int32)
        row_of[wide] = np.arange(len(wide))
        own, owners = ranges(entries[wide], widths[wide]), owners_of(offsets_of(widths[wide]))
        rows = np.zeros((len(wide), n_classes), np.uint16)
        rows[owners, classes[own]] = own - entries[wide][owners] + 1
        return PlaceTable(entries=entries, classes=classes, row_of=row_of, rows=rows)

    def places(self, roots: I32, nodes: I32x2, evidence: CandidateVotes) -> U16x2:
        """`places[candidate, level]` in the node `roots[level] + nodes[case, level]`."""
        places = np.zeros(evidence.votes.shape, np.uint16)
        _find(self, roots, nodes, evidence, np.full(self.rows.shape[1], _NO_ROW, np.int32), places)
        return places


@kernel
def _find(
    table: PlaceTable,
    roots: I32,
    nodes: I32x2,
    evidence: CandidateVotes,
    candidate_of: I32,
    places: U16x2,
) -> None:
    """Fill in the zeroed `places`. `candidate_of` is scratch by class, all _NO_ROW."""
    offsets, labels = evidence.offsets, evidence.classes
    for case in range(len(nodes)):
        start, end, coming = offsets[case], offsets[case + 1], min(case + 1, len(nodes) - 1)
        for candidate in range(start, end):
            candidate_of[labels[candidate]] = candidate
        for level in range(places.shape[1]):
            prefetch(table.row_of, roots[level] + nodes[coming, level])
            prefetch(table.entries, roots[level] + nodes[coming, level])
            node = roots[level] + nodes[case, level]
            row = table.row_of[unsigned(node)]
            if row != _NO_ROW:
                for candidate in range(start, end):
                    label = unsigned(labels[unsigned(candidate)])
                    places[unsigned(candidate), level] = table.rows[unsigned(row), label]
            else:
                first = widen(table.entries[unsigned(node)])
                for entry in range(first, table.entries[unsigned(node + 1)]):
                    found = candidate_of[table.classes[unsigned(entry)]]
                    if found != _NO_ROW:
                        places[unsigned(found), level] = entry - first + 1
        for candidate in range(start, end):
            candidate_of[labels[candidate]] = _NO_ROW
