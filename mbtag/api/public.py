"""`mbtag.train` and `mbtag.evaluate`, for files and for lists of sentences."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from mbtag.api.tagger import Tagger, load
from mbtag.base.files import PathLike
from mbtag.corpus.in_memory import Listed, Text, paths_or_sentences

Columns = str | int | Sequence[str | int] | None


def train(
    corpus: Text,
    *,
    recipe: PathLike | None = None,
    column: Columns = None,
    features: Columns = None,
    lexicon: PathLike | Sequence[PathLike] | None = None,
    raw: PathLike | Sequence[PathLike] = (),
    clusters: PathLike | Sequence[PathLike] = (),
    tokeniser: bool = True,
    seed: int = 0,
    format: str | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> Tagger:
    """Learn a tagger. The options are those of `mbtag train`, with `_` for `-`.

    `corpus` is a path, several paths, or sentences. A token of a sentence is a tuple such as
    (word, tag), whose items `column` and `features` count from 1.
    """
    from mbtag.api import train as training
    from mbtag.api.word_lists import Resources

    name = None if recipe is None else os.fspath(recipe)
    settings = {key: value for key, value in settings.items() if value is not None}
    model = training.train(
        _source(corpus),
        recipe=training.choose_recipe(name, settings),
        settings=settings,
        column=",".join(_names(column)) or None,
        features=_names(features),
        evidence=Resources(_several(lexicon or ()), _several(clusters), _several(raw), seed),
        tokeniser=tokeniser,
        format=format,
        encoding=encoding,
    )
    return Tagger(model)


def evaluate(
    tagger: Tagger | PathLike,
    gold: Text,
    *,
    column: Columns = None,
    features: Columns = None,
    format: str | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Score a tagger on files or on tagged sentences. The result is that of `mbtag eval --json`."""
    from mbtag.api import evaluate as scoring

    tagger = _loaded(tagger)
    trial = scoring.try_model(
        tagger.model,
        _source(gold),
        column=",".join(_names(column)) or None,
        features=_names(features),
        format=format,
        encoding=encoding,
    )
    return trial.report(tagger.checksum)


def _source(text: Text) -> Sequence[PathLike]:
    paths, sentences = paths_or_sentences(text)
    return paths or Listed.of(sentences)


def _loaded(model: Tagger | PathLike) -> Tagger:
    return model if isinstance(model, Tagger) else load(model)


def _several(items: Any) -> list[Any]:
    is_one = isinstance(items, str | os.PathLike) or not isinstance(items, Iterable)
    return [items] if is_one else list(items)


def _names(columns: Columns) -> list[str]:
    items = [] if columns is None else _several(columns)
    return [name.strip() for item in items for name in str(item).split(",")]
