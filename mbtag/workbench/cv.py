"""Cross-validate a recipe, at several sizes of training data."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from mbtag.base.progress import progress
from mbtag.base.symbols import Column
from mbtag.corpus.reading import CorpusInput, input_files
from mbtag.metrics.crossvalidation import MEASURES, Split, split, summarize, summary_rows
from mbtag.metrics.scores import Prediction, score
from mbtag.tagging.recipes import Recipe
from mbtag.tasks.recipes import choose_recipe
from mbtag.tasks.scoring import Evaluation
from mbtag.workbench.charts import learning_curve
from mbtag.workbench.dataset import Dataset
from mbtag.workbench.drawing import Canvas
from mbtag.workbench.outputs import check_outputs, write_file

_BAR = 30  # characters for the largest error rate


class Validation(NamedTuple):
    report: dict[str, Any]
    evaluation: (
        Evaluation  # each tagged sentence, with the answers of the model that had not seen it
    )


def cv(
    corpus: CorpusInput,
    recipe: str | None,
    *,
    folds: int,
    sizes: int,
    shuffle: bool,
    seed: int,
    page: str | None = None,
    draw: str | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """What `mbtag cv` does. `reading` has the keywords of `Dataset.read`."""
    check_outputs({"report": page, "drawing": draw}, input_files(corpus), recipe, reading)
    chosen = choose_recipe(recipe)
    canvas = Canvas(draw) if draw else None
    dataset = Dataset.read(corpus, joint=True, **reading)
    validation = cross_validate(
        dataset, chosen, folds=folds, sizes=sizes, shuffle=shuffle, seed=seed
    )
    if page:
        from mbtag.workbench.pages import validation_page

        write_file(page, validation_page(validation, input_files(corpus)))
    if canvas:
        write_file(canvas.path, canvas.chart(learning_curve(validation.report["curve"])))
    return validation.report


def cross_validate(
    dataset: Dataset,
    recipe: Recipe,
    *,
    folds: int = 10,
    sizes: int = 5,
    shuffle: bool = False,
    seed: int = 0,
) -> Validation:
    """The curve has `sizes` points, each with twice the training data of the one before."""
    splits = split(dataset.corpus.sentences, dataset.gold, folds, seed if shuffle else None)
    sizes = min(sizes, min(len(one.train) for one in splits).bit_length())
    runs = [part for one in splits for part in one.halvings(sizes, seed)]
    predictions, rows = [], []
    for i, run in enumerate(progress(runs, "cross-validating")):
        prediction = dataset.predict_all(recipe, run)
        rows.append(_scores(dataset, run, prediction))
        if i % sizes == 0:
            predictions.append(prediction)
    curve = [_point(rows[halved::sizes]) for halved in reversed(range(sizes))]
    evaluation = _pooled(dataset, splits, predictions)
    method = f"{folds}-fold-shuffled" if shuffle else f"{folds}-fold"
    report = {
        **summarize(rows[::sizes]),
        "folds": [{"fold": number, **row} for number, row in enumerate(rows[::sizes], 1)],
        "curve": curve,
        "signature": evaluation.report(method)["signature"],
    }
    return Validation(report, evaluation)


def _scores(dataset: Dataset, run: Split, predictions: list[Prediction]) -> dict[str, Any]:
    test = dataset.take(run.test)
    if len(predictions) > 1:
        scores = test.evaluation(predictions).report()
    else:
        scores = score(test.gold, predictions[0], test.offsets)
    row = {"training_tokens": int(np.diff(dataset.offsets)[run.train].sum())}
    return row | {name: scores[name] for name in ("tokens", *MEASURES) if name in scores}


def _point(rows: list[dict[str, Any]]) -> dict[str, Any]:
    size = round(fmean(row["training_tokens"] for row in rows))
    return {"training_tokens": size, **summarize(rows)}


def _pooled(dataset: Dataset, splits: list[Split], by_fold: list[list[Prediction]]) -> Evaluation:
    tested = np.concatenate([one.test for one in splits])
    order = np.argsort(dataset.corpus.sentences.tokens_of(tested))

    def pooled(parts: Sequence[Prediction]) -> Prediction:
        tags, *facts = zip(*parts, strict=True)
        known, confidence = (
            None if own[0] is None else np.concatenate(own)[order] for own in facts
        )
        return Prediction(Column.concatenate(tags).take(order), known, confidence)

    return dataset.take(np.sort(tested)).evaluation(list(map(pooled, zip(*by_fold, strict=True))))


def as_tables(report: dict[str, Any]) -> dict[str, Any]:
    """The report for people, with the errors of the learning curve as bars."""
    main = next(name for name in ("las", "span_f1", "accuracy") if name in report["curve"][0])
    worst = max(1 - point[main]["mean"] for point in report["curve"]) or 1
    curve = [
        {
            "training_tokens": point["training_tokens"],
            main: point[main]["mean"],
            "sd": point[main]["sd"],
            "errors": "#" * round(_BAR * (1 - point[main]["mean"]) / worst),
        }
        for point in report["curve"]
    ]
    tables = {"signature": report["signature"], "folds": report["folds"]}
    tables["over_the_folds"] = summary_rows(report)
    return tables | ({"learning_curve": curve} if len(curve) > 1 else {})
