"""The scikit-learn classifier, against scikit-learn itself."""

import doctest
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mbtag.integrations import sklearn as adapter
from mbtag.integrations.sklearn import MemoryBasedClassifier


@parametrize_with_checks([MemoryBasedClassifier()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_the_example_in_the_docstring():
    assert doctest.testmod(adapter) == (0, 3)


def test_unweighted_numbers_give_the_manhattan_neighbours():
    rng = np.random.default_rng(0)
    X, y, new = rng.normal(size=(200, 4)), rng.integers(5, size=200), rng.normal(size=(80, 4))
    theirs = make_pipeline(MinMaxScaler(), KNeighborsClassifier(1, p=1)).fit(X, y)
    ours = MemoryBasedClassifier(weighting="none").fit(X, y)
    assert np.array_equal(ours.predict_proba(new), theirs.predict_proba(new))


def test_strings_in_batches_give_timbls_score_on_dimin(peer):
    peer("timbl")
    train, test = (
        np.loadtxt(f"/usr/share/doc/timbl/examples/dimin.{name}", str, None, ",")
        for name in ("train", "test")
    )
    model = MemoryBasedClassifier(metric="mvdm", k=3)
    for batch in np.split(train, [1, 1000]):  # the first has a single class
        model.partial_fit(batch[:, :-1], batch[:, -1]).predict(test[:1, :-1])
    predicted = model.predict(test[:, :-1])
    assert (predicted == test[:, -1]).sum() == 927
    assert (model.classes_[model.predict_proba(test[:, :-1]).argmax(axis=1)] == predicted).all()


def test_grid_search_over_a_pipeline():
    grid = {"algorithm": ["ib1", "tribl2"], "k": [1, 5]}
    search = GridSearchCV(
        make_pipeline(MinMaxScaler(), MemoryBasedClassifier()),
        {f"memorybasedclassifier__{name}": values for name, values in grid.items()},
        error_score="raise",
    )
    assert search.fit(*load_iris(return_X_y=True)).best_score_ > 0.93


def test_mixed_rows_with_gaps():
    rows = [["a", 1], ["a", None], ["a", 10.0]]
    model = MemoryBasedClassifier(weighting="none").fit(rows, ["low", "gap", "high"])
    assert model.predict([["b", 8], [None, np.nan], ["a", 2.5]]).tolist() == ["high", "gap", "low"]


@pytest.mark.parametrize("setting", [{"numeric": ["x"]}, {"numeric": None}, {"metric": "cosine"}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        MemoryBasedClassifier(**setting).fit([[1], [2]], [0, 1])


def test_a_missing_extra_gives_the_install_command():
    code = "import sys; sys.modules['sklearn'] = None; import mbtag.integrations.sklearn"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'install "scikit-learn' in result.stderr.splitlines()[-1]
