"""purefit inside scikit-learn's tools. These tests also run on version 1.2, without pandas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import datasets, linear_model
from sklearn.base import is_classifier, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import StackingRegressor, VotingClassifier
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.model_selection import cross_val_score

import purefit.storage
from purefit import Categorical, Lasso, LogisticRegression, PoissonRegression, Ridge

pytestmark = pytest.mark.usefixtures("backend")
X, Y = (part[:60].tolist() for part in datasets.load_diabetes(return_X_y=True))


@pytest.mark.parametrize("name", purefit.storage.MODELS)
def test_the_kind_of_each_model(name):
    model, classifies = getattr(purefit, name)(), name == "LogisticRegression"
    assert (is_classifier(model), is_regressor(model)) == (classifies, not classifies)


def test_the_folds_of_a_classifier_are_stratified():
    X, y = datasets.load_iris(return_X_y=True)
    ours, theirs = LogisticRegression(gamma=1), linear_model.LogisticRegression(max_iter=999)
    assert_allclose(cross_val_score(ours, X, y, cv=3), cross_val_score(theirs, X, y, cv=3))
    assert VotingClassifier([("ours", ours)], voting="soft").fit(X, y).score(X, y) > 0.9


def test_classes_are_sorted_whatever_order_is_declared():
    y = Categorical([int(value > 140) for value in Y], ["low", "high"])
    model = LogisticRegression(gamma=0.1).fit(X, y)
    peer = linear_model.LogisticRegression(C=10, tol=1e-10, max_iter=999).fit(X, y.cells())
    assert list(model.classes_) == list(peer.classes_)
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), 1e-4)


@pytest.mark.parametrize("model", [Ridge(0.1), Lasso(0.1), PoissonRegression(gamma=1)], ids=repr)
@pytest.mark.parametrize(
    ("tool", "method"),
    [
        (lambda m: TransformedTargetRegressor(m, func=np.log, inverse_func=np.exp), "predict"),
        (lambda m: StackingRegressor([("one", m)], Ridge(), cv=2), "predict"),
        (SelectFromModel, "transform"),
        (lambda m: RFE(m, step=5), "predict"),
    ],
    ids=["transformed", "stacking", "selection", "elimination"],
)
def test_lists_give_what_arrays_give(model, tool, method):
    found, expected = (getattr(tool(model).fit(rows, Y), method) for rows in (X, np.array(X)))
    for rows in (X, X[:1]):
        assert_allclose(found(rows), expected(np.array(rows)), 1e-9)


def test_a_model_that_was_fitted_to_lists_gives_arrays_only_to_the_tools():
    model = Lasso(3).fit(X, Y)
    assert type(model.coef_) is type(model.predict(X)) is list
    chosen = SelectFromModel(model, threshold=1e-9, prefit=True).get_support()
    assert chosen.tolist() == [c != 0 for c in model.coef_]
