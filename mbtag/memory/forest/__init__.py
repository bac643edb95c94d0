"""Many short IGTrees over one case base, in which every matched node votes."""
