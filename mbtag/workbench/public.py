"""`mbtag.explain`, `audit`, `cv` and `compare`. Each returns what its command prints as JSON."""

import math
import os
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from mbtag.api.arguments import Columns, as_corpus_input, as_list, column_names, explaining_options
from mbtag.api.tagger import Tagger, load
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.progress import notify
from mbtag.corpus.in_memory import Sentence, Text
from mbtag.corpus.reading import CorpusInput
from mbtag.metrics.significance import RESAMPLES
from mbtag.workbench import audit as auditing
from mbtag.workbench import compare as comparing
from mbtag.workbench import cv as validating
from mbtag.workbench import explain as explaining

Paths = PathLike | Sequence[PathLike]

_MAX_SEED = 2**32 - 1


@explaining_options
def explain(
    tagger: Tagger | PathLike,
    sentence: str | Sentence | None = None,
    *,
    word: str | None = None,
    position: int | None = None,
    at: tuple[PathLike, int] | None = None,
    versus: str | None = None,
    corpus: Text | None = None,
    column: str | None = None,
    features: Columns = None,
    draw: PathLike | None = None,
    **reading: Any,
) -> list[dict[str, Any]]:
    """Why a word gets its tag: a report on each token that is meant, by default the least sure.

    `sentence` is a string, or a list of tokens as `Tagger.tag` takes it. In its place, `at` may
    give a file and a line.
    """
    model = (tagger if isinstance(tagger, Tagger) else load(tagger)).model
    names = column_names(features)
    paths: CorpusInput = ()
    if at is not None and sentence is None:
        paths = [at[0]]
    elif at is not None or sentence is None:
        raise UsageError("give either a sentence or at=(file, line)")
    elif not isinstance(sentence, str):
        paths = as_corpus_input([sentence])
        names = names or [str(2 + i) for i in range(len(model.features))]
    elif model.features:
        raise UsageError("this model reads further columns; give each token as a tuple")
    found = explaining.explain(
        model,
        sentence if isinstance(sentence, str) else None,
        paths,
        line=at[1] if at else None,
        word=word,
        position=position,
        versus=versus,
        corpus=() if corpus is None else as_corpus_input(corpus),
        column=column,
        features=names,
        draw=None if draw is None else os.fspath(draw),
        **reading,
    )
    for note in found.notes:
        notify(note)
    return found.reports


@explaining_options
def audit(
    corpus: Text,
    *,
    top: int | None = 50,
    recipe: PathLike | None = None,
    column: Columns = None,
    features: Columns = None,
    lexicon: Paths | None = None,
    clusters: Paths = (),
    **reading: Any,
) -> list[dict[str, Any]]:
    """The `top` likeliest annotation errors in a corpus. With None, all disagreements."""
    if top is not None:
        _check_count("top", top, 0)
    findings = auditing.audit(
        as_corpus_input(corpus),
        None if recipe is None else os.fspath(recipe),
        lexicon=as_list(lexicon or ()),
        clusters=as_list(clusters),
        column=column,
        features=features,
        **reading,
    )
    return findings.rows(top)


@explaining_options
def cv(
    corpus: Text,
    *,
    folds: int = 10,
    sizes: int = 5,
    shuffle: bool = False,
    seed: int = 0,
    recipe: PathLike | None = None,
    column: Columns = None,
    features: Columns = None,
    lexicon: Paths | None = None,
    clusters: Paths = (),
    **reading: Any,
) -> dict[str, Any]:
    """Cross-validate a recipe, with `sizes` points on its learning curve."""
    _check_count("folds", folds, 2)
    _check_count("sizes", sizes, 1)
    _check_count("seed", seed, 0, _MAX_SEED)
    return validating.cv(
        as_corpus_input(corpus),
        None if recipe is None else os.fspath(recipe),
        folds=folds,
        sizes=sizes,
        shuffle=shuffle,
        seed=seed,
        lexicon=as_list(lexicon or ()),
        clusters=as_list(clusters),
        column=column,
        features=features,
        **reading,
    )


@explaining_options
def compare(
    systems: Sequence[Tagger | PathLike],
    gold: Text,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    column: Columns = None,
    tagged_column: str | int | None = None,
    features: Columns = None,
    **reading: Any,
) -> dict[str, Any]:
    """Test each system against the first. A system is a tagger, a model file or a tagged file."""
    if len(systems := as_list(systems)) < 2:
        raise UsageError("give a list of two taggers or tagged files, or more")
    _check_count("resamples", resamples, 100, 1_000_000)
    _check_count("seed", seed, 0, _MAX_SEED)
    return comparing.compare(
        systems,
        as_corpus_input(gold),
        resamples=resamples,
        seed=seed,
        tagged_column=None if tagged_column is None else str(tagged_column),
        column=",".join(column_names(column)) or None,
        features=column_names(features),
        **reading,
    )


def _check_count(name: str, value: int, low: int, high: float = math.inf) -> None:
    if not isinstance(value, Integral) or not low <= value <= high:
        limits = f"from {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise UsageError(f"expected a whole number {limits} for {name}, found {value!r}")
