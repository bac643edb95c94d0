"""What a stored pattern asks of a token: in plain words, and as a search of the training cases."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, I32x2
from mbtag.base.symbols import Column, Symbols
from mbtag.features.attributes import Attribute
from mbtag.features.vocabulary import Vocabulary, WordList
from mbtag.features.window import Feature

_PADDING = "=="
_FLAGS = {
    "capital": ("starts with a capital", "starts with no capital"),
    "hyphen": ("has a hyphen", "has no hyphen"),
    "digit": ("has a digit", "has no digit"),
}
# What is said of a word with this feature, and of one where its value is empty.
_PHRASES = {
    "tag": ("is taken for {}", "has no tag"),
    "rival": ("may also be {}", "has no rival tag"),
    "coarse": ("is taken for some {}", "has no tag"),
    "word": ("is spelled “{}”", ""),
    "lower": ("is “{}”", ""),
    "hapax": ("is “{}”", ""),
    "prefix": ("starts with “{}”", "is too short for that"),
    "suffix": ("ends in “{}”", "is too short for that"),
    "shape": ("has the shape {}", ""),
    "length": ("has length {}", ""),
    "stem": ("starts with the word “{}”", "starts with no known word"),
    "head": ("ends with the word “{}”", "ends with no known word"),
    "ending": ("is a known word plus “{}”", "starts with no known word"),
}
_TAG_LISTS = ("class", "folded", "ambitag")
_OF_FORM = {"word": "", "lower": " in lower case"}


class Condition(NamedTuple):
    feature: Feature
    value: str

    def predicate(self) -> str:
        """Such as `ends in “ing”`."""
        name, value = self.feature.name, self.value
        if value == _PADDING and self.feature.offset:
            return "is beyond the edge"
        if name.startswith("@"):
            return f"has {value} in column {name[1:]}"
        if name in _FLAGS:
            return _FLAGS[name][value.endswith("0")]
        if name == "hapax" and value.startswith("HAPAX-"):
            return f"is not a frequent word ({value})"
        if phrases := _PHRASES.get(name.rstrip("0123456789")):
            return phrases[not value].format(value)
        attribute = Attribute.parse(name)
        form = attribute._replace(word_list=None).in_words()
        if attribute.word_list in _TAG_LISTS:
            how = _OF_FORM.get(attribute.form, f", going by {form}")
            how = " in any case" if name == "folded(lower)" else how
            return f"is known as {value.replace(';', ' or ')}{how}" if value else f"is new{how}"
        if attribute.word_list:
            return f"is {value or 'missing'} in {attribute.word_list}"
        letters = value.removeprefix("_=") if attribute.form in ("firstN", "lastN") else value
        return f"has “{letters}” as {form}" if letters else f"lacks {form}"


def in_words(conditions: Sequence[Condition], unit: str = "word") -> str:
    """Such as `the word ends in “ing”; the word before is “the”`. `unit` is what a token is."""
    by_offset: dict[int, dict[str, str]] = {}
    for condition in conditions:
        feature = condition.feature
        # A longer affix implies the shorter ones above it.
        kind = feature.name[:6] if feature.name[:6] in ("prefix", "suffix") else feature.name
        by_offset.setdefault(feature.offset, {})[kind] = condition.predicate()
    clauses = [
        f"{_subject(offset).format(unit)} {' and '.join(dict.fromkeys(predicates.values()))}"
        for offset, predicates in by_offset.items()
    ]
    return "; ".join(clauses) or f"any {unit}"


def _subject(offset: int) -> str:
    if abs(offset) < 2:
        return ("the {}", "the next {}", "the {} before")[offset]
    return f"the {{}} {abs(offset)} {'after' if offset > 0 else 'before'}"


class StoredCases(NamedTuple):
    """A case base as training made it, with the token that each case came from."""

    features: Sequence[Feature]
    cases: I32x2  # [feature, case]
    tokens: I64
    vocabulary: Vocabulary

    def matching(self, conditions: Sequence[Condition]) -> I64:
        values = self.vocabulary.index.find(Symbols.of(value for _, value in conditions))
        found = np.ones(len(self.tokens), bool)
        for (feature, _), value in zip(conditions, values.tolist(), strict=True):
            found &= self.cases[self.features.index(feature)] == value
        return np.sort(self.tokens[found])


def word_lists_in(vocabulary: Vocabulary, names: Sequence[str]) -> Mapping[str, WordList]:
    """Some of a model's word lists, as they were given to training."""

    def word_list(name: str) -> WordList:
        words = np.flatnonzero(vocabulary.members(name))
        values = Column(vocabulary.lists[name], vocabulary.strings).take(words)
        return WordList(vocabulary.strings.take(words), values)

    return {name: word_list(name) for name in names}
