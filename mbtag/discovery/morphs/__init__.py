"""Morphs by letter successor variety (Harris 1955), generalised by a trie (Bordag 2005).

Letters are predictable inside a morph and not at its end. A trie of the word list measures this
from the left, and a second from the right. One word is weak evidence, so each node also holds the
mean of what the other trie says of all words that pass through it: how good an affix it is.
A network weighs that score with what the word list says of the pieces, and similarity has a veto.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import F32, F64, I64, Array, F32x2, Flags
from mbtag.base.errors import require
from mbtag.base.notations import CUT
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols, distinct
from mbtag.discovery.discoverer import COUNTS, Discoverer, Option
from mbtag.discovery.morphs.tries import LetterTrie, Reading
from mbtag.discovery.network import SmallNetwork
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
from mbtag.discovery.thesaurus.model import Thesaurus
from mbtag.discovery.vetoes import thesaurus_for, vetoed

WEIGHTS = Path(__file__).with_name("weights.json")

_MIN_WORDS = 5000  # the network was fitted on long lists
_SAMPLED_WORDS = 10_000  # on which the network's bar is set
_MORE_CUTS = 1.05  # than the score alone makes, since it misses those inside rare words
_STEM_SCORE = 0.6  # of the threshold; after a word, it is enough to make that a stem
_N_ENDINGS = 12  # that are tried on a stem, to find its other forms
_MIN_THRESHOLD = 0.4  # in a short list, chance would otherwise supply the high scores
_N_MEASURES = 12
_SHOWN = 50


@dataclass(frozen=True)
class Morphs:
    """Writes each word with `+` between its morphs."""

    kind: ClassVar[str] = "morphs"

    words: Symbols  # commonest first
    frequencies: F32  # [word]
    beginnings: LetterTrie
    endings: LetterTrie
    threshold: float
    network: SmallNetwork | None = None  # without one, the score alone decides
    likely: float = 0.5  # the network's probability from which a cut is made
    vetoes: Symbols = field(default_factory=lambda: Symbols.of([]))  # false cuts, as in "sch+ön"

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.words)

    def label(self, sentences: Sentences) -> Column:
        return with_cuts(sentences.words, self._find_cuts)

    def _find_cuts(self, runs: Runs) -> I64:
        cuts, scores = self._scored(runs)
        return cuts.at[self._are_made(runs, cuts, scores)]

    def _are_made(self, runs: Runs, cuts: Cuts, scores: F64) -> Flags:
        made = scores > self.threshold
        if self.network is not None:
            made = self.network.probabilities(self._evidence(runs, cuts, scores)) >= self.likely
            made &= self._frequencies_of(runs)[cuts.runs] <= function_word_floor(self.frequencies)
        if self.vetoes.size:
            some = np.flatnonzero(made)
            spelled = _spelled(runs, Cuts(cuts.runs[some], cuts.at[some]))
            made[some] = self._veto_index.find(spelled) == MISSING
        return made

    @cached_property
    def _veto_index(self) -> Index:
        return Index.of(self.vetoes)

    def _frequencies_of(self, runs: Runs) -> F32:
        found = self._index.find(runs.strings())
        return np.where(found == MISSING, np.float32(0), self.frequencies[found])

    def _evidence(self, runs: Runs, cuts: Cuts, scores: F64) -> F32x2:
        """`measures[cut, measure]`, for the network.

        Suffixes pile up, and a rare pile hides the cuts before it. So each likely stem is scored
        again as a word of its own.
        """

        def commonness(pieces: Runs, shortest: int) -> Array:
            rates = self._frequencies_of(pieces) / self.frequencies[-1]
            return np.where(pieces.ends - pieces.starts >= shortest, np.log1p(2 * rates), 0)

        def by_letter(at: I64, values: Array) -> F64:
            largest = np.zeros(len(runs.codes) + 1)
            np.maximum.at(largest, at, values)
            return largest

        before, after = runs.sides(cuts)
        scores, left = scores / self.threshold, commonness(before, 3)
        stems = before.take((scores > 1) | ((left > 0) & (scores > _STEM_SCORE)))
        apart = Runs.of(stems.strings())  # since stems overlap, and runs must not
        inner, inner_scores = self._scored(apart)
        inner_at = inner.at + (stems.starts - apart.starts)[inner.runs]
        in_stem = by_letter(inner_at, inner_scores / self.threshold)[cuts.at]
        right = by_letter(inner_at, commonness(apart.sides(inner)[1], 4))[cuts.at]
        right = np.maximum(right, commonness(after, 4))
        all_scores, ends_word = by_letter(cuts.at, scores), by_letter(cuts.at, left > 0)
        measures = (
            scores,
            all_scores[cuts.at - 1],
            all_scores[cuts.at + 1],
            np.maximum(in_stem - scores, 0),
            left > 0,
            ends_word[cuts.at - 1],
            ends_word[cuts.at + 1],
            right,
            np.minimum(left, right),
            np.clip(left - commonness(runs, 1)[cuts.runs], -3, 3),
            np.minimum(before.ends - before.starts, 5),
            np.minimum(after.ends - after.starts, 5),
        )
        return np.array(measures, np.float32).T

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
        are_made = self._are_made(runs, cuts, scores).tolist()
        before, after = (side.strings().tolist() for side in runs.sides(cuts))
        return {
            "word": word,
            "morphs": with_cuts(column, self._find_cuts).types.at(0),
            "threshold": round(self.threshold, 3),
            "cuts": [
                {"before": b, "after": a, "score": round(s, 3), "cut": made}
                for b, a, s, made in zip(before, after, scores.tolist(), are_made, strict=True)
            ],
        }

    def check(self) -> None:
        require(len(self.frequencies) == self.words.size > 0, "word list")
        require(are_weights(self.frequencies) and self.frequencies.min() > 0, "frequencies")
        check_threshold(self.threshold)
        if self.network is not None:
            require(len(self.network.hidden) == _N_MEASURES + 1, "network")
            require(self.threshold >= _MIN_THRESHOLD and 0 <= self.likely <= 1, "threshold")


def discover(
    text: Counted,
    *,
    seed: int = 0,
    counts: Counted | None = None,
    threshold: float | None = None,
    thesaurus: Thesaurus | None = None,
) -> Morphs:
    """Learn from a text or a list, plus any `counts`. With a `threshold`, the score decides."""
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
    scores = _scores(beginnings, endings, forward, backward)
    bar = max(_two_means_threshold(scores), _MIN_THRESHOLD) if threshold is None else threshold
    model = Morphs(words, frequencies, beginnings, endings, float(bar))
    if threshold is None and words.size >= _MIN_WORDS:
        model = with_network(model, SmallNetwork.read(WEIGHTS))
    thesaurus = thesaurus_for(text, seed, thesaurus)
    return model if thesaurus is None else replace(model, vetoes=_vetoes(model, thesaurus))


def with_network(model: Morphs, network: SmallNetwork) -> Morphs:
    """The network says which cuts are best, but how many there are is left to the language."""
    step = model.words.size // _SAMPLED_WORDS + 1
    runs = Runs.of(model.words.take(np.arange(0, model.words.size, step)))
    cuts, scores = model._scored(runs)
    share = min(_MORE_CUTS * np.mean(scores > model.threshold), 1) if len(scores) else 0
    if not share:
        return model
    chances = network.probabilities(model._evidence(runs, cuts, scores))
    return replace(model, network=network, likely=float(np.quantile(chances, 1 - share)))


def _vetoes(model: Morphs, thesaurus: Thesaurus) -> Symbols:
    runs = Runs.of(model.words.take(slice(thesaurus.forms.size)))
    at = model._find_cuts(runs)
    cuts = Cuts(np.searchsorted(runs.starts, at, "right").astype(np.int32) - 1, at)
    endings = distinct(runs.sides(cuts)[1].strings()).by_frequency().types.tolist()[:_N_ENDINGS]
    false = vetoed(thesaurus, runs, cuts, endings)
    return _spelled(runs, Cuts(cuts.runs[false], at[false]))


def _spelled(runs: Runs, cuts: Cuts) -> Symbols:
    """Each cut's run, with a mark at that cut alone."""
    data, offsets = runs.take(cuts.runs).strings()
    places = offsets[:-1] + runs.places[cuts.at] - runs.places[runs.starts[cuts.runs]]
    return Symbols(np.insert(data, places, ord(CUT)), offsets + np.arange(len(offsets)))


def _scores(
    beginnings: LetterTrie, endings: LetterTrie, forward: Reading, backward: Reading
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
            help="The score that a cut must exceed. By default more evidence is weighed.",
        ),
    ),
    builds_on=("thesaurus",),
)
