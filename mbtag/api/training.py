"""From tagged files to a model."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from mbtag.api.evidence import Evidence
from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.symbols import MISSING, Column
from mbtag.corpus.conllu import UNIVERSAL_TAGS
from mbtag.corpus.reading import Corpus, read_tagged
from mbtag.corpus.request import Field, Request
from mbtag.evaluation.spans import are_chunk_tags
from mbtag.models import Model, Output
from mbtag.tagging.recipes import Recipe, load_recipe

MOST_TAGS = 65_535


def train(
    paths: Sequence[PathLike],
    *,
    recipe: str | Recipe = "forest",
    column: str | None = None,
    features: Sequence[str] = (),
    evidence: Evidence | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Model:
    """Learn a tagger from tagged files. The options are those of `mbtag train`."""
    recipe = load_recipe(recipe) if isinstance(recipe, str) else recipe
    if len(set(features)) < len(features):
        raise UsageError("--features names a column twice")
    request = Request(format, encoding, (Field.named(column),), tuple(map(Field.named, features)))
    return fit(read_tagged(paths, request), request, recipe, evidence or Evidence())


def choose_recipe(name: str | None, **pattern_settings: Any) -> Recipe:
    """A recipe by name or file, with any settings of the pattern family that are not None."""
    if all(value is None for value in pattern_settings.values()):
        return load_recipe(name or "forest")
    from mbtag.tagging.pattern.recipe import customize

    recipe: Any = load_recipe(name or "igtree")
    return customize(recipe, **pattern_settings)


def fit(corpus: Corpus, request: Request, recipe: Recipe, evidence: Evidence) -> Model:
    """Learn from a corpus that was read with `request`."""
    (label,) = request.labels
    tags = corpus.sentences.columns[label.name]
    if tags.types.size > MOST_TAGS:
        raise DataError(
            f"a tag set may hold {MOST_TAGS:,} tags, found {tags.types.size:,}; "
            "the column is probably wrong, so name the right one with --column",
            corpus.sources[0],
        )
    sentences = corpus.inputs(request)
    word_lists = evidence.word_lists(sentences, tags, request.encoding)
    tagger = recipe.train(sentences, tags, list(sentences.columns), word_lists)
    features: list[Field] = []
    for i, field in enumerate(request.features):
        features.append(_placed(field, i - len(request.features), corpus, features))
    label = _placed(label, -1, corpus, features)
    if corpus.format == "conllu" and label.name == "tag":
        label = label._replace(name=label.conllu)
    training = {
        "sentences": sentences.n_sentences,
        "tokens": sentences.n_tokens,
        "missing_tags": int(np.count_nonzero(tags.ids == MISSING)),
        "tags": tags.types.size,
    }
    return Model((Output(label, tagger),), tuple(features), corpus.format, training)


def _placed(field: Field, from_end: int, corpus: Corpus, others: Collection[Field]) -> Field:
    """The field with a place in the kind of format that the model was not trained on, too."""
    if corpus.format == "conllu":
        return field._replace(number=from_end)
    place = _conllu_place(corpus.sentences.columns[field.name])
    taken = any(other.conllu == place for other in others)
    return field._replace(conllu=f"Tag{len(others) + 1}" if taken else place)


def _conllu_place(values: Column) -> str:
    """It follows from the values alone, so that the models of a cascade agree on it."""
    if UNIVERSAL_TAGS.issuperset(values.types.tolist()):
        return "upos"
    return "Chunk" if are_chunk_tags(values) else "xpos"
