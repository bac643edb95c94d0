"""Scores of dependency trees. As in the CoNLL 2018 shared task, subtypes of relations do not count.

The answer's words need not be the gold ones: `partners` then says which of them correspond.
"""

from typing import Any, NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, Flags
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.metrics.tags import Aligned, scores_by_label
from mbtag.parsing.trees import heads_of

_FUNCTIONAL = ("aux", "case", "cc", "clf", "cop", "det", "mark")
_CONTENT = frozenset(
    "acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl "  # noqa: SIM905
    "fixed flat goeswith iobj list nmod nsubj nummod obj obl orphan parataxis reparandum root "
    "vocative xcomp".split()
)
_LENGTHS = {"root": 0, "1": 1, "2": 2, "3-6": 3, "7+": 7}  # the least of each row


class Attachments(NamedTuple):
    gold_heads: I32  # as in `parsing/trees.py`
    found_heads: I32
    relations: Aligned  # universal ones; the two sides may differ in length
    partners: I64  # [gold word] the answer's word for it, or MISSING
    attached: Flags  # [gold word] whether its partner has the right head
    labelled: Flags  # and the right relation too
    with_subtypes: Flags  # and the right subtype too

    @staticmethod
    def of(
        heads: tuple[Column, Column],
        relation_columns: tuple[Column, Column],
        offsets: tuple[I64, I64],
        partners: I64 | None = None,
    ) -> "Attachments":
        """In each pair the gold comes first, and then the answer."""
        gold_heads, found_heads = map(heads_of, heads, offsets)
        gold_relations, found_relations = relation_columns
        partners = np.arange(len(gold_heads)) if partners is None else partners
        wanted = np.append(partners, len(found_heads))[gold_heads]
        attached = (partners != MISSING) & (gold_heads >= 0) & (wanted != MISSING)
        attached &= wanted == found_heads[partners]
        relations = Aligned.of(_universal(gold_relations), _universal(found_relations))
        whole = Aligned.of(gold_relations, found_relations)
        return Attachments(
            gold_heads=gold_heads,
            found_heads=found_heads,
            relations=relations,
            partners=partners,
            attached=attached,
            labelled=attached & (relations.gold == relations.predicted[partners]),
            with_subtypes=attached & (whole.gold == whole.predicted[partners]),
        )

    @property
    def scored(self) -> Flags:
        """[gold word] whether it is annotated."""
        return self.gold_heads >= 0

    @property
    def answered(self) -> Flags:
        """[word of the answer] whether it counts, as all do but partners of unannotated words."""
        counts = np.ones(len(self.found_heads), bool)
        counts[self.partners[~self.scored & (self.partners != MISSING)]] = False
        return counts

    def report(self) -> dict[str, Any]:
        scored, answered, (gold, found, names) = self.scored, self.answered, self.relations
        lengths = _length_rows(self.gold_heads), _length_rows(self.found_heads)
        by_length = scores_by_label(
            "length",
            list(_LENGTHS),
            lengths[0][scored],
            lengths[1][answered & (self.found_heads >= 0)],
            lengths[0][self.labelled],
        )
        return {
            "uas": self._f1(self.attached),
            "las": self._f1(self.labelled),
            "las_with_subtypes": self._f1(self.with_subtypes),
            "per_relation": scores_by_label(
                "relation",
                names.tolist(),
                gold[scored & (gold != MISSING)],
                found[answered & (found != MISSING)],
                gold[self.labelled & (gold != MISSING)],
            ),
            "per_length": sorted(by_length, key=lambda row: _LENGTHS[row["length"]]),
        }

    def official(
        self, same_tags: Flags | None, same_lemma: Flags | None
    ) -> dict[str, float | None]:
        """The flags say by gold word whether its UPOS and features, or its lemma, are right."""
        scores = {"UAS": self._f1(self.attached), "LAS": self._f1(self.labelled)}
        content = self._among(_CONTENT)
        scores["CLAS"] = self._f1(self.labelled, content)
        if same_tags is not None:
            right = self.labelled & same_tags
            scores["MLAS"] = self._f1(right & self._has_function_words(right), content)
        if same_lemma is not None:
            scores["BLEX"] = self._f1(self.labelled & same_lemma, content)
        return scores

    def _among(self, relations: Any) -> tuple[Flags, Flags]:
        """For the gold words and the answer's, whether they have one of these relations."""
        gold, found, names = self.relations
        is_one = np.array([*(name in relations for name in names.tolist()), False])
        return is_one[gold], is_one[found]

    def _has_function_words(self, right: Flags) -> Flags:
        """For each gold word, whether its partner has just its function words, each one `right`."""
        in_gold, in_answer = self._among(_FUNCTIONAL)

        def by_head(heads: I32, counted: Flags) -> I64:
            return np.bincount(heads[counted & (heads >= 0)], minlength=len(heads) + 1)[:-1]

        expected = by_head(self.gold_heads, in_gold)
        found = by_head(self.found_heads, in_answer)[self.partners]
        return (by_head(self.gold_heads, in_gold & right) == expected) & (found == expected)

    def _f1(self, right: Flags, among: tuple[Flags, Flags] | None = None) -> float | None:
        gold, found = self.scored, self.answered
        if among:
            gold, found = gold & among[0], found & among[1]
        total = int(gold.sum() + found.sum())
        return 2 * int((right & gold).sum()) / total if total else None


def _universal(relations: Column) -> Column:
    return relations.retyped(Symbols.of(name.split(":")[0] for name in relations.types.tolist()))


def _length_rows(heads: I32) -> I64:
    lengths = np.where(heads == len(heads), 0, np.abs(heads - np.arange(len(heads))))
    return np.searchsorted(list(_LENGTHS.values()), lengths, side="right") - 1
