"""A pattern tagger's cases, traced back to the tokens of its training corpus."""

import numpy as np

from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column
from mbtag.features.attributes import FREQUENT_LIST
from mbtag.tagging.conditions import StoredCases, word_lists_in
from mbtag.tagging.pattern.patterns import AMBITAG_LIST
from mbtag.tagging.pattern.tagger import PatternTagger
from mbtag.tagging.pattern.training import extract


def stored_cases(tagger: PatternTagger, sentences: Sentences, tags: Column) -> list[StoredCases]:
    """Those of known words, and those of unknown ones."""
    names = [name for name in tagger.vocabulary.lists if name not in (FREQUENT_LIST, AMBITAG_LIST)]
    word_lists = word_lists_in(tagger.vocabulary, names)
    vocabulary, _, *tables = extract(
        tagger.recipe, sentences, tags, list(sentences.columns), word_lists
    )
    tagged = np.flatnonzero(tags.ids != MISSING)
    words = sentences.words.normalized().ids[tagged]
    # Either base holds the tokens of all words up to some frequency, in the corpus's order.
    rarest_first = tagged[np.argsort(np.bincount(words)[words], kind="stable")]
    return [
        StoredCases(features, cases, np.sort(rarest_first[: cases.shape[1]]), vocabulary)
        for features, cases, *_ in tables
    ]
