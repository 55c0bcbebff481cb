"""The same work by purefit and by its peers. Fits are compared by their fitted values."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import celer
import numpy as np
import pandas as pd
import polars as pl
import statsmodels.api as sm
from glmnetrs import cv_glmnet, glmnet
from glum import GeneralizedLinearRegressor as Glum
from polars_ds.linear_models import LR, OnlineLR
from pyqreg import QuantReg
from rustystats import _rustystats
from sklearn import linear_model as sk
from sklearn.model_selection import PredefinedSplit

import purefit

from . import baselines
from .tables import counted, dummies, frame, labelled, standardised, table, wave
from .timing import Case, Way, in_python

#: An iterative peer gets the first of these at which it agrees with purefit.
TOLERANCES = [1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-10, 1e-12, 1e-14]
#: Searches for a penalty try different values, so their fits can only be close.
CLOSE = 0.2


def fit(model: Any, X: Any, y: Any) -> Way:
    def fitted_values(_: Any) -> Any:
        scores = np.asarray(X, float) @ np.transpose(model.coef_) + model.intercept_
        several = scores.ndim == 2 and scores.shape[1] > 1  # Only differences of classes count.
        return scores - scores[:, :1] if several else scores

    return Way(lambda: model.fit(X, y), fitted_values)


def fits(
    make: Callable[..., Any], X: Any, y: Any, keyword: str = "tol", **options: Any
) -> list[Way]:
    return [fit(make(**{keyword: tol}, **options), X, y) for tol in TOLERANCES]


def glmnet_fits(X: Any, y: Any, strength: float, **options: Any) -> list[Way]:
    """Its threshold is on the square of a step."""
    path = partial(glmnet, X, y, lambda_=[strength], standardize=False, maxit=10**6, **options)
    return [Way(partial(path, thresh=tol**2), lambda path: path.predict(X)) for tol in TOLERANCES]


def linear(coefficients: Any, X: Any) -> Any:
    return coefficients[0] + np.asarray(X) @ coefficients[1:]


# Least squares.


def least_squares(name: str) -> Case:
    X, y = table(name)
    peer = [fit(sk.LinearRegression(tol=tol), X, y) for tol in (1e-6, 1e-12)]
    return Case(fit(purefit.LinearRegression(), X, y), {"scikit-learn": peer})


FORMS: dict[str, Callable[[Any], Any]] = {
    "array": lambda X: X,
    "column-major": np.asfortranarray,
    "pandas": lambda X: pd.DataFrame({f"x{j}": x for j, x in enumerate(X.T)}),
    "polars": lambda X: pl.DataFrame({f"x{j}": x.copy() for j, x in enumerate(X.T)}),
    "lists": lambda X: X.tolist(),
}


def normal_equation(name: str, form: str = "array") -> Case:
    """Against the quickest solvers, which check nothing."""
    array, y = table(name)
    X, model = FORMS[form](array), LR(has_bias=True)
    peers = {"scikit-learn Ridge(0)": [fit(sk.Ridge(0), X, y)]}
    if form != "lists":
        way = Way(lambda: model.fit(X, y), lambda _: model.bias() + array @ model.coeffs())
        peers["polars-ds"] = [way]
    return Case(fit(purefit.LinearRegression(), X, y), peers)


def categories(name: str, library: str, peer: str) -> Case:
    """The peer always has a pandas frame, and making its 0/1 columns is part of its time."""
    rows, y = frame(name)
    X = pl.from_pandas(rows) if library == "polars" else rows
    ours = Way(lambda: purefit.LinearRegression().fit(X, y), lambda model: model.predict(X))
    if peer == "scikit-learn":
        model = sk.LinearRegression(tol=1e-12)
        way = Way(lambda: model.fit(dummies(rows), y), lambda _: model.predict(dummies(rows)))
    else:
        formula, whole = "target ~ " + " + ".join(rows), rows.assign(target=y)
        way = Way(lambda: sm.OLS.from_formula(formula, whole).fit(), lambda ols: ols.fittedvalues)
    return Case(ours, {peer: [way]})


def predict(name: str, count: int | None = None) -> Case:
    X, y = table(name)
    ours, peer = (
        Way(partial(model.fit(X, y).predict, X[:count]))
        for model in (purefit.LinearRegression(), sk.LinearRegression(tol=1e-12))
    )
    return Case(ours, {"scikit-learn": [peer]})


# Inference. The answers are the logarithms of the standard errors.


def summary(name: str, errors: str = "classical") -> Case:
    X, y = table(name)
    clusters = {}
    if errors == "cluster":
        clusters, X = {"groups": X[:, 0].astype(int)}, X[:, 1:].copy()
    Z = sm.add_constant(X, has_constant="add")
    options = {} if errors == "classical" else {"cov_type": errors, "cov_kwds": clusters}

    def peer(method: str) -> Any:
        ols = sm.OLS(y, Z).fit(method, use_t=True, **options)
        return ols.bse, ols.pvalues, ols.conf_int(), ols.rsquared, ols.f_pvalue, ols.aic

    model = purefit.LinearRegression(**({"errors": errors} if options else {}))
    ours = Way(lambda: model.fit(X, y, **clusters).summary(), lambda s: np.log(s.std_errors))
    ways = [Way(partial(peer, method), lambda found: np.log(found[0])) for method in ("qr", "pinv")]
    return Case(ours, {"statsmodels, QR": ways[:1], "statsmodels": ways[1:]})


def large_panel(errors: str) -> Case:
    import pyfixest

    X, y = table("1,000,000 x 10")
    rows, firms = FORMS["pandas"](X), np.arange(len(y)) // 50
    clusters = {"groups": firms} if errors == "cluster" else {}
    peer = partial(
        pyfixest.feols,
        "y ~ " + " + ".join(rows),
        rows.assign(y=y, firm=firms),
        vcov={"CRV1": "firm"} if clusters else errors,
    )
    model = purefit.LinearRegression(errors=errors)
    ours = Way(lambda: model.fit(rows, y, **clusters).summary(), lambda s: np.log(s.std_errors))
    return Case(ours, {"pyfixest": [Way(peer, lambda ols: np.log(ols.se()))]})


# Penalties. Those with L1 act on standardised columns. A fixed one is a hundredth of what
# would drop every column, and on a wide table a twentieth.


def elastic_net(name: str, l1_ratio: float = 1.0) -> Case:
    X, y = map(standardised, table(name))  # With y too, glmnet's penalty is scikit-learn's.
    wide = X.shape[1] > len(y)
    alpha = np.abs(y @ X).max() / len(y) / l1_ratio / (20 if wide else 100)
    ours = purefit.Lasso(alpha) if l1_ratio == 1 else purefit.ElasticNet(alpha, l1_ratio=l1_ratio)
    options = {"alpha": alpha, "l1_ratio": l1_ratio, "precompute": not wide, "max_iter": 10**6}
    peers = {
        "glmnet-rs": glmnet_fits(X, y, alpha, alpha=l1_ratio),
        "scikit-learn": fits(sk.ElasticNet, X, y, **options),
    }
    if wide:
        peers["celer"] = fits(celer.Lasso, X, y, alpha=alpha)
    return Case(fit(ours, X, y), peers)


def ridge_auto(name: str) -> Case:
    X, y = table(name)
    peer = fit(sk.RidgeCV(np.logspace(-6, 6, 30)), X, y)
    return Case(fit(purefit.Ridge("auto"), X, y), {"RidgeCV": [peer]}, CLOSE)


def five_folds(y: Any) -> Any:
    """As purefit deals them."""
    return np.argsort(np.argsort(y, kind="stable")) % 5


def glmnet_search(X: Any, y: Any, **options: Any) -> list[Way]:
    search = partial(cv_glmnet, X, y, foldid=five_folds(y), standardize=False, **options)
    return [Way(search, lambda found: found.predict(X, s="lambda.min"))]


def celer_search(X: Any, y: Any) -> Any:
    """The steps of celer's LassoCV, which scikit-learn 1.9 can no longer construct."""
    alphas, errors = np.abs(y @ X).max() / len(y) * np.logspace(0, -2, 100), 0
    for train, test in PredefinedSplit(five_folds(y)).split():
        centre, mean = X[train].mean(axis=0), y[train].mean()
        rows = np.asfortranarray(X[train] - centre)
        path = celer.celer_path(rows, y[train] - mean, "lasso", alphas=alphas, tol=1e-4, prune=1)[1]
        errors += (((X[test] - centre) @ path + mean - y[test, None]) ** 2).sum(axis=0)
    return celer.Lasso(alphas[np.argmin(errors)]).fit(X, y).predict(X)


def elastic_net_auto(name: str, l1_ratio: float = 1.0, raw: bool = False) -> Case:
    X, y = table(name) if raw else map(standardised, table(name))
    folds = PredefinedSplit(five_folds(y))
    ours = purefit.Lasso("auto") if l1_ratio == 1 else purefit.ElasticNet("auto", l1_ratio=l1_ratio)
    peers = {"glmnet-rs": glmnet_search(X, y, alpha=l1_ratio)}
    if X.shape[1] > len(y):
        peers["celer"] = [Way(partial(celer_search, X, y))]
    else:
        peers["scikit-learn"] = [fit(sk.ElasticNetCV(l1_ratio=l1_ratio, cv=folds), X, y)]
    return Case(fit(ours, X, y), peers, CLOSE)


# Newton's method.


def logistic(name: str, classes: int = 2) -> Case:
    X, y = labelled(name, classes)
    peers = {"scikit-learn": fits(sk.LogisticRegression, X, y, solver="newton-cholesky")}
    if classes == 2:
        peers["glum"] = fits(Glum, X, y, "gradient_tol", family="binomial", alpha=1 / len(y))
    return Case(fit(purefit.LogisticRegression(gamma=1.0), X, y), peers)


def logistic_l1(name: str) -> Case:
    X, y = labelled(name)
    X = standardised(X)
    gamma = np.abs(y @ X).max() / 100
    peer = glmnet_fits(X, y, gamma / len(y), family="binomial")
    return Case(fit(purefit.LogisticRegression("l1", gamma=gamma), X, y), {"glmnet-rs": peer})


def logistic_auto(name: str) -> Case:
    X, y = labelled(name)
    X, folds = standardised(X), PredefinedSplit(five_folds(y))
    peer = sk.LogisticRegressionCV(cv=folds, solver="newton-cholesky", scoring="neg_log_loss")
    peers = {
        "glmnet-rs": glmnet_search(X, y, family="binomial", alpha=0.0),
        "scikit-learn, 10 values": [fit(peer, X, y)],
    }
    return Case(fit(purefit.LogisticRegression(gamma="auto"), X, y), peers, CLOSE)


def rusty_fits(function: str, X: Any, y: Any, *arguments: Any, **options: Any) -> list[Way]:
    """Its solver on a ready design matrix, which is quicker than its formulas."""
    Z = np.c_[np.ones(len(y)), X]
    solve = partial(getattr(_rustystats, function), y, Z, *arguments, max_iter=100, **options)
    is_tuned = function == "fit_negbinomial_py"
    settings = [{"tol": t, **({"theta_tol": t} if is_tuned else {})} for t in TOLERANCES]

    def scores(found: Any) -> Any:
        return Z @ (found[0] if is_tuned else found).params

    return [Way(partial(solve, **each), scores) for each in settings]


def gamma(name: str) -> Case:
    X, y = table(name)
    peers = {
        "scikit-learn": fits(sk.GammaRegressor, X, y, alpha=0, solver="newton-cholesky"),
        "glum": fits(Glum, X, y, "gradient_tol", family="gamma", alpha=0),
        "rustystats": rusty_fits("fit_glm_py", X, y, "gamma", "log"),
    }
    return Case(fit(purefit.GammaRegression(), X, y), peers)


def huber(name: str) -> Case:
    X, y = table(name)
    Z = sm.add_constant(X, has_constant="add")

    def peer(tol: float) -> Any:
        return sm.RLM(y, Z).fit(maxiter=1000, tol=tol, conv="coefs")

    ways = [Way(partial(peer, tol), lambda found: found.fittedvalues) for tol in TOLERANCES]
    return Case(fit(purefit.RobustRegression(), X, y), {"statsmodels": ways})


def median(name: str) -> Case:
    """The minimum need not be unique, so the answer is the loss. Both work out standard errors."""
    X, y = table(name)
    Z = np.asfortranarray(sm.add_constant(X, has_constant="add"))
    work, fitted = fit(purefit.QuantileRegression(), X, y)
    peer = Way(
        lambda: QuantReg(y, Z).fit(0.5, fit_method="ipm"), lambda f: abs(y - Z @ f.params).sum()
    )
    return Case(Way(work, lambda model: abs(y - fitted(model)).sum()), {"pyqreg2": [peer]})


def negative_binomial(name: str, estimated: bool = True) -> Case:
    """glum can only be given theta."""
    X, y = counted(name)
    if estimated:
        peers = {"rustystats": rusty_fits("fit_negbinomial_py", X, y)}
        return Case(fit(purefit.NegativeBinomialRegression(), X, y), peers)
    peers = {
        "glum": fits(Glum, X, y, "gradient_tol", family="negative.binomial(1.0)", alpha=0),
        "rustystats": rusty_fits("fit_glm_py", X, y, "negbinomial", theta=1.0),
    }
    return Case(fit(purefit.NegativeBinomialRegression(1.0), X, y), peers)


def trials(name: str) -> Case:
    """The rows of a table of two classes, grouped by their rounded, standardised features."""
    X, y = labelled(name)
    X, groups = np.unique(np.round(standardised(X), 1), axis=0, return_inverse=True)
    k, n = np.bincount(groups, y), np.bincount(groups).astype(float)
    model = purefit.LogisticRegression()
    ours = Way(lambda: model.fit(X, k, trials=n), lambda _: model.decision_function(X))
    glum = (Glum(family="binomial", alpha=0, gradient_tol=tol) for tol in TOLERANCES)
    peers = {
        "glum": [Way(partial(each.fit, X, k / n, n), fit(each, X, k).answer) for each in glum],
        "rustystats": rusty_fits("fit_glm_py", X, k / n, "binomial", weights=n),
    }
    return Case(ours, peers)


def poisson(name: str) -> Case:
    X, y = counted(name)
    peers = {
        "scikit-learn": fits(sk.PoissonRegressor, X, y, alpha=0, solver="newton-cholesky"),
        "glum": fits(Glum, X, y, "gradient_tol", family="poisson", alpha=0),
        "rustystats": rusty_fits("fit_glm_py", X, y, "poisson"),
    }
    return Case(fit(purefit.PoissonRegression(), X, y), peers)


def descent(name: str) -> Case:
    X, y = table(name)
    model = purefit.GradientDescentRegressor(learning_rate=0.1, eps=1e-4, scale=None)
    peer = Way(lambda: baselines.descent(X, y, 0.1, 1e-4), lambda found: linear(found, X))
    return Case(fit(model, X, y), {"NumPy loop": [peer]}, 1e-4)


# Smoothers.


def lowess(name: str) -> Case:
    """purefit is exact. The peers fit at steps of 1% of the range, and draw lines between."""
    import fastlowess

    X, y = wave(100_000) if name == "100,000 x 1" else table(name)
    column = 4 if name == "flights" else 0  # The delay at departure; a diamond's weight.
    order = np.argsort(X[:100_000, column])
    x, y = X[order, column], y[order]
    smoother = fastlowess.Lowess(fraction=2 / 3, boundary_policy="noboundary", scaling_method="mar")
    steps = partial(sm.nonparametric.lowess, y, x, delta=np.ptp(x) / 100, return_sorted=False)
    peers = {
        "fastlowess": [Way(lambda: smoother.fit(x, y), lambda result: result.y)],
        "statsmodels": [Way(steps)],
    }
    return Case(Way(lambda: purefit.Lowess().fit(x, y).predict(x)), peers, CLOSE)


def local(m: int, tau: float) -> Case:
    (X, y), queries = wave(10_000, m), wave(1000, m)[0]
    ours = Way(lambda: purefit.LocallyWeightedRegression(tau).fit(X, y).predict(queries))
    return Case(ours, {"NumPy": [Way(lambda: baselines.local_lines(X, y, queries, tau))]})


# Streams, and Python alone.


def stream(name: str, backend: str) -> Case:
    """After a start of 300 rows, predict each of 200 more and then learn it."""
    X, y = table(name)
    order = np.random.default_rng(0).permutation(len(y))[:500]
    X, y = (X[order], y[order]) if backend == "c" else (X[order].tolist(), y[order].tolist())

    def follow(model: Any, learn: Callable[..., Any], start: Any, targets: Any) -> list[float]:
        model.fit(X[:300], start)
        predictions = []
        for i in range(300, 500):
            predictions.append(model.predict(X[i : i + 1])[0])
            learn(X[i : i + 1], targets[i])
        return predictions

    model = purefit.LinearRegression()
    ours = Way(partial(follow, model, model.partial_fit, y[:300], [[target] for target in y]))
    if backend == "c":
        peer = OnlineLR(has_bias=True)
        way = Way(partial(follow, peer, peer.update, y[:300, None], y))
        return Case(ours, {"polars-ds OnlineLR": [way]})
    loop = baselines.Rotations()
    way = Way(partial(follow, loop, loop.update, y[:300], y))
    return Case(in_python(ours), {"rotation loop": [way]})


def pure_python(model: str, name: str) -> Case:
    source, baseline = {
        "LinearRegression": (table, baselines.least_squares),
        "LogisticRegression": (labelled, baselines.logistic),
    }[model]
    X, y = (part.tolist() for part in source(name))
    peer = Way(lambda: baseline(X, y), lambda found: linear(found, X))
    return Case(in_python(fit(getattr(purefit, model)(), X, y)), {"30 lines": [peer]})


def fresh_process() -> Case:
    rows = "X = [[(i * j * j + i * i) % 97 / 9 for j in range(5)] for i in range(1000)]\n"
    rows += "y = [sum(row) + i % 7 for i, row in enumerate(X)]\n"

    def python(code: str) -> Way:
        work = partial(subprocess.check_output, [sys.executable, "-c", rows + code])
        return Way(work, lambda output: np.array(output.split(), float))

    ours = "import purefit\nprint(*purefit.LinearRegression().fit(X, y).coef_)"
    peer = "import numpy\nprint(*numpy.linalg.lstsq([[1, *row] for row in X], y)[0][1:])"
    return Case(python(ours), {"NumPy lstsq": [python(peer)]})


def beside(case: Callable[[str], Case], peer: str, name: str) -> Case:
    """The case with only this one of its peers."""
    whole = case(name)
    return whole._replace(peers={peer: whole.peers[peer]})
