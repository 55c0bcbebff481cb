"""tau="auto" is not decided by one row, by the order of the rows, or by the targets' units."""

import math
import random

import pytest
from oracles import digits, weights

import purefit
from purefit import LocallyWeightedRegression

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("error")]


def wave(n, m=1, noise=0.3):
    rng = random.Random(1)
    X = [[rng.uniform(0, 10) for _ in range(m)] for _ in range(n)]
    return X, [sum(map(math.sin, row)) + rng.gauss(0, noise) for row in X]


def chosen(X, y, w=None):
    return LocallyWeightedRegression().fit(X, y, w).tau_


def assert_alike(tau, other):
    assert all(2 / 3 < a / b < 3 / 2 for a, b in zip(tau, other)), (tau, other)


def test_one_remote_x_among_a_thousand():
    X, y = wave(1000)
    X[0], y[0] = [30.0], math.sin(30)
    model, grid = LocallyWeightedRegression().fit(X, y), [k / 2 for k in range(1, 20)]
    assert 0.18 < model.tau_[0] < 0.37
    assert max(abs(f - math.sin(x)) for f, x in zip(model.predict(grid), grid)) < 0.15


@pytest.mark.parametrize(
    ("noise", "cases"), [(0.3, [[14], [30, 90], [-9.97e36]]), (0.01, [[14], [999999999]])]
)
def test_remote_rows_change_little(noise, cases):
    X, y = wave(100, 1, noise)
    tau = chosen(X, y)
    for remote in cases:
        assert_alike(chosen(X + [[x] for x in remote], y + [1] * len(remote)), tau)


def test_a_remote_value_does_not_widen_its_own_feature():
    X, y = wave(60, 2)
    assert_alike(chosen([*X, [5, 9999]], [*y, 0]), chosen(X, y))


def test_a_row_of_vast_weight_leaves_the_curve():
    X, y = wave(50, 1, 0.05)
    assert_alike(chosen([*X, [5]], [*y, math.sin(5)], [1] * 50 + [1e12]), chosen(X, y))


def test_isolated_rows_do_not_blur_where_the_rows_lie_thick():
    """Their leverage is all but 1, yet they are well predicted from their neighbours."""
    rng = random.Random(0)
    x = [rng.lognormvariate(0, 1) for _ in range(200)]
    model = LocallyWeightedRegression().fit(x, [math.log(a) + rng.gauss(0, 0.01) for a in x])
    assert max(abs(f - math.log(q)) for q, f in zip((0.5, 1), model.predict([0.5, 1]))) < 0.03


def test_targets_count_alike_in_any_unit():
    X, y = wave(30)
    other = [x + e for (x,), e in zip(X, weights(0, 30))]
    tau = chosen(X, list(zip(y, other)))
    assert digits(chosen(X, [[a / 1e6, b * 1e6] for a, b in zip(y, other)]), tau) > 12
    assert chosen(X, [[a, 7] for a in y]) == chosen(X, y)


def test_the_order_of_tied_weighted_rows_and_the_backend_change_nothing():
    (X, y), w = wave(60, 2), weights(0, 40)
    X = [[round(a), round(b / 3)] for a, b in X] + [[60, 1]]
    rows = list(zip(X, [[a, a * a] for a in [*y, 0]], [*w, 1]))
    with purefit.use_backend("python"):
        expected = chosen(*zip(*rows))
    random.Random(0).shuffle(rows)
    assert digits(chosen(*zip(*rows)), expected) > 12


def test_of_bandwidths_that_score_alike_the_widest_is_taken():
    x = [float(i % 3) + 1e-7 * (i // 3 % 2) for i in range(6000)]  # Three tight clusters.
    y = [a + math.sin(i * i) for i, a in enumerate(x)]
    assert LocallyWeightedRegression(degree=2).fit(x, y).tau_[0] > 1
