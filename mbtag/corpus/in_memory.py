"""Sentences given as Python lists. A token is a word, or a tuple that is like a row of columns."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from mbtag.base.arrays import I64, offsets_of
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column, intern
from mbtag.corpus.request import Field, Request

Token = str | Sequence[str | None]
Sentence = Sequence[Token]
Text = PathLike | Iterable[PathLike] | Iterable[Sentence]

_SOURCE = "<sentences>"  # in messages, where the line is the number of the sentence
_TOKENS_AT_ONCE = 1 << 15
_MIN_TO_JOIN = 200
_BREAK = re.compile(r"[\t\n\r]")


def paths_or_sentences(text: Text) -> tuple[list[PathLike], Iterable[Sentence]]:
    """What `text` holds. The other of the two is empty."""
    if isinstance(text, str | os.PathLike):
        return [text], ()
    items: Iterator[Any] = iter(text)
    for first in items:
        if not isinstance(first, str | os.PathLike):
            return [], chain([first], items)
        paths = [first, *items]
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise UsageError("expected either paths or sentences, found both")
        return paths, ()
    return [], ()


def in_batches(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    batch: list[Sentence] = []
    n_tokens = 0
    for sentence in sentences:
        sentence = copied(sentence)
        batch.append(sentence)
        n_tokens += len(sentence)
        if n_tokens >= _TOKENS_AT_ONCE:
            yield batch
            batch, n_tokens = [], 0
    if batch:
        yield batch


def checked(sentence: Sentence) -> Sentence:
    """The sentence as a list. A string would pass for one, of letters."""
    if sentence.__class__ is list:
        return sentence
    if isinstance(sentence, str | bytes) or not isinstance(sentence, Iterable):
        fix = "; raw text goes to `tag_text` or `tokenise`" if isinstance(sentence, str) else ""
        raise UsageError(f"expected a sentence as a list of tokens, found {sentence!r:.60}{fix}")
    return list(sentence)


def copied(sentence: Sentence) -> Sentence:
    """The sentence as a list to keep. A generator may fill the same lists again for the next."""
    tokens: list[Any] = list(checked(sentence))
    if tokens and isinstance(tokens[0], list | np.ndarray):
        tokens = [row.copy() if isinstance(row, list | np.ndarray) else row for row in tokens]
    return tokens


def sentences_of(sentences: Sequence[Sentence], fields: Sequence[Field] = ()) -> Sentences:
    """A batch of the sentences that are not empty, with these columns of their tokens."""
    offsets = offsets_of(np.fromiter(filter(None, map(len, sentences)), np.int64))
    tokens: list[Any] = list(chain.from_iterable(sentences))
    if not fields and (words := _interned(tokens)) is not None:
        return Sentences(offsets, words)
    rows = [(token,) if isinstance(token, str) else token for token in tokens]
    places = [field.number - 1 if field.number > 0 else field.number for field in fields]
    # Columns counted from the end come after all those counted from the start.
    width = 1 + max([0, *places]) - min([0, *places])
    for i, row in enumerate(rows):
        # Without columns to read, a row is most likely a sentence in the wrong place.
        if not (_is_row(row, width) if fields else isinstance(tokens[i], str)):
            shape = f"a tuple of {width} strings, word first" if fields else "a string"
            raise DataError(f"expected each token as {shape}, found {tokens[i]!r:.60}")
    columns = {
        field.name: Column.of(row[place] for row in rows)
        for field, place in zip(fields, places, strict=True)
    }
    return Sentences(offsets, Column.of(row[0] for row in rows), columns)


def _interned(tokens: list[Any]) -> Column | None:
    """`Column.of` without a Python loop, for many valid strings that hold no NUL."""
    if len(tokens) < _MIN_TO_JOIN:
        return Column.of(tokens) if {str}.issuperset(map(type, tokens)) else None
    try:
        data = np.frombuffer("\0".join(tokens).encode(), np.uint8)
    except (TypeError, UnicodeError):
        return None
    gaps = np.flatnonzero(data == 0)
    if len(gaps) >= len(tokens):
        return None
    return intern(data, np.append(0, gaps + 1), np.append(gaps, len(data)))


def _is_row(row: Any, width: int) -> bool:
    return (
        isinstance(row, tuple | list | np.ndarray)
        and len(row) >= width
        and isinstance(row[0], str)
        and all(cell is None or isinstance(cell, str) for cell in row)
    )


class SentenceList:
    """Tagged sentences, which are read as a file of columns is. A label of None is missing."""

    name = _SOURCE

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self.sentences = list(map(copied, sentences))

    def read(self, request: Request) -> tuple[Sentences, I64]:
        """The sentences, and for each token the number of its sentence, from 1."""
        if request.format not in (None, "columns"):
            raise UsageError(f"the {request.format} format is for files, and these are sentences")
        for field in request.fields:
            if field.number in (0, 1):
                raise UsageError(f"tuples have no column {field.name}; give its number, from 2")
        batch = sentences_of(self.sentences, request.fields)
        lengths = np.array(list(map(len, self.sentences)), np.int64)
        numbers = np.repeat(np.arange(len(lengths)) + 1, lengths)
        if request.labels:
            _require_one_width(list(chain.from_iterable(self.sentences)), numbers)
        for field in request.labels:
            _require_writable(batch.columns[field.name], numbers)
        return batch, numbers


def _require_one_width(tokens: list[Token], numbers: I64) -> None:
    """A list of words beside a list of tags would pass for two tokens."""
    widths = np.fromiter(map(len, tokens), np.int64)
    if (differs := widths != widths[:1]).any():
        i = int(differs.argmax())
        raise DataError(
            f"expected each token as a tuple of {widths[0]} strings like the first, found "
            f"{tokens[i]!r:.60}; pair words with their tags, as `zip(words, tags)` does",
            _SOURCE,
            int(numbers[i]),
        )


def _require_writable(tags: Column, numbers: I64) -> None:
    """The model may later tag files, whose lines and columns such a tag would break."""
    for i, tag in enumerate(tags.types.tolist()):
        if not tag.strip() or _BREAK.search(tag):
            message = f"expected a tag without tabs or line ends, or None for none, found {tag!r}"
            raise DataError(message, _SOURCE, int(numbers[np.argmax(tags.ids == i)]))
