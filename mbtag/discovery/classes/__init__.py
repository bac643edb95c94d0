"""Semantic classes: clusters of words that occur in similar contexts, assigned in context."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from mbtag.base.errors import UsageError
from mbtag.discovery.classes.model import MAX_CLASSES, SemanticClasses

if TYPE_CHECKING:
    from mbtag.discovery.text import RawText

LABELLER = SemanticClasses


def discover(
    text: "RawText",
    *,
    seed: int = 0,
    n_classes: int | None = None,
    words: Collection[str] | None = None,
) -> SemanticClasses:
    """Cluster `words`, or else all content words. The text's `pos` column is induced if absent."""
    from mbtag.discovery import pos
    from mbtag.discovery.classes.induction import induce

    if n_classes is not None and not 1 <= n_classes <= MAX_CLASSES:
        raise UsageError(f"expected from 1 to {MAX_CLASSES:,} classes, found {n_classes}")
    if "pos" not in text.whole.columns:
        text = text.labelled(pos.discover(text, seed=seed))
    return SemanticClasses(induce(text, seed, n_classes, words))
