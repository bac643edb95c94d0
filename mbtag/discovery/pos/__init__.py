"""Word classes from raw text: unsuPOS (Biemann 2009), refined by exchange steps and spelling.

`evidence` counts, `partitions` clusters graphs, `exchange` refines and merges the clusters,
`ambiguity` gives words further classes, and `tagger` is the trigram tagger made of the result.
`induction` runs these steps, and `projection` serves supervised taggers.
"""

from collections.abc import Callable, Iterable
from itertools import chain

from mbtag.base.errors import UsageError
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.discovery.pos.tagger import MAX_CLASSES, PosTagger
from mbtag.discovery.text import RawText
from mbtag.features.vocabulary import WordList

LABELLER = PosTagger


def discover(text: RawText, *, seed: int = 0, n_classes: int | None = None) -> PosTagger:
    """Induce `n_classes` classes, or as many as the text supports, and make a tagger of them."""
    from mbtag.discovery.pos.induction import induce_tagger

    if n_classes is not None and not 1 <= n_classes <= MAX_CLASSES:
        raise UsageError(f"expected from 1 to {MAX_CLASSES:,} classes, found {n_classes}")
    return induce_tagger(text, seed, n_classes)


def word_lists_from_text(
    read_batches: Callable[[], Iterable[Sentences]],
    corpus: Sentences,
    seed: int = 0,
    tags: Column | None = None,
) -> list[WordList]:
    """Classes of several sizes for a supervised tagger, from raw text and the corpus's words.

    With the corpus's `tags`, further lists say which tags each word's behaviour suggests.
    """
    from mbtag.discovery.pos.induction import induce_word_lists

    batches = (Sentences(batch.offsets, batch.words) for batch in chain([corpus], read_batches()))
    return induce_word_lists(RawText.read(batches), corpus.n_tokens, tags, seed)
