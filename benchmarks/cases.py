"""The cases. Each is built only when it runs; peers get the settings that match the accuracy."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from sklearn import linear_model as sk

import purefit

from . import baselines
from .timing import Case, Way


def table(n: int, m: int, noise: float = 1.0) -> tuple[Any, Any]:
    """Mildly correlated columns with their own means, and a linear target."""
    rng = np.random.default_rng(n + m)
    X = rng.normal(size=(n, m)) + 0.5 * rng.normal(size=(n, 1)) + rng.uniform(-1, 1, m)
    return X, 1 + X @ rng.normal(size=m) + noise * rng.normal(size=n)


def labelled(n: int, m: int, classes: int = 2) -> tuple[Any, Any]:
    X, rng = table(n, m)[0], np.random.default_rng(0)
    scores = X @ rng.normal(size=(m, classes)) / m**0.5
    return X, (scores + rng.gumbel(size=(n, classes))).argmax(axis=1)


def coefficients(model: Any) -> Any:
    return np.r_[np.ravel(model.intercept_), np.ravel(model.coef_)]


def fit(model: Any, *data: Any, **named: Any) -> Way:
    return Way(lambda: model.fit(*data, **named), coefficients)


def in_python(way: Way) -> Way:
    def work() -> Any:
        with purefit.use_backend("python"):
            return way.work()

    return Way(work, way.answer)


def polars_ds(X: Any, y: Any, alpha: float) -> Way:
    from polars_ds.linear_models import LR

    model = LR(has_bias=True, lambda_=alpha)
    return Way(lambda: model.fit(X, y), lambda _: np.r_[model.bias(), model.coeffs()])


FORMS: dict[str, Callable[[Any], Any]] = {
    "": lambda X: X,
    "column-major": np.asfortranarray,
    "pandas": lambda X: pd.DataFrame({f"x{j}": x for j, x in enumerate(X.T)}),
    "polars": lambda X: pl.DataFrame({f"x{j}": x.copy() for j, x in enumerate(X.T)}),
    "lists": lambda X: X.tolist(),
    "float32": lambda X: X.astype("f"),
}


def linear(n: int, m: int, target: float | None, form: str = "", alpha: float = 0.0) -> Case:
    X, y = table(n, m)
    X, y = FORMS[form](X), y.tolist() if form == "lists" else y
    peers = {"scikit-learn Ridge": fit(sk.Ridge(alpha), X, y)}
    if form not in ("lists", "float32") and n > max(m, 100):
        peers["polars-ds"] = polars_ds(X, y, alpha)
    model = purefit.Ridge(alpha) if alpha else purefit.LinearRegression()
    return Case(fit(model, X, y), peers, target, 1e-3 if form == "float32" else 1e-8)


def against(peer: str, n: int, m: int, target: float | None) -> Case:
    X, y = table(n, m)
    ours = fit(purefit.LinearRegression(), X, y)
    if peer == "polars-ds":
        return Case(ours, {peer: polars_ds(X, y, 0.0)}, target)
    return Case(ours, {peer: Way(lambda: baselines.normal_equation(X, y))}, target)


def varied(kind: str) -> Case:
    X, y = table(100_000, 7 if kind == "degree 3" else 13)
    w = np.random.default_rng(1).uniform(0.5, 2, len(y)) if kind == "weights" else None
    y = np.c_[y, y[::-1], -y, y**2] if kind == "4 targets" else y
    if kind == "nearly collinear":
        X[:, 0] = X[:, 1] + X[:, 0] / 1000
    degree = 3 if kind == "degree 3" else 1

    def peer() -> Any:
        Z = X if degree == 1 else np.stack([X, X * X, X * X * X], 2).reshape(len(y), -1)
        return sk.Ridge(0).fit(Z, y, w)

    ours = fit(purefit.LinearRegression(degree=degree), X, y, w)
    return Case(ours, {"scikit-learn Ridge": Way(peer, coefficients)}, 2, 1e-6)


def lasso(n: int, m: int, target: float | None) -> Case:
    X, y = table(n, m)
    peer = sk.Lasso(0.1, precompute=n > m, tol=1e-11, max_iter=100_000)
    return Case(
        fit(purefit.Lasso(0.1), X, y), {"scikit-learn Lasso": fit(peer, X, y)}, target, 1e-6
    )


def logistic(n: int, m: int, target: float, classes: int = 2, l1: bool = False) -> Case:
    from glum import GeneralizedLinearRegressor

    X, y = labelled(n, m, classes)
    gamma, peers = n / 1000 if l1 else 1.0, {}
    if l1:
        peer = sk.LogisticRegression(C=1 / gamma, l1_ratio=1, solver="saga", tol=1e-8, max_iter=999)
        peers["scikit-learn saga"] = fit(peer, X, y)
    else:
        peer = sk.LogisticRegression(solver="newton-cholesky", tol=1e-8)
        peers["scikit-learn newton-cholesky"] = fit(peer, X, y)
    if classes == 2:
        options = {"alpha": gamma / n, "l1_ratio": float(l1), "gradient_tol": 1e-8}
        peers["glum"] = fit(GeneralizedLinearRegressor(family="binomial", **options), X, y)
    model = purefit.LogisticRegression("l1" if l1 else "l2", gamma=gamma)
    return Case(fit(model, X, y), peers, target, 1e-5)


def auto(name: str, n: int, m: int) -> Case:
    """The searches differ, so the fitted values need only be close."""
    X, y = table(n, m, 3.0)
    peer = sk.RidgeCV(np.logspace(-3, 5, 17)) if name == "Ridge" else sk.LassoCV(cv=5)
    ours, theirs = (
        Way(partial(model.fit, X, y), lambda fitted: fitted.predict(X))
        for model in (getattr(purefit, name)("auto"), peer)
    )
    return Case(ours, {f"scikit-learn {name}CV": theirs}, 2, 0.05)


def wave(n: int, m: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(n)
    X = rng.uniform(0, 10, (n, m))
    return X, np.sin(X).sum(axis=1) + 0.3 * rng.normal(size=n)


def auto_tau() -> Case:
    from statsmodels.nonparametric.kernel_regression import KernelReg

    X, y = wave(300, 1)
    model = purefit.LocallyWeightedRegression()
    ours = Way(lambda: model.fit(X, y), lambda _: model.predict(X))
    peer = Way(lambda: KernelReg(y, X, "c"), lambda fitted: fitted.fit()[0])
    return Case(ours, {"statsmodels KernelReg": peer}, 2, 0.05)


def local(m: int, tau: float, target: float) -> Case:
    (X, y), queries = wave(10_000, m), wave(1000, m)[0]
    model = purefit.LocallyWeightedRegression(tau)
    peer = Way(lambda: baselines.local_lines(X, y, queries, tau))
    return Case(Way(lambda: model.fit(X, y).predict(queries)), {"vectorised NumPy": peer}, target)


def lowess(n: int, target: float) -> Case:
    import fastlowess

    X, y = wave(n, 1)
    x = np.sort(X[:, 0])
    y = y[np.argsort(X[:, 0])]
    options = {"boundary_policy": "noboundary", "scaling_method": "mar", "parallel": True}
    smoother = fastlowess.Lowess(fraction=2 / 3, iterations=3, delta=0.0, **options)
    peer = Way(lambda: smoother.fit(x, y), lambda result: result.y)
    return Case(
        Way(lambda: purefit.Lowess().fit(x, y).predict(x)), {"fastlowess": peer}, target, 1e-3
    )


def descent() -> Case:
    X, y = table(5000, 20)
    model = purefit.GradientDescentRegressor(learning_rate=0.1, eps=1e-4, scale=None)
    return Case(
        fit(model, X, y), {"NumPy loop": Way(lambda: baselines.descent(X, y, 0.1, 1e-4))}, 2
    )


def predict(n: int, target: float) -> Case:
    X, y = table(100_000, 20)
    ours, peer, rows = purefit.LinearRegression().fit(X, y), sk.Ridge(0).fit(X, y), X[:n]
    return Case(
        Way(lambda: ours.predict(rows)), {"scikit-learn": Way(lambda: peer.predict(rows))}, target
    )


def pure_python() -> Case:
    X, y = (part.tolist() for part in table(10_000, 10))
    ours = in_python(fit(purefit.LinearRegression(), X, y))
    return Case(ours, {"textbook loops": Way(lambda: baselines.textbook(X, y))}, 2)


def fresh_process() -> Case:
    rows = "X = [[(i * j * j + i * i) % 97 / 9 for j in range(5)] for i in range(1000)]\n"
    rows += "y = [sum(row) + i % 7 for i, row in enumerate(X)]\n"

    def python(code: str) -> Way:
        command = [sys.executable, "-c", rows + code]
        return Way(
            partial(subprocess.check_output, command), lambda out: np.array(out.split(), float)
        )

    ours = "import purefit\nprint(*purefit.LinearRegression().fit(X, y).coef_)"
    peer = "import numpy\nprint(*numpy.linalg.lstsq([[1, *row] for row in X], y)[0][1:])"
    return Case(python(ours), {"NumPy lstsq": python(peer)}, 3)


def cases() -> Iterator[tuple[str, Callable[[], Case]]]:
    large = [(100_000, 20), (1_000_000, 10), (100_000, 100)]
    yield "least squares 100 x 5", partial(linear, 100, 5, 10)
    yield "least squares 100 x 5", partial(against, "polars-ds", 100, 5, None)
    yield "least squares 10,000 x 10", partial(linear, 10_000, 10, 2)
    yield "ridge 10,000 x 10", partial(linear, 10_000, 10, 2, "", 1.0)
    for n, m in large:
        yield f"least squares {n:,} x {m}", partial(linear, n, m, 3)
        yield f"least squares {n:,} x {m}", partial(against, "NumPy normal equation", n, m, 1)
        for form in ("column-major", "pandas", "polars", "lists"):
            yield (
                f"least squares {n:,} x {m}, {form}",
                partial(linear, n, m, 1.5 if form == "lists" else 2, form),
            )
    for n, m, form in [
        (100_000, 1, ""),
        (30_000, 37, ""),
        (10_000, 500, ""),
        (100_000, 20, "float32"),
    ]:
        yield f"least squares {n:,} x {m}, {form}".rstrip(", "), partial(linear, n, m, 2, form)
    for kind in ("weights", "4 targets", "degree 3", "nearly collinear"):
        yield f"least squares 100,000 rows, {kind}", partial(varied, kind)
    yield "ridge 200 x 2,000", partial(linear, 200, 2000, 1, "", 1.0)
    yield "lasso 100,000 x 20", partial(lasso, 100_000, 20, 3)
    yield "lasso 100 x 2,000", partial(lasso, 100, 2000, None)
    for n, m in [(100, 5), (10_000, 10), (100_000, 20), (100_000, 100)]:
        yield f"logistic L2 {n:,} x {m}", partial(logistic, n, m, 4)
    yield "logistic L1 100,000 x 20", partial(logistic, 100_000, 20, 2, 2, True)
    yield "softmax 20,000 x 20, 5 classes", partial(logistic, 20_000, 20, 2, 5)
    for name in ("Ridge", "Lasso"):
        for n in (1000, 100_000):
            yield f"{name.lower()} auto {n:,} x 20", partial(auto, name, n, 20)
    yield "tau auto 300 x 1", auto_tau
    yield "classic descent 5,000 x 20", descent
    for m, tau, target in [(1, 0.2, 10), (1, 2.0, 10), (3, 1.0, 5)]:
        yield f"local 10,000 x {m}, 1,000 queries, tau {tau}", partial(local, m, tau, target)
    yield "LOWESS 5,000", partial(lowess, 5000, 10)
    yield "predict 100,000 x 20", partial(predict, 100_000, 1.5)
    yield "predict one row", partial(predict, 1, 10)
    yield "pure Python least squares 10,000 x 10", pure_python
    yield "fresh process, 1,000 x 5 lists", fresh_process
