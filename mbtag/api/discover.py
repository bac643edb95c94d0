"""`mbtag.discover`."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mbtag.api.tagger import Tagger, load
from mbtag.base.dask import on_cluster
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.sentences import Labeller
from mbtag.corpus.in_memory import Text, in_batches, paths_or_sentences, sentences_of
from mbtag.corpus.lists.counts import WordCounts, count_list_among, read_counts
from mbtag.corpus.reading import read_batches
from mbtag.corpus.request import Request
from mbtag.discovery.cascade import built_on, procedure_of, takes
from mbtag.discovery.text import RawText
from mbtag.models import Model

# The command's options that the procedures know by other names.
_SETTINGS = {"classes": "n_classes", "senses": "most_senses"}


def discover(
    kind: str,
    text: Text = (),
    *,
    using: Tagger | PathLike | Sequence[Tagger | PathLike] = (),
    counts: PathLike | Mapping[str, float] | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> Tagger:
    """Find structure in raw text: a path, several paths, or sentences as lists of words.

    The kinds and the options are those of `mbtag discover`, as in `classes=45`.
    """
    procedure = procedure_of(kind)
    for name in [*settings, *["counts"] * (counts is not None)]:
        if not takes(kind, _SETTINGS.get(name, name)):
            raise UsageError(f"discovering {kind} has no option {name!r}")
    settings = {_SETTINGS.get(name, name): value for name, value in settings.items()}
    earlier = [discovered(model) for model in _several(using)]
    settings |= built_on(kind, earlier)
    paths, sentences = paths_or_sentences(text)
    if counts is None and format is None and takes(kind, "counts"):
        counts = count_list_among(paths, encoding)
        paths = paths if counts is None else []
    if counts is not None:
        listed = _word_counts(counts, encoding)
        if not paths and sentences == ():
            return Tagger(Model.of(procedure(listed, seed=seed, **settings)))
        settings["counts"] = listed
    request = Request(format, encoding)
    with on_cluster(scheduler):
        batches = (
            read_batches(paths, request) if paths else map(sentences_of, in_batches(sentences))
        )
        raw = RawText.read(batches, earlier)
        labeller = procedure(raw, seed=seed, **settings)
    return Tagger(Model.of(labeller, tokens=raw.whole.n_tokens, sentences=raw.whole.n_sentences))


def discovered(model: Tagger | PathLike) -> Labeller:
    """What a discovered model holds, for another to build on."""
    loaded = _loaded(model).model
    if loaded.is_supervised:
        raise UsageError(f"--using takes a model from `mbtag discover`, and {model} is not one")
    return loaded.labeller


def _word_counts(counts: PathLike | Mapping[str, float], encoding: str | None) -> WordCounts:
    if not isinstance(counts, Mapping):
        return read_counts(counts, encoding)
    for word, count in counts.items():
        if not isinstance(word, str) or not 0 <= count < math.inf:
            raise DataError(f"expected a word and a count from 0, found {word!r}: {count!r}")
    if not any(counts.values()):
        raise DataError("expected words with counts, found none")
    return WordCounts.of(counts.items())


def _loaded(model: Tagger | PathLike) -> Tagger:
    return model if isinstance(model, Tagger) else load(model)


def _several(items: Any) -> list[Any]:
    is_one = isinstance(items, str | os.PathLike) or not isinstance(items, Iterable)
    return [items] if is_one else list(items)
