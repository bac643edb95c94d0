"""Unsupervised parsing: chunks over induced word classes, joined between punctuation marks.

`chunker` decides which neighbours belong together, `induction` learns it, `trees` nests them, and
`parser` is the model that runs these.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from mbtag.discovery.brackets.parser import Brackets, Branching
from mbtag.discovery.discoverer import Discoverer, Option
from mbtag.discovery.pos.tagger import PosTagger

if TYPE_CHECKING:
    from mbtag.discovery.text import RawText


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


LABELLER = Brackets
DISCOVERER = Discoverer(
    discover=discover,
    help="""Learn to mark nested phrases, as ((* and *).

    Parts of speech are induced first, unless --using names a pos model. The model holds them.

    \b
    mbtag discover brackets text.txt -o brackets.mbt
    mbtag tag brackets.mbt new.txt
    """,
    summary=lambda model: f"{model.branching}-branching phrases",
    options=(
        Option(
            name="branching",
            type="choice",
            help="The side on which phrases grow. By default it is guessed from where "
            "common words stand.",
            choices=get_args(Branching),
        ),
    ),
    builds_on=("pos",),
)
