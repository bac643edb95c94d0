"""Semantic classes: clusters of words that occur in similar contexts, assigned in context."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from mbtag.discovery.classes.model import MAX_CLASSES, SemanticClasses
from mbtag.discovery.discoverer import WORDS, Discoverer, Option

if TYPE_CHECKING:
    from mbtag.discovery.text import RawText
    from mbtag.discovery.thesaurus.model import Thesaurus


def discover(
    text: "RawText",
    *,
    seed: int = 0,
    thesaurus: "Thesaurus | None" = None,
    classes: int | None = None,
    words: Collection[str] | None = None,
) -> SemanticClasses:
    """Cluster `words`, or else all content words. A thesaurus is learnt unless given."""
    from mbtag.discovery.classes.induction import induce

    return induce(text, seed, classes, words, thesaurus)


LABELLER = SemanticClasses
DISCOVERER = Discoverer(
    discover=discover,
    help="""Induce semantic classes, such as metals or months.

    A thesaurus is learnt first, unless --using names one. Each class is named by its central
    members, and `mbtag rename` changes that.

    \b
    mbtag discover classes text.txt -o classes.mbt
    mbtag discover classes text.txt -o nouns.mbt --words nouns.txt --classes 20
    mbtag inspect classes.mbt --word copper
    """,
    summary=lambda model: f"{model.n_classes:,} classes",
    options=(
        WORDS,
        Option(
            name="classes",
            type="integer",
            help="How many classes to make. By default as many as the graph of similar words has.",
            maximum=MAX_CLASSES,
        ),
    ),
    builds_on=("thesaurus",),
)
