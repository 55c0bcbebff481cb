"""The same answers as scikit-learn, and a place in its tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context, datasets, exceptions, linear_model
from sklearn.base import clone
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import purefit
from purefit import (
    ElasticNet,
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LocallyWeightedRegression,
    LogisticRegression,
    Lowess,
    PoissonRegression,
    Ridge,
)


@pytest.mark.kernel
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        Ridge(),
        Lasso(),
        ElasticNet(),
        GradientDescentRegressor(),
        LogisticRegression(gamma=1),
        purefit.PoissonRegression(gamma=1),
        purefit.NegativeBinomialRegression(gamma=1),
        purefit.GammaRegression(gamma=1),
        purefit.RobustRegression(),
        purefit.QuantileRegression(),
        LocallyWeightedRegression(),
    ],
    ids=repr,
)
def test_check_estimator(model):
    with purefit.use_backend("c"):
        results = check_estimator(model, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert failed.keys() == {"check_fit1d"}, failed  # A flat X is one feature here.


@pytest.mark.parametrize(
    "load", [datasets.load_breast_cancer, datasets.load_iris, datasets.load_wine]
)
def test_raw_tables_match_newton_cholesky(backend, load):
    X, y = load(return_X_y=True)
    peer = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-14, max_iter=999).fit(
        X, y
    )
    model = LogisticRegression(gamma=1).fit(X, y)
    assert_allclose(model.coef_, peer.coef_, 1e-7, 1e-9)
    assert_allclose(model.intercept_, peer.intercept_, 1e-7)
    with pytest.raises(purefit.SeparationError):
        LogisticRegression().fit(X, y)


@pytest.mark.kernel
def test_cubics_in_the_raw_wine_table():
    X, y = datasets.load_wine(return_X_y=True)
    with purefit.use_backend("c"):
        model = LogisticRegression(gamma=1, degree=3).fit(X, y)
    errors = np.eye(3)[y] - model.predict_proba(X)
    Z = np.stack([X, X**2, X**3], 2).reshape(len(X), -1)
    assert (abs(errors.T @ Z - model.coef_) < 1e-8 * (abs(errors.T) @ Z)).all()


@pytest.mark.kernel
def test_descent_on_the_raw_breast_cancer_table():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    with purefit.use_backend("c"):
        newton = LogisticRegression(gamma=1).fit(X, y)
        descent = LogisticRegression(gamma=1, solver="gradient-descent").fit(X, y)
    assert_allclose(descent.coef_, newton.coef_, 1e-7, 1e-9)


@pytest.mark.parametrize(
    ("model", "peer"),
    [
        (LinearRegression(), linear_model.LinearRegression()),
        (Ridge(3.0), linear_model.Ridge(3.0)),
        (Lasso(0.7), linear_model.Lasso(0.7, tol=1e-15, max_iter=10**6)),
        (ElasticNet(0.7), linear_model.ElasticNet(0.7, tol=1e-15, max_iter=10**4)),
        (LinearRegression(positive=True), linear_model.LinearRegression(positive=True)),
        (
            ElasticNet(0.7, l1_ratio=0.9, positive=True),
            linear_model.ElasticNet(0.7, l1_ratio=0.9, positive=True, tol=1e-15, max_iter=10**4),
        ),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_regressors_and_their_shapes(backend, model, peer):
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    w = np.random.default_rng(0).uniform(0.5, 2, len(y))
    for target in (y, np.c_[y, y[::-1]]):
        model.fit(X, target, w), peer.fit(X, target, w)
        assert_allclose(model.coef_, peer.coef_, 1e-8, strict=True)
        assert_allclose(model.intercept_, peer.intercept_, 1e-8, strict=True)
        assert_allclose(model.predict(X), peer.predict(X), 1e-8, strict=True)
        assert_allclose(model.score(X, target, w), peer.score(X, target, w), 1e-8)


@pytest.mark.parametrize("gamma", [0, 500])
def test_standardised_poisson_with_exposure(backend, gamma):
    """scikit-learn fits the rate, with the exposure as its weight, and averages the loss."""
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    X, y, exposure = X[:100, :5], y[:100], np.random.default_rng(0).uniform(0.5, 2, 100)
    model = PoissonRegression(gamma=gamma, standardize=True).fit(X, y, exposure=exposure)
    peer = linear_model.PoissonRegressor(
        alpha=gamma / exposure.sum(), solver="newton-cholesky", tol=1e-12
    )
    Z = StandardScaler().fit_transform(X)
    peer.fit(Z, y / exposure, exposure)
    assert_allclose(model.coef_, peer.coef_ / X.std(axis=0), 1e-8)
    assert_allclose(model.predict(X, exposure), peer.predict(Z) * exposure, 1e-9)
    assert_allclose(model.score(X, y, exposure=exposure), peer.score(Z, y / exposure, exposure))


def test_pipelines_searches_and_probability_scorers(backend):
    X, y = datasets.load_iris(return_X_y=True)
    X, y = X[50:].tolist(), y[50:].tolist()
    ours = make_pipeline(StandardScaler(), LogisticRegression(gamma=1))
    theirs = make_pipeline(StandardScaler(), linear_model.LogisticRegression(tol=1e-10))
    for scoring in ("roc_auc", "neg_log_loss", "accuracy"):
        scores = [cross_val_score(model, X, y, scoring=scoring) for model in (ours, theirs)]
        assert_allclose(*scores, 1e-5)
    assert cross_val_score(ours[-1], X, y, scoring="neg_log_loss").min() > -1
    assert GridSearchCV(Ridge(), {"alpha": [0.1, 1e6]}).fit(X, [x[0] for x in X]).best_params_ == {
        "alpha": 0.1
    }
    assert clone(Lowess(0.3)).frac == 0.3
    with pytest.raises(exceptions.NotFittedError):
        clone(ours.fit(X, y)[-1]).predict(X)


def test_groups_are_routed_only_to_clustered_errors():
    X, y = datasets.load_diabetes(return_X_y=True)
    split = {"cv": GroupKFold(3), "params": {"groups": np.arange(len(y)) % 20}}
    with config_context(enable_metadata_routing=True):
        models = (LinearRegression(), LinearRegression(errors="cluster"))
        assert_allclose(*(cross_val_score(model, X, y, **split) for model in models), 1e-12)


def test_metadata_routing(backend):
    X, y = datasets.load_diabetes(return_X_y=True)
    w = np.random.default_rng(0).uniform(0.1, 5, len(y))
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        Ridge().set_fit_request(sample_weight=True)
    with config_context(enable_metadata_routing=True):
        scores = []
        for model in (Ridge(), linear_model.Ridge()):
            pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), model)
            plain = cross_val_score(pipeline, X, y)
            with pytest.raises(exceptions.UnsetMetadataPassedError):
                pipeline.fit(X, y, sample_weight=w)
            model.set_fit_request(sample_weight="w").set_score_request(sample_weight=True)
            routed = {"w": w, "sample_weight": w[::-1]}
            again = pickle.loads(pickle.dumps(pipeline))
            scores.append([plain, cross_val_score(again, X, y, params=routed)])
        assert_allclose(*scores, 1e-9)
        assert Ridge().get_metadata_routing().fit.requests == {"sample_weight": None}
        asked = clone(Ridge().set_partial_fit_request(sample_weight=True))
        assert asked.get_metadata_routing().partial_fit.requests == {"sample_weight": True}
        with pytest.raises(TypeError, match="no argument 'sample_weight'"):
            Ridge().set_predict_request(sample_weight=True)
        with pytest.raises(ValueError, match="alias"):
            Ridge().set_fit_request(sample_weight="two words")


def test_an_ordered_target_keeps_its_auc(backend):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 1))
    y = pd.Series(pd.cut(X[:, 0] + rng.normal(0, 0.3, 100), [-9, 0, 9], labels=["low", "high"]))
    models = LogisticRegression(gamma=1), linear_model.LogisticRegression()
    ours, theirs = (cross_val_score(model, X, y, scoring="roc_auc") for model in models)
    assert_allclose(ours, theirs)
    assert ours.min() > 0.9


def test_an_exposure_that_was_asked_for_must_come(backend):
    rng = np.random.default_rng(0)
    X, exposure = rng.normal(size=(40, 1)), rng.uniform(5, 50, 40)
    y, routed = rng.poisson(exposure), {"cv": 2, "params": {"exposure": exposure}}
    counts, scores = np.zeros(40), []
    for train, test in KFold(2).split(X):
        fold = PoissonRegression().fit(X[train], y[train], exposure=exposure[train])
        counts[test] = fold.predict(X[test], exposure[test])
        scores.append(fold.score(X[test], y[test], exposure=exposure[test]))
    with config_context(enable_metadata_routing=True):
        model = PoissonRegression().set_fit_request(exposure=True)
        with pytest.raises(purefit.DataError, match="fit got none"):
            model.fit(X, y)
        named = {"scoring": "neg_mean_poisson_deviance", "error_score": "raise"}
        for estimator in (model, make_pipeline(StandardScaler(), model)):
            with pytest.raises(purefit.DataError, match="would take rates for counts"):
                cross_val_score(estimator, X, y, **named, **routed)
        for request in (True, "years"):
            with pytest.raises(purefit.DataError, match=r"set_predict_request\(exposure=False\)"):
                cross_val_predict(model.set_predict_request(exposure=request), X, y, **routed)
        # Each piece of the advice, followed.
        assert_allclose(model.fit(X, y, exposure=exposure).predict(X, exposure=1), 1, 0.2)
        found = cross_val_score(model.set_score_request(exposure=True), X, y, **routed)
        assert_allclose(found, scores)
        rates = cross_val_predict(model.set_predict_request(exposure=False), X, y, **routed)
        assert_allclose(rates * exposure, counts)
