"""The model: each known word's base form and inflection class, and rules for new words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mbtag.base.arrays import I32, are_within
from mbtag.base.errors import require
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Index, Symbols
from mbtag.discovery.paradigms.pairs import stem_lengths
from mbtag.features.attributes import form_of

_SHOWN_BASES = 6


@dataclass(frozen=True)
class Paradigms:
    """Labels each word with the shortest form of its paradigm, in lower case."""

    kind: ClassVar[str] = "paradigms"

    words: Symbols  # in lower case, commonest first
    bases: I32  # [word] a word
    classes: I32  # [word] its inflection class, or MISSING
    class_endings: Symbols  # [class] as in "- -ed -ing -s"
    endings: Symbols  # [rule] what it takes off a new word; the commonest rule is first
    replacements: Symbols  # [rule] what it puts on

    def label(self, sentences: Sentences) -> Column:
        return sentences.words.normalized().map_types(self._base_forms)

    def base_forms(self) -> dict[str, str]:
        """The base of each known form that is not its own."""
        forms = np.flatnonzero(self.bases != np.arange(len(self.bases)))
        spelled = (self.words.take(some).tolist() for some in (forms, self.bases[forms]))
        return dict(zip(*spelled, strict=True))

    def describe(self) -> dict[str, Any]:
        bases = np.flatnonzero(np.bincount(self.bases) > 1)
        rows = []
        for number, endings in enumerate(self.class_endings.tolist()):
            own = bases[self.classes[bases] == number]
            examples = " ".join(self.words.take(own[:_SHOWN_BASES]).tolist())
            row = {"class": f"I{number + 1}", "paradigms": len(own), "endings": endings}
            rows.append(row | {"examples": examples})
        return {"words": self.words.size, "paradigms": len(bases), "inflection_classes": rows}

    def describe_word(self, word: str) -> dict[str, Any]:
        base = self.label(Sentences.of([[word]])).types
        known = self._index.find(base)[0]
        number = MISSING if known == MISSING else self.classes[known]
        return {
            "word": word,
            "base": base.at(0),
            "forms": " ".join(self.words.take(np.flatnonzero(self.bases == known)).tolist()),
            "class": None if number == MISSING else f"I{number + 1}",
            "endings": None if number == MISSING else self.class_endings.at(number),
        }

    def check(self) -> None:
        require(0 < self.words.size == len(self.bases) == len(self.classes), "paradigms")
        require(are_within(self.bases, self.words.size), "base forms")
        require(are_within(self.classes, self.class_endings.size, MISSING), "inflection classes")
        require(self.endings.size == self.replacements.size, "rules")

    def _base_forms(self, written: Symbols) -> Symbols:
        forms = form_of(written, "lower")
        found = self._index.find(forms)
        guessed = forms.changed(np.flatnonzero(found == MISSING), self._guess)
        places = np.where(found == MISSING, np.arange(forms.size), forms.size + self.bases[found])
        return Symbols.concatenate([guessed, self.words]).take(places)

    def _guess(self, form: str) -> str:
        """The base of the known word that the commonest rule leads to, or else the form."""
        guesses = [
            (rank, self._known[form[:cut] + replacement])
            for cut in stem_lengths(form)[1:]  # the shortest stems match by chance
            for rank, replacement in self._rules.get(form[cut:], ())
            if form[:cut] + replacement in self._known
        ]
        return self.words.at(min(guesses)[1]) if guesses else form

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.words)

    @cached_property
    def _known(self) -> dict[str, int]:
        return dict(zip(self.words.tolist(), self.bases.tolist(), strict=True))

    @cached_property
    def _rules(self) -> dict[str, list[tuple[int, str]]]:
        rules: dict[str, list[tuple[int, str]]] = {}
        for rank, ending in enumerate(self.endings.tolist()):
            rules.setdefault(ending, []).append((rank, self.replacements.at(rank)))
        return rules
