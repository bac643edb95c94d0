"""Attributes: what a tagger knows of a word type, worked out once for each type in a batch.

An attribute is a form (`suffix3`), or what a word list says of a form (`class(lower)`).
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, U8, I32x2, offsets_of
from mbtag.base.errors import UsageError
from mbtag.base.jit.kernels import kernel
from mbtag.base.symbols import Column, Index, Symbols, find_all
from mbtag.features.forms import FORMS, MAX_EXTRA_BYTES, Speller, spell
from mbtag.features.letters import character_table
from mbtag.features.vocabulary import NOTHING, PADDING, Vocabulary

LEXICAL_LIST = "folded"  # the word list in which `stem` and `head` look
FREQUENT_LIST = "frequent"  # the word list in which `hapax` looks

_ATTRIBUTE = re.compile(r"(?:([a-z]+[0-9]*)\()?([a-z]+)([1-9][0-9]?)?(?(1)\))")
_FORMS_AT_ONCE = 1 << 15  # keeps the spelled forms in cache


class Attribute(NamedTuple):
    word_list: str | None
    form: str  # a key of FORMS
    number: int

    @staticmethod
    def parse(name: str) -> "Attribute":
        match = _ATTRIBUTE.fullmatch(name)
        form = match and match[2] + ("N" if match[3] else "")
        if not match or form not in FORMS:
            raise UsageError(f"unknown attribute {name!r}; the forms are {', '.join(FORMS)}")
        return Attribute(match[1], form, int(match[3] or 0))

    def in_words(self) -> str:
        form = FORMS[self.form][1].replace("N", str(self.number))
        return f"the {self.word_list} of {form}" if self.word_list else form


class Plan(NamedTuple):
    speller: Speller
    attributes: I32x2  # [attribute] its form, and the range of its word list; -1 without one
    lists: I32


class Attributes:
    """Finds the values of some attributes, as ids in a vocabulary."""

    def __init__(self, vocabulary: Vocabulary, names: Sequence[str]) -> None:
        attributes = [Attribute.parse(name) for name in names]
        codes = [(FORMS[attribute.form][0], attribute.number) for attribute in attributes]
        forms = sorted(set(codes))
        starts = offsets_of([len(entries) for entries in vocabulary.lists.values()])
        spans = {name: starts[i : i + 2] for i, name in enumerate(vocabulary.lists)}
        rows = []
        for code, (word_list, _, _) in zip(codes, attributes, strict=True):
            if word_list and word_list not in spans:
                raise UsageError(f"no word list {word_list!r}; there are {', '.join(spans)}")
            rows.append((forms.index(code), *(spans[word_list] if word_list else (-1, -1))))
        speller = Speller(
            np.array(forms, np.int32).reshape(-1, 2),
            vocabulary.index,
            vocabulary.members(LEXICAL_LIST),
            vocabulary.members(FREQUENT_LIST),
        )
        lists = np.concatenate([np.empty(0, np.int32), *vocabulary.lists.values()])
        self.plan = Plan(speller, np.array(rows, np.int32).reshape(-1, 3), lists)

    def table(self, words: Symbols, spelled: list[Symbols] | None = None) -> I32x2:
        """`table[word, attribute]`, and a last row of PADDING. An unseen value is MISSING.

        The forms themselves, word by word, are appended to `spelled` if that is given.
        """
        n_forms = len(self.plan.speller.forms)
        table = np.empty((words.size + 1, len(self.plan.attributes)), np.int32)
        table[-1] = PADDING
        characters = character_table(words.data)
        step = _FORMS_AT_ONCE // max(n_forms, 1) + 1
        for first in range(0, words.size, step):
            offsets = words.offsets[first : first + step + 1]
            capacity = 2 * int(offsets[-1] - offsets[0]) + MAX_EXTRA_BYTES * len(offsets)
            ids = np.empty((len(offsets) - 1) * n_forms, np.int32)
            forms = Symbols(
                np.empty(capacity * n_forms, np.uint8), np.empty(len(ids) + 1, np.int64)
            )
            some, lower = Symbols(words.data, offsets), np.empty(capacity, np.uint8)
            describe_words(self.plan, characters, some, lower, forms, ids, table[first:])
            if spelled is not None:
                spelled.append(Symbols(forms.data[: forms.offsets[-1]].copy(), forms.offsets))
        return table

    def forms(self, words: Symbols) -> Symbols:
        """Each distinct form of each word, word by word."""
        spelled = [Symbols.of([])]
        self.table(words, spelled)
        return Symbols.concatenate(spelled)


def form_of(words: Symbols, name: str) -> Symbols:
    """One form of each word, such as `lower`, exactly as attributes spell it."""
    return Attributes(Vocabulary.empty(), [name]).forms(words)


def find_lowered(index: Index, words: Column) -> I32:
    """For each token, the id of its word in lower case, or MISSING."""
    words = words.normalized()
    return words.mapped(index.find(form_of(words.types, "lower")))


@kernel
def describe_words(
    plan: Plan,
    characters: I32x2,
    words: Symbols,
    lower: U8,
    forms: Symbols,
    ids: I32,
    table: I32x2,
) -> None:
    """Fill `table[word, attribute]` with the values that `plan` asks for.

    On the way, `forms` gets each form of each word, and `ids` their numbers in the vocabulary.
    `characters` is the character table, and `lower` is scratch space.
    """
    spell(plan.speller, characters, words, lower, forms)
    find_all(plan.speller.strings, forms, ids)
    attributes, n_forms = plan.attributes, len(plan.speller.forms)
    for word in range(len(words.offsets) - 1):
        for attribute in range(len(attributes)):
            value = ids[word * n_forms + attributes[attribute, 0]]
            start, end = attributes[attribute, 1], attributes[attribute, 2]
            if start >= 0:
                value = plan.lists[start + value] if 0 <= value < end - start else NOTHING
            table[word, attribute] = value
