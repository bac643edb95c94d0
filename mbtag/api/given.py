"""The `keep` argument of a Python program, as the columns that a model expects."""

from collections.abc import Mapping, Sequence

from mbtag.base.errors import DataError
from mbtag.base.given import given_name
from mbtag.base.sentences import Sentences
from mbtag.base.symbols import Column
from mbtag.corpus.keeping import without_blanks

Given = Sequence[str | None]  # for the tokens of a sentence; None, "" and "_" are blanks


def check_given(keep: Mapping[str, Sequence[Given]], sentences: Sequence[Sequence[object]]) -> None:
    for name, rows in keep.items():
        if len(rows) != len(sentences):
            raise DataError(f"keep has {len(rows)} rows of {name} for {len(sentences)} sentences")
        for number, (row, sentence) in enumerate(zip(rows, sentences, strict=True), 1):
            is_valid = not isinstance(row, str) and len(row) == len(sentence)
            if not is_valid or not all(value is None or isinstance(value, str) for value in row):
                raise DataError(
                    f"sentence {number}: expected a string or None in keep for each of its "
                    f"{len(sentence)} tokens, found {row!r:.60}"
                )


def with_given(sentences: Sentences, keep: Mapping[str, Sequence[Given]], rows: slice) -> Sentences:
    """`rows` are those of `keep` that go with these sentences."""
    for name, given in keep.items():
        values = Column.of(value for row in given[rows] for value in row)
        sentences = sentences.with_column(given_name(name), without_blanks(values))
    return sentences
