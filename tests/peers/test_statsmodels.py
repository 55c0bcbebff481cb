"""Inference and LOWESS against statsmodels, and the tails against mpmath."""

import mpmath
import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from purefit import LinearRegression, LogisticRegression, Lowess
from purefit.reference.distributions import critical_value, f_tail, two_sided

NAMES = {
    "coefficients": "params",
    "std_errors": "bse",
    "statistics": "tvalues",
    "p_values": "pvalues",
    "log_likelihood": "llf",
    "aic": "aic",
    "bic": "bic",
}
LINEAR = {
    "r_squared": "rsquared",
    "adjusted_r_squared": "rsquared_adj",
    "f_statistic": "fvalue",
    "f_p_value": "f_pvalue",
    "df_model": "df_model",
    "df_residual": "df_resid",
}


@pytest.mark.parametrize("constant", ["intercept", "none", "own column"])
@pytest.mark.parametrize("weight", [None, 1.0, 1e12])
def test_least_squares(backend, constant, weight):
    rng = np.random.default_rng(0)
    X = rng.normal(2, 1, (200, 3))
    y, w = X @ [5, 0.1, 0] + rng.normal(1, 1, 200), rng.uniform(0.5, 2, 200) * (weight or 1)
    Z = X if constant == "none" else sm.add_constant(X)
    given = Z if constant == "own column" else X
    peer = sm.WLS(y, Z, w if weight else 1.0).fit()
    model = LinearRegression(fit_intercept=constant == "intercept").fit(given, y, weight and w)
    summary = model.summary(0.9)
    for ours, theirs in {**NAMES, **LINEAR}.items():
        assert_allclose(getattr(summary, ours), getattr(peer, theirs), 1e-8, err_msg=ours)
    assert_allclose(summary.residual_sd**2, peer.scale, 1e-8)
    assert_allclose(summary.conf_int, peer.conf_int(0.1), 1e-8)
    predicted = peer.get_prediction(Z[:5], weights=np.ones(5))
    assert_allclose(model.predict_interval(given[:5]), predicted.conf_int(obs=True), 1e-8)
    assert_allclose(
        model.predict_interval(given[:5], kind="confidence"), predicted.conf_int(), 1e-8
    )


@pytest.mark.parametrize("solver", ["newton", "gradient-descent"])
def test_logistic(backend, solver):
    data = sm.datasets.spector.load_pandas()
    peer = sm.Logit(data.endog, sm.add_constant(data.exog)).fit(disp=0, tol=1e-14)
    summary = LogisticRegression(solver=solver).fit(data.exog, data.endog).summary()
    for ours, theirs in NAMES.items():
        assert_allclose(getattr(summary, ours), getattr(peer, theirs), 1e-8, err_msg=ours)
    assert_allclose(summary.conf_int, peer.conf_int(), 1e-8)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("frac", [0.05, 0.29, 2 / 3])
def test_lowess(backend, seed, frac):
    rng = np.random.default_rng(seed)
    x = [rng.uniform(0, 10, 100), np.linspace(0, 10, 100), rng.exponential(3, 100)][seed % 3]
    x = x.round(1) if seed > 5 and frac > 0.1 else x
    y, queries = np.sin(x) + rng.standard_t(3, 100) / 4, np.linspace(1, 9, 7)
    model = Lowess(frac, iterations=seed % 4).fit(x, y)
    options = {"frac": frac, "it": seed % 4, "delta": 0}
    peer = sm.nonparametric.lowess(y, x, return_sorted=False, **options)
    assert_allclose(model.predict(x), peer, atol=1e-6)
    if frac > 0.1:
        peer = sm.nonparametric.lowess(y, x, xvals=queries, **options)
        assert_allclose(model.predict(queries), peer, atol=1e-6)


@pytest.mark.parametrize("d2", [1, 3, 30, 1999, 2001, 10**5, 10**7])
@pytest.mark.parametrize("d1", [1, 4, 50])
def test_tails(d1, d2):
    with mpmath.workdps(60):
        for f in (1e-3, 0.9, 1.3, 4, 20):
            a, b = mpmath.mpf(d1) / 2, mpmath.mpf(d2) / 2
            y = d1 * mpmath.mpf(f) / (d2 + d1 * mpmath.mpf(f))
            with mpmath.workdps(320):
                exact = 1 - mpmath.betainc(a, b, 0, y, regularized=True)
            assert abs(f_tail(f, d1, d2) / exact - 1) < 1e-9
    assert two_sided(critical_value(0.999, d2), d2) == pytest.approx(1e-3, rel=1e-9)
