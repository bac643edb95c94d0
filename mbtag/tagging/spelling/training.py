"""Learn to restore case and accents, from a corpus that is stripped of them."""

from collections.abc import Iterator, Sequence

import numpy as np

from mbtag.base.arrays import Flags, owners_of
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.features.casing import (
    HAS_ACCENTS,
    HAS_CAPITALS,
    cases_of,
    codes_of,
    kinds_in,
    lowered,
    without_accents,
)
from mbtag.memory.ranking import Cases, Ranker
from mbtag.tagging.spelling.accents import AccentEvidence, accented_alphabet
from mbtag.tagging.spelling.capitals import CaseEvidence
from mbtag.tagging.spelling.known import KnownWords
from mbtag.tagging.spelling.respeller import USUAL, Spelling, ways_of_writing
from mbtag.tagging.spelling.signs import usual_numeral, wordlike_signs

_N_FOLDS = 6
_RUN = 500  # tokens that go to a fold together, since a text repeats its names
_MAX_TOKENS = 60_000  # to fit the weights on
_MIN_ACCENTS = 0.02  # of the tokens
_RATE = 0.15


def learn_spelling(
    sentences: Sentences, tags: Column, equivalences: Sequence[Sequence[str]] = ()
) -> Spelling:
    words, offsets = sentences.words.normalized(), sentences.offsets
    kinds, whole = kinds_in(words.types), KnownWords(words.types, words.frequencies())
    in_capitals, in_lower_case, _ = ways_of_writing(kinds, words, offsets)
    # A few sentences in one case show only how some people type.
    is_usual = ~in_capitals | (in_capitals.mean() >= USUAL)
    is_usual &= ~in_lower_case | (in_lower_case.mean() >= USUAL)
    alphabet = np.empty(0, np.uint32)
    if np.mean(kinds[words.ids] & HAS_ACCENTS) >= _MIN_ACCENTS:
        alphabet = accented_alphabet(whole)

    for_capitals: list[tuple[Cases, Flags]] = []
    for_accents: list[tuple[Cases, Flags]] = []
    for known, fold in _folds(Sentences(offsets, words), is_usual):
        lower = Column(fold.words.ids, lowered(fold.words.types, whole.dotless))
        if (kinds & HAS_CAPITALS).any():
            capitals = CaseEvidence(known, lower, fold.offsets)
            right = cases_of(fold.words.types)[fold.words.ids[capitals.tokens]]
            for_capitals.append(
                (capitals.cases(capitals.tokens), np.eye(3, dtype=bool)[right].ravel())
            )
        if len(alphabet):
            bare = Column(lower.ids, without_accents(lower.types))
            accents = AccentEvidence(known, alphabet, bare, fold.offsets)
            right = codes_of(lower.types.take(lower.ids))
            letters = accents.letters[np.isin(right[accents.letters], alphabet)][: _MAX_TOKENS // 3]
            cases, candidates = accents.cases(letters)
            for_accents.append((cases, candidates == right[letters][owners_of(cases.offsets)]))
    return Spelling(
        in_capitals=float(in_capitals.mean()),
        in_lower_case=float((in_lower_case.sum() + 1) / (len(in_lower_case) + 1)),
        capitals=Ranker.fit(for_capitals, min(2 * sentences.n_tokens, 100_000), _RATE),
        alphabet=alphabet,
        accents=Ranker.fit(for_accents, min(8 * sentences.n_tokens, 200_000), _RATE),
        numeral=usual_numeral(words, tags),
        wordlike_signs=wordlike_signs(words, tags),
        equivalences=tuple(map(tuple, equivalences)),
    )


def _folds(sentences: Sentences, is_usual: Flags) -> Iterator[tuple[KnownWords, Sentences]]:
    """Parts of the corpus, each with the words of the rest."""
    words, n_tokens = sentences.words, sentences.n_tokens
    n_folds = _N_FOLDS * max(round(n_tokens / _MAX_TOKENS), 1)
    folds = sentences.offsets[:-1] // min(_RUN, n_tokens // (4 * n_folds) + 1) % n_folds
    for fold in range(_N_FOLDS):
        own = np.flatnonzero((folds == fold) & is_usual)
        counts = (
            words.frequencies()
            - Column(words.ids[sentences.tokens_of(own)], words.types).frequencies()
        )
        if len(own) and counts.any():
            yield KnownWords(words.types.take(counts > 0), counts[counts > 0]), sentences.take(own)
