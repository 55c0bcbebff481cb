"""Logistic regression: minimise Σ wᵢ·log-lossᵢ + gamma·(‖c‖²/2 or ‖c‖₁).

This file states the problem in good coordinates, for `newton` or `descent` to solve. With K > 2
classes each has its coefficients, and only their differences matter to the loss. The L2 norm is
least when they sum to zero, so the K - 1 differences from class 0 are fitted, under the penalty
that they then have: Σ‖θₖ‖² - ‖Σθₖ‖²/K. The L1 norm has no such form, and all K are fitted.

>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0]], [[0.0, 0.0, 1.0, 1.0]], None, 4)
>>> settings = Settings(None, 1e-9, None, 100)
>>> fit = logistic(data, plain_terms(1, True), 2, 1.0, False, settings, False).fit
>>> [round(c, 9) for c in fit.function.coefficients[0]]
[-2.395714875, 0.95828595]
"""

from __future__ import annotations

import math

from .coordinates import Coordinates, decorrelated, for_descent, standardised
from .descent import Run, Slope, eigenvalue_bound
from .descent_fit import Settings, run
from .design import cross_products, exact_combine
from .exact import doubled_float, quotient
from .gauss_jordan import WELL_CONDITIONED
from .least_squares import Equation, Fit, check_size, eliminate, exact_moments, spreads
from .linear import Linear, from_floats, remainder, with_zeros
from .newton import Optimum, Penalty, newton
from .records import Data, Floats, Matrix, Record, Vector
from .tables import ranges
from .terms import Basis, Terms, choose_basis, exponents, plain_terms, unit_basis

#: Newton needs some 10 steps, or one for each e-fold by which the classes are nearly separated.
NEWTON_STEPS = 200
#: The log-loss is flatter than its bound, often a hundredfold, so descent has less to spare.
PATIENCE = 30.0


class Classifier(Record):
    fit: Fit  # One score for two classes, else one for each.
    run: Run  # Its rate is 0 for Newton's method.
    root: Matrix  # Of the covariance of b, for two classes and no penalty.


def logistic(
    data: Data,
    terms: Terms,
    classes: int,
    gamma: float,
    l1: bool,
    settings: Settings,
    descent: bool,
) -> Classifier:
    """The target holds the class numbers 0 … K - 1."""
    p, l1, features = len(terms.products) + 1, l1 and gamma > 0, data.replace(Y=[])
    check_size(p * (classes - 1))
    basis = choose_basis(terms, ranges(features, 1))
    if descent or not ordinary(features, basis, gamma, l1):
        return in_coordinates(data, terms, classes, gamma, l1, settings, descent)
    costs = [0.0 if terms.intercept else math.inf, *(gamma * s for s in basis.scale)]
    P = [[0.0] * p for _ in range(p if gamma else 0)]
    for j, row in enumerate(P[1:], 1):
        row[j] = costs[j] * basis.scale[j - 1]
    penalty = (
        Penalty([], for_each_class(costs, classes)) if l1 else Penalty(coupled(P, classes), [])
    )
    best = newton(data, basis, classes, penalty, settings.tol, settings.max_iter)
    thetas = by_class(best.theta, p, classes)
    f = centred(from_floats(basis, thetas, [(0.0, 1.0)] * len(thetas)))
    return Classifier(
        Fit(f, p - 1, []), as_run(best, data), best.root if classes == 2 and not gamma else []
    )


def ordinary(features: Data, basis: Basis, gamma: float, l1: bool) -> bool:
    """Whether the design will do as it is, with no copy in other coordinates."""
    if gamma and not basis.terms.plain:
        return False
    if l1:  # It picks a few columns, so the others may be as dependent as they like.
        return True
    done = eliminate(cross_products(features, basis), basis, 4 * gamma)  # p(1 - p) ≤ 1/4.
    return spreads(done, basis, WELL_CONDITIONED) is not None


def in_coordinates(
    data: Data,
    terms: Terms,
    classes: int,
    gamma: float,
    l1: bool,
    settings: Settings,
    descent: bool,
) -> Classifier:
    equation = Equation(exact_moments(data.replace(Y=[]), terms), 0.0 if l1 else 4 * gamma)
    if l1:
        axes = standardised(equation, True)
    else:
        axes = for_descent(equation, PATIENCE) if descent else decorrelated(equation)
    data, m = data.replace(X=columns_along(axes, data)), len(axes.directions)
    P = [[x / 4 for x in row] for row in axes.of(equation.P)] if gamma and not l1 else []
    costs = [0.0] * m
    if l1:  # The user's coefficient j is θⱼ times the leading entry of its direction, scaled.
        leading = [quotient(r[j], axes.one) for j, r in enumerate(axes.directions)]
        costs[1:] = [
            doubled_float(gamma * a, e) or math.inf for a, e in zip(leading, exponents(axes.basis))
        ][1:]
        costs[0] = 0.0 if terms.intercept else math.inf

    # To `newton` the new columns are a design without an intercept: its constant stays zero.
    padded = [[0.0] * (m + 1), *([0.0, *row] for row in P)] if P else []
    lasso = for_each_class([math.inf, *costs], classes) if l1 else []
    limits = (
        (min(settings.tol, 1e-9), NEWTON_STEPS) if descent else (settings.tol, settings.max_iter)
    )
    plain = unit_basis(plain_terms(m, False), 0)
    best = newton(data, plain, classes, Penalty(coupled(padded, classes), lasso), *limits)
    optimum = [k for j, k in enumerate(best.theta) if j % (m + 1)]

    def function(theta: Vector) -> Linear:
        thetas = by_class(theta, m, classes)
        f = centred(axes.function(thetas, [(0.0, 1.0)] * len(thetas)))
        return with_zeros(f, thetas) if l1 else f

    done = as_run(best.replace(theta=optimum), data)
    if descent:
        w, zeros = data.w or [1.0] * data.n, [0.0] * len(optimum)
        pulls = [min(cost, 1e300) for cost in for_each_class(costs, classes)] if l1 else zeros
        slope = Slope(
            data.X,
            data.Y[0],
            w,
            classes,
            coupled(P, classes),
            zeros,
            0.0,
            zeros,
            pulls,
            math.fsum(w),
        )
        # The curvature of the log-loss is at most 1/4 for two classes, and 1/2 for more.
        bound = eigenvalue_bound(axes.of(equation.A)) / (4 if classes == 2 else 2)
        done = run(
            slope,
            settings,
            lambda: bound,
            lambda: optimum,
            lambda theta: function(theta).coefficients[0],
        )
    root = axes.in_design([r[1:] for r in best.root[1:]]) if classes == 2 and not gamma else []
    rank, tangled = (len(terms.products), []) if l1 else (equation.rank, equation.tangled())
    return Classifier(
        Fit(function(done.theta), rank, tangled), done, [[a / axes.one for a in r] for r in root]
    )


def columns_along(axes: Coordinates, data: Data) -> Matrix:
    """The columns Z·r, each value correctly rounded however much the terms cancel."""
    high = [[a / axes.one for a in r] for r in axes.directions]
    low = [
        [remainder(a, axes.one, 0, h) for a, h in zip(*pair)] for pair in zip(axes.directions, high)
    ]
    return exact_combine(data.replace(Y=[]), axes.basis, high, low)


def coupled(P: Floats, classes: int) -> Floats:
    """The L2 penalty on the differences from class 0, given that on one vector."""
    if classes == 2:
        return P
    others = range(classes - 1)
    return [
        [((a == b) - 1 / classes) * x for b in others for x in row] for a in others for row in P
    ]


def for_each_class(costs: list[float], classes: int) -> list[float]:
    return costs if classes == 2 else costs * classes


def by_class(theta: Vector, p: int, classes: int) -> Floats:
    """One vector for each score. Differences from class 0 become vectors that sum to zero."""
    thetas = [list(theta[k : k + p]) for k in range(0, len(theta), p)]
    if classes in (2, len(thetas)):
        return thetas
    mean = [math.fsum(column) / classes for column in zip(*thetas)]
    return [[k - m for k, m in zip(row, mean)] for row in [[0.0] * p, *thetas]]


def centred(f: Linear) -> Linear:
    """The same classifier with intercepts that sum to zero, as scikit-learn reports them."""
    if len(f.b) == 1:
        return f
    mean = math.fsum(c[0] for c in f.coefficients) / len(f.b)
    b, C = ([[row[0] - mean, *row[1:]] for row in rows] for rows in (f.b, f.coefficients))
    return f.replace(b=b, coefficients=C)


def as_run(best: Optimum, data: Data) -> Run:
    n = data.n if data.w is None else math.fsum(data.w)
    return Run(
        best.theta, 0.0, len(best.history) - 1, [(k, h / n) for k, h in enumerate(best.history)]
    )
