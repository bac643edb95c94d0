"""Semantic classes: clusters of words that occur in similar contexts, assigned in context."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from mbtag.discovery.classes.model import MAX_CLASSES, SemanticClasses
from mbtag.discovery.discoverer import WORDS, Discoverer, Option

if TYPE_CHECKING:
    from mbtag.discovery.pos.tagger import PosTagger
    from mbtag.discovery.text import RawText


def discover(
    text: "RawText",
    *,
    seed: int = 0,
    pos: "PosTagger | None" = None,
    classes: int | None = None,
    words: Collection[str] | None = None,
) -> SemanticClasses:
    """Cluster `words`, or else all content words. Parts of speech are induced unless given."""
    from mbtag.discovery.classes.induction import induce
    from mbtag.discovery.pos import discover as discover_pos

    if "pos" not in text.whole.columns:
        text = text.labelled(pos or discover_pos(text, seed=seed))
    return SemanticClasses(induce(text, seed, classes, words))


LABELLER = SemanticClasses
DISCOVERER = Discoverer(
    discover=discover,
    help="""Induce semantic classes, such as metals or months.

    Parts of speech are induced first, unless --using names a pos model.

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
    builds_on=("pos",),
)
