"""Give capitals back to words in lower case. Model files hold the features' weights by hash."""

import re
from functools import cache

import numpy as np

from mbtag.base.arrays import I64, I64x2, owners_of
from mbtag.base.parallel import slices
from mbtag.base.symbols import Column, Symbols
from mbtag.features.attributes import Attributes
from mbtag.features.casing import (
    HAS_SMALL,
    LOWER_CASE,
    OTHER_CASE,
    TITLE_CASE,
    kinds_in,
    title,
    upper,
)
from mbtag.features.vocabulary import Vocabulary
from mbtag.memory.ranking import Cases, Ranker, cases_for, hashes_of, mix
from mbtag.tagging.spelling.known import KnownWords, longest_parts, magnitudes, shifted

_N_CASES = 3
_NO_CASE, _NEW = 1, 2
_FORMS = [*(f"suffix{n}" for n in (1, 2, 3, 4)), "prefix2", "prefix3", "prefix4", "shape", "length"]
_ENDING = 4  # the place of suffix2 among the spelled forms
_AT_ONCE = 8192  # tokens
_WITH_AN_ENDING = re.compile(r"([^'-]+)('.*|-.{1,3})")  # as in TBMM'ye and NATO-t


@cache
def _attributes() -> Attributes:
    return Attributes(Vocabulary.empty(), _FORMS)


def _habits(counts: I64x2) -> I64:
    """A code for the cases that each word has had. That of a new word is _NEW."""
    return _NEW + (counts > 0) @ (1, 2, 4) + 8 * counts.argmax(axis=1)


class CaseEvidence:
    """For sentences in lower case."""

    def __init__(self, known: KnownWords, words: Column, offsets: I64) -> None:
        self._words, self._known = words, known
        self._groups = known.by_lower.keys.find(words.types)
        counts = known.case_counts[self._groups]
        self._priors = np.log(counts + 0.3).astype(np.float32) / 2
        self._forms = hashes_of(_attributes().forms(words.types)).reshape(-1, len(_FORMS))
        self._seen = magnitudes(counts, 5) @ (1, 8, 64)
        self._strangeness = np.minimum(known.n_strange_trigrams(words.types), 4)
        self._lengths = np.minimum(np.diff(words.types.offsets), 8)
        self._hashes = hashes_of(words.types)
        is_cased = kinds_in(words.types) & HAS_SMALL > 0
        self.tokens = np.flatnonzero(is_cased[words.ids])  # those that have a case
        self._is_first = np.zeros(len(words.ids), np.int64)
        self._is_first[self.tokens] = np.diff(owners_of(offsets)[self.tokens], prepend=-1) > 0
        habits = np.where(is_cased, _habits(counts), _NO_CASE)
        self._parts = [
            _habits(known.case_counts[longest_parts(known.by_lower.keys, words.types, at_end)])
            for at_end in (False, True)
        ]
        self._habits = [shifted(habits[words.ids], offsets, n) for n in (0, -1, 1, -2, 2)]
        self._around = [shifted(self._hashes[words.ids], offsets, n) for n in (-1, 1)]
        self._endings = [shifted(self._forms[words.ids, _ENDING], offsets, n) for n in (-1, 1)]

    def cases(self, tokens: I64) -> Cases:
        types, is_first = self._words.ids[tokens], self._is_first[tokens]
        word, seen = self._hashes[types], self._seen[types]
        habit, before, after, second_before, second_after = (h[tokens] for h in self._habits)
        previous, following = (words[tokens] for words in self._around)
        stem, head = (habits[types] for habits in self._parts)
        endings = [ending[tokens] for ending in self._endings]
        features: I64x2 = np.stack(
            [
                is_first,
                mix(seen, is_first),
                mix(word, is_first),
                mix(word, previous),
                mix(word, following),
                mix(habit, previous),
                mix(habit, following),
                previous,
                following,
                mix(mix(habit, before), after),
                mix(mix(habit, before), second_before),
                mix(mix(habit, after), second_after),
                mix(mix(previous, after), habit),
                mix(mix(following, before), habit),
                *mix(self._forms[types].T, habit == _NEW),
                mix(mix(stem, head), habit),
                mix(mix(stem, habit), after),
                mix(mix(stem, habit), before),
                mix(self._strangeness[types], habit),
                mix(mix(self._strangeness[types], self._lengths[types]), habit),
                mix(endings[0], habit),
                mix(endings[1], habit),
            ],
            axis=1,
        )
        classes = np.tile(np.arange(_N_CASES), len(tokens))
        offsets = np.arange(len(tokens) + 1) * _N_CASES
        return cases_for(features, offsets, classes, self._priors[types].ravel())

    def restored(self, ranker: Ranker) -> Column:
        """The words, each in its likeliest case."""
        cases = np.full(len(self._words.ids), LOWER_CASE)
        for part in slices(len(self.tokens), _AT_ONCE):
            cases[self.tokens[part]] = ranker.best(self.cases(self.tokens[part]))
        tokens, types = np.flatnonzero(cases != LOWER_CASE), self._words.types
        pairs, places = np.unique(
            self._words.ids[tokens] * _N_CASES + cases[tokens], return_inverse=True
        )
        words, cases = np.divmod(pairs, _N_CASES)
        spellings = Symbols.of(
            map(
                self._spelled,
                types.take(words).tolist(),
                self._groups[words].tolist(),
                cases.tolist(),
            )
        )
        ids = self._words.ids.copy()
        ids[tokens] = types.size + places
        return Column(ids, Symbols.concatenate([types, spellings]))

    def _spelled(self, text: str, group: int, case: int) -> str:
        known = self._known
        if case == TITLE_CASE:
            return title(text, known.dotless)
        if known.case_counts[group, OTHER_CASE]:
            return known.words.at(known.with_inner_capitals[group])
        if parts := _WITH_AN_ENDING.fullmatch(text):
            return upper(parts[1], known.dotless) + parts[2]
        return text.title() if " " in text or "-" in text else upper(text, known.dotless)
