"""Read the lexicons of `tag --lexicon`, and find the columns of a model that they speak of."""

import os
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mbtag.api.word_lists import read_lexicons
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike, name_of
from mbtag.base.symbols import Column, Index, Symbols
from mbtag.corpus.lists.word_lists import Entries
from mbtag.models import Model
from mbtag.tagging.protocol import SupervisedTagger
from mbtag.tasks.binding import BindingLexicon, Sum

Versions = tuple[tuple[str, int, int], ...]  # each file with its size and its time of change


def read_binding(
    model: Model, paths: Sequence[PathLike], encoding: str | None = None
) -> BindingLexicon:
    """The tags bind the column that has most of them. Those of a feature only pick the lemma."""
    first = model.outputs[0].tagger
    if not isinstance(first, SupervisedTagger) or model.format == "letters":
        raise UsageError("--lexicon needs a model that tags words, from `mbtag train`")
    tag_sets = {
        output.field.name: output.tag_set
        for output in model.outputs
        if output.task.has_tag_set and output.tag_set is not None
    } or model.tag_sets
    sums = {
        field.name: Sum(field.conllu, tag_sets[field.name])
        for field in model.fields
        if "+" in field.conllu and field.name in tag_sets
    }
    tag_sets = tag_sets | {name: one.with_first_parts() for name, one in sums.items()}
    known = frozenset(tag for tags in tag_sets.values() for tag in tags.tolist())
    entries = _entries(versions_of(paths), known, encoding)
    counts = {name: _count_among(entries.tags, tags) for name, tags in tag_sets.items()}
    tag_column = max(counts, key=counts.__getitem__) if any(counts.values()) else None
    lemma_column = next((field.name for field in model.fields if field.conllu == "lemma"), None)
    if known and tag_column is None and entries.tags.types.size:
        raise DataError(
            f"none of the lexicon's tags, such as {entries.tags.types.at(0)!r}, is among the "
            f"model's, such as {min(known)!r}; list those, or train with the lexicon's tag set",
            name_of(*paths),
        )
    binds_tags = tag_column in [field.name for field in model.fields]
    if not binds_tags and not (lemma_column and entries.lemmas.types.size):
        found, wanted = ("tags", "lemmas") if lemma_column else ("lemmas", "tags")
        message = f"the lexicon lists only {found}, and the model gives only {wanted}; add those"
        raise DataError(message, name_of(*paths))
    knows = model.labeller.knows  # type: ignore[attr-defined]
    return BindingLexicon(entries, tag_column, lemma_column, knows, sums.get(tag_column or ""))


def versions_of(paths: Sequence[PathLike]) -> Versions:
    states = ((os.fspath(path), os.stat(path)) for path in paths)  # noqa: PTH116
    return tuple((path, state.st_size, state.st_mtime_ns) for path, state in states)


@lru_cache(maxsize=1)
def _entries(versions: Versions, known_tags: frozenset[str], encoding: str | None) -> Entries:
    """Cached, since a folder is tagged file by file."""
    return read_lexicons([path for path, *_ in versions], known_tags, encoding)


def _count_among(listed: Column, tags: Symbols) -> int:
    return int(np.sum(listed.frequencies()[Index.of(tags).find(listed.types) >= 0]))
