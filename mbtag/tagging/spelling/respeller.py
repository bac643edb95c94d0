"""Read words as the training corpus would spell them, before a tagger or a lemmatiser sees them.

First the letters are made plain. Then a sentence that has lost its accents or its case gets the
likeliest ones back. Each sentence is judged alone, so that batches make no difference.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from math import log

import numpy as np

from mbtag.base.arrays import F64, I32, I64, U8, U32, Array, Flags, are_within, offsets_of, ranges
from mbtag.base.errors import require
from mbtag.base.jit.intrinsics import unsigned, widen
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.features.casing import (
    HAS_ACCENTS,
    HAS_CAPITALS,
    HAS_SMALL,
    LOWER_CASE,
    base_codes,
    codes_of,
    kinds_in,
    letter_offsets,
    lower,
    lowered,
    text_of,
    without_accents,
)
from mbtag.memory.ranking import Ranker
from mbtag.tagging.spelling.accents import AccentEvidence
from mbtag.tagging.spelling.capitals import CaseEvidence
from mbtag.tagging.spelling.known import KnownWords
from mbtag.tagging.spelling.letter_forms import LetterForms
from mbtag.tagging.spelling.signs import Signs
from mbtag.tagging.typography import Typography

USUAL = 0.3  # of a corpus's sentences; a way of writing that is so common needs no repair

_RARE = 0.01  # one that is so rare is repaired without further evidence
_SMALL_OUTWEIGHS = 4  # words in capitals, for a sentence to count as written in capitals
# The log likelihood ratio from which a sentence is taken to have lost its capitals or its accents.
_FOR_LOWERED = 3.0
_FOR_UNACCENTED = 3.0
_FOR_UNACCENTED_IN_CAPITALS = 0.5
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Spelling:
    """What a model stores. The rest follows from the words that it knows."""

    in_capitals: float  # the share of the corpus's sentences that are so written
    capitals: Ranker
    alphabet: U32  # from `accented_alphabet`; empty if the corpus hardly has accents
    accents: Ranker
    numeral: str = ""  # from `usual_numeral`
    wordlike_signs: tuple[str, ...] = ()
    equivalences: tuple[tuple[str, ...], ...] = ()  # the user's
    in_lower_case: float = 1.0  # as `in_capitals`

    def check(self) -> None:
        require(0 <= self.in_capitals <= 1, "spelling")
        require(are_within(self.alphabet, 0xD800, 1), "alphabet")
        require((np.diff(base_codes(self.alphabet).astype(int)) >= 0).all(), "alphabet")
        require(all(members and all(members) for members in self.equivalences), "equivalences")
        require("\0" not in "".join(map("".join, self.equivalences)), "equivalences")


def ways_of_writing(kinds: U8, words: Column, offsets: I64) -> tuple[Flags, Flags, Flags]:
    """For each sentence, whether it is in capitals, in lower case, and without accents.

    `kinds` is what `kinds_in` says of the word types.
    """
    found, in_capitals = np.empty(len(offsets) - 1, np.uint8), np.empty(len(offsets) - 1, bool)
    _survey(kinds, words.ids, offsets, found, in_capitals)
    return in_capitals, found & (HAS_CAPITALS | HAS_SMALL) == HAS_SMALL, found & HAS_ACCENTS == 0


@kernel
def _survey(kinds: U8, words: I32, offsets: I64, found: U8, in_capitals: Flags) -> None:
    """Fill `found[sentence]` with the kinds of all its words, and `in_capitals[sentence]`."""
    for sentence in range(len(found)):
        all_kinds = n_small = n_capitals = 0
        for word in words[offsets[sentence] : offsets[sentence + 1]]:
            own = widen(kinds[unsigned(word)])
            all_kinds |= own
            n_small += own & HAS_SMALL != 0
            n_capitals += own & (HAS_CAPITALS | HAS_SMALL) == HAS_CAPITALS
        found[sentence], in_capitals[sentence] = all_kinds, n_capitals > _SMALL_OUTWEIGHS * n_small


class Respeller:
    """Safe on several threads."""

    def __init__(self, spelling: Spelling, words: Symbols, counts: I64) -> None:
        self._spelling, self._known = spelling, KnownWords(words, counts)
        self._typography = Typography(words)
        self._letters = LetterForms(self._known, spelling.equivalences)
        self._signs = Signs(self._known, spelling.numeral, spelling.wordlike_signs)
        is_unheard_of = spelling.in_lower_case < _RARE
        self._enough_for_lowered = -1.0 if is_unheard_of else _FOR_LOWERED

    def may_change(self, text: str) -> bool:
        """A quick test of one sentence, in NFC and with a NUL between its words."""
        words = text.split("\0")
        if new_words := [word for word in words if word not in self._word_set]:
            together = "\0".join(new_words)
            if self._letters.concerns(together) or self._typography.concerns(together):
                return True
            if any(map(self._signs.concerns, filterfalse(str.isalpha, new_words))):
                return True
        if sum(map(str.isupper, words)) > _SMALL_OUTWEIGHS * sum(map(str.islower, words)):
            return True
        is_lower, is_bare = text.islower(), self._accented and self._accented.isdisjoint(text)
        if not (is_lower or is_bare):
            return False
        new = 0.0, self._evidence_of_new_word
        evidence = (self._evidence_by_word.get(lower(word, False), new) for word in words)
        for_lowered, for_unaccented = map(sum, zip(*evidence, strict=True))
        may_be_lowered = is_lower and for_lowered > self._enough_for_lowered - _ROUNDING
        return may_be_lowered or bool(is_bare and for_unaccented > _FOR_UNACCENTED - _ROUNDING)

    def respelled(
        self,
        sentences: Sentences,
        is_listed: Callable[[Symbols], Flags] | None = None,
        stand_ins: bool = True,
    ) -> Column:
        """The words, in NFC. Their types may repeat.

        With `stand_ins`, known signs take the place of strange ones.
        A word that `is_listed` in the user's lexicon stays as it is.
        """
        written = sentences.words.normalized()
        if not sentences.n_tokens:
            return written
        types = self._typography.normalized(self._letters.plain(written.types), self._knows)
        kinds = kinds_in(types)
        words = self._restored(Column(written.ids, types), kinds, sentences.offsets)
        if stand_ins:
            words = Column(words.ids, self._signs.with_stand_ins(words.types, kinds))
        types = self._letters.matched(words.types)
        if types is written.types:
            return written
        ids = words.ids
        if is_listed:
            ids = np.where(is_listed(written.types)[written.ids], types.size + written.ids, ids)
            types = Symbols.concatenate([types, written.types])
        return Column(ids, types)

    @cached_property
    def _word_set(self) -> frozenset[str]:
        return frozenset(self._known.words.tolist())

    @cached_property
    def _evidence_by_word(self) -> dict[str, tuple[float, float]]:
        known = self._known
        words = Symbols.concatenate([known.by_lower.keys.symbols, known.by_letters.keys.symbols])
        evidence = zip(*(values.tolist() for values in self._evidence(words)), strict=True)
        return dict(zip(words.tolist(), evidence, strict=True))

    @cached_property
    def _accented(self) -> frozenset[str]:
        alphabet = self._spelling.alphabet
        return frozenset(text_of(alphabet[alphabet != base_codes(alphabet)]))

    def _knows(self, words: Symbols) -> Flags:
        return self._known.index.find(words) != MISSING

    def _restored(self, words: Column, kinds: U8, offsets: I64) -> Column:
        """The types keep their ids, and new ones follow."""
        in_capitals, in_lower_case, is_bare = ways_of_writing(kinds, words, offsets)
        in_capitals &= self._spelling.in_capitals < USUAL
        is_bare &= len(self._spelling.alphabet) > 0
        numbers = np.flatnonzero(in_capitals | in_lower_case | is_bare)
        if not len(numbers):
            return words

        # Of these, only the sentences whose words speak for it are changed.
        tokens, own = _tokens_of(offsets, numbers)
        some = words.take(tokens)
        for_lowered, for_unaccented = (
            np.add.reduceat(evidence[some.ids], own[:-1]) for evidence in self._evidence(some.types)
        )
        in_capitals = in_capitals[numbers]
        enough = np.where(in_capitals, _FOR_UNACCENTED_IN_CAPITALS, _FOR_UNACCENTED)
        lost_accents = is_bare[numbers] & (for_unaccented > enough)
        lost_case = in_capitals | (
            in_lower_case[numbers] & (for_lowered > self._enough_for_lowered)
        )
        changed = lost_accents | lost_case
        if not changed.any():
            return words
        tokens, own = _tokens_of(offsets, numbers[changed])
        some = self._repaired(words.take(tokens), own, lost_accents[changed], lost_case[changed])
        ids = words.ids.copy()
        ids[tokens] = words.types.size + some.ids
        return Column(ids, Symbols.concatenate([words.types, some.types]))

    def _evidence(self, words: Symbols) -> tuple[F64, F64]:
        """Each word's log likelihood ratio for lost capitals, and for lost accents."""
        known, forms = self._known, lowered(words, False)
        groups = known.by_lower.keys.find(forms)
        totals = known.by_lower.totals[groups]
        for_lowered = np.log((totals + 0.5) / (known.case_counts[groups, LOWER_CASE] + 0.5))
        if not len(self._spelling.alphabet):
            return for_lowered, np.zeros(words.size)
        if known.dotless:  # I may be either letter, and so says nothing
            totals = np.maximum(
                totals, known.by_lower.totals[known.by_lower.keys.find(lowered(words, True))]
            )
        groups = known.by_letters.keys.find(forms)
        for_unaccented = np.log((known.by_letters.totals[groups] + 0.5) / (totals + 0.5))
        is_new = (groups == MISSING) & (kinds_in(forms) & HAS_SMALL > 0)
        return for_lowered, np.where(is_new, self._evidence_of_new_word, for_unaccented)

    @cached_property
    def _evidence_of_new_word(self) -> float:
        n_bare = np.count_nonzero(kinds_in(self._known.words) & HAS_ACCENTS == 0)
        return log((self._known.words.size + 1) / (n_bare + 1))

    def _repaired(
        self, words: Column, offsets: I64, lost_accents: Flags, lost_case: Flags
    ) -> Column:
        known, lengths = self._known, np.diff(offsets)
        if lost_accents.any() or (known.dotless and (words.types.data == ord("I")).any()):
            words = self._with_accents(words, offsets, lost_accents)
        if not lost_case.any():
            return words
        forms = words.retyped(self._letters.matched(lowered(words.types, known.dotless)))
        recased = CaseEvidence(known, forms, offsets).restored(self._spelling.capitals)
        kinds = kinds_in(words.types)[words.ids]
        is_mixed = kinds & (HAS_CAPITALS | HAS_SMALL) == HAS_CAPITALS | HAS_SMALL
        ids = np.where(
            lost_case.repeat(lengths) & ~is_mixed, words.types.size + recased.ids, words.ids
        )
        return Column(ids.astype(np.int32), Symbols.concatenate([words.types, recased.types]))

    def _with_accents(self, words: Column, offsets: I64, lost_accents: Flags) -> Column:
        """In their own case. In Turkish, I may be either i unless its sentence has an İ."""
        spelling, dotless = self._spelling, self._known.dotless
        bare = Column(words.ids, without_accents(lowered(words.types, False)))
        evidence = AccentEvidence(self._known, spelling.alphabet, bare, offsets)
        bounds = letter_offsets(words.types)
        sizes = np.diff(bounds)[words.ids]
        codes = codes_of(words.types)[ranges(bounds[words.ids], sizes)]
        lengths = np.diff(offsets_of(sizes)[offsets])  # of the sentences, in letters
        is_open = lost_accents.repeat(lengths)
        if dotless:
            has_dotted = np.diff(offsets_of(codes == ord("İ"))[offsets_of(lengths)]) > 0
            is_open |= (codes == ord("I")) & ~has_dotted.repeat(lengths)
        return evidence.restored(spelling.accents, codes, is_open, dotless)


def _tokens_of(offsets: I64, sentences: Array) -> tuple[I64, I64]:
    """The tokens of some sentences, and the offsets of the sentences among those."""
    lengths = offsets[sentences + 1] - offsets[sentences]
    return ranges(offsets[sentences], lengths), offsets_of(lengths)
