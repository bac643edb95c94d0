"""Word senses: the contexts of each content word, clustered. A token gets its sense's number."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from mbtag.base.arrays import F32, I32, I32x2, are_within, owners_of
from mbtag.base.errors import require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.discovery.discoverer import WORDS, Discoverer, Option
from mbtag.discovery.meaning.contexts import MAX_CANDIDATES, Disambiguator

if TYPE_CHECKING:
    from mbtag.discovery.text import RawText

MAX_SENSES = 10

_NUMBERS = Symbols.of(str(number + 1) for number in range(MAX_CANDIDATES))
_SHOWN_WORDS = 20


@dataclass(frozen=True)
class Senses:
    """The forms of a word share its senses, which are numbered from the commonest down."""

    kind: ClassVar[str] = "senses"

    chooser: Disambiguator  # a candidate is a sense
    shares: F32  # [sense] of its word's tokens
    cues: I32x2  # [sense, rank] its most significant neighbours, then MISSING

    def label(self, sentences: Sentences) -> Column:
        senses = self.chooser.choose(sentences.words, sentences.offsets)
        return Column(self._numbers[senses], _NUMBERS)

    @cached_property
    def _numbers(self) -> I32:
        offsets = self.chooser.candidates.offsets
        numbers = np.arange(offsets[-1]) - offsets[owners_of(offsets)]
        return np.append(numbers, MISSING).astype(np.int32)

    def describe(self) -> dict[str, Any]:
        n_senses = np.diff(self.chooser.candidates.offsets)
        ambiguous = np.flatnonzero(n_senses > 1)
        # The very commonest words are the least telling.
        shown = ambiguous[min(100, max(len(ambiguous) - _SHOWN_WORDS, 0) // 20) :][:_SHOWN_WORDS]
        return {
            "words": len(n_senses),
            "words_with_several_senses": len(ambiguous),
            "senses": len(self.shares),
            "examples": [
                {"word": " ".join(self._forms(family)[:1]), **row}
                for family in shown
                for row in self._rows(family)
            ],
        }

    def describe_word(self, word: str) -> dict[str, Any]:
        family = self.chooser.find(Column.of([word]))[1][0]
        forms = [] if family == MISSING else self._forms(family)
        return {"word": word, "forms": forms, "senses": self._rows(family)}

    def _forms(self, family: int) -> list[str]:
        return self.chooser.words.take(np.flatnonzero(self.chooser.families == family)).tolist()

    def _rows(self, family: int) -> list[dict[str, Any]]:
        words = self.chooser.words
        return [
            {
                "sense": str(number),
                "share": float(self.shares[sense]),
                "neighbours": " ".join(words.at(cue) for cue in self.cues[sense] if cue != MISSING),
            }
            for number, sense in enumerate(self.chooser.candidates_of(family), 1)
        ]

    def check(self) -> None:
        require(len(self.chooser.candidates.rows) == len(self.shares) == len(self.cues), "senses")
        require(are_within(self.shares, 2), "shares of senses")
        require(are_within(self.cues, self.chooser.words.size, MISSING), "neighbours of senses")


def discover(
    text: "RawText",
    *,
    seed: int = 0,
    senses: int = MAX_SENSES,
    words: Collection[str] | None = None,
) -> Senses:
    """Induce at most that many `senses` for each of `words`, or else for all content words."""
    from mbtag.discovery.senses.induction import induce

    return Senses(*induce(text, seed, senses, words))


def _summary(model: Senses) -> str:
    n_words = len(model.chooser.candidates.offsets) - 1
    return f"{len(model.shares):,} senses of {n_words:,} words"


LABELLER = Senses
DISCOVERER = Discoverer(
    discover=discover,
    help="""Induce the senses of content words.

    \b
    mbtag discover senses text.txt -o senses.mbt
    mbtag inspect senses.mbt --word line
    """,
    summary=_summary,
    options=(
        WORDS,
        Option(
            name="senses",
            type="integer",
            help="The most senses for one word. Rarer words get fewer.",
            default=MAX_SENSES,
            maximum=MAX_CANDIDATES,
        ),
    ),
)
