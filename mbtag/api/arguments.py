"""The forms in which Python callers may give an argument, and the commands give an option."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from mbtag.base.errors import MbtagError
from mbtag.corpus.in_memory import SentenceList, Text, paths_or_sentences
from mbtag.corpus.reading import CorpusInput
from mbtag.corpus.request import READER_OPTIONS

P = ParamSpec("P")
R = TypeVar("R")

Columns = str | int | Sequence[str | int] | None


def as_list(items: Any) -> list[Any]:
    """One path or name, or several."""
    is_one = isinstance(items, str | os.PathLike) or not isinstance(items, Iterable)
    return [items] if is_one else list(items)


def column_names(columns: Columns) -> list[str]:
    """Such as `"upos,lemma"`, `3` or `[2, 3]`."""
    if columns is None or columns == "":
        return []
    return [name.strip() for item in as_list(columns) for name in str(item).split(",")]


def as_corpus_input(text: Text) -> CorpusInput:
    """What the readers take, for files or for sentences in memory."""
    paths, sentences = paths_or_sentences(text)
    return paths or SentenceList(sentences)


def explaining_options(function: Callable[P, R]) -> Callable[P, R]:
    """Messages name options as commands have them. A note, which only Python shows, translates."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except MbtagError as error:
            for option in dict.fromkeys(re.findall(r"--([a-z][a-z-]*)", str(error))):
                name = option.replace("-", "_")
                if name in (function.__kwdefaults__ or ()) or name in READER_OPTIONS:
                    error.add_note(f"In Python, --{option} is the argument `{name}`.")
            raise

    return call
