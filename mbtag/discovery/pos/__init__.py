"""Word classes from raw text: unsuPOS (Biemann 2009), refined by exchange steps and spelling.

`evidence` counts, `partitions` clusters graphs, `exchange` refines and merges the clusters,
`ambiguity` gives words further classes, and `tagger` is the trigram tagger made of the result.
`induction` runs these steps, and `projection` serves supervised taggers.
"""

from collections.abc import Callable, Iterable
from itertools import chain

from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.discovery.discoverer import Discoverer, Option
from mbtag.discovery.pos.tagger import MAX_CLASSES, PosTagger
from mbtag.discovery.text import RawText
from mbtag.features.vocabulary import WordList


def discover(text: RawText, *, seed: int = 0, classes: int | None = None) -> PosTagger:
    """Induce that many `classes`, or as many as the text supports, and make a tagger of them."""
    from mbtag.discovery.pos.induction import induce_tagger

    return induce_tagger(text, seed, classes)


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


LABELLER = PosTagger
DISCOVERER = Discoverer(
    discover=discover,
    help="""Induce parts of speech, and a tagger for them.

    \b
    mbtag discover pos text.txt -o classes.mbt --classes 45
    mbtag inspect classes.mbt
    mbtag train train.conllu --clusters classes.mbt -o tagger.mbt
    """,
    summary=lambda model: f"{model.n_classes} classes",
    options=(
        Option(
            name="classes",
            type="integer",
            help="How many classes to make. By default as many as the text supports.",
            maximum=MAX_CLASSES,
        ),
    ),
)
