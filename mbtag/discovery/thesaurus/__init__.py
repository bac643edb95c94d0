"""A distributional thesaurus (Lin 1998; Biemann and Riedl 2013): words with similar contexts."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from mbtag.discovery.discoverer import Discoverer
from mbtag.discovery.thesaurus.model import Thesaurus

if TYPE_CHECKING:
    from mbtag.discovery.pos.tagger import PosTagger
    from mbtag.discovery.text import RawText


def discover(
    text: "RawText",
    *,
    seed: int = 0,
    pos: "PosTagger | None" = None,
    base_forms: Mapping[str, str] | None = None,
) -> Thesaurus:
    """Word classes are induced unless given.

    `base_forms` maps words in lower case to their base forms. Those with one base share an entry.
    """
    from mbtag.discovery.thesaurus.induction import induce

    return induce(text, seed, pos, base_forms or {})


LABELLER = Thesaurus
DISCOVERER = Discoverer(
    discover=discover,
    help="""Learn which words are similar, for `mbtag similar`.

    \b
    mbtag discover thesaurus text.txt -o thesaurus.mbt
    mbtag similar thesaurus.mbt copper
    """,
    summary=lambda model: f"{model.words.size:,} words",
    builds_on=("pos",),
)
