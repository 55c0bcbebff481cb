"""Inference and LOWESS against statsmodels, and the tails against mpmath."""

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor

from purefit import LinearRegression, LogisticRegression, Lowess, PoissonRegression
from purefit.reference.distributions import chi_squared_tail, critical_value, f_tail, two_sided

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
    assert_allclose(
        model.predict_interval(given[:5], sample_weight=1), predicted.conf_int(obs=True), 1e-8
    )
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


def panel(n=120):
    """A frame with a category; its design matrix; scores; weights; and clusters."""
    rng = np.random.default_rng(1)
    firm, city = rng.integers(0, 17, n), rng.choice(["Bern", "Oslo", "Rome"], n)
    X = pd.DataFrame({"a": rng.normal(2, 1, n), "b": rng.exponential(1, n), "city": city})
    X["b"] += X.a / 2
    Z = sm.add_constant(pd.get_dummies(X, drop_first=True, dtype=float)).to_numpy()
    scores = Z @ [0.2, 0.4, -0.3, 0.5, 0] + rng.normal(0, 0.5, 17)[firm]
    return rng, X, Z, scores, rng.integers(1, 4, n), firm


def options(errors, firm):
    """For our fit, and for theirs."""
    groups = {"groups": firm} if errors == "cluster" else {}
    return groups, {} if errors == "classical" else {"cov_type": errors, "cov_kwds": groups}


def compare(summary, peer, names):
    for ours, theirs in names.items():
        assert_allclose(getattr(summary, ours), getattr(peer, theirs), 1e-8, err_msg=ours)
    assert_allclose(summary.conf_int, peer.conf_int(), 1e-8)
    assert_allclose(summary.covariance, peer.cov_params(), 1e-8)
    test = peer.wald_test(np.eye(5)[[1, 3, 4]], scalar=True)
    assert_allclose(summary.test("city", "a"), (test.statistic, test.pvalue), 1e-8)


@pytest.mark.parametrize("errors", ["classical", "HC0", "HC1", "HC2", "HC3", "cluster"])
@pytest.mark.parametrize("weight", [None, 0.3, 1e12])
def test_robust_least_squares(backend, errors, weight):
    rng, X, Z, scores, w, firm = panel()
    y, w = scores + rng.normal(0, X.b.abs()), w * weight if weight else np.ones(len(w))
    ours, theirs = options(errors, firm)
    peer = sm.WLS(y, Z, w).fit(use_t=True, **theirs)
    model = LinearRegression(errors=errors).fit(X, y, weight and w, **ours)
    compare(model.summary(), peer, {**NAMES, **LINEAR})
    assert_allclose(model.predict_interval(X, kind="confidence"), peer.t_test(Z).conf_int(), 1e-8)
    if errors != "cluster":  # There, `get_prediction` forgets the degrees of freedom of `t_test`.
        expected = peer.get_prediction(Z, weights=w).conf_int(obs=True)
        assert_allclose(model.predict_interval(X, sample_weight=w), expected, 1e-8)


@pytest.mark.parametrize("errors", ["HC3", "cluster"])
def test_robust_f_with_a_column_of_ones_or_no_constant(backend, errors):
    rng, _, Z, scores, _, firm = panel()
    y, (ours, theirs) = scores + rng.normal(size=len(Z)), options(errors, firm)
    for given in (Z[:, ::-1], Z[:, 1:]):
        summary = LinearRegression(False, errors=errors).fit(given, y, **ours).summary()
        peer = sm.OLS(y, given).fit(use_t=True, **theirs)
        assert_allclose(
            [summary.f_statistic, summary.f_p_value], [peer.fvalue, peer.f_pvalue], 1e-8
        )


@pytest.mark.parametrize("weighted", [False, True])
def test_diagnostics_and_vif(backend, weighted):
    rng, X, Z, scores, w, _ = panel()
    y, w = scores + rng.normal(size=len(w)), w if weighted else None
    model, roots = LinearRegression().fit(X, y, w), np.sqrt(w) if weighted else np.ones(len(y))
    found, peer = model.diagnostics(X, y, w), sm.OLS(roots * y, roots[:, None] * Z).fit()
    influence = peer.get_influence()
    assert_allclose([found.fitted, found.residuals], [Z @ peer.params, peer.resid / roots], 1e-8)
    assert_allclose(found.leverage, influence.hat_matrix_diag, 1e-8)
    assert_allclose(found.studentized, influence.resid_studentized_external, 1e-8)
    assert_allclose(found.cooks_distance, influence.cooks_distance[0], 1e-8)
    repeated = Z.repeat(w if weighted else 1, axis=0)
    expected = [variance_inflation_factor(repeated, j) for j in range(1, 5)]
    assert_allclose(model.summary().vif, expected, 1e-8)


def optimum(glm):
    """A start from which to fit again: their covariance is that of the last step but one."""
    return glm.fit(atol=0, rtol=1e-14).params


def responses(rng, scores, counts):
    """y, the class, and the exposure as a keyword; and statsmodels' family."""
    if not counts:
        y = rng.random(len(scores)) < 1 / (1 + np.exp(-scores))
        return y * 1, LogisticRegression, {}, sm.families.Binomial()
    exposure = rng.uniform(1, 5, len(scores))
    y = rng.poisson(exposure * np.exp(scores))
    return y, PoissonRegression, {"exposure": exposure}, sm.families.Poisson()


@pytest.mark.parametrize("errors", ["HC0", "cluster"])
@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_robust_likelihood_with_sampling_weights(backend, errors, counts):
    rng, X, Z, scores, w, firm = panel()
    y, kind, exposure, family = responses(rng, scores, counts)
    ours, theirs = options(errors, firm)
    summary = kind(errors=errors).fit(X, y, w, **exposure, **ours).summary()
    glm = sm.GLM(y, Z, family, var_weights=w, **exposure)
    compare(summary, glm.fit(optimum(glm), **theirs), {"p_values": "pvalues"})


@pytest.mark.parametrize(
    ("errors", "weighted"),
    [("classical", False), ("classical", True), ("HC0", False), ("cluster", False)],
)
@pytest.mark.parametrize("counts", [False, True])
def test_likelihood_beside_the_rows_written_out(backend, errors, counts, weighted):
    rng, X, Z, scores, w, firm = panel()
    y, kind, exposure, family = responses(rng, scores, counts)
    model = kind(errors=errors).fit(
        X, y, w if weighted else None, **exposure, **options(errors, firm)[0]
    )
    rows = np.arange(len(y)).repeat(w if weighted else 1)
    glm = sm.GLM(y[rows], Z[rows], family, **{key: x[rows] for key, x in exposure.items()})
    peer = glm.fit(optimum(glm), **options(errors, firm[rows])[1])
    summary, same = model.summary(), ("deviance", "null_deviance", "df_model")
    names = {**NAMES, "bic": "bic_llf", "df_residual": "df_resid", **dict(zip(same, same))}
    compare(summary, peer, names)
    assert_allclose(
        summary.rate_ratios if counts else summary.odds_ratios, np.exp(peer.params), 1e-8
    )
    assert_allclose(summary.ratio_conf_int, np.exp(peer.conf_int()), 1e-8)
    statistic = 2 * (peer.llf - peer.llnull)
    tail = float(mpmath.gammainc(2, statistic / 2, regularized=True))
    assert_allclose([summary.lr_statistic, summary.lr_p_value], [statistic, tail], 1e-8)
    expected = peer.get_prediction(Z, **exposure).conf_int(alpha=0.1)
    assert_allclose(model.predict_interval(X, 0.9, **exposure), expected, 1e-8)


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("weight", [None, 1.0, 1e12])
def test_diagnostics_of_a_likelihood(backend, counts, weight):
    rng, X, Z, scores, w, _ = panel()
    (y, kind, exposure, family), w = responses(rng, scores, counts), weight and weight * w
    found = kind().fit(X, y, w, **exposure).diagnostics(X, y, w, **exposure)
    glm = sm.GLM(y, Z, family, var_weights=w, **exposure)
    peer = glm.fit(optimum(glm))
    influence = peer.get_influence()
    assert_allclose([found.fitted, found.residuals], [peer.mu, y - peer.mu], 1e-8)
    assert_allclose(found.leverage, influence.hat_matrix_diag, 1e-8)
    assert_allclose(found.studentized, influence.resid_studentized, 1e-8)
    assert_allclose(found.cooks_distance, influence.cooks_distance[0], 1e-8)


def test_groups_in_any_container(backend):
    _, X, _, y, _, firm = panel(60)
    model, text = LinearRegression(errors="cluster"), [f"firm {k}" for k in firm]
    expected = model.fit(X, y, groups=firm.tolist()).summary()
    unused = pd.Categorical(text, categories=["none", *sorted(set(text))])
    arrays = [firm, firm.astype("uint8"), firm - 5, firm + 2**60, firm / 3, firm.astype("M8[D]")]
    frames = [pd.Series(text), unused, pl.Series(text), pd.DataFrame({"firm": firm})]
    for groups in [*arrays, *frames, np.array(text), pd.Series(firm.astype("M8[D]"))]:
        summary = model.fit(X, y, groups=groups).summary()
        assert summary.n_clusters == expected.n_clusters == len(set(text))
        assert_allclose(summary.std_errors, expected.std_errors, 1e-12)
    for groups in (np.where(firm == firm[0], np.nan, firm), pd.Series([None, *text[1:]])):
        with pytest.raises(ValueError, match="row 0: groups is missing"):
            model.fit(X, y, groups=groups)
    with pytest.raises(ValueError, match="another order"):
        model.fit(X, y, groups=pd.Series(firm)[::-1])


@pytest.mark.parametrize("df", [1, 2, 7, 50, 3001])
def test_chi_squared(df):
    for x in (1e-6, df / 2, df, 3 * df**0.5 + df, df + 900):
        exact = mpmath.gammainc(df / 2, x / 2, regularized=True)
        assert abs(chi_squared_tail(x, df) / exact - 1) < 1e-10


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
