"""The five tasks of `paper.py`, each as a table of cases and as text for the forest."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from measure import SHARED

from mbtag.base.arrays import I32, I64, I32x2
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.reading import read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.features.vocabulary import NOTHING, Vocabulary, WordList
from mbtag.features.window import Feature, Windowing
from mbtag.tagging.lexicon import Lexicon

DIMINUTIVES = Path(os.environ.get("DIMINUTIVES", "/usr/share/doc/timbl/examples"))

_SEVEN_LETTERS = [Feature("word", offset) for offset in range(-3, 4)]
_DDFA = ["@tag-2", "@tag-1", "class(word)", "class(word)+1"]
_LAST_VOWEL = 10  # among the 12 features of a diminutive


class Part(NamedTuple):
    """Training or test data."""

    text: Sentences  # with the column "tag"
    tokens: I64  # [case] the token that it stands for
    cases: I32x2  # [feature, case]
    classes: I32  # [case] an id in `Task.names`


class Task(NamedTuple):
    train: Part
    test: Part
    names: Symbols
    recipe: str  # the forest's


def shared(name: str) -> Path:
    if not (SHARED / name).exists():
        sys.exit(f"these experiments need ../shared/{name}")
    return SHARED / name


def read(name: str, column: int, most: int | None = None) -> Sentences:
    """A tagged file, or a random sample of its sentences with about `most` tokens."""
    text = read_tagged([shared(name)], Request(labels=(Field("tag", column, ""),))).sentences
    if most is None or text.n_tokens <= most:
        return text
    order = np.random.RandomState(0).permutation(text.n_sentences)
    return text.take(np.sort(order[: text.n_sentences * most // text.n_tokens]))


def letters(name: str, column: int, most: int | None = None) -> Task:
    train = read(f"discovery/{name}_train.tsv.gz", column, most)
    test = read(f"discovery/{name}_test.tsv.gz", column)
    return _task(train, test, _SEVEN_LETTERS, Vocabulary.empty(), "tasks/letters")


def known_words(corpus: str, most: int | None = None) -> Task:
    """The paper's cases: two tags to the left, and the ambiguity classes of the word and the next.

    The tags to the left are the gold ones, in the test cases too.
    """
    train = read(f"corpora/{corpus}-train.txt.gz", 2, most)
    test = read(f"corpora/{corpus}-test.txt.gz", 2)
    words, tags = train.words, train.columns["tag"]
    lexicon = Lexicon.of(words.ids, tags.ids, tags.types.size)
    classes = WordList(words.types.take(lexicon.words), lexicon.ambiguity_classes(tags.types, 5))
    vocabulary = Vocabulary.empty().with_lists({"class": classes})
    task = _task(train, test, list(map(Feature.parse, _DDFA)), vocabulary, "forest")
    return task._replace(test=_only(task.test, task.test.cases[2] != NOTHING))


def diminutives() -> Task:
    """Each noun is a sentence of its 12 features, in which only the last vowel has a tag."""

    def nouns(name: str) -> Sentences:
        if not (DIMINUTIVES / name).exists():
            sys.exit(f"found no {DIMINUTIVES / name}; install timbl, or set DIMINUTIVES")
        rows = [line.split(",") for line in (DIMINUTIVES / name).read_text("utf-8").split()]
        tags = (row[-1] if i == _LAST_VOWEL else None for row in rows for i in range(len(row) - 1))
        return Sentences.of(row[:-1] for row in rows).with_column("tag", Column.of(tags))

    features = [Feature("word", offset) for offset in range(-_LAST_VOWEL, 2)]
    return _task(
        nouns("dimin.train"), nouns("dimin.test"), features, Vocabulary.empty(), "tasks/letters"
    )


def _task(
    train: Sentences, test: Sentences, features: Sequence[Feature], known: Vocabulary, recipe: str
) -> Task:
    for text in (train, test):
        known = known.including(Windowing(known, features).strings_in(text))[0]
    windowing = Windowing(known, features)
    tags = Column.concatenate([train.columns["tag"], test.columns["tag"]])
    parts = []
    for text, classes in zip((train, test), np.split(tags.ids, [train.n_tokens]), strict=True):
        cases = windowing.window(text).cases(range(len(features)))
        whole = Part(text, np.arange(text.n_tokens), cases, classes)
        parts.append(_only(whole, classes != MISSING))
    return Task(*parts, tags.types, recipe)


def _only(part: Part, kept: np.ndarray) -> Part:
    return Part(part.text, part.tokens[kept], part.cases.compress(kept, axis=1), part.classes[kept])
