"""The textbook functions: against independent oracles, and the classes against them."""

import functools
import math
import random
from fractions import Fraction

import oracles
import pytest
from oracles import coefficients, digits, distance, labelled, powers, table, weights

import purefit
from purefit import reference
from purefit.reference.arithmetic import fallback_log1p
from purefit.reference.cleveland import lowess_at, neighbour_count
from purefit.reference.logistic import Logistic
from purefit.reference.matrices import cross_products, times
from purefit.reference.newton import derivatives
from purefit.reference.poisson import Poisson
from purefit.reference.softmax import softmax_derivatives


@pytest.mark.parametrize("seed", range(6))
def test_least_squares_on_fractions_is_exact(backend, seed):
    (X, y), w, alpha = table(seed, 20, 2), weights(seed, 20), seed % 2
    X = [[a + 1e6, a + b / 1e4] for a, b in X]
    exact = reference.least_squares(
        powers(X, 2), list(map(Fraction, y)), alpha, list(map(Fraction, w))
    )
    assert exact == oracles.ridge(powers(X, 2), y, w, alpha)
    found = coefficients(purefit.Ridge(alpha, degree=2).fit(X, y, w))
    assert oracles.effect_digits(found, exact, powers(X, 2)) >= 13


@pytest.mark.parametrize("weighted", [False, True])
def test_the_classes_agree_with_the_textbook(backend, weighted):
    (X, y), w = table(0, 40, 3), weights(0, 40) if weighted else None
    labels, counts = [int(value > 3) for value in y], [round(abs(value)) for value in y]
    classic = {"learning_rate": 0.1, "eps": 1e-5, "scale": None}
    pairs = [
        (purefit.Ridge(2), reference.least_squares, y, [2]),
        (purefit.Lasso(0.8), reference.elastic_net, y, [0.8, 1]),
        (purefit.ElasticNet(0.8, l1_ratio=0.3), reference.elastic_net, y, [0.8, 0.3]),
        (
            purefit.GradientDescentRegressor(2, **classic),
            reference.gradient_descent,
            y,
            [0.1, 1e-5, 2],
        ),
        (purefit.LogisticRegression(gamma=0.5), reference.logistic_regression, labels, [0.5]),
        (purefit.PoissonRegression(), reference.poisson_regression, counts, [0]),
        (purefit.PoissonRegression(gamma=3), reference.poisson_regression, counts, [3]),
    ]
    for model, function, target, parameters in pairs:
        expected = function(X, target, *parameters, w)
        assert distance(coefficients(model.fit(X, target, w)), expected) < 1e-12


#: On both sides of 100, 1,000 and 4,000 rows, where the classes change their route, and beyond.
SIZES = [99, 101, 999, 1001, 3999, 4001, 10_007]


@functools.cache
def textbook_fits(n):
    """Each model with its target and the textbook's coefficients. Then X, and w or None.

    Rows are drawn from 50, so the textbook can fit those, with the sums of their weights.
    """
    (X, y), rng = table(n, 50, 5 if n < 2000 else 2), random.Random(n)
    X = [[a + 2, a + b / 2, *others] for a, b, *others in X]
    labels, counts = [int(a + rng.gauss(0, 2) > 3) for a in y], [round(abs(a)) for a in y]
    rows = [rng.randrange(50) for _ in range(n)]
    w, totals = weights(n, n) if n % 3 else None, [0.0] * 50
    for i, weight in zip(rows, w or [1] * n):
        totals[i] += weight
    classic = {"learning_rate": 0.1, "eps": 1e-2, "scale": None}

    def parabola(X, *arguments):
        return reference.least_squares([list(map(float, z)) for z in powers(X, 2)], *arguments)

    cases = [
        (purefit.LinearRegression(degree=2), parabola, y, [0]),
        (purefit.LinearRegression(), reference.least_squares, y, [0]),
        (purefit.Ridge(20), reference.least_squares, y, [20]),
        (purefit.Lasso(0.1), reference.elastic_net, y, [0.1, 1]),
        (purefit.ElasticNet(0.3, l1_ratio=0.3), reference.elastic_net, y, [0.3, 0.3]),
        (purefit.LogisticRegression(), reference.logistic_regression, labels, [0]),
        (purefit.LogisticRegression(gamma=5), reference.logistic_regression, labels, [5]),
        (purefit.PoissonRegression(), reference.poisson_regression, counts, [0]),
        (
            purefit.GradientDescentRegressor(2, **classic),
            reference.gradient_descent,
            y,
            [0.1, 1e-2, 2],
        ),
    ]
    fits = [
        (model, [target[i] for i in rows], function(X, target, *parameters, totals))
        for model, function, target, parameters in cases
    ]
    return fits, [X[i] for i in rows], w


@pytest.mark.parametrize("n", SIZES)
def test_the_classes_agree_with_the_textbook_at_every_size(backend, n):
    fits, X, w = textbook_fits(n)
    for model, y, expected in fits:
        assert distance(coefficients(model.fit(X, y, w)), expected) < 1e-11, model


@functools.cache
def textbook_curves(n):
    """Rows, queries near enough to share their sums, and the textbook at the first and the last."""
    X, y = table(n, n, 2)
    x, y = [a for a, _ in X], [math.sin(a) + b / 4 for (a, _), b in zip(X, y)]
    queries = sorted(x)[n // 3 : n // 3 + 12]
    ends = queries[0], queries[-1]
    line = [reference.locally_weighted([[a] for a in x], y, [q], 0.3) for q in ends]
    plane = [reference.locally_weighted(X, y, [q, 0.5], [0.3, 1]) for q in ends]
    lowess = [lowess_at(q, x, y, [1] * n, neighbour_count(2 / 3, n), [1] * n) for q in ends]
    return X, x, y, queries, line, plane, lowess


@pytest.mark.parametrize("n", SIZES)
def test_the_smoothers_agree_with_the_textbook_at_every_size(backend, n):
    X, x, y, queries, line, plane, lowess = textbook_curves(n)
    local = purefit.LocallyWeightedRegression
    assert distance(local(0.3).fit(x, y).predict(queries)[::11], line) < 1e-11
    assert distance(purefit.Lowess(iterations=0).fit(x, y).predict(queries)[::11], lowess) < 1e-11
    found = local([0.3, 1]).fit(X, y).predict([[q, 0.5] for q in queries[::11]])
    assert distance(found, plane) < 1e-11


@pytest.mark.parametrize("n", [140, 160])
def test_robust_lowess_agrees_with_the_textbook_on_both_sides_of_100_neighbours(backend, n):
    _, x, y, *_ = textbook_curves(n)
    y = [40.0, *y[1:]]
    found = purefit.Lowess(iterations=1).fit(x, y).predict(x)
    assert distance(found, reference.lowess(x, y, iterations=1)) < 1e-11


@pytest.mark.parametrize("family", ["binomial", "poisson", "softmax"])
def test_derivatives_against_finite_differences(family):
    (X, y), w, rng = (
        labelled(0, 25, 2, 2 + (family != "binomial")),
        weights(0, 25),
        random.Random(0),
    )
    Z, h = [[1.0] * 25, *zip(*X)], 1e-5
    b = [rng.gauss(0, 0.5) for _ in range(6 if family == "softmax" else 3)]

    def at(j, step):
        moved = [value + step * (k == j) for k, value in enumerate(b)]
        if family == "softmax":
            return softmax_derivatives(Z, y, w, [times(Z, moved[:3]), times(Z, moved[3:])])
        row = Logistic() if family == "binomial" else Poisson()
        loss, gradient, working_weights = derivatives(Z, y, w, row, times(Z, moved))
        return loss, gradient, cross_products(Z, working_weights)

    _, gradient, hessian = at(0, 0)
    for j in range(len(b)):
        after, before = at(j, h), at(j, -h)
        assert gradient[j] == pytest.approx((after[0] - before[0]) / (2 * h), abs=1e-6)
        change = [(a - c) / (2 * h) for a, c in zip(after[1], before[1])]
        assert hessian[j] == pytest.approx(change, abs=1e-6)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (reference.least_squares, ([[0.1], [0.1], [0.1]], [1, 2, 4])),
        (
            reference.least_squares,
            ([[c, c + 273.15] for c in (11.3, 14.9, 18.2, 21.7)], [4, 7, 7, 11]),
        ),
        (
            reference.elastic_net,
            ([[x, x + x * x / 1e4] for x in range(5)], [0, 1, 4, 9, 16], 1e-12),
        ),
        (reference.gradient_descent, ([[800], [2600]], [1, 2], 0.1, 1e-4)),
        (reference.logistic_regression, ([[1], [2], [3], [4]], [0, 0, 1, 1])),
        (reference.logistic_regression, ([[0]] * 4 + [[1]] * 3, [0, 1, 0, 0, 1, 1, 1])),
        (reference.poisson_regression, ([[0], [0], [1], [1]], [1, 2, 0, 0])),
    ],
)
def test_what_the_textbook_cannot_fit_points_to_a_class(function, arguments):
    with pytest.raises(ValueError, match=r"purefit\.[A-Z]"):
        function(*arguments)


@pytest.mark.parametrize(
    ("X", "y", "w"),
    [
        ([[1], [2]], [1], None),
        ([[1], [2, 3]], [1, 2], None),
        ([], [], None),
        ([[1], [math.nan]], [1, 2], None),
        ([[1], [2]], [1, 2], [1, -1]),
    ],
)
def test_bad_input(X, y, w):
    with pytest.raises(ValueError, match=r"rows|NaN|negative"):
        reference.least_squares(X, y, 0, w)


@pytest.mark.parametrize(
    ("function", "settings", "name"),
    [
        (reference.least_squares, (-1,), "alpha"),
        (reference.elastic_net, (math.nan,), "alpha"),
        (reference.elastic_net, (1, 1.5), "l1_ratio"),
        (reference.gradient_descent, (0, 1e-6), "rate"),
        (reference.logistic_regression, (-1,), "gamma"),
        (reference.poisson_regression, (math.inf,), "gamma"),
    ],
)
def test_bad_settings(function, settings, name):
    with pytest.raises(ValueError, match=name):
        function([[1], [2], [3]], [0, 1, 0], *settings)


def test_a_row_without_weight_does_not_vary_a_constant():
    with pytest.raises(ValueError, match="constant"):
        reference.least_squares([[5], [0.1], [0.1], [0.1]], [1, 2.3, 3.1, 7.7], 0, [0, 1, 1, 1])


def test_numbers_too_large_to_square():
    with pytest.raises(ValueError, match="too large"):
        reference.elastic_net([[1e200], [2e200], [3e200]], [1, 2, 3], 0.1)


def test_separation_is_not_taken_for_collinearity():
    with pytest.raises(purefit.ConvergenceError, match="no optimum"):
        reference.logistic_regression([[1], [2], [2], [3]], [0, 0, 1, 1])
    with pytest.raises(ValueError, match="collinear"):
        reference.logistic_regression([[1, 2], [2, 4], [3, 6]], [0, 1, 0])


@pytest.mark.parametrize("x", [1e-30, 1e-10, 0.3, 1e10])
def test_log1p_for_pythons_that_lack_it(x):
    assert digits(fallback_log1p(x), math.log1p(x)) >= 15


def test_a_bandwidth_may_be_any_kind_of_number():
    arguments = [[0], [1], [2], [3]], [0, 1, 4, 9], [1.5]
    found = reference.locally_weighted(*arguments, Fraction(1, 2))
    assert found == pytest.approx(2.5359724199241831, rel=1e-13)


@pytest.mark.parametrize("forgetting", [1, 0.9])
def test_a_running_fit_is_least_squares_with_faded_weights(forgetting):
    X, y = table(0, 200, 3)
    X = [[a + 1e6 + i, b, c] for i, (a, b, c) in enumerate(X)]
    fit = reference.RunningFit(3, forgetting)
    for i, (row, value) in enumerate(zip(X, y)):
        if i <= 3:
            with pytest.raises(ValueError, match="too few rows"):
                fit.coefficients()
        for refused in (row[:2], value), (row, math.nan):
            with pytest.raises(ValueError, match="a finite number for each feature"):
                fit.add(*refused)
        fit.add(row, value)
    exact = [list(map(Fraction, row)) for row in X], list(map(Fraction, y))
    w = [Fraction(forgetting**age) for age in range(199, -1, -1)]
    assert fit.coefficients() == pytest.approx(reference.least_squares(*exact, 0, w), rel=1e-10)


def test_a_running_fit_refuses_collinear_features_until_they_part():
    fit = reference.RunningFit(2)
    for x in range(10):
        fit.add([x / 10, x / 10 + 273.15], x)
    with pytest.raises(ValueError, match="collinear"):
        fit.coefficients()
    fit.add([1, 0], 10)
    assert fit.coefficients() == pytest.approx([0, 10, 0], abs=1e-9)


def test_the_textbook_summary_is_that_of_the_class():
    (X, y), w = table(1, 30, 3), [0, 1, 2.5] * 10
    found, summary = (
        reference.least_squares_summary(X, y, w),
        purefit.LinearRegression().fit(X, y, w).summary(),
    )
    assert found == {key: pytest.approx(getattr(summary, key), rel=1e-9) for key in found}
    assert len(found) == 5
    with pytest.raises(ValueError, match="more rows than coefficients"):
        reference.least_squares_summary([1, 2], [3, 5])


def test_the_textbook_checks_its_own_fits_of_a_flat_x():
    x, y = [1, 2, 3, 4, 5], [2, 1, 6, 7, 15]
    fits = [
        (reference.least_squares(x, y, 2), {"l2": 2}),
        (reference.elastic_net(x, y, 0.5), {"l1": 2.5}),
        (reference.poisson_regression(x, y), {"family": reference.poisson.Poisson()}),
    ]
    for (first, slope), objective in fits:
        assert reference.optimality_miss(x, y, [first, slope], **objective) < 1e-10
        assert reference.optimality_miss(x, y, [first, slope * 1.00001], **objective) > 1e-7
    assert reference.locally_weighted(x, y, 3, 1) == reference.locally_weighted(
        [[a] for a in x], y, [3], 1
    )
