"""The memory-based learners as a scikit-learn classifier."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from mbtag.base.arrays import Array, F64x2, owners_of
from mbtag.base.cells import formatted
from mbtag.base.errors import MbtagError
from mbtag.base.extras import require_extra
from mbtag.base.symbols import Column, Symbols
from mbtag.memory.neighbours.learner import Learner, MetricRange
from mbtag.tables.model import TableModel
from mbtag.tables.numbers import spelling_of

require_extra("sklearn", "MemoryBasedClassifier")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets, unique_labels  # noqa: E402
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data  # noqa: E402

_ANY_VALUES: dict[str, Any] = {"dtype": None, "ensure_all_finite": "allow-nan"}


class MemoryBasedClassifier(ClassifierMixin, BaseEstimator):
    """IB1, IGTree, TRIBL, TRIBL2 or IB2 on rows of strings and numbers, with no encoding step.

    Parameters
    ----------
    algorithm : {"ib1", "igtree", "tribl", "tribl2", "ib2"}
    k : int
        How many nearest *distances* vote. All cases at one of them do.
    metric : {"overlap", "mvdm", "jeffrey", "jensen-shannon", "levenshtein", "dice"}
        For the features that are not numeric.
    numeric : "auto" or list of column indices or names
        The features whose differences count, scaled by their range. "auto" takes the columns that
        hold only numbers, and none for "igtree". None and NaN are missing values.
    weighting : {"gr", "ig", "chi-square", "shared-variance", "none"} or a number for each feature
    decay : {"none", "inverse", "inverse-linear", "exponential"}
        How a vote falls with distance; the last is exp(-alpha * distance ** beta).
    alpha, beta, min_frequency, bins, exemplars, tree_levels, bootstrap
        As in `mbtag classify train --help`.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As in any classifier.
    feature_importances_ : ndarray
        The feature weights, scaled to sum to 1.

    Examples
    --------
    >>> rows = [["the", 3], ["a", 1], ["walks", 5], ["talks", 5]]
    >>> model = MemoryBasedClassifier().fit(rows, ["DET", "DET", "VERB", "VERB"])
    >>> model.predict([["sings", 5]]).tolist()
    ['VERB']
    """

    classes_: Array

    def __init__(
        self,
        algorithm: str = "ib1",
        *,
        k: int = 1,
        metric: str = "overlap",
        numeric: str | Sequence[int | str] = "auto",
        weighting: str | Sequence[float] = "gr",
        decay: str = "none",
        alpha: float = 1.0,
        beta: float = 1.0,
        min_frequency: int = 1,
        bins: int = 20,
        exemplars: str = "none",
        tree_levels: int = 0,
        bootstrap: int = 0,
    ) -> None:
        self.algorithm = algorithm
        self.k = k
        self.metric = metric
        self.numeric = numeric
        self.weighting = weighting
        self.decay = decay
        self.alpha = alpha
        self.beta = beta
        self.min_frequency = min_frequency
        self.bins = bins
        self.exemplars = exemplars
        self.tree_levels = tree_levels
        self.bootstrap = bootstrap

    def fit(self, X: Any, y: Any) -> Self:
        if hasattr(self, "classes_"):
            del self.classes_
        self.partial_fit(X, y)
        self._memory.model()  # so that faults show here, and not in `predict`
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add cases. The result is that of one `fit` on all of them, and new classes may come.

        The weights depend on all cases, so the trie is built anew, once, at the next prediction.
        """
        is_first = not hasattr(self, "classes_")
        X, y = validate_data(self, _rows(X), y, reset=is_first, **_ANY_VALUES)
        check_classification_targets(y)
        earlier = [] if is_first else [self.classes_]
        labels = unique_labels(y, *earlier, *([] if classes is None else [classes]))
        if is_first:
            self._memory = _CaseStore(self._learner(X))
        self._memory.add([_column(values) for values in X.T], y)
        self.classes_ = labels.astype(object) if y.dtype == object else labels
        return self

    def predict(self, X: Any) -> Array:
        answers, places = self._answers(X, votes=False)
        return self.classes_[places[answers.classes]]

    def predict_proba(self, X: Any) -> F64x2:
        """Each class's share of the votes. In a tie, the winner's is larger in the last bit."""
        answers, places = self._answers(X, votes=True)
        offsets, classes, weights = answers.votes.normalized()
        shares = np.zeros((len(answers.classes), len(self.classes_)))
        shares[owners_of(offsets), places[classes]] = weights
        winners = np.arange(len(shares)), places[answers.classes]
        shares[winners] += shares.sum(axis=1) == 0  # every vote has decayed to nothing
        best = shares.max(axis=1)
        shares[winners] = np.where(shares.argmax(axis=1) == winners[1], best, np.nextafter(best, 1))
        return shares

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        weights = self._memory.model()[0].classifier.weights
        return weights / (weights.sum() or 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _answers(self, X: Any, votes: bool) -> tuple[Any, Array]:
        """The answers, and for each of the model's classes its place in `classes_`."""
        check_is_fitted(self)
        X = validate_data(self, _rows(X), reset=False, **_ANY_VALUES)
        model, labels = self._memory.model()
        answers = model.classify([_column(values) for values in X.T], votes)
        return answers, np.searchsorted(self.classes_, labels)

    def _learner(self, X: Array) -> Learner:
        settings = self.get_params()
        del settings["numeric"]
        for name in ("k", "min_frequency", "bins", "tree_levels", "bootstrap"):
            check_scalar(settings[name], name, Integral)
        if not isinstance(self.weighting, str):
            settings |= {"weighting": "given", "given_weights": tuple(map(float, self.weighting))}
        # So that one grid can span the algorithms.
        if self.algorithm != "tribl":
            settings["tree_levels"] = 0
        if self.algorithm != "ib2":
            settings["bootstrap"] = 0
        try:
            exceptions = tuple(MetricRange("numeric", f + 1, f + 1) for f in self._numeric(X))
            return Learner(exceptions=exceptions, **settings)
        except MbtagError as error:
            raise ValueError(str(error)) from None

    def _numeric(self, X: Array) -> list[int]:
        columns, names = range(X.shape[1]), list(getattr(self, "feature_names_in_", ()))
        if isinstance(self.numeric, str) and self.numeric == "auto":
            return [f for f in columns if self.algorithm != "igtree" and _are_numbers(X[:, f])]
        if np.ndim(self.numeric) != 1 or not {*self.numeric} <= {*columns, *names}:
            raise ValueError(f'numeric must be "auto" or columns of X, found {self.numeric!r}')
        return [names.index(f) if isinstance(f, str) else int(f) for f in self.numeric]


class _CaseStore:
    """All cases so far, and the model of them, which is made when it is needed."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._batches: list[tuple[list[Column], Array]] = []
        self._trained: tuple[TableModel, Array] | None = None

    def add(self, features: list[Column], labels: Array) -> None:
        self._batches.append((features, labels.copy()))
        self._trained = None

    def model(self) -> tuple[TableModel, Array]:
        """The model, and the label of each of its classes."""
        if self._trained is None:
            batches, targets = zip(*self._batches, strict=True)
            features = list(map(Column.concatenate, zip(*batches, strict=True)))
            self._batches = [(features, np.concatenate(targets))]
            labels, ids = np.unique(self._batches[0][1], return_inverse=True)
            # `take` numbers the classes in order of appearance, which is how TiMBL breaks ties.
            classes = Column(ids.astype(np.int32), Symbols.of(map(str, range(len(labels)))))
            classes = classes.take(slice(None))
            try:
                model = TableModel.train(self._learner, features, classes)
            except MbtagError as error:
                raise ValueError(str(error)) from None
            self._trained = model, labels[list(map(int, classes.types.tolist()))]
        return self._trained


def _rows(X: Any) -> Any:
    """Numpy would turn the numbers in a list of mixed rows into strings."""
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        return np.array(X, object)
    return X


def _spelling(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | np.integer | np.bool_):
        return str(int(value))
    if isinstance(value, Real):
        return spelling_of(float(value))
    return "" if value is None or str(value) in ("<NA>", "NaT") else str(value)


def _are_numbers(values: Array) -> bool:
    if values.dtype != object:
        return values.dtype.kind in "iuf"
    present = (value for value in values if _spelling(value))
    first = next(present, None)
    return isinstance(first, Real) and all(isinstance(value, Real) for value in present)


def _column(values: Array) -> Column:
    if values.dtype == object:
        return Column.of(map(_spelling, values))
    column = formatted(values, _spelling)
    return column.retyped(column.types)
