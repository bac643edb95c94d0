"""Unsupervised parsing: chunks over induced word classes, joined between punctuation marks.

`chunker` decides which neighbours belong together, `induction` learns it, `trees` nests them, and
`parser` is the model that runs these.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from mbtag.discovery.brackets.parser import Brackets, Branching
from mbtag.discovery.pos.tagger import PosTagger

if TYPE_CHECKING:
    from mbtag.discovery.text import RawText

LABELLER = Brackets


def discover(
    text: "RawText",
    *,
    seed: int = 0,
    pos: PosTagger | None = None,
    branching: Branching | None = None,
) -> Brackets:
    """Learn to bracket sentences. Word classes and direction are induced unless they are given."""
    from mbtag.discovery.brackets.induction import induce

    found = induce(text, seed, pos)
    return replace(found, branching=branching or found.branching)
