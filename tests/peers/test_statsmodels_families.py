"""The newer families, several classes, and Newey-West errors, beside statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.stats.stattools import durbin_watson

import purefit

pytestmark = pytest.mark.usefixtures("backend")
ERRORS = {
    "classical": {},
    "HC0": {"cov_type": "HC0"},
    "HAC": {"cov_type": "HAC", "cov_kwds": {"maxlags": 4, "use_correction": False}},
}


def problem(seed=0, n=150):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    return rng, X, sm.add_constant(X), np.exp(1 + X @ [0.5, -0.2]), rng.uniform(1, 3, n)


def agree(summary, peer):
    assert_allclose(summary.coefficients, peer.params, 1e-7)
    assert_allclose(summary.std_errors, peer.bse, 1e-7)
    assert_allclose(summary.p_values, peer.pvalues, 1e-5)
    assert_allclose(summary.deviance, peer.deviance, 1e-7)
    assert_allclose(summary.null_deviance, peer.null_deviance, 1e-7)


def test_gamma_with_weights_and_an_exposure():
    rng, X, Z, mean, w = problem()
    y = w * mean * rng.gamma(2, size=len(w))
    family = sm.families.Gamma(sm.families.links.Log())
    peer = sm.GLM(y, Z, family, exposure=w, var_weights=w).fit(
        tol=1e-14, tol_criterion="params", use_t=True
    )
    summary = purefit.GammaRegression().fit(X, y, w, exposure=w).summary()
    agree(summary, peer)
    assert_allclose(summary.dispersion, peer.scale, 1e-7)


def test_the_negative_binomial_and_quasi_errors():
    rng, X, Z, mean, t = problem(1)
    y = rng.poisson(t * mean * rng.gamma(2, size=len(t)))
    model = purefit.NegativeBinomialRegression().fit(X, y, exposure=t)
    start = [*model.summary().coefficients, 1.1 / model.theta_]
    joint = sm.NegativeBinomial(y, Z, exposure=t).fit(start, method="newton", tol=1e-12, disp=0)
    assert_allclose([1 / model.theta_, model.summary().aic], [joint.params[-1], joint.aic], 1e-7)
    family = sm.families.NegativeBinomial(alpha=1 / model.theta_)
    agree(model.summary(), sm.GLM(y, Z, family, exposure=t).fit(tol=1e-14, tol_criterion="params"))
    peer = sm.GLM(y, Z, sm.families.Poisson(), exposure=t).fit(scale="X2", use_t=True, tol=1e-13)
    quasi = purefit.PoissonRegression(errors="quasi").fit(X, y, exposure=t).summary()
    assert_allclose([quasi.std_errors, quasi.p_values], [peer.bse, peer.pvalues], 1e-6)


@pytest.mark.parametrize("errors", ERRORS)
def test_trials(errors):
    rng, X, Z, mean, _ = problem(2)
    n = rng.integers(1, 30, len(X))
    k = rng.binomial(n, mean / (3 + mean))
    peer = sm.GLM(np.c_[k, n - k], Z, sm.families.Binomial()).fit(tol=1e-13, **ERRORS[errors])
    summary = purefit.LogisticRegression(errors=errors).fit(X, k, trials=n).summary()
    agree(summary, peer)
    assert_allclose(summary.aic, peer.aic, 1e-9)


@pytest.mark.parametrize("errors", ERRORS)
def test_four_classes(errors):
    rng, X, Z, _, _ = problem(3)
    y = np.argmax(X @ rng.normal(size=(2, 4)) + rng.gumbel(size=(len(X), 4)), axis=1)
    peer = sm.MNLogit((y - 2) % 4, Z).fit(method="newton", tol=1e-13, disp=0, **ERRORS[errors])
    summary = purefit.LogisticRegression(errors=errors).fit(X, y).summary(against=2)
    order = [1, 2, 0]  # The classes 0, 1 and 3, as the peer numbers them.
    assert_allclose(summary.coefficients, peer.params.T[order], 1e-7)
    assert_allclose(summary.std_errors, peer.bse.T[order], 1e-7)
    c, C = peer.params[1], peer.cov_params()[1::3, 1::3]
    assert_allclose(summary.anova()["statistic"][0], c @ np.linalg.solve(C, c), 1e-7)


def test_newey_west_and_durbin_watson_of_weighted_least_squares():
    rng, X, Z, mean, w = problem(4)
    y = mean + rng.normal(size=len(w)).cumsum()
    peer = sm.WLS(y, Z, w).fit(use_t=True, **ERRORS["HAC"])
    model = purefit.LinearRegression(errors="HAC").fit(X, y, w)
    summary = model.summary()
    assert_allclose([summary.std_errors, summary.p_values], [peer.bse, peer.pvalues], 1e-9)
    assert_allclose(summary.f_statistic, peer.fvalue, 1e-9)
    assert_allclose(model.diagnostics(X, y, w).durbin_watson, durbin_watson(peer.wresid))
