"""Lemmas as edit scripts, which a tagger learns like any other tags.

A script recases the word, then swaps a prefix and a suffix: `lower|>|ies>y` takes `Ponies` to
`pony`. It fits only a word that has that prefix and that suffix, and never gives an empty lemma.
"""

from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, U8, Flags, are_within, offsets_of
from mbtag.base.errors import require
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import MISSING, Column, Symbols, copy_bytes
from mbtag.features.attributes import form_of

CASES = ("lower", "word", "title")  # forms, in order of preference

_OLD_PREFIX, _NEW_PREFIX, _OLD_SUFFIX, _NEW_SUFFIX, _N_AFFIXES = range(5)
_SHORTEST_STEM = 3  # that is kept when the start of a word changes; less is chance
_FEW = 3  # tokens of a rare form, and forms of a rare script
_LONGEST_SEARCHED = 100  # the search for a stem is quadratic


class Scripts(NamedTuple):
    cases: I32  # [script] its place in CASES
    affixes: Symbols  # four for each script

    def take(self, ids: I32) -> "Scripts":
        rows = ids[:, np.newaxis] * _N_AFFIXES + np.arange(_N_AFFIXES)
        return Scripts(self.cases[ids], self.affixes.take(rows.ravel()))

    def sizes(self, forms: Symbols, words: I32, chosen: I32) -> I64:
        """The bytes of the lemma that each script makes of its word, or 0 if it does not fit."""
        found = np.empty(len(chosen), np.int64)
        _measure(self, forms, words, chosen, found)
        return found

    def apply(self, forms: Symbols, words: I32, chosen: I32) -> Symbols:
        """The lemmas. `forms` come from `forms_of`. A script fits its word, or is MISSING."""
        offsets = offsets_of(self.sizes(forms, words, chosen))
        lemmas = Symbols(np.empty(offsets[-1], np.uint8), offsets)
        _apply(self, forms, words, chosen, lemmas)
        return lemmas

    def check(self) -> None:
        require(are_within(self.cases, len(CASES)), "edit scripts")
        require(self.affixes.size == _N_AFFIXES * len(self.cases), "edit scripts")


def forms_of(words: Symbols) -> Symbols:
    """All the words in each of CASES."""
    return Symbols.concatenate([form_of(words, case) for case in CASES])


def edit_scripts(words: Column, lemmas: Column) -> tuple[Column, Scripts]:
    """The name of each token's script, and the script that goes with each name."""
    words, lemmas = words.normalized(), lemmas.normalized()
    keys = lemmas.ids.astype(np.int64) * words.types.size + words.ids
    pairs, pair_of = np.unique(keys, return_inverse=True)
    forms, spelled = [form_of(words.types, case).tolist() for case in CASES], lemmas.types.tolist()
    numbers: dict[tuple[Any, ...], int] = {}
    ids = np.full(len(pairs), MISSING, np.int32)
    for i, (lemma, word) in enumerate(divmod(key, words.types.size) for key in pairs.tolist()):
        if lemma != MISSING:
            script = _shortest_script([form[word] for form in forms], spelled[lemma])
            ids[i] = numbers.setdefault(script, len(numbers))
    cases = np.array([case for case, *_ in numbers], np.int32)
    affixes = Symbols.of(affix for _, *own in numbers for affix in own)
    return Column(ids[pair_of], Symbols.of(map(_name, numbers))), Scripts(cases, affixes)


def irregular_tokens(words: Column, scripts: Column) -> Flags:
    """Those of a rare form with a rare script. In a new context, the regular forms outvote them."""
    words, known = words.normalized(), scripts.ids != MISSING
    pairs = np.unique(words.ids[known].astype(np.int64) * scripts.types.size + scripts.ids[known])
    n_forms = np.bincount(pairs % scripts.types.size, minlength=scripts.types.size)
    return known & (n_forms[scripts.ids] <= _FEW) & (words.frequencies()[words.ids] <= _FEW)


def _name(script: tuple[Any, ...]) -> str:
    case, *affixes = script
    escapes = {ord(sign): "\\" + sign for sign in "\\|>"}
    return "{}|{}>{}|{}>{}".format(CASES[case], *(affix.translate(escapes) for affix in affixes))


def _shortest_script(forms: list[str], lemma: str) -> tuple[Any, ...]:
    if lemma in forms:
        return forms.index(lemma), "", "", "", ""
    scripts = [(forms.index(form), *affixes_of(form, lemma)) for form in dict.fromkeys(forms)]
    return min(scripts, key=lambda script: sum(map(len, script[1:])))


def affixes_of(word: str, lemma: str) -> tuple[str, str, str, str]:
    """What lies before and after the stem, in the word and in the lemma."""
    start = other = size = 0
    while size < min(len(word), len(lemma)) and word[size] == lemma[size]:
        size += 1
    if 2 * size <= len(lemma) and max(len(word), len(lemma)) <= _LONGEST_SEARCHED:
        inner = SequenceMatcher(None, word, lemma).find_longest_match()
        if inner.size >= max(size + 1, _SHORTEST_STEM):
            start, other, size = inner
    return word[:start], lemma[:other], word[start + size :], lemma[other + size :]


def _form(scripts: Scripts, script: int, forms: Symbols, word: int) -> tuple[int, int]:
    """The bytes of a word in the case of a script. MISSING leaves the word as it is."""
    case = 1 if script == MISSING else scripts.cases[script]
    form = case * ((len(forms.offsets) - 1) // len(CASES)) + word
    return forms.offsets[form], forms.offsets[form + 1]


def _holds(text: U8, at: int, affixes: Symbols, affix: int) -> bool:
    start = affixes.offsets[affix]
    for i in range(affixes.offsets[affix + 1] - start):
        if text[at + i] != affixes.data[start + i]:
            return False
    return True


@kernel
def _measure(scripts: Scripts, forms: Symbols, words: I32, chosen: I32, sizes: I64) -> None:
    """Fill `sizes[token]` with the bytes of its lemma, or 0 where its script does not fit.

    `forms` has all word types in each of CASES. `words` and `chosen` have each token's word type
    and script.
    """
    affixes = scripts.affixes
    for token in range(len(words)):
        script = chosen[token]
        start, end = _form(scripts, script, forms, words[token])
        sizes[token] = end - start
        if script != MISSING:
            first = script * _N_AFFIXES
            at = affixes.offsets[first:]
            prefix, suffix = at[_NEW_PREFIX] - at[_OLD_PREFIX], at[_NEW_SUFFIX] - at[_OLD_SUFFIX]
            stem, added = end - start - prefix - suffix, at[_N_AFFIXES] - at[0] - prefix - suffix
            fits = (
                stem >= 0
                and _holds(forms.data, start, affixes, first + _OLD_PREFIX)
                and _holds(forms.data, end - suffix, affixes, first + _OLD_SUFFIX)
            )
            sizes[token] = stem + added if fits else 0


@kernel
def _apply(scripts: Scripts, forms: Symbols, words: I32, chosen: I32, lemmas: Symbols) -> None:
    """Write each token's lemma into `lemmas.data`, whose offsets come from `_measure`."""
    text = scripts.affixes.data
    for token in range(len(words)):
        script, out = chosen[token], lemmas.offsets[token]
        start, end = _form(scripts, script, forms, words[token])
        if script != MISSING:
            at = scripts.affixes.offsets[script * _N_AFFIXES :]
            start += at[_NEW_PREFIX] - at[_OLD_PREFIX]
            end -= at[_NEW_SUFFIX] - at[_OLD_SUFFIX]
            out = copy_bytes(text, at[_NEW_PREFIX], at[_OLD_SUFFIX], lemmas.data, out)
            copy_bytes(text, at[_NEW_SUFFIX], at[_N_AFFIXES], lemmas.data, out + end - start)
        copy_bytes(forms.data, start, end, lemmas.data, out)
