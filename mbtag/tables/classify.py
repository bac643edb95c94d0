"""Train, apply and score classifiers on tables: all that `mbtag classify` calls."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np

from mbtag.base.arrays import F64, U8, offsets_of, ranges
from mbtag.base.cells import formatted, join_columns, join_ranges
from mbtag.base.errors import DataError, ModelError, UsageError
from mbtag.base.files import PathLike
from mbtag.base.overwriting import is_timbl_case_base
from mbtag.base.progress import notify
from mbtag.base.symbols import Column
from mbtag.memory.neighbours.answers import Neighbours, Votes
from mbtag.memory.neighbours.learner import LEARNER_HELP, Learner, Metric, MetricRange
from mbtag.metrics.tags import Aligned, confusions, scores_by_label, share
from mbtag.tables.numbers import looks_numeric, with_numbers
from mbtag.tables.scanner import first_empty
from mbtag.tables.spreadsheets import SEPARATORS, Dialect, Sheet

if TYPE_CHECKING:  # `mbtag --help` imports this module, and starts sooner without the learners
    from mbtag.tables.model import TableModel

__all__ = [
    "LEARNER_HELP",
    "SEPARATORS",
    "Dialect",
    "LabelledRows",
    "Learner",
    "Roles",
    "classify_table",
    "load_classifier",
    "score_table",
    "summary_of",
]

_MIN_IDS = 20  # rows; in fewer, a real feature may well count up


class Roles(NamedTuple):
    """What the columns of a training table are for, by name or by number from 1."""

    column: str | None = None  # the class; by default the last
    features: Sequence[str] = ()  # by default all others
    ignore: Sequence[str] = ()
    numeric: Sequence[str] = ()  # beside those that look it
    symbolic: Sequence[str] = ()
    metrics: Sequence[str] = ()  # COLUMN=METRIC
    exemplar_weights: str | None = None


class LabelledRows(NamedTuple):
    """The rows of a table that have a class, and the learner with each feature's metric."""

    learner: Learner
    features: list[Column]
    classes: Column
    exemplar_weights: F64 | None
    naming: dict[str, Any]  # fields of the `TableModel`

    @staticmethod
    def read(path: PathLike, learner: Learner, roles: Roles, dialect: Dialect) -> "LabelledRows":
        sheet = Sheet.read(path, dialect)
        target, features = _assign(sheet, roles)
        sheet = _with_class(sheet, target)
        learner = _with_metrics(learner, sheet, features, roles)
        columns, _ = _feature_columns(sheet, features, learner.metrics(len(features)))
        weights = None
        if roles.exemplar_weights:
            learner = replace(learner, exemplars="given")
            weights = _exemplar_weights(sheet, sheet.named(roles.exemplar_weights))
        naming = {
            "features": tuple(sheet.names[sheet.find(sheet.names[i])] for i in features),
            "column": sheet.names[target],
            "n_columns": len(sheet.names) if sheet.header_end is None else 0,
        }
        classes = sheet.table.columns[target].normalized()
        return LabelledRows(
            learner=learner,
            features=columns,
            classes=classes,
            exemplar_weights=weights,
            naming=naming,
        )

    def train(self) -> "TableModel":
        from mbtag.tables.model import TableModel

        model = TableModel.train(
            self.learner, self.features, self.classes, exemplar_weights=self.exemplar_weights
        )
        return replace(model, **self.naming)

    def leave_one_out(self) -> dict[str, Any]:
        model = self.train()
        predicted = Column(model.leave_one_out(self.features, self.classes).classes, model.classes)
        return _scores(self.learner, self.classes, predicted)

    def cross_validate(self, n_folds: int, seed: int = 0) -> dict[str, Any]:
        """Rows are shuffled, and each class is spread evenly over the folds."""
        from mbtag.memory.neighbours.training import train
        from mbtag.metrics.crossvalidation import stratified_split

        labels, names = self.classes
        if n_folds > len(labels):
            raise UsageError(f"cannot make {n_folds} folds of {len(labels)} rows; lower --folds")
        cases, spellings = zip(*(column.normalized() for column in self.features), strict=True)
        predicted, accuracies = np.empty_like(labels), []
        for kept, held in stratified_split(labels, n_folds, seed):
            weights = None if self.exemplar_weights is None else self.exemplar_weights[kept]
            known, new = [values[kept] for values in cases], [values[held] for values in cases]
            classifier = train(
                self.learner, known, labels[kept], names.size, spellings, exemplar_weights=weights
            )
            predicted[held] = classifier.classify(new, spellings).classes
            accuracies.append(float(np.mean(predicted[held] == labels[held])))
        facts = {"fold_accuracies": accuracies, "deviation": float(np.std(accuracies, ddof=1))}
        return _scores(self.learner, self.classes, Column(predicted, names), **facts)


def summary_of(model: "TableModel") -> str:
    """What was learned, in one line."""
    classifier = model.classifier
    summary = (
        f"{classifier.n_classes:,} classes of {model.column!r} from "
        f"{classifier.class_counts.sum():,} rows and {classifier.n_features:,} features"
    )
    pairs = zip(model.features, classifier.metrics, strict=True)
    numeric = ", ".join(name for name, metric in pairs if metric == "numeric")
    return f"{summary} (numeric: {numeric[:200]})" if numeric else summary


def load_classifier(path: PathLike) -> "TableModel":
    from mbtag.models import load_stored
    from mbtag.tables.model import TableModel

    if is_timbl_case_base(path):
        message = "this tree is in TiMBL's own format; make it again with `mbtag timbl -I`"
        raise ModelError(message, str(path))
    stored = load_stored(path)
    if not isinstance(stored, TableModel):
        message = "this is a tagger, not a classifier for tables; apply it with `mbtag tag`"
        raise ModelError(message, str(path))
    return stored


def score_table(model: "TableModel", path: PathLike, dialect: Dialect) -> dict[str, Any]:
    sheet = _sheet_for(model, path, dialect)
    places = _places(model, sheet, with_class=True)
    sheet = _with_class(sheet, places[-1])
    columns, _ = _feature_columns(sheet, places[:-1], model.classifier.metrics)
    predicted = Column(model.classify(columns).classes, model.classes)
    return _scores(model.classifier.learner, sheet.table.columns[places[-1]], predicted)


def classify_table(
    model: "TableModel",
    path: PathLike,
    dialect: Dialect,
    confidence: bool = False,
    distribution: bool = False,
    distance: bool = False,
    neighbours: int = 0,
    verbatim: bool = False,
) -> U8:
    """The file, with the column `predicted` and those that are asked for."""
    if neighbours and model.classifier.learner.algorithm == "igtree":
        raise UsageError("an igtree keeps no neighbours; train with --learner ib1")
    sheet = _sheet_for(model, path, dialect)
    places = _places(model, sheet, with_class=False)
    columns, decimal = _feature_columns(sheet, places, model.classifier.metrics)
    answers = model.classify(columns, confidence or distribution, neighbours > 0)

    def number(value: float) -> str:
        return f"{value:.6g}".replace(".", decimal)

    additions = {"predicted": Column(answers.classes, model.classes)}
    shares = answers.votes and answers.votes.normalized()
    if shares and confidence:
        additions["confidence"] = formatted(shares.of_class(answers.classes), number)
    if shares and distribution:
        additions["distribution"] = _distribution_cells(model, shares)
    if distance:
        additions["distance"] = formatted(answers.distances, number)
    if answers.neighbours:
        additions["neighbours"] = _neighbour_cells(model, answers.neighbours, neighbours)
    return sheet.with_columns(additions, verbatim)


def _assign(sheet: Sheet, roles: Roles) -> tuple[int, list[int]]:
    """The class column and the feature columns."""
    if not len(sheet.table.ends):
        raise DataError("found a header, but no rows to learn from", sheet.source)
    unused = {*map(sheet.named, [*roles.ignore, *filter(None, [roles.exemplar_weights])])}
    # An empty last column is still the class, if it has a name, and so leads to an error.
    named = [i for i, name in enumerate(sheet.names) if name and sheet.header_end is not None]
    candidates = [i for i in named or sheet.filled() if i not in unused] or [0]
    target = sheet.named(roles.column) if roles.column else candidates[-1]
    chosen = list(dict.fromkeys(map(sheet.named, roles.features)))
    if target in chosen:
        raise UsageError(f"{sheet.names[target]!r} is the class; name another with --column")
    features = [i for i in chosen or sheet.filled() if i != target and i not in unused]
    if not features:
        raise DataError("found no column to learn from; is --separator right?", sheet.source)
    if not chosen:
        wanted = (*roles.numeric, *roles.symbolic, *(m.rpartition("=")[0] for m in roles.metrics))
        _refuse_row_ids(sheet, features, {*map(sheet.named, filter(None, wanted))})
    return target, features


def _refuse_row_ids(sheet: Sheet, features: list[int], wanted: set[int]) -> None:
    """In a table that is sorted by class they would seem the best feature, and fail on new rows."""
    ids = [i for i in features if i not in wanted and _are_row_ids(sheet, i)]
    if 0 < len(ids) < len(features):
        numbers = ",".join(str(i + 1) for i in ids)
        raise UsageError(
            f"the column {sheet.names[ids[0]]!r} of {sheet.source} seems to hold row ids; leave it "
            f"out with --ignore {numbers}, or name it in --features, --numeric or --symbolic"
        )


def _are_row_ids(sheet: Sheet, place: int) -> bool:
    ids, types = sheet.table.columns[place]
    if types.size < max(len(ids), _MIN_IDS):
        return False
    if re.search(r"(?i:(\b|_)id)$|[a-z]I[Dd]$", sheet.names[place]):
        return True
    cells = types.take(ids[:1000]).tolist()
    is_whole = all(re.fullmatch("[0-9]{1,18}", cell) for cell in cells)
    return is_whole and bool((np.diff(list(map(int, cells))) == 1).all())


def _with_class(sheet: Sheet, target: int) -> Sheet:
    """The rows that have a class."""
    classes = sheet.table.columns[target]
    if not len(classes.types.data):
        raise DataError(f"the class column, {sheet.names[target]!r}, is empty", sheet.source)
    if empty := first_empty([classes]):
        lacking = classes.ids == empty[1]
        message = f"left out {lacking.sum():,} row(s) with no class, of which this is the first"
        notify(str(sheet.table.refuse(classes, empty[1], message)))
        return sheet.take(~lacking)
    return sheet


def _with_metrics(learner: Learner, sheet: Sheet, features: list[int], roles: Roles) -> Learner:
    chosen: dict[int, Any] = {}
    if learner.algorithm != "igtree":
        symbolic = {*map(sheet.named, roles.symbolic)}
        for i, metric in zip(features, learner.metrics(len(features)), strict=True):
            is_open = metric == learner.metric and i not in symbolic
            if is_open and looks_numeric(sheet.table.columns[i]):
                chosen[i] = "numeric"
    for setting in (*(f"{name}=numeric" for name in roles.numeric), *roles.metrics):
        name, _, wanted = setting.rpartition("=")
        if wanted not in get_args(Metric):
            metrics = ", ".join(get_args(Metric))
            raise UsageError(f"expected COLUMN=METRIC with one of {metrics}; found {setting!r}")
        if sheet.named(name) not in features:
            raise UsageError(f"{name!r} is not a feature, so it has no metric")
        chosen[sheet.named(name)] = wanted
    exceptions = [MetricRange(chosen[i], f, f) for f, i in enumerate(features, 1) if i in chosen]
    return replace(learner, exceptions=(*learner.exceptions, *exceptions))


def _feature_columns(
    sheet: Sheet, places: list[int], metrics: Sequence[str]
) -> tuple[list[Column], str]:
    numeric = {i for i, metric in zip(places, metrics, strict=True) if metric == "numeric"}
    return with_numbers(sheet, places, numeric)


def _exemplar_weights(sheet: Sheet, place: int) -> F64:
    (column,), _ = with_numbers(sheet, [place], [place])
    weights = np.array([float(text or -1) for text in column.types.tolist()])
    if weights.min() < 0:
        raise sheet.table.refuse(column, int(weights.argmin()), "expected a weight of 0 or more")
    return weights[column.ids]


def _sheet_for(model: "TableModel", path: PathLike, dialect: Dialect) -> Sheet:
    """By default a table has a header if the model's training table had one."""
    if dialect.header is None:
        dialect = dialect._replace(header=not model.n_columns)
    return Sheet.read(path, dialect)


def _places(model: "TableModel", sheet: Sheet, with_class: bool) -> list[int]:
    """Where a table has the model's features, and then its class."""
    names = [*model.features, model.column] if with_class else model.features
    if not model.n_columns and sheet.header_end is not None:
        return list(map(sheet.find, names))
    # With no names on one side, the table is like the training table, or lacks just the class.
    places, target, width = list(range(len(names))), len(model.features), len(model.features) + 1
    if model.n_columns:
        places, target, width = [int(n) - 1 for n in names], int(model.column) - 1, model.n_columns
    found = len(sheet.names)
    if found == width or max(sheet.filled(), default=0) < width < found:
        return places
    if found == width - 1 and not with_class:
        return [place - 1 if place > target else place for place in places]
    fewer = "" if with_class else f", or {width - 1} without the class"
    raise DataError(f"expected {width} columns as in training{fewer}; found {found}", sheet.source)


def _distribution_cells(model: "TableModel", shares: Votes) -> Column:
    offsets, classes, weights = shares.strongest(model.classes.size)
    names = Column(classes, model.classes)
    return join_ranges(
        join_columns([("", names), (":", formatted(weights, "{:.4g}".format))]), offsets, " "
    )


def _neighbour_cells(model: "TableModel", neighbours: Neighbours, limit: int) -> Column:
    lengths = np.minimum(np.diff(neighbours.offsets), limit)
    kept = ranges(neighbours.offsets[:-1], lengths)
    features, classes, counts = model.exemplars(neighbours.entries[kept])
    parts = [("", classes), (" (", formatted(counts, str))]
    parts.append((" at ", formatted(neighbours.distances[kept], "{:.4g}".format)))
    parts += [(", " if i else "): ", column) for i, column in enumerate(features)]
    return join_ranges(join_columns(parts), offsets_of(lengths), " | ")


def _scores(learner: Learner, gold: Column, predicted: Column, **facts: Any) -> dict[str, Any]:
    aligned = Aligned.of(gold, predicted)
    correct = aligned.correct
    per_class = scores_by_label(
        "class", aligned.tags.tolist(), aligned.gold, aligned.predicted, aligned.gold[correct]
    )
    return {
        "learner": str(learner),
        "cases": len(correct),
        "correct": int(correct.sum()),
        "accuracy": share(correct),
        "majority_accuracy": per_class[0]["gold"] / len(correct),
        "macro_f1": sum(row["f1"] for row in per_class) / len(per_class),
        **facts,
        "per_class": per_class,
        "confusions": confusions(aligned),
    }
