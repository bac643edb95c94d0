"""Tag from left to right with two IGTrees and no beam, the quickest case."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I32x2
from mbtag.base.kernels import kernel
from mbtag.base.machine import unsigned, widen
from mbtag.features.vocabulary import NOTHING
from mbtag.features.window import WORDS, Window, value_at
from mbtag.memory.trie import NO_NODE, Arcs, child, join
from mbtag.tagging.pattern.patterns import TAG_TRACK

if TYPE_CHECKING:
    from mbtag.tagging.pattern.tagger import PatternTagger

_TEST, _TAG, _VALUE = range(3)


class _Trees(NamedTuple):
    """Both trees as one."""

    arcs: Arcs
    nodes: I32x2  # [node] the feature that it tests or -1, its tag, and that tag as a value
    known_root: int
    unknown_root: int


class TreeDecoder:
    def __init__(self, tagger: "PatternTagger") -> None:
        trie, starts = join([base.classifier.trie for base in tagger.bases])
        nodes = np.zeros((trie.n_nodes, 3), np.int32)
        for base, features, start in zip(tagger.bases, tagger.levels, starts, strict=False):
            tree = base.classifier
            own = nodes[start : start + tree.trie.n_nodes]
            inner = tree.trie.parents[1:]
            own[:, _TEST], own[:, _TAG] = -1, base.tags[tree.defaults]
            own[inner, _TEST] = features[tree.trie.depths()[inner]]
        nodes[:, _VALUE] = tagger.tag_values[nodes[:, _TAG]]
        self._trees = _Trees(Arcs.of(trie), nodes, int(starts[0]), int(starts[1]))

    def decode(self, window: Window) -> I32:
        tags = np.empty(len(window.positions), np.int32)
        _decode(self._trees, window, np.empty(len(window.table), np.int32), tags)
        return tags


@kernel
def _decode(trees: _Trees, window: Window, starts: I32, tags: I32) -> None:
    """Feature 0 is the ambiguity class. `starts` is scratch for a node for each word type."""
    nodes, features, table = trees.nodes, window.features, window.table
    # The first tests are usually on the word itself, and often settle its tag in any context.
    for word in range(len(starts)):
        is_known = table[word, features[0, 2]] != NOTHING
        node = trees.known_root if is_known else trees.unknown_root
        while True:
            test = nodes[node, _TEST]
            if test < 0 or features[test, 0] != WORDS or features[test, 1] != 0:
                break
            below = child(trees.arcs, node, table[word, features[test, 2]])
            if below == NO_NODE:
                break
            node = below
        starts[word] = node
    for token in range(len(tags)):
        position = widen(window.positions[token])
        node = widen(starts[unsigned(window.tape[WORDS, unsigned(position)])])
        while nodes[unsigned(node), _TEST] >= 0:
            value = value_at(window, unsigned(nodes[unsigned(node), _TEST]), position)
            below = child(trees.arcs, node, value)
            if below == NO_NODE:
                break
            node = below
        tags[token] = nodes[unsigned(node), _TAG]
        window.tape[TAG_TRACK, unsigned(position)] = nodes[unsigned(node), _VALUE]
