"""Letter successor variety, read from a trie of the beginnings or the endings of words."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import F32, F64, I32, I64, Array, offsets_of, owners_of, ranges
from mbtag.base.errors import require
from mbtag.base.jit.kernels import kernel
from mbtag.discovery.spelling import (
    Cuts,
    Runs,
    are_weights,
)
from mbtag.memory.trie import NO_NODE, ROOT, Arcs, Trie, build, child

_PRIOR_WORDS = 6  # an affix is averaged as if it also had so many words with no evidence


class Reading(NamedTuple):
    """What a trie makes of some cuts."""

    nodes: I32  # [cut] the node of the letters up to it, or NO_NODE
    variety: F64  # [cut] from 0 to 2
    share: F64  # [cut] of the run's letters, those up to it

    def as_stem(self) -> F64:
        """A stem ends where variety is high, and is mostly longer than its affix."""
        return (1 + self.variety) * (0.25 + self.share)


@dataclass(frozen=True)
class LetterTrie:
    """The beginnings that several words share, or their endings read backward."""

    trie: Trie  # one class, so `counts[node]` is its number of words
    frequencies: F32  # [node] of the word that ends there, or 0
    affix_scores: F32  # [node]

    @staticmethod
    def of(runs: Runs, frequencies: F32, backward: bool) -> "LetterTrie":
        lengths = runs.ends - runs.starts
        owners = owners_of(offsets_of(lengths))
        letters = ranges(runs.starts, lengths)
        depths = runs.ends[owners] - 1 - letters if backward else letters - runs.starts[owners]
        cases = np.full((lengths.max(), len(lengths)), -1, np.int32)
        cases[depths, owners] = runs.codes[letters]
        trie, ends = build(cases, np.zeros(len(lengths), np.int32), 1)
        by_node = np.bincount(ends, frequencies, trie.n_nodes).astype(np.float32)
        trie, kept = trie.pruned(trie.counts > 1)
        return LetterTrie(trie, by_node[kept], np.zeros(trie.n_nodes, np.float32))

    @cached_property
    def _arcs(self) -> Arcs:
        return Arcs.of(self.trie)

    def read(self, runs: Runs, cuts: Cuts, frequencies: Array, backward: bool) -> Reading:
        """Variety is high between a letter that most words take and one that few do.

        It counts up to double where the letters so far are a commoner word than the whole.
        """
        path = np.full(len(runs.codes), NO_NODE, np.int32)
        _walk(self._arcs, runs.codes, runs.starts, runs.ends, backward, path)
        nodes, following = path[cuts.at - 1], path[cuts.at]
        if backward:
            nodes, following = following, nodes
        counts = self.trie.counts
        # A node that was pruned had one word, and a new word stands for itself.
        n_words = np.where(nodes == NO_NODE, 1, counts[nodes])
        n_following = np.where(following == NO_NODE, 1, counts[following])
        as_word = self.frequencies[nodes]
        variety = (n_words / counts[self.trie.parents[nodes]]) ** 2 * (1 - n_following / n_words)
        variety *= 1 + as_word / (as_word + frequencies[cuts.runs])
        starts, ends = runs.starts[cuts.runs], runs.ends[cuts.runs]
        lengths = ends - cuts.at if backward else cuts.at - starts
        return Reading(nodes, variety, lengths / (ends - starts))

    def generalised(self, nodes: I32, variety: F64) -> "LetterTrie":
        """The trie with the mean of `variety` at each node as its affix score."""
        sums = np.bincount(nodes + 1, variety, self.trie.n_nodes + 1)[1:]
        scores = sums / (self.trie.counts + _PRIOR_WORDS)
        return LetterTrie(self.trie, self.frequencies, scores.astype(np.float32))

    def affix_score(self, nodes: I32) -> F32:
        return np.where(nodes == NO_NODE, 0, self.affix_scores[nodes])

    def check(self) -> None:
        sizes = {len(self.trie.counts), len(self.frequencies), len(self.affix_scores)}
        require(sizes == {self.trie.n_nodes} and self.trie.counts.min() > 0, "letter trie")
        require((self.trie.counts[self.trie.parents[1:]] >= self.trie.counts[1:]).all(), "counts")
        require(are_weights(self.frequencies) and are_weights(self.affix_scores), "letter trie")


@kernel
def _walk(arcs: Arcs, codes: I32, starts: I64, ends: I64, backward: bool, path: I32) -> None:
    """Note the node that each letter leads to, as far as the trie follows its run."""
    for run in range(len(starts)):
        node = ROOT
        for step in range(ends[run] - starts[run]):
            letter = ends[run] - 1 - step if backward else starts[run] + step
            node = child(arcs, node, codes[letter])
            if node == NO_NODE:
                break
            path[letter] = node
