"""The features of a parser's state, as recipes name them and as kernels compute them.

`s0.left.tag` starts at a word, follows any links of `table.py`, and reads a value or an attribute.
`distance(s0,b0)` compares two words.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I32x2
from mbtag.base.errors import UsageError
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.memory.forest.trees import plan_levels
from mbtag.parsing.attributes import AGREEING, ATTRIBUTES
from mbtag.parsing.table import INFLECTION, LINKS, MARKS, NO_VALUE, VALUES, VERBS

COLUMNS = (*LINKS, *VALUES, *ATTRIBUTES)
COMPARISONS = ("distance", "order", "agreement", "verbs", "marks")
DISTANCES = (0, 1, 2, 3, 4, 5, 7, 10, 15)  # the least of each bucket
MAX_BETWEEN = 2  # verbs or punctuation marks that are counted

_DISTANCE, _ORDER, _AGREEMENT, _VERBS, _MARKS, _VALUE = range(6)
_N_AGREEING, _N_DISTANCES = len(AGREEING), len(DISTANCES)
_BUCKETS = tuple(sum(d >= least for least in DISTANCES[1:]) for d in range(DISTANCES[-1] + 1))
COMPARISON = re.compile(rf"({'|'.join(COMPARISONS)})\(([\w.]+),([\w.]+)\)")
# Other names for words. `w` is the word whose relation is chosen.
_WORDS = {
    "w": "s0",
    **{f"s{i}": "s0" + ".below" * i for i in range(5)},
    **{f"b{i}": "b0" + ".next" * i for i in range(5)},
}
_UNREADABLE = (*LINKS, "verbs", "marks", "inflection")  # they have no bound, so no tree tests them


class FeaturePlan(NamedTuple):
    """How to compute the features. Words 0 and 1 are s0 and b0."""

    words: I32x2  # [word - 2] an earlier word, and the link to follow from it
    features: I32x2  # [feature] what to compute, from which word, and a column or a second word

    def cases(self, table: I32x2, tops: I32, fronts: I32) -> I32x2:
        """`cases[feature, case]` for the states with these words as s0 and b0."""
        cases = np.empty((len(self.features), len(tops)), np.int32)
        _describe(self, table, self.words_of(table, tops, fronts), cases)
        return cases

    def words_of(self, table: I32x2, tops: I32, fronts: I32) -> I32x2:
        """`words[word, case]`: the tokens that the features read."""
        words = np.empty((len(self.words) + 2, len(tops)), np.int32)
        words[0], words[1] = tops, fronts
        _follow_links(self, table, words)
        return words


class ParserLayout(NamedTuple):
    names: list[str]  # [feature]
    plan: FeaturePlan
    levels: I32x2  # as in a Forest

    @staticmethod
    def of(trees: Sequence[str]) -> "ParserLayout":
        """A tree is its features, root first, separated by spaces."""
        names: dict[str, int] = {}
        numbered = [[names.setdefault(name, len(names)) for name in t.split()] for t in trees]
        words: dict[tuple[int, int], int] = {}

        def word(path: str) -> int:
            start, *links = path.split(".")
            if start not in _WORDS or not set(links) <= set(LINKS):
                raise UsageError(f"unknown word {path!r} in a feature of the parser")
            start, *implied = _WORDS[start].split(".")
            number = ("s0", "b0").index(start)
            for link in implied + links:
                number = words.setdefault((number, COLUMNS.index(link)), len(words) + 2)
            return number

        def feature(name: str) -> tuple[int, int, int]:
            if match := COMPARISON.fullmatch(name):
                return COMPARISONS.index(match[1]), word(match[2]), word(match[3])
            path, _, column = name.rpartition(".")
            if column not in COLUMNS or column in _UNREADABLE:
                raise UsageError(f"unknown feature {name!r} of the parser")
            return _VALUE, word(path), COLUMNS.index(column)

        features = np.array(list(map(feature, names)), np.int32).reshape(-1, 3)
        plan = FeaturePlan(words=np.array(list(words), np.int32).reshape(-1, 2), features=features)
        return ParserLayout(list(names), plan, plan_levels([(0, tree) for tree in numbered]))


def _agreement(one: int, other: int) -> int:
    """In base 3, for each of AGREEING: one word lacks it, they agree, or they differ."""
    code = 0
    for i in range(_N_AGREEING):
        own, theirs = (one >> 8 * i) & 0xFF, (other >> 8 * i) & 0xFF
        code = 3 * code + (0 if own == 0 or theirs == 0 else 1 if own == theirs else 2)
    return code


def _compare(table: I32x2, kind: int, one: int, other: int) -> int:
    nobody = len(table) - 1
    if kind in (_VERBS, _MARKS):
        # Before no word, they are counted to the end of the sentence.
        column = VERBS if kind == _VERBS else MARKS
        return min(
            abs(table[min(one, other), column] - table[max(one, other), column]), MAX_BETWEEN
        )
    if one == nobody or other == nobody:
        return NO_VALUE
    if kind == _AGREEMENT:
        return 1 + _agreement(table[one, INFLECTION], table[other, INFLECTION])
    if kind == _ORDER:
        return 1 if one < other else 2 if one == other else 3
    bucket = _BUCKETS[min(abs(one - other), len(_BUCKETS) - 1)]
    return _N_DISTANCES + (bucket if one < other else -bucket)


@kernel
def _follow_links(plan: FeaturePlan, table: I32x2, words: I32x2) -> None:
    """Fill in `words[word, case]` after its first two rows."""
    for word in range(len(plan.words)):
        sources, link = words[plan.words[word, 0]], unsigned(plan.words[word, 1])
        for case in range(len(sources)):
            words[word + 2, case] = table[unsigned(sources[case]), link]


@kernel
def _describe(plan: FeaturePlan, table: I32x2, words: I32x2, cases: I32x2) -> None:
    """Fill in `cases[feature, case]` from `words[word, case]`."""
    for feature in range(len(cases)):
        kind, last = plan.features[feature, 0], unsigned(plan.features[feature, 2])
        own, values = words[plan.features[feature, 1]], cases[feature]
        if kind == _VALUE:
            for case in range(len(values)):
                values[case] = table[unsigned(own[case]), last]
        else:
            for case in range(len(values)):
                values[case] = _compare(table, kind, own[case], words[last, case])
