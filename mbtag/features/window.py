"""Windows over sentences: a feature is an attribute or a column at an offset from the focus."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I32, I64, I32x2
from mbtag.base.errors import DataError, UsageError
from mbtag.base.jit.intrinsics import unsigned
from mbtag.base.jit.kernels import kernel
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Symbols
from mbtag.features.attributes import Attribute, Attributes
from mbtag.features.vocabulary import NOTHING, PADDING, Vocabulary

MAX_OFFSET = 20
WORDS = 0  # the row of word types

_FEATURE = re.compile(r"(.+?)([+-][0-9]{1,9})?")


class Feature(NamedTuple):
    """`name` is an attribute, `@` and an input column, or a decision of the tagger (`tag`)."""

    name: str
    offset: int = 0

    @staticmethod
    def parse(text: str) -> "Feature":
        """Read `lower`, `class(word)+1`, `tag-2` or `@upos-1`."""
        match = _FEATURE.fullmatch(text)
        if not match or abs(int(match[2] or 0)) > MAX_OFFSET:
            raise UsageError(
                f"expected a feature with an offset up to {MAX_OFFSET}, found {text!r}"
            )
        return Feature(match[1], int(match[2] or 0))

    def __str__(self) -> str:
        return f"{self.name}{self.offset:+d}" if self.offset else self.name


class Window(NamedTuple):
    """A batch laid out so that any feature of any token is one or two array reads.

    Sentences lie in one sequence with padding around each, so no offset crosses into another.
    """

    padded: I32x2  # [row, position]: word types, then a row of values per decision and column
    table: I32x2  # [word type, attribute] values; the last row is the padding's
    features: I32x2  # [feature] its row, its offset, and its attribute if the row is WORDS
    positions: I32  # [token] its place in the padded sequence

    def cases(self, features: Sequence[int], tokens: I64 | None = None) -> I32x2:
        """`cases[feature, token]` for some of the features, and some or all of the tokens."""
        positions = self.positions if tokens is None else self.positions[tokens]
        cases = np.empty((len(features), len(positions)), np.int32)
        fill_cases(self, np.array(features, np.int32), positions, cases)
        return cases


def value_at(window: Window, feature: int, position: int) -> int:
    """The value of a feature at a position in the padded sequence. For use in kernels."""
    row, offset = window.features[feature, 0], window.features[feature, 1]
    value = window.padded[unsigned(row), unsigned(position + offset)]
    if row == WORDS:
        return window.table[unsigned(value), unsigned(window.features[feature, 2])]
    return value


class Windowing:
    """Makes windows for a list of features.

    Decision i gets row i + 1, which is all PADDING until the tagger writes to it.
    """

    def __init__(
        self, vocabulary: Vocabulary, features: Sequence[Feature], decisions: Sequence[str] = ()
    ) -> None:
        names = list(dict.fromkeys(feature.name for feature in features))
        self.vocabulary = vocabulary
        self.columns = [name[1:] for name in names if name.startswith("@")]
        self._rows = ["", *decisions, *(f"@{name}" for name in self.columns)]
        self.attribute_names = [name for name in names if name not in self._rows[1:]]
        self.attributes = Attributes(vocabulary, self.attribute_names)
        self.reach = max((abs(feature.offset) for feature in features), default=0)
        if self.reach > MAX_OFFSET:
            raise UsageError(f"a window reaches {MAX_OFFSET} tokens each way at most")
        specs = [
            (WORDS, offset, self.attribute_names.index(name))
            if name in self.attribute_names
            else (self._rows.index(name), offset, 0)
            for name, offset in features
        ]
        self._features = np.array(specs, np.int32).reshape(-1, 3)

    def window(self, sentences: Sentences, table: I32x2 | None = None) -> Window:
        """`table` may hold the attributes of the words' types, if those are normalised."""
        words = sentences.words
        if table is None:
            words = words.normalized()
            table = self.attributes.table(words.types)
        length = sentences.n_tokens + self.reach * (sentences.n_sentences + 1)
        window = Window(
            padded=np.empty((len(self._rows), length), np.int32),
            table=table,
            features=self._features,
            positions=np.empty(sentences.n_tokens, np.int32),
        )
        lay_out(window, sentences.offsets, words.ids, self.reach)
        positions = window.positions.astype(np.intp) if self.columns else None  # cast just once
        for row, name in enumerate(self.columns, len(self._rows) - len(self.columns)):
            if name not in sentences.columns:
                raise DataError(f"the model also reads column {name}, which the input lacks")
            column = sentences.columns[name].normalized()
            values = np.append(self.vocabulary.index.find(column.types), np.int32(NOTHING))
            window.padded[row][positions] = values.take(column.ids)
        return window

    def window_on_types(self, table: I32x2) -> Window:
        """Each row of an attribute table as a token. Only attributes at offset 0 may be read."""
        rows = np.arange(len(table) - 1, dtype=np.int32)
        return Window(padded=rows[np.newaxis], table=table, features=self._features, positions=rows)

    def strings_in(self, sentences: Sentences) -> Symbols:
        """Every value that these sentences bring. Training adds them to the vocabulary first."""
        plain = [name for name in self.attribute_names if not Attribute.parse(name).word_list]
        forms = Attributes(self.vocabulary, plain).forms(sentences.words.normalized().types)
        columns = [sentences.columns[name].normalized().types for name in self.columns]
        return Symbols.concatenate([forms, *columns])


@kernel
def lay_out(window: Window, offsets: I64, words: I32, reach: int) -> None:
    """Fill the padded sequence and positions: each sentence's `words`, between `reach` paddings."""
    padded = window.padded
    for row in range(len(padded)):
        padded[row, :] = len(window.table) - 1 if row == WORDS else PADDING
    for sentence in range(len(offsets) - 1):
        shift = reach * (sentence + 1)
        for token in range(offsets[sentence], offsets[sentence + 1]):
            window.positions[unsigned(token)] = token + shift
            padded[WORDS, unsigned(token + shift)] = words[unsigned(token)]


@kernel
def fill_cases(window: Window, features: I32, positions: I32, cases: I32x2) -> None:
    """Set `cases[i, j]` to the value of `features[i]` for the token at `positions[j]`."""
    for i in range(len(features)):
        feature, values = features[i], cases[i]
        row, offset = window.features[feature, 0], window.features[feature, 1]
        sequence = window.padded[row]
        for case in range(len(positions)):
            values[case] = sequence[unsigned(positions[case] + offset)]
        if row == WORDS:
            attribute = window.table[:, window.features[feature, 2]]
            for case in range(len(positions)):
                values[case] = attribute[unsigned(values[case])]
