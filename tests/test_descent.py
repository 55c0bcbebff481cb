"""Gradient descent: the classic procedure step for step, and the defaults to the optimum."""

import random

import oracles
import pytest
from oracles import coefficients, digits, distance, dot, labelled, powers, table, weights

from purefit import (
    ConvergenceError,
    GradientDescentRegressor,
    LogisticRegression,
    RankWarning,
    Ridge,
)
from purefit.backends import current
from purefit.numerics.core.records import Data
from purefit.numerics.descent.logistic import descended
from purefit.numerics.descent.run import DescentSettings
from purefit.numerics.design.terms import linear_terms
from purefit.numerics.glm.problem import GLM
from purefit.numerics.glm.solver import optimum
from purefit.numerics.linear import wide
from purefit.reference.descent import descend
from purefit.reference.logistic import Logistic

pytestmark = pytest.mark.usefixtures("backend")
LINE = list(range(1, 11)), [x / 2 + 2 for x in range(1, 11)]


def update_rule(X, y, factors, penalty, rate, eps):
    """kⱼ ← (1 - rate·λ/n)·kⱼ - rate/n·Σᵢ (f(xᵢ) - yᵢ)·xᵢⱼ, with no λ for k₀, written out."""
    rows = [[x * factor for x, factor in zip([1, *row], factors)] for row in X]
    targets, n = [value * factors[-1] for value in y], len(y)
    k, steps = [0.0] * len(rows[0]), 0
    while True:
        errors = [dot(k, row) - target for row, target in zip(rows, targets)]
        new = [
            (1 - rate * penalty / n * (j > 0)) * k[j] - rate / n * dot(errors, column)
            for j, column in enumerate(zip(*rows))
        ]
        if all(abs(a - b) < eps for a, b in zip(new, k)):
            return [a * factor / factors[-1] for a, factor in zip(k, factors)], steps
        k, steps = new, steps + 1


@pytest.mark.filterwarnings("ignore::purefit.RankWarning")
@pytest.mark.parametrize(("n", "m"), [(30, 3), (5, 9)], ids=["hoisted", "row sums"])
@pytest.mark.parametrize("penalty", [0, 5])
@pytest.mark.parametrize("eps", [1e-1, 1e-4])
def test_iterates_are_those_of_the_update_rule(n, m, penalty, eps):
    (X, y), rng = table(n, n, m), random.Random(m)
    factors = [rng.uniform(0.5, 1.2) for _ in range(m + 2)]
    expected, steps = update_rule(X, y, factors, penalty, 0.1, eps)
    model = GradientDescentRegressor(penalty, learning_rate=0.1, scale=factors, eps=eps).fit(X, y)
    assert (model.n_iter_, model.learning_rate_) == (steps, 0.1)
    assert distance(coefficients(model), expected) < 1e-12


def test_the_classic_run():
    model = GradientDescentRegressor(learning_rate=1.0, eps=1e-4, scale=None).fit(*LINE)
    assert model.learning_rate_ == 0.01
    assert [round(c, 3) for c in coefficients(model)] == [1.952, 0.507]
    assert digits(coefficients(GradientDescentRegressor().fit(*LINE)), [2, 0.5]) >= 9


def test_a_query_uses_the_factor_of_the_constant():
    model = GradientDescentRegressor(learning_rate=1.0, scale=[0.5, 0.1, 1]).fit(*LINE)
    assert digits(model.predict([4]), [4]) >= 9


def test_factors_apply_to_each_power():
    X, y = table(0, 20, 2)
    factors = [1, 0.9, 0.3, 0.8, 0.2, 2]
    expected, _ = update_rule([[a, a * a, b, b * b] for a, b in X], y, factors, 1, 0.5, 1e-5)
    model = GradientDescentRegressor(1, learning_rate=0.5, scale=factors, eps=1e-5, degree=2)
    assert distance(coefficients(model.fit(X, y)), expected) < 1e-12


def test_back_off_ends_at_a_thousandth():
    x, y = [10 * a for a in range(1, 6)], [1, 2, 3, 4, 5]
    model = GradientDescentRegressor(learning_rate=1.0, eps=1e-4, scale=None)
    assert model.fit(x, y).learning_rate_ == 0.001
    with pytest.raises(ConvergenceError, match=r"diverged at learning rate 0\.001:"):
        model.fit([10 * a for a in x], y)
    with pytest.raises(ConvergenceError, match=r"its 3 steps at learning rate 0\.0002:"):
        GradientDescentRegressor(learning_rate=2e-4, max_iter=3).fit(x, y)


def test_a_small_step_is_not_convergence():
    with pytest.raises(ConvergenceError, match="ran out"):
        GradientDescentRegressor(scale=None, max_iter=2000).fit([2015, 2016, 2018], [1, 2, 5])


@pytest.mark.parametrize("seed", range(24))
def test_defaults_reach_the_optimum(seed):
    rng = random.Random(seed)
    m, degree, intercept = rng.randint(1, 4), rng.choice([1, 1, 2, 5]), seed % 3 > 0
    (X, y), w, alpha = table(seed, 40, m), weights(seed, 40), rng.choice([0, 0.3, 50])
    moves = [(rng.choice([0, 3, 1000]), 10 ** rng.uniform(-4, 4)) for _ in range(m)]
    X = [[(x + row[0] + offset) * unit for x, (offset, unit) in zip(row, moves)] for row in X]
    options = {"degree": degree, "fit_intercept": intercept}
    model, direct = GradientDescentRegressor(alpha, **options), Ridge(alpha, **options)
    assert distance(coefficients(model.fit(X, y, w)), coefficients(direct.fit(X, y, w))) < 1e-9
    assert distance(model.predict(X), direct.predict(X)) < 1e-8


@pytest.mark.parametrize("scale", ["auto", None])
@pytest.mark.parametrize("tol", [1e-3, 1e-9])
def test_tol_is_the_distance_to_the_optimum(scale, tol):
    X, y = table(1, 30, 3)
    X = [[a, a + b / 2, c] for a, b, c in X]
    model = GradientDescentRegressor(0.5, scale=scale, tol=tol).fit(X, y)
    exact = oracles.ridge(powers(X), y, None, 0.5)
    assert tol * 1e-4 < 10 ** -digits(coefficients(model), exact) <= tol


@pytest.mark.parametrize("m", [9, 70])
def test_wide_data_get_the_least_norm(m):
    X, y = table(0, 6, m)
    with pytest.warns(RankWarning):
        found, direct = GradientDescentRegressor().fit(X, y), Ridge(0).fit(X, y)
    assert distance(coefficients(found), coefficients(direct)) < 1e-9
    unscaled = GradientDescentRegressor(1.0, scale=None).fit(X, y)
    assert distance(coefficients(unscaled), coefficients(Ridge(1.0).fit(X, y))) < 1e-9


@pytest.mark.parametrize("options", [{}, {"scale": None, "learning_rate": 0.002}])
def test_the_loss_history(options):
    X, y = table(0, 30, 3)
    model = GradientDescentRegressor(2.0, **options).fit(X, y)
    losses, steps = model.loss_history_, model.loss_steps_
    rss = sum((a - b) ** 2 for a, b in zip(y, model.predict(X)))
    assert digits(losses[-1], (rss + 2 * dot(model.coef_, model.coef_)) / 60) >= 10
    assert all(b <= a + 1e-12 for a, b in zip(losses, losses[1:]))
    assert len(losses) == len(steps) <= 1000
    assert steps == sorted(set(steps))
    assert (steps[0], steps[-1]) == (0, model.n_iter_)


def test_each_target_has_its_own_run():
    X, y = table(0, 20, 2)
    options = {"learning_rate": 0.1, "eps": 1e-4, "scale": None}
    both = GradientDescentRegressor(**options).fit(X, [[a, 100 * a] for a in y])
    alone = GradientDescentRegressor(**options).fit(X, y)
    assert both.n_iter_[0] == alone.n_iter_ < both.n_iter_[1]
    assert distance(both.coef_[0], alone.coef_) < 1e-13


def test_a_constant_target():
    assert coefficients(GradientDescentRegressor().fit([1, 2, 4], [5, 5, 5])) == [5, 0]


def test_the_rank_is_known_under_any_scale():
    with pytest.warns(RankWarning, match="rank 1 of 2"):
        GradientDescentRegressor(scale=None).fit([[1, 1], [2, 2], [4, 4]], [1, 2, 3])


def test_a_default_fit_takes_its_steps_in_a_few_calls_of_the_kernel(monkeypatch):
    twins, taken = current().twins, []
    loop = twins.get("descend", descend)

    def counted(*arguments):
        position, losses, arrived = loop(*arguments)
        taken.append(len(losses))
        return position, losses, arrived

    monkeypatch.setitem(twins, "descend", counted)
    X, y = table(0, 40, 3)
    model = GradientDescentRegressor().fit([[a, a + b / 20, c] for a, b, c in X], y)
    assert model.n_iter_ > 300
    assert sum(taken) == model.n_iter_ + 1  # The last step is too small to be taken.
    assert len(taken) <= 8


def test_a_link_that_is_not_canonical_goes_to_newton():
    class OtherLink(Logistic):
        is_canonical = False

    data = Data([[1.0, 2.0, 3.0, 4.0]], [[0.0, 1.0, 0.0, 1.0]], None, 4)
    model = GLM(linear_terms(1, True), OtherLink())
    found = descended(data, model, 0.0, DescentSettings(None, 1e-9, None, 1000))
    assert found.run is None
    assert found.optimum.fit == optimum(data, model, 0.0).fit


@pytest.mark.parametrize("gamma", [1.0, 1e-7], ids=["descent", "too flat"])
def test_wide_classes_are_made_narrow_once(monkeypatch, gamma):
    made, orthonormal_basis = [], wide.orthonormal_basis

    def counted(*arguments):
        made.append(arguments)
        return orthonormal_basis(*arguments)

    X, y = labelled(0, 8, 70)
    newton = LogisticRegression(gamma=gamma).fit(X, y)
    monkeypatch.setattr(wide, "orthonormal_basis", counted)
    model = LogisticRegression(gamma=gamma, solver="gradient-descent").fit(X, y)
    assert len(made) == 1
    assert (model.learning_rate_ is None) == (gamma < 1)
    assert distance(coefficients(model), coefficients(newton)) < 1e-8


@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize("seed", range(6))
def test_the_logistic_loss_never_rises(penalty, seed):
    X, y = labelled(seed, 40, 4)
    X = [[x + 3 * row[0] for x in row] for row in X]
    losses = LogisticRegression(penalty, gamma=1, solver="gradient-descent").fit(X, y).loss_history_
    assert all(b <= a + 1e-12 for a, b in zip(losses, losses[1:]))
