"""Tag from left to right with two IGTrees and no beam, the quickest case."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, I32x2
from mbtag.base.jit.intrinsics import count_ones, unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import MISSING
from mbtag.features.vocabulary import NOTHING
from mbtag.features.window import WORDS, Window, value_at
from mbtag.memory.trie import NO_NODE, Arcs, child, join
from mbtag.tagging.pattern.patterns import TAG_ROW

if TYPE_CHECKING:
    from mbtag.tagging.pattern.tagger import PatternTagger

# The columns of `_Trees.nodes`: the feature that a node tests, its tag, that tag as a value, and
# its first child if the values of all children are below 64, or else NO_NODE.
_TEST, _TAG, _VALUE, _FIRST = range(4)


class _Trees(NamedTuple):
    """Both trees as one."""

    arcs: Arcs
    nodes: I32x2
    masks: I64  # [node] has the bit `value % 64` set for the value of each child
    known_root: int
    unknown_root: int
    tag_values: I32  # [tag]


class TreeDecoder:
    def __init__(self, tagger: "PatternTagger") -> None:
        trie, starts = join([base.classifier.trie for base in tagger.bases])
        nodes = np.zeros((trie.n_nodes, 4), np.int32)
        for base, features, start in zip(tagger.bases, tagger.levels, starts, strict=False):
            tree = base.classifier
            own = nodes[start : start + tree.trie.n_nodes]
            inner = tree.trie.parents[1:]
            own[:, _TAG] = base.tags[tree.defaults]
            own[inner, _TEST] = features[tree.trie.depths()[inner]]
        nodes[:, _VALUE] = tagger.tag_values[nodes[:, _TAG]]
        parents, values = trie.parents[1:], trie.values[1:].astype(np.int64)
        masks = np.zeros(trie.n_nodes, np.int64)
        np.bitwise_or.at(masks, parents, 1 << (values & 63))
        nodes[:, _FIRST] = trie.n_nodes
        np.minimum.at(nodes[:, _FIRST], parents, np.arange(1, trie.n_nodes, dtype=np.int32))
        nodes[parents[values >> 6 != 0], _FIRST] = NO_NODE
        self._trees = _Trees(
            arcs=Arcs.of(trie),
            nodes=nodes,
            masks=masks,
            known_root=int(starts[0]),
            unknown_root=int(starts[1]),
            tag_values=tagger.tag_values,
        )

    def decode(self, window: Window, tags: I32) -> None:
        _decode(self._trees, window, np.empty(len(window.table), np.int32), tags)


@kernel
def _decode(trees: _Trees, window: Window, starts: I32, tags: I32) -> None:
    """Descend a tree for each token whose tag is MISSING in `tags`. All tags go into `window`.

    Feature 0 is the ambiguity class. `starts` is scratch for a node for each word type.
    """
    nodes, features, table = trees.nodes, window.features, window.table
    # The first tests are usually on the word itself, and often settle its tag in any context.
    for word in range(len(starts)):
        is_known = table[word, features[0, 2]] != NOTHING
        node = trees.known_root if is_known else trees.unknown_root
        while True:
            test = nodes[node, _TEST]
            if features[test, 0] != WORDS or features[test, 1] != 0:
                break
            below = child(trees.arcs, node, table[word, features[test, 2]])
            if below == NO_NODE:
                break
            node = below
        starts[word] = node
    for token in range(len(tags)):
        position = widen(window.positions[token])
        if tags[token] != MISSING:
            window.padded[TAG_ROW, position] = trees.tag_values[tags[token]]
            continue
        node = widen(starts[unsigned(window.padded[WORDS, unsigned(position)])])
        while True:
            value = widen(value_at(window, unsigned(nodes[unsigned(node), _TEST]), position))
            # Most paths end here, and most others need no hashing, since tags have low ids.
            mask, bit = trees.masks[unsigned(node)], 1 << (value & 63)
            if not mask & bit:
                break
            first = nodes[unsigned(node), _FIRST]
            if (first | value | (63 - value)) >= 0:  # one branch for three comparisons
                below = first + count_ones(mask & (bit - 1))
            else:
                below = child(trees.arcs, node, value)
                if below == NO_NODE:
                    break
            node = below
        tags[token] = nodes[unsigned(node), _TAG]
        window.padded[TAG_ROW, unsigned(position)] = nodes[unsigned(node), _VALUE]
