"""Word senses: the clusters among a word's neighbours. A token gets its sense's number."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import numpy as np

from mbtag.discovery.discoverer import WORDS, Discoverer, Option
from mbtag.discovery.meaning.contexts import MAX_CANDIDATES
from mbtag.discovery.senses.model import Senses

if TYPE_CHECKING:
    from mbtag.discovery.text import RawText
    from mbtag.discovery.thesaurus.model import Thesaurus

MAX_SENSES = 4


def discover(
    text: "RawText",
    *,
    seed: int = 0,
    senses: int = MAX_SENSES,
    words: Collection[str] | None = None,
    thesaurus: "Thesaurus | None" = None,
    base_forms: Mapping[str, str] | None = None,
) -> Senses:
    """Induce at most that many `senses` for each of `words`, or else for all content words.

    Words with one of the `base_forms` share their senses. By default the text shows which do.
    """
    from mbtag.discovery.senses.induction import induce

    return induce(text, seed, senses, words, thesaurus, base_forms)


def _summary(model: Senses) -> str:
    n_senses = np.diff(model.chooser.candidates.offsets)
    return f"{len(n_senses):,} words, of which {(n_senses > 1).sum():,} have several senses"


LABELLER = Senses
DISCOVERER = Discoverer(
    discover=discover,
    help="""Induce the senses of content words.

    \b
    mbtag discover senses text.txt -o senses.mbt
    mbtag inspect senses.mbt --word line --text text.txt
    """,
    summary=_summary,
    options=(
        WORDS,
        Option(
            name="senses",
            type="integer",
            help="The most senses for one word. Most words get one.",
            default=MAX_SENSES,
            maximum=MAX_CANDIDATES,
        ),
    ),
    builds_on=("thesaurus",),
)
