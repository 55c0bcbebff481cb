"""The textbook functions: against independent oracles, and the classes against them."""

import math
import random
from fractions import Fraction

import oracles
import pytest
from oracles import coefficients, digits, distance, labelled, powers, table, weights

import purefit
from purefit import reference
from purefit.reference.arithmetic import plain_log1p
from purefit.reference.logistic import binomial, softmax_derivatives
from purefit.reference.matrices import cross_products, times
from purefit.reference.newton import derivatives
from purefit.reference.poisson import poisson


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
        row = binomial if family == "binomial" else poisson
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
    assert digits(plain_log1p(x), math.log1p(x)) >= 15


def test_a_bandwidth_may_be_any_kind_of_number():
    arguments = [[0], [1], [2], [3]], [0, 1, 4, 9], [1.5]
    found = reference.locally_weighted(*arguments, Fraction(1, 2))
    assert found == pytest.approx(2.5359724199241831, rel=1e-13)
