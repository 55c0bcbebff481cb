"""Poisson regression against its optimality conditions and closed forms."""

import contextlib
import math
import random

import pytest
from oracles import coefficients, digits, distance, dot, table, weights

from purefit import DataError, PoissonRegression, RankWarning, SeparationError, load, save

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("error")]


def counts(seed, n, m):
    rng, X = random.Random(seed), table(seed, n, m)[0]
    return X, [math.floor(rng.expovariate(math.exp(-1 - row[0] / 2))) for row in X]


@pytest.mark.parametrize(("penalty", "gamma"), [("l2", 0), ("l2", 5), ("l1", 0.5), ("l1", 30)])
@pytest.mark.parametrize(("degree", "intercept"), [(1, True), (1, False), (2, True)])
@pytest.mark.parametrize(("n", "m"), [(50, 3), (9, 70)])
def test_poisson_reaches_the_optimum(penalty, gamma, degree, intercept, n, m):
    (X, y), w, exposure = counts(0, n, m), weights(0, n), weights(1, n)
    X = [[10 * row[0], row[1] + 3, *row[2:]] for row in X]
    y = y if gamma or n > m else [count + 0.5 for count in y]
    model = PoissonRegression(penalty, gamma=gamma, degree=degree, fit_intercept=intercept)
    with pytest.warns(RankWarning) if n < m and not gamma else contextlib.nullcontext():
        model.fit(X, y, w, exposure=exposure)
    Z = [[x**k for x in row for k in range(1, degree + 1)] for row in X]
    means = [e * math.exp(dot(coefficients(model), [1, *z])) for e, z in zip(exposure, Z)]
    assert distance(model.predict(X, exposure=exposure), means) < 1e-12
    r = [w_i * (y_i - mu) for w_i, y_i, mu in zip(w, y, means)]
    assert abs(sum(r)) < 1e-9 or not intercept
    for c, column in zip(model.coef_, zip(*Z)):
        slope, slack = dot(r, column), 1e-10 * sum(map(abs, column))
        if penalty == "l1" and not c:
            assert abs(slope) <= gamma + slack
        else:
            assert abs(slope - gamma * (c if penalty == "l2" else math.copysign(1, c))) < slack


@pytest.mark.parametrize("unit", [1, 1e-3, 1e9])
def test_two_groups_have_a_closed_form(unit):
    x, y, exposure = [0, 0, 1, 1, 1], [unit * k for k in (1, 3, 0, 10, 14)], [1, 1, 1, 1, 2]
    model = PoissonRegression().fit(x, y, exposure=exposure)
    assert digits(coefficients(model), [math.log(2 * unit), math.log(3)]) >= 12
    errors = [math.sqrt(1 / 4 / unit), math.sqrt((1 / 4 + 1 / 24) / unit)]
    assert digits(model.summary().std_errors, errors) >= 9
    means, flat_rate = model.predict(x, exposure), [sum(y) / 6 * e for e in exposure]

    def deviance(mu):
        return 2 * sum((a and a * math.log(a / b)) - a + b for a, b in zip(y, mu))

    assert (
        digits(model.score(x, y, exposure=exposure), 1 - deviance(means) / deviance(flat_rate)) > 9
    )
    likelihood = sum(a * math.log(b) - b - math.lgamma(a + 1) for a, b in zip(y, means))
    assert digits(model.summary().log_likelihood, likelihood) >= 11


def test_a_group_of_zeros_has_no_optimum():
    X, y = {"age": [1, 2, 3, 4, 5, 6], "site": list("aabbcc")}, [1, 2, 0, 0, 4, 3]
    with pytest.raises(
        SeparationError, match="2 rows, set apart by 'site=b', has only counts of 0"
    ):
        PoissonRegression().fit(X, y)
    assert -3 < PoissonRegression(gamma=1).fit(X, y).coef_[1] < 0
    with pytest.raises(SeparationError, match="every count is 0"):
        PoissonRegression(gamma=1).fit([1, 2], [0, 0])


@pytest.mark.parametrize(
    ("y", "exposure", "message"),
    [
        ([1, -2, 3], None, "row 1: y is -2, but a count cannot be negative"),
        ([1, math.nan, 3], None, "row 1: y is NaN"),
        ([1, 2, 3], [1, 1, 0], "row 2: exposure is 0, but must be above 0"),
        ([1, 2, 3], [-1, 1, 1], "row 0: exposure is -1"),
        ([1, 2, 3], [1, math.inf, 1], "row 1: exposure is infinite"),
        ([1, 2, 3], [1, 1], "exposure has 2 values"),
    ],
)
def test_bad_counts_and_exposures(y, exposure, message):
    with pytest.raises(DataError, match=message):
        PoissonRegression().fit([1, 2, 3], y, exposure=exposure)


def test_a_row_of_weight_zero_takes_its_exposure_along():
    X, y = counts(1, 20, 1)
    exposure = weights(0, 20)
    found = PoissonRegression().fit(X, y, [0] + [1] * 19, exposure=exposure)
    expected = PoissonRegression().fit(X[1:], y[1:], exposure=exposure[1:])
    assert distance(coefficients(found), coefficients(expected)) < 1e-13


def test_a_mean_beyond_the_doubles_is_an_error():
    with pytest.raises(DataError, match="row 1: the prediction is too large"):
        PoissonRegression().fit([0, 1], [1, 10]).predict([1, 400])


def test_counts_are_not_scored_against_rates(tmp_path):
    x, y, exposure = [0, 0, 1, 1], [10, 20, 300, 600], [1, 2, 10, 20]
    model = PoissonRegression().fit(x, y, exposure=exposure)
    save(model, tmp_path / "rates.json")
    for one in (model, load(tmp_path / "rates.json")):
        assert one.score(x, y, exposure=exposure) == pytest.approx(1)
        with pytest.raises(DataError, match="score needs that of each row"):
            one.score(x, y)
