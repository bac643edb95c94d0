"""The features by which candidate lemmas are ranked. Model files hold their weights by hash."""

from math import log

import numpy as np

from mbtag.base.arrays import I64, U8, I32x2
from mbtag.base.jit.intrinsics import widen
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import MISSING, Symbols, find
from mbtag.features.casing import case_of
from mbtag.features.letters import LOWER, backward, character_table, decode, forward
from mbtag.memory.ranking import Cases, hash_bytes, mix
from mbtag.tasks.lemmatising.candidates import (
    EDIT,
    FORM,
    IN_CORPUS,
    IN_LEXICON,
    READING,
    SHARED,
    LemmaCandidates,
    Memory,
    SoughtWords,
    shared_bytes,
    span,
)
from mbtag.tasks.lemmatising.readings import IndexedReadings

_N_PLAIN, _N_TAGGED = 14, 16  # features on their own, and with the tag
_MAX_PARTS = 8  # of the word's other columns, such as `Case=Nom`
_TAB, _BAR = b"\t|"


def describe(
    memory: Memory,
    words: SoughtWords,
    contexts: Symbols,
    first: int,
    found: LemmaCandidates,
    n_parts: int,
) -> Cases:
    """The candidates of the words from `first` on. `contexts` has each word's other columns."""
    n_candidates, n_parts = len(found.notes), min(n_parts, _MAX_PARTS)
    cases = Cases(
        offsets=found.offsets,
        features=np.zeros((n_candidates, _N_PLAIN + 2 * _N_TAGGED + 2 * n_parts), np.int32),
        priors=np.zeros(n_candidates, np.float32),
    )
    characters, parts = character_table(found.lemmas.data), np.empty(n_parts, np.int64)
    _describe(memory, characters, words, contexts, first, found, parts, cases)
    return cases


@kernel
def _describe(
    memory: Memory,
    characters: I32x2,
    words: SoughtWords,
    contexts: Symbols,
    first: int,
    found: LemmaCandidates,
    parts: I64,
    cases: Cases,
) -> None:
    """Fill the features and priors of `cases`. `parts` is scratch space."""
    for n in range(len(found.offsets) - 1):
        i, start, end = first + n, found.offsets[n], found.offsets[n + 1]
        word, form = (
            words.spellings.data[span(words.spellings, i)],
            words.forms.data[span(words.forms, i)],
        )
        tag, case = widen(words.tags[i]), widen(words.cases[i])
        setting = widen(words.settings[i])
        _hash_parts(contexts.data[span(contexts, i)], parts)
        nearest = nearest_listed = 0
        for row in range(start, end):
            nearest = max(nearest, found.notes[row, IN_CORPUS + SHARED])
            nearest_listed = max(nearest_listed, found.notes[row, IN_LEXICON + SHARED])
        cases.features[start, 1], cases.features[start, 2] = 1, mix(1, tag)
        for row in range(start + 1, end):
            lemma, notes = found.lemmas.data[span(found.lemmas, row)], found.notes[row]
            stem, ending = _stem(characters, word, form, lemma)
            removed, added = (
                hash_bytes(form, stem, len(form)),
                hash_bytes(lemma, ending, len(lemma)),
            )
            edit, n_edited = mix(removed, added), 0
            if notes[EDIT] != MISSING:
                n_edited = memory.edits.counts[notes[EDIT]]
                if (
                    len(
                        memory.edits.old_prefixes.data[span(memory.edits.old_prefixes, notes[EDIT])]
                    )
                    or not stem
                ):
                    edit = mix(1, notes[EDIT])
            cases.priors[row] = 0.3 * log(n_edited + 0.2)
            usual, length = _magnitude(n_edited), min(_n_letters(lemma), 9)
            n_removed = min(_n_letters(form[stem:]), 9)
            known = _attestation(memory.corpus, lemma, tag)
            listed = _attestation(memory.listed, lemma, tag)
            near = _nearness(memory.corpus, notes[IN_CORPUS:], form, stem, tag, nearest)
            near_listed = _nearness(
                memory.listed, notes[IN_LEXICON:], form, stem, tag, nearest_listed
            )
            rest = hash_bytes(form, max(notes[IN_CORPUS + SHARED], 0), len(form))
            casing = mix(case, case_of(characters, lemma, 0, len(lemma)))
            is_known, is_near = min(known, 1), min(near, 1)
            stem1, stem2 = _last(form, stem, 1), _last(form, stem, 2)
            end2, end3 = _last(lemma, len(lemma), 2), _last(lemma, len(lemma), 3)
            cut = hash_bytes(form, stem, forward(form, stem, len(form), 2))
            plain = (
                mix(known, min(usual, 3)),
                mix(known, length),
                mix(listed, is_known),
                mix(near, min(usual, 2)),
                mix(near_listed, is_known),
                mix(_as_form(memory.corpus, lemma), mix(is_known, min(n_removed, 1))),
                mix(mix(near, length), min(n_removed, 5)),
                mix(rest, is_near) if is_near else 0,
                mix(edit, is_known),
                mix(edit, _last(form, stem, 3)),
                mix(cut, stem2),
                mix(casing, mix(known, min(n_removed, 1))),
                _last(lemma, len(lemma), 5),
                mix(mix(casing, setting & 1), mix(near, is_known)),
            )
            tagged = (
                edit,
                mix(edit, stem1),
                mix(edit, stem2),
                removed,
                mix(added, stem1),
                mix(cut, mix(stem1, added)),
                end2,
                end3,
                _last(lemma, len(lemma), 4),
                mix(length, is_known),
                mix(mix(usual, is_known), min(n_removed, 3)),
                mix(known, is_near),
                mix(casing, setting),
                mix(mix(casing, setting & 1), mix(is_known, min(n_removed, 1))),
                mix(casing, min(n_removed, 1)),
                mix(edit, hash_bytes(form, 0, forward(form, 0, len(form), 3))),
            )
            out = cases.features[row]
            for k in range(_N_PLAIN):
                out[k] = mix(plain[k], k)
            for k in range(_N_TAGGED):
                alone = mix(tagged[k], _N_PLAIN + k)
                out[_N_PLAIN + 2 * k], out[_N_PLAIN + 2 * k + 1] = alone, mix(alone, tag)
            out = out[_N_PLAIN + 2 * _N_TAGGED :]
            for k in range(len(parts)):
                if parts[k]:
                    out[2 * k] = mix(parts[k], edit)
                    out[2 * k + 1] = mix(mix(parts[k], end2), min(n_removed, 1))


def _hash_parts(context: U8, parts: I64) -> None:
    """Hash the pieces between tabs and bars. Places that are left over get 0."""
    start = 0
    for k in range(len(parts)):
        end = start
        while end < len(context) and context[end] != _TAB and context[end] != _BAR:
            end += 1
        parts[k], start = hash_bytes(context, start, end), end + 1


def _stem(characters: I32x2, word: U8, form: U8, lemma: U8) -> tuple[int, int]:
    """Where the common beginning ends in the form and in the lemma, whatever its case."""
    in_word = in_form = in_lemma = 0
    while in_word < len(word) and in_form < len(form) and in_lemma < len(lemma):
        written, next_in_word = decode(word, in_word)
        small, next_in_form = decode(form, in_form)
        letter, next_in_lemma = decode(lemma, in_lemma)
        if letter != written and letter != small and characters[letter, LOWER] != small:
            break
        in_word, in_form, in_lemma = next_in_word, next_in_form, next_in_lemma
    return in_form, in_lemma


def _last(text: U8, end: int, n_letters: int) -> int:
    return hash_bytes(text, backward(text, end, 0, n_letters), end)


def _n_letters(text: U8) -> int:
    n = 0
    for byte in text:
        if byte & 0xC0 != 0x80:
            n += 1
    return n


def _magnitude(count: int) -> int:
    bits = 0
    while count >> bits and bits < 7:
        bits += 1
    return bits


def _attestation(known: IndexedReadings, lemma: U8, tag: int) -> int:
    """0 for a new lemma. Else a code for how many readings have it, and whether with this tag."""
    i = find(known.lemmas, lemma, 0, len(lemma))
    if i == MISSING or not known.n_readings[i]:
        return 0
    return 2 * min(_magnitude(known.n_readings[i]), 4) + ((known.tag_bits[i] >> (tag % 63)) & 1)


def _nearness(known: IndexedReadings, notes: I64, form: U8, stem: int, tag: int, best: int) -> int:
    """0 if no neighbour has the lemma. Else a code for how like the word that neighbour is."""
    other, reading, shared = notes[FORM], notes[READING], notes[SHARED]
    if other == MISSING:
        return 0
    code = 1 if shared <= stem else 2
    if shared == len(form) == len(known.readings.forms.data[span(known.readings.forms, other)]):
        code = 3
    code = 2 * code + (1 if shared == best else 0)
    return 2 * code + (1 if known.readings.tags[reading] == tag else 0)


def _as_form(known: IndexedReadings, lemma: U8) -> int:
    """0 if the lemma is no known form, 1 if it is only a form of other lemmas, and else 2."""
    readings, i, code = known.readings, find(known.forms, lemma, 0, len(lemma)), 0
    if i != MISSING:
        for reading in range(readings.offsets[i], readings.offsets[i + 1]):
            if readings.counts[reading]:
                own = readings.spellings.data[span(readings.spellings, readings.lemmas[reading])]
                code = max(code, 2 if len(own) == len(lemma) == shared_bytes(own, lemma) else 1)
    return code
