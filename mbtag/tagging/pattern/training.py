"""Make a pattern tagger: a lexicon, a case base for known words and one for unknown words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, I32x2
from mbtag.base.cells import column_of_strings
from mbtag.base.errors import DataError
from mbtag.base.parallel import parallel_map
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.features.attributes import FREQUENT_LIST
from mbtag.features.vocabulary import NOTHING, Vocabulary, WordList
from mbtag.features.window import Feature, Windowing
from mbtag.memory.neighbours import training
from mbtag.memory.neighbours.learner import Learner
from mbtag.tagging.bio import scheme_of
from mbtag.tagging.lexicon import Lexicon
from mbtag.tagging.pattern.patterns import AMBITAG_LIST, TAG, TAG_ROW, features_of
from mbtag.tagging.pattern.recipe import PatternRecipe
from mbtag.tagging.pattern.tagger import CaseBase, PatternTagger


class CaseTable(NamedTuple):
    """What a case base is made from."""

    features: tuple[Feature, ...]
    cases: I32x2  # [feature, case] ids in the vocabulary
    tags: I32


class Material(NamedTuple):
    vocabulary: Vocabulary
    lexicon: Lexicon
    known: CaseTable
    unknown: CaseTable


def train(
    recipe: PatternRecipe,
    sentences: Sentences,
    tags: Column,
    columns: Sequence[str],
    word_lists: Mapping[str, WordList],
) -> PatternTagger:
    tags = tags.take(slice(None)).by_spelling()
    vocabulary, lexicon, *tables = extract(recipe, sentences, tags, columns, word_lists)

    def learn(job: tuple[Learner, CaseTable]) -> CaseBase:
        learner, (features, cases, answers) = job
        # Ties go by the order in which tags first appear in this case base.
        classes = Column(answers, tags.types).take(slice(None))
        spellings = [vocabulary.strings] * len(features)
        classifier = training.train(learner, cases, classes.ids, classes.types.size, spellings)
        tag_of_class = np.empty(classifier.n_classes, np.int32)
        tag_of_class[classes.ids] = answers
        return CaseBase(features, classifier, tag_of_class)

    learners = (recipe.known_learner, recipe.unknown_learner)
    known, unknown = parallel_map(learn, zip(learners, tables, strict=True))
    scheme = scheme_of(tags, sentences.offsets)
    return PatternTagger(
        recipe=recipe,
        tags=tags.types,
        vocabulary=vocabulary,
        lexicon=lexicon,
        known=known,
        unknown=unknown,
        scheme=scheme,
    )


def extract(
    recipe: PatternRecipe,
    sentences: Sentences,
    tags: Column,
    columns: Sequence[str],
    word_lists: Mapping[str, WordList],
) -> Material:
    """The lexicon and the cases. A token without a tag is only ever a neighbour."""
    words = sentences.words.normalized()
    sentences, tagged = sentences._replace(words=words), tags.ids != MISSING
    if not tagged.any():
        raise DataError("there are no tagged tokens to learn from")
    lexicon = Lexicon.of(words.ids, tags.ids, tags.types.size)
    spellings, frequencies = words.types.take(lexicon.words), lexicon.frequencies()
    ambitags = lexicon.ambiguity_classes(tags.types, recipe.ambiguity_percent)
    frequent = spellings.take(commonest(spellings, frequencies, recipe.frequent_words))
    # Tags and ambiguity classes get the lowest ids, so that a case packs into few bits.
    vocabulary, tag_values = Vocabulary.empty().including(tags.types)
    lists = {FREQUENT_LIST: as_word_list(frequent), AMBITAG_LIST: WordList(spellings, ambitags)}
    vocabulary = vocabulary.including(ambitags.types)[0].including(frequent)[0]
    vocabulary = vocabulary.with_lists(lists).with_lists(word_lists)
    extras = [*(Feature(f"@{name}") for name in columns), *_list_features(word_lists)]
    known, unknown = (
        (*features_of(pattern, not recipe.frequent_words), *extras)
        for pattern in (recipe.known, recipe.unknown)
    )
    features = [*known, *unknown]
    strings = Windowing(vocabulary, features, [TAG]).strings_in(sentences)
    vocabulary = vocabulary.including(strings)[0]
    window = Windowing(vocabulary, features, [TAG]).window(sentences)
    window.padded[TAG_ROW, window.positions] = np.append(tag_values, np.int32(NOTHING))[tags.ids]

    def table(features: tuple[Feature, ...], first: int, kept: np.ndarray) -> CaseTable:
        tokens = None if kept.all() else np.flatnonzero(kept)
        cases = window.cases(range(first, first + len(features)), tokens)
        return CaseTable(features, cases, tags.ids if tokens is None else tags.ids[tokens])

    # If no word is rare, the rarest must stand for the unknown ones.
    threshold = max(recipe.rare_frequency or frequencies.max(), frequencies.min())
    is_rare = np.zeros(words.types.size, bool)
    is_rare[lexicon.words] = frequencies <= threshold
    tables = table(known, 0, tagged), table(unknown, len(known), tagged & is_rare[words.ids])
    word_values = vocabulary.index.find(spellings)
    return Material(vocabulary, _renumbered(lexicon, word_values, tags.types.size), *tables)


def commonest(words: Symbols, frequencies: I64, n: int) -> I64:
    """The first `n` words by falling frequency, and then in byte order."""
    least = np.sort(frequencies)[-min(n, len(frequencies))] if n else frequencies.max() + 1
    rivals = np.flatnonzero(frequencies >= least)
    keys = list(zip((-frequencies[rivals]).tolist(), words.take(rivals).tolist(), strict=True))
    return rivals[sorted(range(len(keys)), key=keys.__getitem__)[:n]]


def as_word_list(words: Symbols) -> WordList:
    return WordList(words, column_of_strings(words))


def _list_features(word_lists: Mapping[str, WordList]) -> Iterator[Feature]:
    for name, word_list in word_lists.items():
        is_folded = word_list.words.data.tobytes().decode().islower()
        yield Feature(f"{name}({'lower' if is_folded else 'word'})")


def _renumbered(lexicon: Lexicon, new_ids: I32, n_tags: int) -> Lexicon:
    trie = lexicon.trie
    words, first = np.repeat(new_ids, np.diff(trie.entries[1:])), trie.entries[1]
    return Lexicon.of(words, trie.classes[first:].astype(np.int32), n_tags, trie.counts[first:])
