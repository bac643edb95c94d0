"""What the parser reads of a word: its form, its tags, and parts of its morphological features."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Flags, I32x2
from mbtag.base.cells import constant, filled
from mbtag.base.errors import require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.features.attributes import form_of
from mbtag.parsing import table as columns
from mbtag.parsing.pointer import Pointed
from mbtag.parsing.table import N_FIXED, counts_to_end, empty_table, next_flagged

# The columns that a parser can read. It makes do without any of them.
ROLES = ("tag", "fine", "feats", "lemma", "extra", "guess")
ATTRIBUTES = {
    "word": "the word in lower case",
    "suffix": "its last three letters",
    "tag": "UPOS, or the first column of tags",
    "fine": "XPOS, or the second column of tags",
    "feats": "FEATS",
    "lemma": "the lemma",
    "extra": "all further columns together",
    "guess": "a tagger's guess at its relation and at the side of its head",
    "form": "its Case, VerbForm and PronType in FEATS",
}
AGREEING = ("Case", "Number", "Gender", "Person")

_FORM = ("Case", "VerbForm", "PronType")
_FEWEST = 2  # tokens that a value needs, to be remembered


class Words(NamedTuple):
    """Sentences as the parser reads them."""

    offsets: I64
    attributes: I32x2  # [token, attribute] from 1, or MISSING for a value that training lacked
    inflections: I32  # [token] a byte for each of AGREEING, 0 if it has none
    relations: I32  # [token] its guessed relation, from 1
    is_verb: Flags
    is_noun: Flags
    is_mark: Flags
    pointed: Pointed | None = None

    def table(self) -> I32x2:
        table = empty_table(self.offsets, len(ATTRIBUTES))
        rows = table[:-1]
        rows[:, N_FIXED:], rows[:, columns.INFLECTION] = self.attributes, self.inflections
        rows[:, columns.RELATION] = self.relations
        rows[:, columns.VERB] = next_flagged(self.is_verb, self.offsets)
        rows[:, columns.NOUN] = next_flagged(self.is_noun, self.offsets)
        rows[:, columns.VERBS] = counts_to_end(self.is_verb, self.offsets)
        rows[:, columns.MARKS] = counts_to_end(self.is_mark, self.offsets)
        if self.pointed:
            heads, rows[:, columns.RIVAL], rows[:, columns.SURENESS] = self.pointed
            lasts = np.full(len(table), MISSING)
            np.maximum.at(lasts, heads, np.arange(len(heads)))
            rows[:, columns.POINTED] = heads
            rows[:, columns.FOLLOWER] = np.where(lasts == MISSING, len(heads), lasts)[:-1]
        return table


@dataclass(frozen=True)
class Values:
    """The strings that training saw, each list in byte order."""

    attributes: tuple[Symbols, ...]  # for each of ATTRIBUTES
    inflections: tuple[str, ...]  # such as `Case=Nom`

    @staticmethod
    def of(words: Column, roles: Mapping[str, Column]) -> "Values":
        spelled = _spelled(words, roles)
        kept = []
        for column in map(Column.by_spelling, spelled.values()):
            kept.append(column.types.take(np.flatnonzero(column.frequencies() >= _FEWEST)))
        found = {pair for feats in spelled["feats"].types.tolist() for pair in _pairs(feats)}
        agreeing = sorted(pair for pair in found if pair.partition("=")[0] in AGREEING)
        return Values(attributes=tuple(kept), inflections=tuple(agreeing[:127]))

    @cached_property
    def _indexes(self) -> list[Index]:
        return [Index.of(strings) for strings in self.attributes]

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {
            pair: number << 8 * AGREEING.index(pair.partition("=")[0])
            for number, pair in enumerate(self.inflections, 1)
        }

    def read(self, sentences: Sentences, roles: Mapping[str, Column], relations: I32) -> Words:
        spelled = _spelled(sentences.words, roles)
        attributes = np.empty((sentences.n_tokens, len(ATTRIBUTES)), np.int32)
        for i, (index, column) in enumerate(zip(self._indexes, spelled.values(), strict=True)):
            ids = index.find(column.types)
            attributes[:, i] = column.mapped(np.where(ids == MISSING, ids, ids + 1))
        feats, tags = spelled["feats"], spelled["tag"]
        codes = [self._inflection(pairs) for pairs in feats.types.tolist()]

        def tagged(*names: str) -> Flags:
            return np.array([*(tag in names for tag in tags.types.tolist()), False])[tags.ids]

        return Words(
            offsets=sentences.offsets,
            attributes=attributes,
            inflections=np.array([*codes, 0], np.int32)[feats.ids],
            relations=relations,
            is_verb=tagged("VERB"),
            is_noun=tagged("NOUN", "PROPN"),
            is_mark=tagged("PUNCT"),
        )

    def _inflection(self, feats: str) -> int:
        code = 0
        for pair in _pairs(feats):
            code |= self._codes.get(pair, 0)
        return code

    def check(self) -> None:
        require(len(self.attributes) == len(ATTRIBUTES) and len(self.inflections) < 128, "values")
        require(all(pair.partition("=")[0] in AGREEING for pair in self.inflections), "values")


def _spelled(words: Column, roles: Mapping[str, Column]) -> dict[str, Column]:
    """A column for each of ATTRIBUTES."""
    words = words.normalized()
    lower = words.retyped(form_of(words.types, "lower"))
    found = {role: _column(roles, role, len(words.ids)) for role in ROLES}
    found["word"], found["suffix"] = lower, lower.retyped(form_of(lower.types, "suffix3"))
    found["form"] = _forms_of(found["feats"])
    if "lemma" not in roles:
        found["lemma"] = lower
    return {name: found[name] for name in ATTRIBUTES}


def _column(roles: Mapping[str, Column], role: str, n_tokens: int) -> Column:
    return filled(roles[role]).normalized() if role in roles else constant("_", n_tokens)


def guesser_input(sentences: Sentences, roles: Mapping[str, Column]) -> Sentences:
    """The sentences with just the columns that the recipe `tasks/relations` reads."""
    tags, feats = (_column(roles, role, sentences.n_tokens) for role in ("tag", "feats"))
    return sentences._replace(columns={"tag": tags, "form": _forms_of(feats), "feats": feats})


def _forms_of(feats: Column) -> Column:
    """The few features that say most about a word's place in the sentence."""
    return feats.retyped(Symbols.of(map(_form, feats.types.tolist())))


@lru_cache(maxsize=4096)
def _form(feats: str) -> str:
    return "|".join(pair for pair in _pairs(feats) if pair.partition("=")[0] in _FORM) or "_"


def _pairs(feats: str) -> list[str]:
    return feats.split("|")
