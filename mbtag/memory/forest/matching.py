"""Find the node that a case matches at each level of a forest."""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, Flags, I32x2
from mbtag.base.jit.kernels import kernel
from mbtag.memory.forest.trees import ABOVE, BASE, FEATURE, TOP, TREE, Forest
from mbtag.memory.trie import AHEAD, ROOT, Arcs, child, children

BLOCK = 256  # cases that take a level together, so that their cache misses overlap


class Matcher(NamedTuple):
    """A forest as matching needs it, built on loading."""

    arcs: Arcs
    levels: I32x2
    has_nodes: Flags  # [level] pruning may have left it none

    @staticmethod
    def of(forest: Forest) -> "Matcher":
        has_nodes = np.zeros(len(forest.levels), bool)
        if len(has_nodes):
            has_nodes[forest.node_levels()[forest.trie.parents > ROOT]] = True
        return Matcher(Arcs.of(forest.trie), forest.levels, has_nodes)

    def match(self, cases: I32x2, n_bases: I32) -> I32x2:
        """`nodes[level, case]`, or ROOT for no match. A case asks only its first `n_bases`."""
        nodes = np.empty((len(self.levels), cases.shape[1]), np.int32)
        match_into(self, cases, n_bases, nodes, np.empty((3, BLOCK + AHEAD), np.int32))
        return nodes


@kernel
def match_into(matcher: Matcher, cases: I32x2, n_bases: I32, nodes: I32x2, scratch: I32x2) -> None:
    """Fill in `nodes[level, case]` for `cases[feature, case]`, as `Matcher.match` says.

    There are as many cases as `n_bases` has items. `scratch` has three rows of at least
    BLOCK + AHEAD items.
    """
    arcs, levels, has_nodes = matcher
    parents, keys, homes = scratch[0], scratch[1], scratch[2]
    for start in range(0, len(n_bases), BLOCK):
        end = min(start + BLOCK, len(n_bases))
        for level in range(len(levels)):
            if not has_nodes[level]:
                nodes[level, start:end] = ROOT
                continue
            above, values = levels[level, ABOVE], cases[levels[level, FEATURE]][start:end]
            if above == TOP:
                root = max(child(arcs, ROOT, levels[level, TREE]), ROOT)
                base, asks = levels[level, BASE], n_bases[start:end]
                for i in range(end - start):
                    parents[i] = root if base < asks[i] else ROOT
            sources = parents if above == TOP else nodes[above][start:end]
            for i in range(end - start):
                # No arc has the key -1, so a path that has ended needs no branch.
                goes = (sources[i] != ROOT) & (values[i] >= 0)
                keys[i] = values[i] * len(levels) + level if goes else -1
            children(arcs, sources, keys, nodes[level][start:end], homes)
