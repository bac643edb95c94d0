"""What a caller wants from a file: which columns, and what it knows of the format."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from mbtag.base.errors import UsageError, require
from mbtag.base.files import PathLike
from mbtag.corpus.spacing import Tokeniser

CONLLU_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")

_CONTENT = "|".join(CONLLU_FIELDS[2:-1])
_CONLLU_PLACE = re.compile(rf"(?:{_CONTENT})(?:\+(?:{_CONTENT}))*|misc|[A-Z][A-Za-z0-9_]*")


class Field(NamedTuple):
    """A column of annotation, and where each kind of format keeps it."""

    name: str  # its key in `Sentences.columns`
    number: int  # among numbered columns: from 1, or from the end if negative; 0 if not known
    conllu: str  # fields joined by "+", or a capitalised key in MISC; "" if not known
    heading: str = ""  # its name in a header, a JSON key or an XML attribute; "" if not known

    @staticmethod
    def named(name: str | None) -> "Field":
        """The column that `--column NAME` means. None is the default: UPOS, or the last."""
        if name is None:
            return Field("tag", -1, "upos")
        if name.isascii() and name.isdecimal() and len(name) < 9:
            number = int(name)
            if number < 1:
                raise UsageError(f"there is no column {name}: columns are counted from 1")
            return Field(name, number, CONLLU_FIELDS[number - 1] if 2 < number <= 10 else "")
        if _CONLLU_PLACE.fullmatch(name.lower()):
            return Field(name.lower(), 0, name.lower(), heading=name)
        key = name.removeprefix("misc:")
        if key != name and _CONLLU_PLACE.fullmatch(key[:1].upper() + key[1:]):
            return Field(name, 0, key[:1].upper() + key[1:], heading=key)
        if not name.strip() or not name.isprintable():
            raise UsageError(f"expected the name or the number of a column, found {name!r}")
        return Field(name, 0, "", heading=name)

    def check(self) -> None:
        require(_CONLLU_PLACE.fullmatch(self.conllu or "upos"), "column")


class ReaderOptions(NamedTuple):
    """What the user says of the layout of the files, beside their format and encoding.

    A new option is a field here and a line in `input_options` of `cli/shared/options.py`.
    Every command and Python function that reads a corpus then takes it.
    """

    word_column: str | int | None = None  # a name, or a number from 1
    sentence_column: str | int | None = None  # where its value changes, a sentence begins
    tag_separator: str | None = None  # between a word and its tag in `text`; None: a slash
    sentence_per_line: bool = False  # of raw text
    offsets: bool = False  # for raw text, say where each token was
    abbreviations: PathLike | None = None  # a list of them, for raw text
    # Names of XML elements, with commas between them or as a list.
    skip_elements: str | Sequence[str] | None = None  # their text is not read
    tag_elements: str | Sequence[str] | None = None  # theirs is, though it is skipped by default
    break_elements: str | Sequence[str] | None = None  # no sentence crosses their tags

    @property
    def raw_text_flag(self) -> str | None:
        """An option that was given, and that only raw text can obey."""
        if self.offsets:
            return "--offsets"
        return "--sentence-per-line" if self.sentence_per_line else None


READER_OPTIONS = ("format", "encoding", *ReaderOptions._fields)


def pop_reader_options(keywords: dict[str, Any]) -> dict[str, Any]:
    """Take those of `READER_OPTIONS` out of a function's keywords."""
    return {name: keywords.pop(name) for name in READER_OPTIONS if name in keywords}


class Request(NamedTuple):
    """How to read some files. The default reads their words alone."""

    format: str | None = None  # None: decide for each file, by name and content
    encoding: str | None = None  # None: UTF-8
    labels: tuple[Field, ...] = ()  # columns to learn or score, in which a value may be MISSING
    features: tuple[Field, ...] = ()  # further columns, in which none is
    known_tags: Collection[str] = ()  # they help to tell tagged input from untagged
    batch_size: int = 1 << 20  # bytes on all threads at once; it never changes a result
    spacing: bool = False  # where the format shows it, also read the columns of `spacing.py`
    tokeniser: Callable[[], Tokeniser | None] | None = None  # loads a model's own, for raw text
    extras: tuple[Field, ...] = ()  # further labels of a corpus, read only if all of it is CoNLL-U
    options: ReaderOptions = ReaderOptions()
    answers: Collection[str] = ()  # the labels, by name, that a tagger added beside the gold ones
    kept: tuple[Field, ...] = ()  # a model's columns, whose filled cells stay; see `base/given.py`

    @staticmethod
    def of(format: str | None = None, encoding: str | None = None, **options: Any) -> "Request":
        """For the words alone, from the keywords that `READER_OPTIONS` names."""
        return Request(format, encoding, options=ReaderOptions(**options))

    @property
    def fields(self) -> tuple[Field, ...]:
        return self.labels + self.features
