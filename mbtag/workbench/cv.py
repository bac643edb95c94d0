"""Cross-validate a recipe, at several sizes of training data."""

from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from mbtag.api.evaluate import Trial
from mbtag.base.progress import progress
from mbtag.base.symbols import Column
from mbtag.metrics.crossvalidation import MEASURES, Split, split, summarize
from mbtag.metrics.scores import Prediction, score
from mbtag.tagging.recipes import Recipe
from mbtag.workbench.dataset import Dataset


class Validation(NamedTuple):
    report: dict[str, Any]
    trial: Trial  # each tagged sentence, with the answers of the model that had not seen it


def cross_validate(
    study: Dataset,
    recipe: Recipe,
    *,
    folds: int = 10,
    sizes: int = 5,
    shuffle: bool = False,
    seed: int = 0,
) -> Validation:
    """The curve has `sizes` points, each with twice the training data of the one before."""
    splits = split(study.corpus.sentences, study.gold, folds, seed if shuffle else None)
    sizes = min(sizes, min(len(one.train) for one in splits).bit_length())
    runs = [part for one in splits for part in one.halvings(sizes, seed)]
    predictions, rows = [], []
    for i, run in enumerate(progress(runs, "cross-validating")):
        prediction = study.predict(recipe, run)
        rows.append(_scores(study, run, prediction))
        if i % sizes == 0:
            predictions.append(prediction)
    curve = [_point(rows[halved::sizes]) for halved in reversed(range(sizes))]
    trial = _pooled(study, splits, predictions)
    report = {
        **summarize(rows[::sizes]),
        "folds": [{"fold": number, **row} for number, row in enumerate(rows[::sizes], 1)],
        "curve": curve,
        "signature": trial.report(f"{folds}-fold{'-shuffled' * shuffle}")["signature"],
    }
    return Validation(report, trial)


def _scores(study: Dataset, run: Split, prediction: Prediction) -> dict[str, Any]:
    test = study.take(run.test)
    scores = score(test.gold, prediction, test.offsets)
    row = {"training_tokens": int(np.diff(study.offsets)[run.train].sum())}
    return row | {name: scores[name] for name in ("tokens", *MEASURES) if name in scores}


def _point(rows: list[dict[str, Any]]) -> dict[str, Any]:
    size = round(fmean(row["training_tokens"] for row in rows))
    return {"training_tokens": size, **summarize(rows)}


def _pooled(study: Dataset, splits: list[Split], predictions: list[Prediction]) -> Trial:
    tested = np.concatenate([one.test for one in splits])
    order = np.argsort(study.corpus.sentences.tokens_of(tested))
    tags, known, confidence = zip(*predictions, strict=True)
    pooled = Prediction(
        Column.concatenate(tags).take(order),
        np.concatenate(known)[order],
        np.concatenate(confidence)[order],
    )
    return Trial(study.take(np.sort(tested)).corpus, study.field, pooled)
