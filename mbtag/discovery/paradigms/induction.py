"""Weigh pairs of forms, group them into paradigms, and sort those into inflection classes."""

from collections import Counter, defaultdict
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, F32x2
from mbtag.base.errors import DataError
from mbtag.base.symbols import MISSING, Symbols
from mbtag.discovery.meaning.vectors import VectorWords
from mbtag.discovery.network import SmallNetwork
from mbtag.discovery.paradigms.grouping import group
from mbtag.discovery.paradigms.model import Paradigms
from mbtag.discovery.paradigms.pairs import Pairs, are_unlike, evidence
from mbtag.discovery.spelling import Runs
from mbtag.discovery.text import RawText

WEIGHTS = Path(__file__).with_name("weights.json")

_MAX_WORDS = 60_000
_DIMENSIONS = 96
_MIN_PARADIGMS = 3  # that have just the endings of a class
_MAX_CLASSES = 200
_MIN_RULE = 10  # forms that show a rule before it is applied to new words


class CandidatePairs(NamedTuple):
    words: list[str]  # in lower case, commonest first
    pairs: Pairs
    measures: F32x2  # [pair, measure]

    @staticmethod
    def of(text: RawText, seed: int) -> "CandidatePairs":
        lowered = text.lowered()
        runs = set(Runs.of(lowered.words).strings().tolist())
        forms = lowered.words.tolist()
        kept = np.flatnonzero([form in runs for form in forms])[:_MAX_WORDS]
        if not len(kept):
            raise DataError("the text has no words made of letters; paradigms need running text")
        words = [forms[word] for word in kept]
        pairs = Pairs.of(words)
        if not pairs.alternations:
            return CandidatePairs(words, pairs, np.empty((0, 0), np.float32))
        vectors = VectorWords.of(text).topics(_DIMENSIONS, seed)
        vectors = vectors[kept[kept < len(vectors)]]
        return CandidatePairs(
            words, pairs, evidence(pairs, words, lowered.frequencies[kept], vectors)
        )

    def heads(self, network: SmallNetwork, threshold: float) -> I32:
        """For each word, the commonest form of its paradigm."""
        chances = np.empty(0)
        if len(self.measures):
            chances = np.where(are_unlike(self.measures), 0, network.probabilities(self.measures))
        return group(len(self.words), self.pairs.first, self.pairs.second, chances, threshold)


def induce(text: RawText, seed: int, threshold: float) -> Paradigms:
    candidates = CandidatePairs.of(text, seed)
    words, members = candidates.words, defaultdict(list)
    for word, head in enumerate(candidates.heads(SmallNetwork.read(WEIGHTS), threshold).tolist()):
        members[head].append(word)
    bases, signatures = np.arange(len(words), dtype=np.int32), {}
    rules: Counter[tuple[str, str]] = Counter()
    for forms in members.values():
        if len(forms) > 1:
            bases[forms] = base = min(forms, key=lambda form: len(words[form]))
            spelled = [words[form] for form in forms]
            signatures[base] = frozenset(_endings(spelled))
            for form in spelled:
                ending, replacement = _endings([form, words[base]])
                rules[ending, replacement] += form != words[base]
    classes, numbers = _classes(Counter(signatures.values()))
    of_words = np.full(len(words), MISSING, np.int32)
    of_words[list(signatures)] = [numbers[signature] for signature in signatures.values()]
    common = [rule for rule, count in rules.most_common() if count >= _MIN_RULE]
    return Paradigms(
        words=Symbols.of(words),
        bases=bases,
        classes=of_words[bases],
        class_endings=Symbols.of(" ".join(f"-{e}" for e in sorted(one)) for one in classes),
        endings=Symbols.of(ending for ending, _ in common),
        replacements=Symbols.of(replacement for _, replacement in common),
    )


def _endings(forms: list[str]) -> list[str]:
    stem = commonprefix(forms)  # noqa: RUF071
    return [form[len(stem) :] for form in forms]


def _classes(
    counts: Counter[frozenset[str]],
) -> tuple[list[frozenset[str]], dict[frozenset[str], int]]:
    """The inflection classes as sets of endings, and the class of each set that was seen.

    Most words show only some of their forms. So a set that recurs is a class unless it is part of
    one that is not much rarer, and each set goes to the class that it overlaps most.
    """
    recurring = [one for one, n in counts.most_common(5 * _MAX_CLASSES) if n >= _MIN_PARADIGMS]
    classes = [
        one
        for one in recurring
        if not any(one < other and 4 * counts[other] >= counts[one] for other in recurring)
    ][:_MAX_CLASSES]
    numbers = {}
    for one in counts:
        overlaps = [len(one & other) / len(one | other) for other in classes]
        best = int(np.argmax(overlaps)) if classes else MISSING
        numbers[one] = best if classes and len(one & classes[best]) > 1 else MISSING
    return classes, numbers
