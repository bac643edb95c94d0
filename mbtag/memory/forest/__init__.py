"""Many short IGTrees over one case base, in which every matched node votes."""

from mbtag.memory.forest.trees import ABOVE, BASE, TREE

__all__ = ["ABOVE", "BASE", "TREE"]
