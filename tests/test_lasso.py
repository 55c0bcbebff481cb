"""The lasso against its optimality conditions, checked in rationals."""

import random
from fractions import Fraction

import oracles
import pytest
from oracles import coefficients, digits, distance, dot, powers, table, weights

from purefit import ElasticNet, Lasso, reference
from purefit.reference.active_set import active_set

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("error")]


@pytest.mark.parametrize("seed", range(40))
def test_the_optimum_to_nine_digits(seed):
    rng = random.Random(seed)
    n, m = rng.choice([(30, 6), (30, 2), (8, 14)])
    (X, y), w = table(seed, n, m), rng.choice([None, weights(seed, n)])
    apart, intercept = rng.choice([10, 1e-1, 1e-3, 1e-6]), seed % 4 > 0
    units = [10 ** rng.uniform(-1, 2) for _ in range(m)]
    X = [[(row[0] + apart * x + 5) * u for x, u in zip(row, units)] for row in X]
    alpha = 10 ** rng.uniform(-8, 0.5)
    model = Lasso(alpha, fit_intercept=intercept).fit(X, y, w)
    exact = oracles.lasso(powers(X), y, w, alpha, model.coef_, intercept)
    assert distance(coefficients(model), exact) < 1e-9
    losses = model.loss_history_
    assert all(b <= a + 1e-6 * losses[0] for a, b in zip(losses, losses[1:]))


@pytest.mark.parametrize("offset", [0, 2020, 1.75e8])
@pytest.mark.parametrize("alpha", [1e-12, 1e-4, 0.3])
def test_polynomials(offset, alpha):
    x = [offset + i / 4 for i in range(-10, 11)]
    y = [(a - offset) ** 3 - 2 * (a - offset) + i % 3 for i, a in enumerate(x)]
    model, Z = Lasso(alpha, degree=4).fit(x, y), powers(x, 4)
    exact = oracles.lasso(Z, y, None, alpha, model.coef_)
    assert digits(coefficients(model), exact) >= 9
    assert distance(model.predict(x), [dot(exact, [1, *z]) for z in Z]) < 1e-9


def correlated(seed):
    """Columns so alike that some enter the active set and leave it again; y; and weights."""
    X, y = table(seed, 20, 6)
    return (
        [[row[0] + x / 3 + row[j - 1] / 4 for j, x in enumerate(row)] for row in X],
        y,
        weights(seed, 20),
    )


def fractions(values):
    return list(map(Fraction, values))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("alpha", [0, 0.01, 0.3, 100])
def test_the_textbook_active_set_is_exact_on_fractions(seed, alpha):
    X, y, w = correlated(seed)
    found = active_set(powers(X), fractions(y), Fraction(alpha), 1, fractions(w))
    assert found == oracles.lasso(powers(X), y, w, alpha, found[1:])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize(("alpha", "l1_ratio"), [(0, 1), (0.02, 1), (0.3, 0.5), (0.3, 0)])
def test_the_classes_agree_with_the_textbook_active_set(seed, positive, alpha, l1_ratio):
    X, y, w = correlated(seed)
    penalty = Fraction(alpha), Fraction(l1_ratio)
    exact = active_set(powers(X), fractions(y), *penalty, fractions(w), positive)
    l1, l2 = penalty[0] * penalty[1], penalty[0] * (1 - penalty[1])
    residuals = [a - dot(exact, [1, *z]) for a, z in zip(fractions(y), powers(X))]
    weighted = [w_i * r / sum(fractions(w)) for w_i, r in zip(fractions(w), residuals)]
    assert sum(weighted) == 0
    for c, column in zip(exact[1:], zip(*powers(X))):
        slope = dot(weighted, column)
        if c:
            assert slope == l2 * c + l1 * c / abs(c)
            assert c > 0 or not positive
        else:
            assert (slope if positive else abs(slope)) <= l1
    model = ElasticNet(alpha, l1_ratio=l1_ratio, positive=positive).fit(X, y, w)
    assert distance(coefficients(model), exact) < 1e-11
    assert distance(active_set(X, y, alpha, l1_ratio, w, positive), exact) < 1e-10


def test_the_two_textbook_methods_agree():
    (X, y), w = table(0, 40, 5), weights(0, 40)
    expected = reference.elastic_net(X, y, 0.8, 0.7, w)
    assert distance(active_set(X, y, 0.8, 0.7, w), expected) < 1e-12


@pytest.mark.parametrize("seed", range(20))
def test_the_textbook_active_set_ends_where_all_violations_are_rounding(seed):
    X, _ = table(seed, 12, 5)
    y = [1 + 2 * row[0] for row in X]
    assert distance(active_set(X, y, 0), [1, 2, 0, 0, 0, 0]) < 1e-12


def test_the_textbook_active_set_refuses_collinear_active_columns():
    X, y = table(0, 20, 2)
    X = [[a, a + b / 1e6] for a, b in X]
    with pytest.raises(ValueError, match="singular"):
        active_set(X, y, 0)


@pytest.mark.parametrize("alpha", [1e-8, 1e-6])
def test_a_weak_elastic_net_on_powers_of_years(alpha):
    """Without `polishing`, these coefficients have eight digits."""
    rng = random.Random(0)
    x = [2020 + i / 4 for i in range(-10, 11)]
    y = [(i / 4) ** 3 - i / 2 + rng.gauss(0, 1) for i in range(-10, 11)]
    exact = active_set(powers(x, 4), fractions(y), Fraction(alpha), Fraction(1, 2))
    assert digits(coefficients(ElasticNet(alpha, degree=4).fit(x, y)), exact) >= 11


def test_very_wide_data():
    X, y = table(0, 12, 520)
    model, w = Lasso(0.5), weights(0, 12)
    residuals = [w_i * (a - b) for w_i, a, b in zip(w, y, model.fit(X, y, w).predict(X))]
    assert 0 < sum(c != 0 for c in model.coef_) < 12
    assert abs(sum(residuals)) < 1e-9
    for c, column in zip(model.coef_, zip(*X)):
        pull = dot(residuals, column) / sum(w)
        assert abs(pull - 0.5 * c / abs(c)) < 1e-9 if c else abs(pull) <= 0.5


def test_the_first_of_equal_columns_gets_all_and_constants_nothing():
    X, y = table(0, 20, 1)
    alone = Lasso(0.1).fit(X, y)
    model = Lasso(0.1).fit([[x, x, 0.1] for (x,) in X], y)
    assert digits(coefficients(model), [alone.intercept_, alone.coef_[0], 0, 0]) >= 9


def test_several_targets_and_the_history():
    (X, first), (_, second) = table(0, 30, 4), table(1, 30, 4)
    both, alone = Lasso(0.2).fit(X, list(zip(second, first))), Lasso(0.2).fit(X, first)
    assert distance(both.coef_[1], alone.coef_) < 1e-12
    rss = sum((a - b) ** 2 for a, b in zip(first, alone.predict(X)))
    assert digits(alone.loss_history_[-1], rss / 60 + 0.2 * sum(map(abs, alone.coef_))) >= 10
    assert digits(alone.summary().r_squared, alone.score(X, first)) >= 10


def test_auto_alpha_has_the_least_error_on_held_out_rows():
    rng = random.Random(0)
    X = [[rng.gauss(0, 1) for _ in range(12)] for _ in range(40)]
    y = [2 * row[0] - row[1] + rng.gauss(0, 1) for row in X]
    model = Lasso("auto").fit(X, y)
    y, X = zip(*sorted(zip(y, X)))

    def error(alpha):
        total = 0
        for k in range(5):
            rest = [[v for i, v in enumerate(part) if i % 5 != k] for part in (X, y)]
            fitted = Lasso(alpha).fit(*rest).predict(X[k::5])
            total += sum((a - b) ** 2 for a, b in zip(y[k::5], fitted))
        return total

    assert error(model.alpha_) <= min(error(model.alpha_ * 10 ** (k / 10)) for k in range(-9, 9))
    assert model.coef_[0] > 1
    assert 0 in model.coef_
    assert Lasso("auto").fit(X, y).alpha_ == pytest.approx(model.alpha_, rel=1e-12)


@pytest.mark.parametrize(("x", "y"), [([1], [2]), ([1, 2], [2, 2]), ([3, 3, 3], [1, 2, 3])])
def test_auto_alpha_with_nothing_to_learn(x, y):
    assert coefficients(Lasso("auto").fit(x, y)) == pytest.approx([2, 0], abs=1e-12)


def test_auto_alpha_finds_a_curve_in_timestamps():
    x, y = [1.75e9 + 60 * i for i in range(15)], [(i - 7) ** 2 + i % 2 for i in range(15)]
    assert Lasso("auto", degree=2).fit(x, y).score(x, y) > 0.99


def test_auto_alpha_can_choose_exactly_nothing():
    assert Lasso("auto").fit([1, 2, 3, 4, 5, 6], [6, 6, 0, 4, 8, 7]).coef_ == [0]
