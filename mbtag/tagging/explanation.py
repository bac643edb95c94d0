"""What every family of taggers offers to `explain` and `inspect --tree`, and what they share.

A stored pattern is a list of conditions on a token. They can be put in plain words, and looked up
among the training cases.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from mbtag.base.arrays import I32, I64, Flags, I32x2
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, Symbols
from mbtag.features.attributes import Attribute
from mbtag.features.vocabulary import Vocabulary, WordList
from mbtag.features.window import Feature
from mbtag.memory.trie import Trie

Report = dict[str, Any]  # in JSON's types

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
    "case": ("is taken for {}", "has no case"),
    "number": ("is taken for {}", "has no number"),
    "gender": ("is taken for {}", "has no gender"),
    "agreement": ("is taken for {}", "has no case, number or gender"),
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


class TrainingText(NamedTuple):
    """The tokens that a tagger learnt from."""

    sentences: Sentences
    tags: Column
    quote: Callable[[int], Report]  # a token's file, line and context


class Question(NamedTuple):
    """Why does this token get its tag?"""

    sentence: Sentences  # just the one
    token: int
    versus: str | None  # the tag to weigh the winner against, if not the runner-up
    unit: str  # what a token is called
    # With the training corpus: quotes from a case base that meet conditions, given counts by tag.
    examples: Callable[[Any, list[Condition], dict[str, int]], list[Report]] | None = None
    training: TrainingText | None = None

    def pattern(
        self, base: Any, conditions: list[Condition], counts: dict[str, int], quoted: Sequence[str]
    ) -> Report:
        """A stored pattern for the report, with examples of the `quoted` tags if there are any."""
        row = {
            "pattern": in_words(conditions, self.unit),
            "features": {str(feature): value for feature, value in conditions},
            "counts": counts,
        }
        if self.examples is None:
            return row
        wanted = {tag: counts.get(tag, 0) for tag in quoted}
        return row | {"examples": self.examples(base, conditions, wanted)}


class TreeView(NamedTuple):
    """One tree in a tagger's trie."""

    title: str
    trie: Trie
    root: int
    tags: Sequence[str]  # by class
    condition: Callable[[int, int], Condition]  # of a node at a depth, from 0
    # Where trees share nodes: which values of the children at a depth belong to this one.
    includes: Callable[[I32, int], Flags] | None = None


class Explanation(Protocol):
    """The functions in a family's module `explanation`. `tagger` is one of that family."""

    def explain(self, tagger: Any, question: Question) -> Report:
        """The family's part of the report. It has at least `method`, `winner` and `rival`."""

    def lines(self, report: Report, top: int) -> Iterator[str]:
        """That part for people, with at most `top` patterns."""

    def stored_cases(
        self, tagger: Any, sentences: Sentences, tags: Column
    ) -> Mapping[Any, StoredCases]:
        """The case bases of the training corpus, by the keys that `explain` gives its patterns."""

    def tree(self, tagger: Any, name: str) -> TreeView:
        """An empty name stands for the tree that says most about unknown words."""


def value_in(strings: Symbols, value: int) -> str:
    return strings.at(value) if 0 <= value < strings.size else "?"


def counts_in_words(counts: dict[str, int], tags: Sequence[str] = ()) -> str:
    """Those of `tags`, or else of the commonest, and then the rest as one number."""
    shown = {tag: counts.get(tag, 0) for tag in tags or list(counts)[:4]}
    parts = [f"{n:,}× {tag}" for tag, n in shown.items()]
    if rest := sum(counts.values()) - sum(shown.values()):
        parts.append(f"{rest:,}× other")
    return ", ".join(parts)


def example_lines(pattern: Report, indent: int) -> Iterator[str]:
    """The first example of each tag."""
    firsts = {example["tag"]: example for example in reversed(pattern.get("examples", []))}
    for example in reversed(firsts.values()):
        yield " " * indent + "{file}:{line}: {context}  ({tag})".format(**example)
