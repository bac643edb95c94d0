"""Propose the lemmas that a word may have.

A word that the corpus has with this tag gets only the lemmas that it had there. Failing that, one
that the user's lexicon has with this tag gets only the listed ones. Any other word gets the lemmas
of the forms next to it in the alphabet, what each edit makes of it, and any of its beginnings
that is a lemma.
"""

from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, U8, I64x2
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import MISSING, Index, Symbols, copy_bytes, find
from mbtag.features.casing import LOWER_CASE, OTHER_CASE
from mbtag.features.letters import backward, forward
from mbtag.memory.ranking import hash_bytes
from mbtag.tasks.lemmatising.readings import Edits, IndexedReadings, Readings

# The notes on a candidate are its hash, its edit, and its nearest neighbour in the corpus and in
# the lexicon. That is the form with this lemma which begins most like the word, in three notes.
HASH, EDIT, IN_CORPUS, IN_LEXICON = 0, 1, 2, 5
FORM, READING, SHARED = range(3)  # the last counts the bytes of the common beginning
N_NOTES = 8

_MAX_CANDIDATES = 96
_LONGEST_WORD = 200  # bytes; no edit is tried on a longer one
_N_NEIGHBOURS = 4  # on each side
_SHORTEST_SHARED = 3  # letters
_LONGEST_CUT = 16  # letters
_RARE = 0.003  # of the count of the commonest edit with the same suffix
_LEAST = 2  # an edit's count plus the letters that it removes
_AT_ONCE = 4096  # candidates, so that their features stay in cache


class Memory(NamedTuple):
    corpus: IndexedReadings
    listed: IndexedReadings  # from the user's lexicon
    edits: Edits
    suffixes: Index  # of the edits
    longest: int  # the most bytes in a lemma, or that an edit adds


class SoughtWords(NamedTuple):
    """The words whose lemmas are sought."""

    spellings: Symbols
    forms: Symbols  # in lower case, letter for letter
    cases: U8
    tags: I32
    settings: I32  # for a word with a capital, a code for its place and its neighbours' capitals


class LemmaCandidates(NamedTuple):
    """Word i has `offsets[i]:offsets[i + 1]`. The first is empty, and stands for all others."""

    offsets: I64
    lemmas: Symbols
    notes: I64x2  # [candidate, note]


def propose(memory: Memory, words: SoughtWords, first: int) -> LemmaCandidates:
    """For as many words from `first` on as suit the cache, and at least one."""
    longest = memory.longest + _LONGEST_WORD
    n_rows = _AT_ONCE + _MAX_CANDIDATES + 1
    data = np.empty(32 * _AT_ONCE + (_MAX_CANDIDATES + 1) * longest, np.uint8)
    out = LemmaCandidates(
        offsets=np.zeros(n_rows, np.int64),
        lemmas=Symbols(data, np.zeros(n_rows + 1, np.int64)),
        notes=np.empty((n_rows, N_NOTES), np.int64),
    )
    n_words = _propose(memory, words, first, out, np.empty(2 * longest, np.uint8))
    n_rows = out.offsets[n_words]
    lemmas = Symbols(data[: out.lemmas.offsets[n_rows]], out.lemmas.offsets[: n_rows + 1])
    return LemmaCandidates(
        offsets=out.offsets[: n_words + 1], lemmas=lemmas, notes=out.notes[:n_rows]
    )


def span(strings: Symbols, i: int) -> slice:
    """Where string i is in `data`. A kernel's helper cannot return the bytes themselves."""
    return slice(strings.offsets[i], strings.offsets[i + 1])


def shared_bytes(first: U8, second: U8) -> int:
    """The length of their common beginning, in whole letters."""
    n = 0
    while n < len(first) and n < len(second) and first[n] == second[n]:
        n += 1
    while 0 < n < len(first) and first[n] & 0xC0 == 0x80:
        n -= 1
    return n


@kernel
def _propose(
    memory: Memory, words: SoughtWords, first: int, out: LemmaCandidates, scratch: U8
) -> int:
    """Fill `out` for the words from `first` on, and return for how many there was room."""
    n = 0
    while first + n < len(words.tags):
        row = out.offsets[n]
        if row >= _AT_ONCE or out.lemmas.offsets[row] >= 32 * _AT_ONCE:
            break
        out.offsets[n + 1] = row
        _add(out, n, scratch[:0], True)
        i = first + n
        word, form = (
            words.spellings.data[span(words.spellings, i)],
            words.forms.data[span(words.forms, i)],
        )
        is_listed = _add_listed(memory.listed, form, words.tags[i], out, n)
        for source in range(2):
            known = memory.listed if source else memory.corpus
            note = IN_LEXICON if source else IN_CORPUS
            _add_neighbours(known.readings, form, note, not is_listed, out, n)
        if len(word) <= _LONGEST_WORD and len(form) <= _LONGEST_WORD // 2:
            _add_edited(memory, word, form, words.cases[i], not is_listed, out, n, scratch)
        n += 1
    return n


def _add(out: LemmaCandidates, n: int, lemma: U8, may_be_new: bool) -> int:
    """The row of this lemma among the candidates of word `n`, or MISSING if it gets none."""
    code, row = hash_bytes(lemma, 0, len(lemma)), out.offsets[n + 1]
    for old in range(out.offsets[n], row):
        if out.notes[old, HASH] == code:
            return old
    if not may_be_new or row - out.offsets[n] > _MAX_CANDIDATES:
        return MISSING
    text = out.lemmas
    text.offsets[row + 1] = copy_bytes(lemma, 0, len(lemma), text.data, text.offsets[row])
    for note in range(N_NOTES):
        out.notes[row, note] = MISSING
    out.notes[row, HASH], out.offsets[n + 1] = code, row + 1
    return row


def _add_listed(listed: IndexedReadings, form: U8, tag: int, out: LemmaCandidates, n: int) -> bool:
    readings, found = listed.readings, find(listed.forms, form, 0, len(form))
    if found != MISSING:
        for reading in range(readings.offsets[found], readings.offsets[found + 1]):
            if readings.tags[reading] == tag or readings.tags[reading] == MISSING:
                _add(
                    out,
                    n,
                    readings.spellings.data[span(readings.spellings, readings.lemmas[reading])],
                    True,
                )
    return out.offsets[n + 1] - out.offsets[n] > 1


def _place(forms: Symbols, form: U8) -> int:
    """The first of the forms that does not come before this one."""
    low, high = 0, len(forms.offsets) - 1
    while low < high:
        middle = (low + high) >> 1
        other, at = forms.data[span(forms, middle)], 0
        while at < len(form) and at < len(other) and form[at] == other[at]:
            at += 1
        if at < len(form) and (at == len(other) or other[at] < form[at]):
            low = middle + 1
        else:
            high = middle
    return low


def _add_neighbours(
    readings: Readings, form: U8, note: int, may_be_new: bool, out: LemmaCandidates, n: int
) -> None:
    place, shortest = _place(readings.forms, form), forward(form, 0, len(form), _SHORTEST_SHARED)
    for side in range(2):
        other, n_seen = place - side, 0
        while 0 <= other < len(readings.offsets) - 1 and n_seen < _N_NEIGHBOURS:
            shared, is_seen = (
                shared_bytes(form, readings.forms.data[span(readings.forms, other)]),
                False,
            )
            if shared < shortest:
                break
            for reading in range(readings.offsets[other], readings.offsets[other + 1]):
                if readings.counts[reading]:
                    lemma, is_seen = (
                        readings.spellings.data[span(readings.spellings, readings.lemmas[reading])],
                        True,
                    )
                    row = _add(out, n, lemma, may_be_new)
                    if row != MISSING and shared > out.notes[row, note + SHARED]:
                        notes = out.notes[row, note:]
                        notes[FORM], notes[READING], notes[SHARED] = other, reading, shared
            if is_seen:
                n_seen += 1
            other += -1 if side else 1


def _add_edited(
    memory: Memory,
    word: U8,
    form: U8,
    case: int,
    may_be_new: bool,
    out: LemmaCandidates,
    n: int,
    scratch: U8,
) -> None:
    edits, end, n_cut = memory.edits, len(form), 0
    shortest = forward(form, 0, len(form), 2)
    while True:
        suffix = find(memory.suffixes, form, end, len(form))
        first = edits.offsets[suffix] if suffix != MISSING else 0
        last = edits.offsets[suffix + 1] if suffix != MISSING else 0
        # The turn after the last edit is for the bare beginning.
        for edit in range(first, last + 1):
            size = 0
            if edit < last and edits.counts[edit]:
                old = edits.old_prefixes.data[span(edits.old_prefixes, edit)]
                if len(old) <= end and shared_bytes(form, old) == len(old):
                    size = _append(
                        edits.new_prefixes.data[span(edits.new_prefixes, edit)], scratch, 0
                    )
                    size = _append(form[len(old) : end], scratch, size)
                    size = _append(
                        edits.new_suffixes.data[span(edits.new_suffixes, edit)], scratch, size
                    )
            elif edit == last and end >= shortest:
                size = _append(form[:end], scratch, 0)
            if size:
                made_by = edit if edit < last else MISSING
                is_likely = _is_likely(edits, made_by, first, n_cut)
                _add_in_cases(
                    memory, word, form, case, made_by, may_be_new, is_likely, out, n, scratch, size
                )
        if end == 0 or n_cut == _LONGEST_CUT:
            break
        end, n_cut = backward(form, end, 0, 1), n_cut + 1


def _is_likely(edits: Edits, edit: int, commonest: int, n_cut: int) -> bool:
    """Whether an edit may invent a lemma. Trying every one would take several times as long."""
    if edit == MISSING:
        return n_cut == 0
    return (
        edits.counts[edit] >= _RARE * edits.counts[commonest]
        and edits.counts[edit] + n_cut >= _LEAST
    )


def _exists(memory: Memory, lemma: U8) -> bool:
    i = find(memory.corpus.lemmas, lemma, 0, len(lemma))
    if i != MISSING and memory.corpus.n_readings[i] > 0:
        return True
    return (
        len(memory.listed.n_readings) > 0 and find(memory.listed.lemmas, lemma, 0, len(lemma)) >= 0
    )


def _add_in_cases(
    memory: Memory,
    word: U8,
    form: U8,
    case: int,
    edit: int,
    may_be_new: bool,
    is_likely: bool,
    out: LemmaCandidates,
    n: int,
    scratch: U8,
    size: int,
) -> None:
    """Add `scratch[:size]`, which is in lower case; then with the word's first capital, and all."""
    shared = shared_bytes(form, scratch[:size])
    for recased in range(3):
        if recased > case or (recased and not shared):
            break
        in_form = in_word = 0
        while in_form < shared and recased != LOWER_CASE and (recased == OTHER_CASE or not in_form):
            in_form, in_word = (
                forward(form, in_form, shared, 1),
                forward(word, in_word, len(word), 1),
            )
        spelled = scratch[size:]
        end = _append(scratch[in_form:size], spelled, _append(word[:in_word], spelled, 0))
        if is_likely or _exists(memory, spelled[:end]):
            row = _add(out, n, spelled[:end], may_be_new)
            if row != MISSING and out.notes[row, EDIT] == MISSING:
                out.notes[row, EDIT] = edit


def _append(piece: U8, target: U8, at: int) -> int:
    return copy_bytes(piece, 0, len(piece), target, at)
