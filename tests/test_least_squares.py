"""LinearRegression and Ridge against exact rational arithmetic."""

import json
import math
import random
import warnings
from fractions import Fraction
from pathlib import Path

import oracles
import pytest
from oracles import coefficients, digits, distance, dot, effect_digits, powers, table, weights

from purefit import (
    DataError,
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LogisticRegression,
    RankWarning,
    Ridge,
)

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("error")]


def awkward(rng, n, m, hardness):
    """Columns that agree to about `hardness` digits, each with its own offset and unit."""
    common = [rng.gauss(0, 1) for _ in range(n)]
    columns = [[a + 10**-hardness * rng.gauss(0, 1) for a in common] for _ in range(m)]
    noise = 10 ** rng.uniform(-8, 1)
    y = [sum(row) + rng.gauss(0, noise) for row in zip(*columns)]
    for column in [*columns, y]:
        offset = rng.choice([0, 10 ** rng.uniform(0, 11 - hardness)])
        unit = rng.choice([1, 10 ** rng.uniform(-30, 30)])
        column[:] = [(x + offset) * unit for x in column]
    return [list(row) for row in zip(*columns)], y


@pytest.mark.parametrize("seed", range(60))
def test_the_largest_effect_has_its_digits(seed):
    rng = random.Random(seed)
    n, m = rng.choice([8, 13, 50, 300]), rng.randint(1, 5)
    X, y = awkward(rng, n, m, rng.choice([-1, -1, 0, 1, 3, 5, 7, 8]))
    w, intercept = rng.choice([None, weights(seed, n)]), seed % 4 > 0
    alpha = rng.choice([0, 0, 1e-6, 1.0, 1e6])
    exact = oracles.ridge(powers(X), y, w, alpha, intercept)
    model = Ridge(alpha, fit_intercept=intercept).fit(X, y, w)
    assert effect_digits(coefficients(model), exact, powers(X)) >= (13 if n < 100 else 12)


@pytest.mark.parametrize("seed", range(40))
def test_polynomials_have_13_digits_and_predict(seed):
    rng = random.Random(seed)
    n, m, degree = 40, rng.randint(1, 2), rng.randint(2, 6)
    offsets = [rng.choice([0, 5, 2020, 1.75e9]) for _ in range(m)]
    X = [[offset + rng.uniform(-3, 3) for offset in offsets] for _ in range(n)]
    y, alpha, intercept = [rng.gauss(0, 1) for _ in X], rng.choice([0, 1.0]), seed % 4 > 0
    Z = powers(X, degree)
    exact = oracles.ridge(Z, y, None, alpha, intercept)
    model = Ridge(alpha, degree=degree, fit_intercept=intercept).fit(X, y)
    assert effect_digits(coefficients(model), exact, Z) >= 13
    assert alpha or digits(coefficients(model), exact) >= 13
    assert distance(model.predict(X), [dot(exact, [1, *z]) for z in Z]) < 1e-12


def test_a_product_of_two_offset_columns():
    rng = random.Random(0)
    X = [[1e9 + rng.random(), 2e6 + rng.random(), rng.random()] for _ in range(30)]
    y = [rng.gauss(0, 1) for _ in X]
    Z = [[*z, z[0] * z[1], z[1] ** 2 * z[2]] for z in powers(X)]
    exact = oracles.ridge(Z, y)
    model = LinearRegression(terms=["x1*x2", "x2^2*x3"]).fit(X, y)
    assert digits(coefficients(model), exact) >= 13
    assert distance(model.predict(X), [dot(exact, [1, *z]) for z in Z]) < 1e-12


@pytest.mark.parametrize("hardness", [-1, 4])
def test_many_rows(hardness):
    rng = random.Random(1)
    X, y = awkward(rng, 6000, 2, hardness)
    found = coefficients(LinearRegression().fit(sorted(X), [b for _, b in sorted(zip(X, y))]))
    assert digits(found, oracles.ridge(powers(X), y)) >= 13


def test_a_column_whose_scale_the_sample_misses():
    X, y = table(0, 200, 2)
    for i, row in enumerate(X):
        row.append({1: 1e-170, 2: 3e-170}.get(i, 0.0))
    X[5][0] = 1e170
    assert digits(coefficients(LinearRegression().fit(X, y)), oracles.ridge(powers(X), y)) >= 13


@pytest.mark.parametrize("small", [1e-3, 1e-4, 1e-5])
@pytest.mark.parametrize("seed", range(3))
def test_a_small_coefficient_among_large_ones(small, seed):
    X, y = table(seed, 30, 3)
    c = oracles.ridge(powers(X), y)
    y = [a - float(c[1]) * (1 - small) * row[0] for a, row in zip(y, X)]
    assert digits(coefficients(LinearRegression().fit(X, y)), oracles.ridge(powers(X), y)) >= 13


@pytest.mark.parametrize(("far", "degree"), [(99999999, 3), (99999, 4), (9999, 5)])
@pytest.mark.parametrize("alpha", [0, 1])
def test_one_far_row_does_not_hide_the_others(far, degree, alpha):
    x, y = [-2, -1, 0, 0.5, 1, 2, 3, far], [-8, -1, 0, 1, 1, 8, 27, 0]
    exact = oracles.ridge(powers(x, degree), y, None, alpha)
    model = Ridge(alpha, degree=degree).fit(x, y)
    assert digits(coefficients(model), exact) >= 13
    assert distance(model.predict(x), [dot(exact, [1, *z]) for z in powers(x, degree)]) < 1e-11
    assert (
        digits(coefficients(GradientDescentRegressor(alpha, degree=degree).fit(x, y)), exact) >= 9
    )
    lasso = Lasso(0.01, degree=degree).fit(x, y)
    assert (
        digits(coefficients(lasso), oracles.lasso(powers(x, degree), y, None, 0.01, lasso.coef_))
        >= 9
    )
    assert not any(map(math.isnan, LinearRegression(degree=degree).fit(x, y).summary().p_values))


def test_the_least_penalty_leaves_one_solution():
    X = [[1.75e9, 1.75e9 + 500], [1.75e9 + 60, 1.75e9 + 100], [1.75e9 + 3600, 1.75e9 + 900]]
    y, w = [1, 3, 2], [1e12, 1, 1]
    model = Ridge(1, degree=3).fit(X, y, w)
    assert distance(model.coef_, oracles.ridge(powers(X, 3), y, w, 1)[1:]) < 1e-13
    assert model.rank_ == 6


def test_a_row_that_hides_the_others_for_good_is_an_error():
    with pytest.raises(DataError, match="hide the others"):
        Ridge(degree=3).fit([-2, -1, 0, 1, 2, 3, 1e36], [-8, -1, 0, 1, 8, 27, 0])


@pytest.mark.parametrize("n", range(4, 12))
def test_a_perfect_fit_has_exact_zeros(n):
    x = [1.75e9 * (n % 2) + 3 * i for i in range(n)]
    model = LinearRegression(degree=2).fit(x, [7 * a for a in x])
    assert coefficients(model) == [0, 7, 0]
    assert [math.isnan(p) for p in model.summary().p_values] == [True, False, True]


@pytest.mark.parametrize(("weight", "far"), [(1e9, 1), (1, 1e9)])
def test_auto_alpha_with_a_leverage_near_one(weight, far):
    (X, y), w = table(1, 12, 2), [weight] + [1] * 11
    X[0][1] *= far
    chosen = Ridge("auto").fit(X, y, w).alpha_
    best = min(leave_one_out(X, y, w, 10 ** (k / 2), 1) for k in range(-6, 40))
    assert leave_one_out(X, y, w, chosen, 1) <= 1.01 * best


def test_a_point_pinned_by_its_weight():
    X, y = table(0, 20, 2)
    w = [1e16] + [1.0] * 19
    found = coefficients(LinearRegression().fit(X, y, w))
    assert digits(found, oracles.ridge(powers(X), y, w)) >= 13


def test_several_targets_are_separate_fits():
    (X, first), (_, second) = table(0, 30, 3), table(1, 30, 3)
    Y = [[a, 1e9 * b] for a, b in zip(first, second)]
    model = Ridge(2.0).fit(X, Y)
    for t, y in enumerate(zip(*Y)):
        found = [model.intercept_[t], *model.coef_[t]]
        assert digits(found, oracles.ridge(powers(X), y, None, 2)) >= 13
    assert [len(row) for row in model.predict(X)] == [2] * 30


@pytest.mark.parametrize("seed", range(20))
def test_dependent_columns_get_the_least_norm(seed):
    rng = random.Random(seed)
    units = [2.0 ** rng.choice([0, 0, 40, -40]) for _ in range(6)]
    X = [[float(rng.randrange(100)) for _ in range(4)] for _ in range(15)]
    X = [[x * u for x, u in zip([*r, r[0] + 2 * r[1] + 7 * (seed % 2), r[1]], units)] for r in X]
    y, intercept = [rng.gauss(0, 1) for _ in X], seed % 4 > 0
    with pytest.warns(RankWarning, match=r"'x1', 'x2', 'x5', 'x6':.*rank 4 of 6"):
        model = LinearRegression(fit_intercept=intercept).fit(X, y)
    exact = oracles.ridge(powers(X), y, None, 0, intercept, least_norm=True)
    assert distance(model.coef_, exact[1:]) < 1e-13
    assert distance(model.predict(X), [dot(exact, [1, *z]) for z in powers(X)]) < 1e-12
    assert model.rank_ == 4


def test_the_least_norm_never_spoils_the_fit():
    """The squares agree to rounding, and the columns all but do. The least norm is far away."""
    rng = random.Random(16)
    X = [[a, round(a, 13)] for a in [rng.gauss(0, 3) for _ in range(20)]]
    y, w = [rng.randrange(2) for _ in X], [rng.choice([1, 1, 100]) for _ in X]
    with pytest.warns(RankWarning):
        model = LinearRegression(degree=2).fit(X, y, w)
        classifier = LogisticRegression(degree=2).fit(X, y, w)
    rss = dot(w, [(a - b) ** 2 for a, b in zip(y, model.predict(X))])
    assert rss == pytest.approx(model.summary().residual_sd ** 2 * (20 - 4), rel=1e-9)
    deviance = -2 * dot(w, [row[k] for row, k in zip(classifier.predict_log_proba(X), y)])
    assert deviance == pytest.approx(classifier.summary().deviance, rel=1e-9)


def test_a_sum_of_a_small_and_a_large_column():
    rng = random.Random(1)
    X = [[a, b, a + b] for a, b in [(rng.gauss(0, 1), rng.gauss(0, 1e8)) for _ in range(40)]]
    with pytest.warns(RankWarning):
        model = LinearRegression().fit(X, [3 * a for a, _, _ in X])
    assert model.predict(X) == pytest.approx([3 * a for a, _, _ in X], abs=1e-7)


def test_powers_of_the_same_timestamps_twice():
    (_, y), w = table(0, 9, 1), [1, 1e-5, 1, 1e-3, 1, 1e-2, 1e5, 1e-6, 1e-6]
    x = [1.75e9 + 60 * i for i in range(9)]
    alone = LinearRegression(degree=3).fit(x, y, w)
    with pytest.warns(RankWarning):
        model = LinearRegression(degree=3).fit(list(zip(x, x)), y, w)
    assert digits(model.coef_, [c / 2 for c in alone.coef_] * 2) >= 9
    in_two_units = [(a, a / 86400) for a in x]
    with pytest.warns(RankWarning):
        model = LinearRegression(degree=3).fit(in_two_units, y, w)
    assert distance(model.predict(in_two_units), alone.predict(x)) < 1e-9


def test_more_powers_than_values():
    x, y = [2019, 2020, 2021] * 3, [1, 5, 2, 2, 6, 3, 0, 4, 4]
    with pytest.warns(RankWarning):
        model = LinearRegression(degree=5).fit(x, y)
    assert digits(coefficients(model), oracles.ridge(powers(x, 5), y, least_norm=True)) >= 13
    assert digits(model.predict(x[:3]), [1, 5, 3]) >= 13


def dual(X, y, w, alpha, intercept):
    """Ridge through the rows, exactly: quicker than `oracles.ridge` for many columns."""
    Z, w = powers(X), list(map(Fraction, w))
    means = [dot(w, column) / sum(w) * intercept for column in [*zip(*Z), map(Fraction, y)]]
    Z = [[x - mean for x, mean in zip(row, means)] for row in Z]
    K = [[dot(a, b) for b in Z] for a in Z]
    for i, row in enumerate(K):
        row[i] += Fraction(alpha) / w[i]
    a = oracles.solve(K, [Fraction(x) - means[-1] for x in y])
    c = [dot(a, column) for column in zip(*Z)]
    return [means[-1] - dot(c, means), *c]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("alpha", [0, 0.5])
@pytest.mark.parametrize(
    "kind", ["few", "many", "units", "wild units", "repeated", "offsets", "alike"]
)
def test_more_columns_than_rows(kind, alpha, intercept):
    X, y = table(3, 7, 12 if kind == "few" else 70)
    for row in X:
        row[0] *= {"units": 1e7, "wild units": 1e40}.get(kind, 1)
        row[1] += 1e6 * (kind == "offsets")
    if kind == "alike":
        X[3] = [a + b / 1000 for a, b in zip(X[2], X[3])]
    if kind == "repeated":
        X[3], y[3] = X[2], y[2]
    w = weights(0, 7)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = Ridge(alpha, fit_intercept=intercept).fit(X, y, w)
    exact = dual(X, y, w, alpha, intercept)
    assert distance(model.coef_, exact[1:]) < 1e-11
    assert distance(model.predict(X), [dot(exact, [1, *z]) for z in powers(X)]) < 1e-11
    assert len(caught) == (not alpha)
    assert alpha or model.rank_ == 7 - intercept - (kind == "repeated")


def leave_one_out(X, y, w, alpha, degree):
    errors = []
    for i in range(len(y)):
        rest = [part[:i] + part[i + 1 :] for part in (X, y, w)]
        errors.append(
            w[i] * (y[i] - Ridge(alpha, degree=degree).fit(*rest).predict([X[i]])[0]) ** 2
        )
    return sum(errors)


@pytest.mark.parametrize(
    ("n", "m", "degree", "noise", "unit"),
    [
        (14, 4, 1, 2, 1),
        (14, 4, 1, 1e-3, 1e4),
        (10, 12, 1, 1, 1),
        (14, 1, 4, 1, 10),
        (12, 3, 1, 50, 1),
    ],
)
def test_auto_alpha_is_within_a_percent_of_the_best(n, m, degree, noise, unit):
    (X, y), w = table(2, n, m, noise), weights(2, n)
    X = [[x * unit for x in row] for row in X]
    chosen = Ridge("auto", degree=degree).fit(X, y, w).alpha_
    grid = [chosen * 10 ** (k / 4) for k in (-24, -12, -8, -4, -2, -1, 1, 2, 4, 8, 12, 24)]
    best = min(leave_one_out(X, y, w, alpha, degree) for alpha in grid)
    assert leave_one_out(X, y, w, chosen, degree) <= 1.01 * best


def test_a_coefficient_beyond_the_doubles_is_an_error():
    with pytest.raises(DataError, match="too large for floating point"):
        LinearRegression().fit([1e-200, 2e-200, 3e-200], [1e200, 2e200, 4e200])


@pytest.mark.parametrize("model", [Ridge("auto"), Lasso("auto")], ids=repr)
def test_an_alpha_beyond_the_doubles_is_an_error(model):
    with pytest.raises(DataError, match="best alpha is beyond floating point"):
        model.fit([1e-200, 2e-200, 3e-200], [1e-200, 2e-200, 4e-200])


def test_too_many_unknowns_are_refused():
    with pytest.raises(DataError, match="limit is 5,000"):
        LinearRegression().fit([[1.0]], [[1.0] * 6000])


NIST = Path(__file__).parents[2] / "shared" / "data" / "nist-strd.json"
SETS = json.loads(NIST.read_text()) if NIST.exists() else {}


@pytest.mark.parametrize("name", SETS)
def test_nist_certified_values(name):
    case = SETS[name]
    model = LinearRegression(fit_intercept=case["fit_intercept"], degree=case["degree"])
    summary = model.fit(case["X"], case["y"]).summary()
    assert digits(summary.coefficients, case["estimates"]) >= 13
    assert digits(summary.std_errors, case["standard_errors"]) >= 9
    assert digits(summary.r_squared, case["r_squared"]) >= 9


@pytest.mark.parametrize("name", SETS.keys() & {"Filip"})
def test_nist_filip_as_ready_made_columns(name):
    case = SETS[name]
    model = LinearRegression().fit([[x**k for k in range(1, 11)] for (x,) in case["X"]], case["y"])
    assert digits(coefficients(model), case["estimates"]) >= 7
