"""Logistic regression: minimise Σ wᵢ·log-lossᵢ + gamma·(‖c‖²/2 or ‖c‖₁).

This file states the problem in good coordinates, for `newton` or `descent` to solve. With K > 2
classes each has its coefficients, and only their differences matter to the loss. The L2 norm is
least when they sum to zero, so the K - 1 differences from class 0 are fitted, under the penalty
that they then have: Σ‖θₖ‖² - ‖Σθₖ‖²/K. The L1 norm has no such form, and all K are fitted.

>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0]], [[0.0, 0.0, 1.0, 1.0]], None, 4)
>>> settings = Settings(None, 1e-9, None, NEWTON_STEPS)
>>> fit = logistic(data, plain_terms(1, True), Goal(2, 1.0, False), settings).fit
>>> [round(c, 9) for c in fit.function.coefficients[0]]
[-2.395714875, 0.95828595]
"""

from __future__ import annotations

import math

from ..reference.errors import ConvergenceError
from .columns import ranges, select
from .coordinates import decorrelated, for_descent, standardised
from .descent import Run, eigenvalue_bound, over_rows
from .descent_fit import Settings, run
from .design import exact_combine
from .equation import exact_equation
from .exact import doubled_float, in_two_doubles, quotient
from .gauss_jordan import WELL_CONDITIONED
from .least_squares import eliminate
from .linear import Fit, Linear, from_floats, with_zeros
from .log_loss import Loss
from .moments import check_size, quick_moments
from .newton import Optimum, least_l1, newton
from .records import Data, Floats, Matrix, Record, Vector
from .terms import Basis, Terms, choose_basis, exponents, plain_terms, unit_basis

#: Newton needs some 10 steps, or one for each e-fold by which the classes are nearly separated.
NEWTON_STEPS = 200
#: The log-loss is flatter than its bound, often a hundredfold, so descent has less to spare.
PATIENCE = 30.0


class Goal(Record):
    classes: int
    gamma: float
    l1: bool  # Only with a gamma above 0.

    def loss(self, P: Floats, costs: list[float]) -> Loss:
        """The loss, given the L2 and the L1 penalty on one class's coefficients."""
        K, others = self.classes, range(self.classes - 1)
        if self.l1:  # Only the differences of the intercepts count, so the first is held at 0.
            return Loss(K, [], [math.inf, *(costs * K)[1:]] if K > 2 else costs)
        if K > 2:
            centring = [[(a == b) - 1 / K for b in others] for a in others]  # I - 11ᵀ/K.
            P = [[c * x for c in outer for x in row] for outer in centring for row in P]  # ⊗ P.
        return Loss(K, P if self.gamma else [], [])


class Classifier(Record):
    fit: Fit  # One score for two classes, else one for each.
    run: Run  # Its rate is 0 for Newton's method.
    root: Matrix  # Of the covariance of b, for two classes and no penalty.


def logistic(
    data: Data, terms: Terms, goal: Goal, settings: Settings, descent: bool = False
) -> Classifier:
    """The target holds the class numbers 0 … K - 1."""
    try:
        return fit_all(data, terms, goal, settings, descent)
    except ConvergenceError:
        # A far row swamps the curvature at the start, and its margin swamps the proof of
        # separation, though in the end it may count for nothing. So begin without such rows.
        rows = near_rows(data)
        if descent or not 0 < len(rows) < data.n:
            raise
        near = select(data, rows)
        ranks = [exact_equation(x.replace(Y=[]), terms, 0.0).rank for x in (near, data)]
        if ranks[0] < ranks[1]:
            raise
    return in_coordinates(data, terms, goal, settings, False, near)


def near_rows(data: Data) -> list[int]:
    """The rows within 20 typical distances of the middle of every feature, as normal data are."""
    far: set[int] = set()
    for x, middle in zip(data.X, ranges(data, 1)[1]):
        distances = [abs(a - middle) for a in x]
        apart = sorted(filter(None, distances)) or [0.0]
        far.update(i for i, d in enumerate(distances) if d > 20 * apart[(len(apart) - 1) // 2])
    return [i for i in range(data.n) if i not in far]


def fit_all(data: Data, terms: Terms, goal: Goal, settings: Settings, descent: bool) -> Classifier:
    p, features = len(terms.products) + 1, data.replace(Y=[])
    check_size(p * (goal.classes - 1))
    sample = sample_of(data, p * (goal.classes - 1))
    # L1 picks a few columns, so the rest may well be dependent. The curvature is at most ZᵀWZ/4.
    sums = (quick_moments(rows.replace(Y=[]), terms) for rows in (sample, data) if rows)
    solvable = (eliminate(moments, 4 * goal.gamma, WELL_CONDITIONED) for moments in sums)
    ordinary = terms.plain if goal.l1 else any(solvable)
    if descent or not ordinary:
        return in_coordinates(data, terms, goal, settings, descent, data)
    basis = choose_basis(terms, ranges(features, 1))
    if goal.gamma:  # Once the penalty, gamma·scale², is 2^80 it swamps the column. More overflows.
        greatest = 2.0 ** (40 - math.frexp(goal.gamma)[1] // 2)
        basis = basis.replace(scale=[min(scale, greatest) for scale in basis.scale])
    costs = [0.0 if terms.intercept else math.inf, *[goal.gamma * s for s in basis.scale]]
    P = [[0.0] * p for _ in range(p if goal.gamma else 0)]
    for j, (row, scale) in enumerate(zip(P[1:], basis.scale), 1):
        row[j] = costs[j] * scale
    best = from_sample(data, sample, basis, goal.loss(P, costs), settings)
    thetas = by_class(best.theta, p, goal.classes)
    f = centred(from_floats(basis, thetas, [(0.0, 1.0)] * len(thetas)))
    root = best.root if goal.classes == 2 and not goal.gamma else []
    return Classifier(Fit(f, p - 1, []), as_run(best, data), root)


def sample_of(data: Data, unknowns: int) -> Data | None:
    """Every 16th row, to stand for all; if they are many, and 30 or more for each unknown."""
    if data.n < max(20_000, 16 * 30 * unknowns):
        return None
    sample = select(data, range(0, data.n, 16))
    return sample.replace(w=[16 * w for w in sample.weights()])


def from_sample(
    data: Data, sample: Data | None, basis: Basis, loss: Loss, settings: Settings
) -> Optimum:
    """Newton's method. Starting at the sample's optimum spares it half of its steps."""
    limits = settings.tol, settings.max_iter
    if sample:
        try:
            return newton(data, basis, loss, *limits, newton(sample, basis, loss, *limits).theta)
        except ConvergenceError:  # The sample may have missed a rare class, or a rare feature.
            pass
    return newton(data, basis, loss, *limits)


def in_coordinates(
    data: Data, terms: Terms, goal: Goal, settings: Settings, descent: bool, near: Data
) -> Classifier:
    """Fit a copy of the design: standardised under L1, which cannot mix terms, or decorrelated.

    The `near` rows, which are usually all, choose the coordinates and are fitted first.
    """
    equation = exact_equation(near.replace(Y=[]), terms, 0.0 if goal.l1 else 4 * goal.gamma)
    if goal.l1:
        axes = standardised(equation, True)
    else:
        axes = for_descent(equation, PATIENCE) if descent else decorrelated(equation)
    # Each value of the columns Z·r is correctly rounded, however much the terms cancel.
    directions = in_two_doubles(axes.directions, axes.one)
    Z = exact_combine(near.replace(Y=[]), axes.basis, *directions)
    costs = [0.0 if terms.intercept else math.inf]
    if goal.l1:  # The user's coefficient j is θⱼ times the leading entry of its direction, scaled.
        for j, (r, e) in list(enumerate(zip(axes.directions, exponents(axes.basis))))[1:]:
            costs.append(doubled_float(goal.gamma * quotient(r[j], axes.one), e) or math.inf)
    loss = goal.loss([[x / 4 for x in row] for row in axes.of(equation.P)], costs)
    limits = (1e-9, NEWTON_STEPS) if descent else (settings.tol, settings.max_iter)
    basis = unit_basis(plain_terms(len(Z) - 1, terms.intercept), 0)
    best = newton(near.replace(X=Z[1:]), basis, loss, *limits)
    if near is not data:
        Z = exact_combine(data.replace(Y=[]), axes.basis, *directions)
        best = newton(data.replace(X=Z[1:]), basis, loss, *limits, best.theta)

    def unique(theta: Vector) -> Vector:
        return least_l1(theta, len(Z)) if goal.l1 else theta

    def function(theta: Vector) -> Linear:
        thetas = by_class(unique(theta), len(Z), goal.classes)
        f = centred(axes.function(thetas, [(0.0, 1.0)] * len(thetas)))
        return with_zeros(f, thetas) if goal.l1 else f

    done = as_run(best, data)
    if descent:
        slope = over_rows(data.replace(X=Z), [0.0] * len(best.theta))
        lasso = [min(cost, 1e300) for cost in loss.lasso] or slope.lasso  # inf·0 would be NaN.
        slope = slope.replace(classes=goal.classes, A=loss.P, lasso=lasso)
        # The curvature of the log-loss is at most 1/4 for two classes, and 1/2 for more.
        bound = eigenvalue_bound(axes.of(equation.A)) / (4 if goal.classes == 2 else 2)
        done = run(slope, settings, lambda: bound, lambda: best.theta, function, unique)
    root = axes.in_design(best.root) if goal.classes == 2 and not goal.gamma else []
    rank, tangled = (len(terms.products), []) if goal.l1 else (equation.rank, equation.tangled())
    fit = Fit(function(done.theta), rank, tangled)
    return Classifier(fit, done, [[a / axes.one for a in r] for r in root])


def by_class(theta: Vector, p: int, classes: int) -> Floats:
    """One vector for each score. Differences from class 0 become vectors that sum to zero."""
    thetas = [list(theta[k : k + p]) for k in range(0, len(theta), p)]
    if classes == 2 or len(thetas) == classes:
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
    n, steps = data.total(), len(best.history) - 1
    return Run(best.theta, 0.0, steps, [(k, h / n) for k, h in enumerate(best.history)])
