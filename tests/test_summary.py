"""Inference against rationals and closed forms, and the printed table."""

import json
import math
import pickle
from fractions import Fraction

import oracles
import pytest
from oracles import digits, dot, labelled, powers, table, weights

from purefit import (
    DataError,
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LocallyWeightedRegression,
    LogisticRegression,
    Lowess,
    RankWarning,
    Ridge,
)
from purefit.reference.distributions import critical_value, f_tail, two_sided
from purefit.tables.text import width_of

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize(("offset", "degree", "noise"), [(0, 1, 1), (0, 1, 1e-9), (1.75e9, 3, 1)])
def test_errors_and_intervals_are_exact(offset, degree, noise):
    (X, y), w = table(0, 25, 2, noise), weights(0, 25)
    X = [[a + offset, b] for a, b in X]
    Z = [[1, *z] for z in powers(X, degree)]
    c, df = oracles.ridge([z[1:] for z in Z], y, w), 25 - len(Z[0])
    variance = (
        sum(Fraction(w_i) * (Fraction(y_i) - dot(c, z)) ** 2 for w_i, y_i, z in zip(w, y, Z)) / df
    )
    A = [
        [sum(Fraction(w_i) * a * b for w_i, a, b in zip(w, u, v)) for v in zip(*Z)] for u in zip(*Z)
    ]

    def spread(g):
        return dot(g, oracles.solve(A, g)) * variance

    model = LinearRegression(degree=degree).fit(X, y, w)
    units = [[Fraction(j == k) for k in range(len(A))] for j in range(len(A))]
    assert digits(model.summary().std_errors, [math.sqrt(spread(g)) for g in units]) >= 9
    for kind, own in (("confidence", 0), ("prediction", variance)):
        ((low, high),) = model.predict_interval(X[:1], 0.9, kind, 1)
        half = critical_value(0.9, df) * math.sqrt(spread(Z[0]) + own)
        assert abs((high - low) / 2 - half) < 1e-9 * half + 1e-15 * abs(high)
        assert digits((low + high) / 2, dot(c, Z[0])) >= 12


@pytest.mark.parametrize("t", [1e-9, 0.3, 1, 2.5, 40, 1e30, 1e140])
def test_tails_with_closed_forms(t):
    root = math.sqrt(2 + t * t)
    assert digits(two_sided(t, 1), 2 / math.pi * math.atan(1 / t)) >= 12
    assert digits(two_sided(-t, 2), 2 / (root * (root + t))) >= 12
    assert digits(f_tail(t, 2, 2), 1 / (1 + t)) >= 12
    assert digits(critical_value(0.5, 1), 1) >= 13


def test_a_two_by_two_table_has_woolfs_error():
    x, y = [0] * 7 + [1] * 9, [1] * 2 + [0] * 5 + [1] * 6 + [0] * 3
    summary = LogisticRegression().fit(x, y).summary()
    assert (
        digits(summary.std_errors, [(1 / 2 + 1 / 5) ** 0.5, (1 / 2 + 1 / 5 + 1 / 6 + 1 / 3) ** 0.5])
        >= 9
    )
    likelihood = sum(k * math.log(k / n) for k, n in ((2, 7), (5, 7), (6, 9), (3, 9)))
    assert digits([summary.log_likelihood, summary.aic], [likelihood, 4 - 2 * likelihood]) >= 12
    heavy = LogisticRegression().fit(x, y, [1e10] * 16).summary()
    assert digits([1e5 * error for error in heavy.std_errors], summary.std_errors) >= 9


def test_unidentified_coefficients_have_no_p_value():
    X, y = table(0, 20, 2)
    with pytest.warns(RankWarning):
        summary = LinearRegression().fit([[a, b, 3 * a] for a, b in X], y).summary()
    alone = LinearRegression().fit(X, y).summary()
    assert [math.isnan(p) for p in summary.p_values] == [False, True, False, True]
    assert digits(summary.p_values[::2], alone.p_values[::2]) >= 9
    assert "nan" not in str(summary)


@pytest.mark.filterwarnings("ignore::purefit.RankWarning")
@pytest.mark.parametrize("m", [1, 70])
def test_no_rows_to_spare(m):
    X, y = table(0, 2, m)
    model = LinearRegression().fit(X, y)
    assert all(map(math.isnan, model.summary().p_values))
    with pytest.raises(DataError, match="more rows than coefficients"):
        model.predict_interval(X)


@pytest.mark.parametrize(
    "model", [Ridge(), Ridge(degree=2), Lasso(0.1), Lasso(0), GradientDescentRegressor()], ids=repr
)
def test_penalised_models_show_r_squared_and_no_p_values(model):
    (X, y), w = table(0, 20, 2), weights(0, 20)
    summary = model.fit(X, y, w).summary()
    assert summary.p_values is summary.std_errors is None
    assert digits(summary.r_squared, model.score(X, y, w)) >= 10


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        Ridge("auto"),
        GradientDescentRegressor(),
        LogisticRegression(),
        LogisticRegression(gamma=1),
        LocallyWeightedRegression(1e100),
        Lowess(),
    ],
    ids=repr,
)
@pytest.mark.parametrize("name", ["x", "面积" * 50, "<b>\x1b[2J\n"])
def test_the_table_is_text_within_80_columns(model, name):
    X, y = labelled(0, 40, 1)
    summary = model.fit({name: [-1e120 * x for (x,) in X]}, y).summary(0.9999)
    lines = str(summary).split("\n")
    assert max(map(width_of, lines)) <= 80
    assert all(map(str.isprintable, lines))
    assert "<table>" in summary._repr_html_()
    assert "<b>\\" not in summary._repr_html_()
    assert json.loads(json.dumps(summary.as_dict(), allow_nan=False))["n_rows"] == 40


def test_several_targets_have_a_section_each():
    X, y = table(0, 20, 2)
    model = LinearRegression().fit(X, {"up": y, "down": [-a for a in y]})
    assert (
        digits(model.summary().std_errors, [LinearRegression().fit(X, y).summary().std_errors] * 2)
        > 9
    )
    assert "target down" in str(model.summary())
    (up, down), *_ = model.predict_interval(X)
    assert digits(up, [-down[1], -down[0]]) >= 12


@pytest.mark.parametrize("level", [0, 1, 95, "high"])
def test_bad_levels(level):
    with pytest.raises((ValueError, TypeError), match="level"):
        LinearRegression().fit([1, 2, 3], [1, 2, 4]).summary(level)


@pytest.mark.parametrize("seed", range(8))
def test_a_constant_that_the_terms_imply(seed):
    (X, y), w = table(seed, 30, 1), weights(seed, 30)
    usual = LinearRegression().fit([[x, i % 2] for i, (x,) in enumerate(X)], y, w).summary()
    dummies = [[x, 0.1 * (i % 2), 0.1 * (1 - i % 2)] for i, (x,) in enumerate(X)]
    summary = LinearRegression(fit_intercept=False).fit(dummies, y, w).summary()
    assert digits([summary.df_model, summary.r_squared], [2, usual.r_squared]) >= 9


@pytest.mark.parametrize(
    "model", [Ridge(fit_intercept=False), Lasso(1e-3, fit_intercept=False)], ids=repr
)
def test_r_squared_far_from_the_origin(model):
    x = [1e8 + i for i in range(20)]
    y = [a + i % 3 for i, a in enumerate(x)]
    assert digits(model.fit(x, y).summary().r_squared, model.score(x, y)) >= 6
    assert not model.fit(range(20), [0.1] * 20).summary().r_squared < 0


def test_a_summary_pickles():
    summary = LinearRegression().fit(*table(0, 9, 2)).summary()
    assert str(pickle.loads(pickle.dumps(summary))) == str(summary)


def test_no_interval_where_the_data_say_nothing():
    with pytest.warns(RankWarning):
        model = LinearRegression().fit(
            [[c, c + 273.15] for c in (1.1, 2.3, 4.7, 5.9)], [1, 3, 2, 5]
        )
    on, off = model.predict_interval([[30.3, 30.3 + 273.15], [3, 280]])
    assert -100 < on[0] < on[1] < 100
    assert tuple(off) == (-math.inf, math.inf)
