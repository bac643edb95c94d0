"""Morphs by letter successor variety (Harris 1955), generalised by a trie (Bordag 2005).

Letters are predictable inside a morph and not at its end. A trie of the word list measures this
from the left, and a second from the right. One word is weak evidence, so each node also holds the
mean of what the other trie says of all words that pass through it: how good an affix it is.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mbtag.base.arrays import F32, F64, I32, I64, Array, offsets_of, owners_of, ranges
from mbtag.base.errors import require
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Index, Symbols, distinct
from mbtag.discovery.discoverer import COUNTS, Discoverer, Option
from mbtag.discovery.spelling import (
    Counted,
    Cuts,
    Runs,
    are_weights,
    check_threshold,
    count_runs,
    function_word_floor,
    with_cuts,
)
from mbtag.memory.trie import NO_NODE, ROOT, Arcs, Trie, build, child

_PRIOR_WORDS = 6  # an affix is averaged as if it also had so many words with no evidence
_MIN_THRESHOLD = 0.4  # in a short list, chance would otherwise supply the high scores
_SHOWN = 50


class _Reading(NamedTuple):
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

    def read(self, runs: Runs, cuts: Cuts, frequencies: Array, backward: bool) -> _Reading:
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
        return _Reading(nodes, variety, lengths / (ends - starts))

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


@dataclass(frozen=True)
class Morphs:
    """Writes each word with `+` between its morphs."""

    kind: ClassVar[str] = "morphs"

    words: Symbols  # commonest first
    frequencies: F32  # [word]
    beginnings: LetterTrie
    endings: LetterTrie
    threshold: float

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.words)

    def label(self, sentences: Sentences) -> Column:
        return with_cuts(sentences.words, self._find_cuts)

    def _find_cuts(self, runs: Runs) -> I64:
        cuts, scores = self._scored(runs)
        return cuts.at[scores > self.threshold]

    def _scored(self, runs: Runs) -> tuple[Cuts, F64]:
        cuts = runs.cuts()
        # MISSING picks the last word, so a new word is as rare as the rarest.
        frequencies = self.frequencies[self._index.find(runs.strings())]
        forward = self.beginnings.read(runs, cuts, frequencies, False)
        backward = self.endings.read(runs, cuts, frequencies, True)
        # Function words are stored whole: "this" and "was" only look like plurals.
        is_function_word = frequencies > function_word_floor(self.frequencies)
        scores = _scores(self.beginnings, self.endings, forward, backward)
        return cuts, np.where(is_function_word[cuts.runs], 0, scores)

    def describe(self) -> dict[str, Any]:
        runs = Runs.of(self.words)
        at = self._find_cuts(runs)
        starts, ends = np.sort(np.append(runs.starts, at)), np.sort(np.append(runs.ends, at))
        morphs = distinct(runs.between(starts, ends).strings()).by_frequency()
        owners = np.searchsorted(runs.starts, starts, "right") - 1
        rows = []
        for morph in range(min(_SHOWN, morphs.types.size)):
            found = np.flatnonzero(morphs.ids == morph)
            examples = distinct(runs.take(owners[found[:4]]).strings())
            rows.append(
                {
                    "morph": morphs.types.at(morph),
                    "count": len(found),
                    "first": int((starts[found] == runs.starts[owners[found]]).sum()),
                    "last": int((ends[found] == runs.ends[owners[found]]).sum()),
                    "examples": " ".join(with_cuts(examples, self._find_cuts).tolist()),
                }
            )
        return {
            "words": self.words.size,
            "distinct_morphs": morphs.types.size,
            "morphs_per_word": round(len(starts) / max(len(runs.starts), 1), 2),
            "threshold": round(self.threshold, 3),
            "commonest_morphs": rows,
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        column = Column.of([word])
        runs = Runs.of(column.normalized().types)
        cuts, scores = self._scored(runs)
        before, after = (side.strings().tolist() for side in runs.sides(cuts))
        return {
            "word": word,
            "morphs": with_cuts(column, self._find_cuts).types.at(0),
            "threshold": round(self.threshold, 3),
            "cuts": [
                {"before": b, "after": a, "score": round(s, 3), "cut": s > self.threshold}
                for b, a, s in zip(before, after, scores.tolist(), strict=True)
            ],
        }

    def check(self) -> None:
        require(len(self.frequencies) == self.words.size > 0, "word list")
        require(are_weights(self.frequencies) and self.frequencies.min() > 0, "frequencies")
        check_threshold(self.threshold)


def discover(
    text: Counted, *, seed: int = 0, counts: Counted | None = None, threshold: float | None = None
) -> Morphs:
    """Learn from a text or a list, plus any `counts`. Nothing is random, so `seed` is unused."""
    check_threshold(threshold)
    words, frequencies = count_runs(text, counts)
    runs = Runs.of(words)
    cuts = runs.cuts()
    beginnings = LetterTrie.of(runs, frequencies, False)
    endings = LetterTrie.of(runs, frequencies, True)
    forward = beginnings.read(runs, cuts, frequencies, False)
    backward = endings.read(runs, cuts, frequencies, True)
    beginnings = beginnings.generalised(forward.nodes, backward.variety)
    endings = endings.generalised(backward.nodes, forward.variety)
    if threshold is None:
        scores = _scores(beginnings, endings, forward, backward)
        threshold = max(_two_means_threshold(scores), _MIN_THRESHOLD)
    return Morphs(words, frequencies, beginnings, endings, float(threshold))


def _scores(
    beginnings: LetterTrie, endings: LetterTrie, forward: _Reading, backward: _Reading
) -> F64:
    """A good suffix after a likely stem, plus a good prefix before one."""
    as_suffix = endings.affix_score(backward.nodes) * forward.as_stem()
    as_prefix = beginnings.affix_score(forward.nodes) * backward.as_stem()
    # The root keeps a few very strong affixes from pulling the threshold above all the others.
    return np.sqrt(as_suffix + as_prefix)


def _two_means_threshold(scores: F64) -> float:
    """The value halfway between the mean of the scores above it and the mean of the rest."""
    if not len(scores) or np.allclose(scores, scores[0]):
        return 0.0
    threshold = scores.mean()
    for _ in range(20):
        high = scores > threshold
        threshold = (scores.mean(where=high) + scores.mean(where=~high)) / 2
    return float(threshold)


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


LABELLER = Morphs
DISCOVERER = Discoverer(
    discover=discover,
    help="""Learn to cut words into morphs, as in re+work+ing.

    \b
    mbtag discover morphs text.txt -o morphs.mbt
    mbtag discover morphs --counts words.tsv -o morphs.mbt
    mbtag inspect morphs.mbt --word reworking
    """,
    summary=lambda model: f"the morphs of {model.words.size:,} words",
    options=(
        COUNTS,
        Option(
            name="threshold",
            type="number",
            help="The score that a cut must exceed. By default it follows from the "
            "scores of all cuts.",
        ),
    ),
)
