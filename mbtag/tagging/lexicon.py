"""The lexicon: how often each word had each tag, and the ambiguity classes that follow."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Flags, are_within, offsets_of, owners_of
from mbtag.base.errors import require
from mbtag.base.symbols import MISSING, Column, Symbols, intern
from mbtag.memory.trie import ROOT, Trie, build


class Lexicon(NamedTuple):
    """A trie of one level: a node for each word, whose value is the word's id."""

    trie: Trie

    @staticmethod
    def of(words: I32, tags: I32, n_tags: int, repeats: I32 | None = None) -> "Lexicon":
        """Count tokens, given as word ids and tag ids. Those with a MISSING tag are left out."""
        kept = tags != MISSING
        repeats = None if repeats is None else repeats[kept]
        return Lexicon(build(words[kept][np.newaxis], tags[kept], n_tags, repeats)[0])

    @property
    def words(self) -> I32:
        """The word ids, rising. Other arrays by word follow this order."""
        return self.trie.values[1:]

    def frequencies(self) -> I64:
        return self.trie.totals()[1:]

    def nodes(self, words: I32) -> I32:
        """Each word's node, or ROOT if it has none."""
        nodes = np.minimum(self.words.searchsorted(words) + 1, len(self.words)).astype(np.int32)
        return np.where(self.trie.values[nodes] == words, nodes, np.int32(ROOT))

    def has(self, words: I32) -> Flags:
        return self.nodes(words) != ROOT

    def entry(self, word: int, tags: Symbols) -> dict[str, int]:
        """A word's tags with their counts, commonest first."""
        (node,) = self.nodes(np.array([word], np.int32))
        counts = self.trie.distribution(node) if node != ROOT else {}
        return {tags.at(tag): counts[tag] for tag in sorted(counts, key=lambda tag: -counts[tag])}

    def ambiguity_classes(
        self, tags: Symbols, percent: float, as_set: bool = False, most: int | None = None
    ) -> Column:
        """For each word, its tags with at least `percent` of its tokens, joined by `;`.

        They stand by falling count, then in byte order, and the first `most` are kept. With
        `as_set` they are then put in byte order. A word whose tags all fall short keeps the first.
        """
        names = tags.tolist()
        ranks = np.argsort(sorted(range(len(names)), key=names.__getitem__))
        entries = self.trie.entries[1:] - self.trie.entries[1]
        first = self.trie.entries[1]
        classes, counts = self.trie.classes[first:], self.trie.counts[first:]
        words = owners_of(entries)
        order = np.lexsort((ranks[classes], -counts, words))
        places = np.arange(len(order)) - entries[words]
        common = 100.0 * counts[order] >= percent * self.frequencies()[words]
        kept = order[(places == 0) | (common & (places < (most or len(names))))]
        if as_set:
            kept = kept[np.lexsort((ranks[classes[kept]], words[kept]))]
        # Interning the tag ids as bytes leaves only the distinct classes to be spelled out.
        ends = classes.itemsize * offsets_of(np.bincount(words[kept], minlength=len(self.words)))
        packed = intern(classes[kept].view(np.uint8), ends[:-1], ends[1:])
        members = packed.types.data.view(classes.dtype).tolist()
        spans = pairwise((packed.types.offsets // classes.itemsize).tolist())
        spelled = (";".join(names[tag] for tag in members[start:end]) for start, end in spans)
        return packed.retyped(Symbols.of(spelled))

    def check_ids(self, n_strings: int, n_tags: int) -> None:
        require(are_within(self.words, n_strings), "words in the lexicon")
        require(are_within(self.trie.classes, n_tags), "tags in the lexicon")
