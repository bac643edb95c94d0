"""The text files that go with a tagger: lexicon, ambiguity classes, frequent words and cases."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from mbtag.base.arrays import I64, offsets_of, owners_of
from mbtag.base.cells import column_of_strings, constant, formatted, join_columns, join_ranges
from mbtag.base.errors import DataError
from mbtag.base.splice import join_to_strings
from mbtag.base.symbols import Column, Symbols
from mbtag.corpus.sources import read_text
from mbtag.features.attributes import FREQUENT_LIST
from mbtag.features.vocabulary import WordList
from mbtag.tagging.pattern.patterns import AMBITAG_LIST
from mbtag.tagging.pattern.tagger import PatternTagger

# By flag, the names under which a model notes the checksums of the lists that were written with it.
CHECKSUMS = {"l": "ambiguity_classes_crc", "L": "frequent_words_crc"}


def lines(columns: Sequence[Column], separator: str = " ") -> bytes:
    parts = [(separator if i else "", column) for i, column in enumerate(columns)]
    return join_to_strings([*parts, ("", constant("\n", len(columns[0].ids)))]).data.tobytes()


class Lists:
    """Words stand by falling frequency, and then in byte order."""

    def __init__(self, tagger: PatternTagger) -> None:
        self.tagger, self.strings = tagger, tagger.vocabulary.strings
        self.frequencies = tagger.lexicon.frequencies()

    @cached_property
    def order(self) -> I64:
        by_spelling = _byte_order(self.strings.take(self.tagger.lexicon.words))
        return by_spelling[np.argsort(-self.frequencies[by_spelling], kind="stable")]

    def words(self, places: I64) -> Column:
        return column_of_strings(self.strings.take(self.tagger.lexicon.words[places]))

    def lexicon(self) -> bytes:
        trie, tags = self.tagger.lexicon.trie, self.tagger.tags
        first = trie.entries[1]
        classes, counts = trie.classes[first:].astype(np.int32), trie.counts[first:]
        places = np.argsort(self.order)[owners_of(trie.entries[1:])]
        entries = np.lexsort((np.argsort(_byte_order(tags))[classes], places))
        parts = [
            ("", Column(classes[entries], tags)),
            (":", formatted(counts[entries], "{} ".format)),
        ]
        tallies = join_ranges(join_columns(parts), offsets_of(np.bincount(places)))
        frequencies = formatted(self.frequencies[self.order], str)
        return lines([frequencies, self.words(self.order), tallies])

    def ambiguity_classes(self) -> bytes:
        words = self.words(self.order)
        values = self.tagger.vocabulary.lists[AMBITAG_LIST][self.tagger.lexicon.words[self.order]]
        classes = Column(values, self.strings).take(slice(None))
        has_spaces = any(b" " in column.types.data.tobytes() for column in (words, classes))
        return lines([words, classes], "\t" if has_spaces else " ")

    def frequent_words(self) -> bytes:
        return lines([self.words(self.order[: self.tagger.recipe.frequent_words])])

    def rare_words(self) -> bytes:
        is_rare = self.frequencies[self.order] <= self.tagger.recipe.rare_frequency
        return lines([self.words(self.order[is_rare])])

    def tag_counts(self) -> bytes:
        counts, tags = self.tagger.lexicon.trie.distribution(0), self.tagger.tags
        ranked = sorted(counts, key=lambda tag: (-counts[tag], tags.at(tag)))
        return "".join(f"{tags.at(tag)}\t{counts[tag]}\n" for tag in ranked).encode()


def _byte_order(strings: Symbols) -> I64:
    spellings = strings.tolist()
    return np.array(sorted(range(len(spellings)), key=spellings.__getitem__), np.int64)


def with_lists(tagger: PatternTagger, classes: str | None, frequent: str | None) -> PatternTagger:
    """The tagger with the ambiguity classes and frequent words in these files."""
    lists = {}
    if classes:
        entries = {}
        text = read_text(classes)
        separator = "\t" if "\t" in text else " "
        for number, line in enumerate(text.split("\n"), 1):
            word, _, ambitag = line.strip(" \t\r").partition(separator)
            if ambitag:
                entries[word] = ambitag.lstrip(" \t")
            elif word:
                message = f"expected a word and its ambiguity class, found {line[:40]!r}"
                raise DataError(message, classes, number)
        words = Column.of(entries).normalized()
        values = np.empty(words.types.size, np.int32)
        ids, types = Column.of(entries.values())
        values[words.ids] = ids
        lists[AMBITAG_LIST] = WordList(words.types, Column(values, types))
    if frequent:
        stripped = (line.strip(" \t\r") for line in read_text(frequent).split("\n"))
        spellings = Column.of(filter(None, stripped)).normalized().types
        lists[FREQUENT_LIST] = WordList(spellings, column_of_strings(spellings))
    return replace(tagger, vocabulary=tagger.vocabulary.with_lists(lists)) if lists else tagger


def is_edited(path: str, checksum: int | None) -> bool:
    """Whether a list differs from what `mbtg` wrote, and so from what the model holds."""
    return zlib.crc32(Path(path).read_bytes()) != checksum
