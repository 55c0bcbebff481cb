"""Local regression and LOWESS against literal, high-precision versions."""

import math
import random
import re
import statistics
from fractions import Fraction
from pathlib import Path

import oracles
import pytest
from oracles import digits, distance, powers, weights

from purefit import (
    DataError,
    LinearRegression,
    LocallyWeightedRegression,
    Lowess,
    RankWarning,
    audit,
    reference,
)
from purefit.backends import run
from purefit.numerics.core.records import Data
from purefit.numerics.smoothing import gauss_transform, local, lowess
from purefit.numerics.smoothing.bandwidth import scorer
from purefit.numerics.smoothing.local import at_bandwidth, prepare, refit_failures
from purefit.numerics.smoothing.normal_equation import direct_fits
from purefit.numerics.smoothing.thresholds import PRECISE
from purefit.reference.bandwidth import held_out_losses, winsorised

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("error")]


def wavy(seed, n, m, noise=0.2, frequency=1):
    rng = random.Random(seed)
    X = [[rng.uniform(0, 6) for _ in range(m)] for _ in range(n)]
    return X, [sum(math.sin(frequency * x) for x in row) + rng.gauss(0, noise) for row in X]


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("m", [1, 2, 3])
@pytest.mark.parametrize("width", [0.3, 1.5, 1e6])
def test_inside_and_outside_the_data(degree, m, width):
    (X, y), w = wavy(m, 40, m), weights(0, 40) if m > 1 else None
    tau = [width * (1 + j / 2) for j in range(m)]
    queries = [X[0], [3.1] * m, [-1.0] * m, [9.0] * m]
    found = LocallyWeightedRegression(tau, degree=degree).fit(X, y, w).predict(queries)
    assert digits(found, [oracles.local(X, y, w, tau, degree, q) for q in queries]) >= 9


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_in_gaps_and_far_away(degree, seed):
    X, y = wavy(seed, 150, 1)
    X = [[x + 40 * (x > 3)] for (x,) in X]
    queries = [[q] for q in (2.0, 4.0, 15.0, 23.0, 41.0, -60.0, 200.0)]
    found = LocallyWeightedRegression(0.2, degree=degree).fit(X, y).predict(queries)
    expected = [oracles.local(X, y, None, [0.2], degree, q, 1500) for q in queries]
    assert digits(found, expected) >= 9


@pytest.mark.parametrize("degree", [1, 2])
def test_points_on_a_line_get_the_least_slopes(degree):
    """With equal weights, that is the least-norm polynomial about the query."""
    X = [[t / 10, 0.3 * t + 1] for t in range(8)]
    y, tau, q = [math.sin(t) for t in range(8)], [2e3, 1e3], [0.9, 0.5]
    U = [[(x - a) / t for x, a, t in zip(row, q, tau)] for row in X]
    model = LinearRegression(degree=degree, terms=["x1*x2"] * (degree - 1))
    with pytest.warns(RankWarning):
        model.fit(U, y, [math.exp(-(u * u + v * v) / 2) for u, v in U])
    found = LocallyWeightedRegression(tau, degree=degree).fit(X, y).predict([q])
    assert digits(found, model.intercept_) >= 8


def test_too_few_values_for_the_degree():
    assert LocallyWeightedRegression(1.0, degree=2).fit([5], [7]).predict([0, 5]) == [7, 7]
    exact = oracles.ridge(powers([-2, -1], 2), [1, 3], least_norm=True)
    found = LocallyWeightedRegression(1.0, degree=2).fit([0, 1], [1, 3]).predict([2])
    assert digits(found, exact[0]) >= 12


def test_constant_features_and_several_targets():
    X, y = wavy(0, 30, 1)
    alone = LocallyWeightedRegression(0.5).fit(X, y).predict(X)
    model = LocallyWeightedRegression(0.5).fit([[0.1, x] for (x,) in X], [[a, 1e9 - a] for a in y])
    first, second = zip(*model.predict([[4.0, x] for (x,) in X]))
    assert distance(first, alone) < 1e-12
    assert distance([1e9 - a for a in second], alone) < 1e-6


def held_out_errors(X, y, tau, degree):
    """In the order of the sorted rows."""

    def errors(_):
        smoother = prepare(Data([list(x) for x in zip(*X)], [y], None, len(y)), degree)
        (polynomial, thresholds), rows = (
            at_bandwidth(smoother, smoother.terms, tau, PRECISE),
            range(len(y)),
        )
        fits = direct_fits(polynomial, smoother.data.X, rows, thresholds, False)
        fitted = refit_failures(fits, smoother, polynomial, smoother.data.X, rows, thresholds)[0]
        return [a - b for a, b in zip(smoother.data.Y[0], fitted)]

    return run(errors, None)


def leave_one_out(X, y, tau, degree):
    """The criterion of reference/bandwidth.py, on all the rows that are not remote."""
    deviation, columns = statistics.pstdev(y), list(zip(*sorted(X)))
    rows = zip(held_out_errors(X, y, tau, degree), zip(*columns), zip(*map(winsorised, columns)))
    errors = [e / deviation for e, row, drawn in rows if row == drawn]
    return sum(held_out_losses(errors, [1] * len(errors)))


def test_leaving_out_is_fitting_without_the_row():
    X, y = wavy(0, 15, 1)
    for tau in (0.02, 0.7):
        model = LocallyWeightedRegression(tau)
        fits = [
            model.fit(X[:i] + X[i + 1 :], y[:i] + y[i + 1 :]).predict([X[i]]) for i in range(15)
        ]
        expected = [a - b for _, a, (b,) in sorted(zip(X, y, fits))]
        assert digits(held_out_errors(X, y, [tau], 1), expected) >= 9


@pytest.mark.parametrize(
    ("n", "m", "degree", "noise", "frequency"),
    [
        (150, 1, 1, 0.2, 1),
        (150, 1, 1, 0.05, 12),
        (60, 1, 0, 0.3, 1),
        (60, 2, 2, 0.1, 1),
        (50, 1, 1, 9, 0),
    ],
)
def test_auto_tau_is_within_a_percent_of_the_best(n, m, degree, noise, frequency):
    X, y = wavy(1, n, m, noise, frequency)
    X = [[x * 100**j for j, x in enumerate(row)] for row in X]
    chosen = LocallyWeightedRegression(degree=degree).fit(X, y).tau_
    deviations = [statistics.pstdev(column) for column in zip(*X)]
    assert digits([t / d for t, d in zip(chosen, deviations)], [chosen[0] / deviations[0]] * m) > 12
    grid = [2 ** (k / 4) for k in (-16, -8, -4, -2, -1, 1, 2, 4, 8, 16)]
    best = min(leave_one_out(X, y, [t * factor for t in chosen], degree) for factor in grid)
    assert leave_one_out(X, y, chosen, degree) <= 1.01 * best


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("m", [1, 2])
def test_the_score_of_tied_rows_is_their_leave_one_out_error(degree, m):
    (X, y), w = wavy(3, 24, m), weights(3, 24)
    X = [[float(round(row[0])), float(row[-1] > 3)][:m] for row in X]

    def scores(_):
        smoother = prepare(Data([list(x) for x in zip(*X)], [y], w, 24), degree)
        score = scorer(smoother, [1.0] * (m + 1), dict.fromkeys(range(24), 1.0))
        return [score(power) for power in (-3, -1, 1)]

    def error(tau, i):
        rest = [part[:i] + part[i + 1 :] for part in (X, y, w)]
        fitted = LocallyWeightedRegression(tau, degree=degree).fit(*rest).predict([X[i]])
        return y[i] - fitted[0]

    losses = [held_out_losses([error(tau, i) for i in range(24)], w) for tau in (1 / 8, 0.5, 2)]
    assert digits(run(scores, None), list(map(sum, losses))) >= 7


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize("tau", [0.05, 0.2, 1.0])
def test_a_feature_with_few_values(degree, tau):
    X, y = wavy(0, 40, 2)
    X = [[a / 20, float(round(b / 2))] for a, b in X]
    queries = [X[0], [0.1, 1.0], [0.1, 1.5]]
    found = LocallyWeightedRegression(tau, degree=degree).fit(X, y).predict(queries)
    assert (
        digits(found, [oracles.local(X, y, None, [tau] * 2, degree, q, 1500) for q in queries]) >= 9
    )


def cleveland(x, y, frac, iterations, queries):
    """The steps of the 1979 paper, with an exact line at each point."""

    def at(q, robust):
        h = sorted(abs(a - q) for a in x)[int(frac * len(x)) - 1]
        w = [r * max(1 - (abs(a - q) / h) ** 3, 0) ** 3 for a, r in zip(x, robust)]
        return float(oracles.ridge(powers([a - q for a in x]), y, w)[0])

    robust = [1.0] * len(x)
    for _ in range(iterations):
        sizes = [abs(b - at(a, robust)) for a, b in zip(x, y)]
        robust = [max(1 - (e / 6 / statistics.median(sizes)) ** 2, 0) ** 2 for e in sizes]
    return [at(q, robust) for q in queries]


@pytest.mark.parametrize(("frac", "iterations", "n"), [(0.3, 0, 31), (0.5, 2, 30), (1.0, 3, 21)])
def test_lowess_follows_the_paper(frac, iterations, n):
    X, y = wavy(0, n, 1)
    x, y[4] = [a for (a,) in X], 40.0
    queries = [*x, -3.0, 2.5, 8.0]
    found = Lowess(frac, iterations=iterations).fit(x, y).predict(queries)
    assert distance(found, cleveland(x, y, frac, iterations, queries)) < 1e-11


def test_lowess_keeps_a_line_and_a_single_point():
    x = [a / 10 for a in range(30)]
    assert digits(Lowess(0.2).fit(x, [3 * a + 1 for a in x]).predict([1.234, 50]), [4.702, 151]) > 9
    assert Lowess().fit([1], [5]).predict([0, 1]) == [5, 5]


def test_limits():
    with pytest.raises(DataError, match="one feature, not 2"):
        Lowess().fit([[1, 2], [3, 4]], [1, 2])
    with pytest.raises(DataError, match="one target, not 2"):
        Lowess().fit([1, 2], [[1, 2], [3, 4]])
    with pytest.raises(ValueError, match="limit is 1,000"):
        LocallyWeightedRegression(degree=2).fit([[1.0] * 50], [1])


@pytest.mark.parametrize("m", [1, 3])
def test_the_reference_plane(m):
    X, y = wavy(m, 30, m)
    for q, tau in ((X[0], 0.8), ([7.0] * m, [1.5 + j for j in range(m)])):
        exact = oracles.local(X, y, None, tau if isinstance(tau, list) else [tau] * m, 1, q)
        assert digits(reference.locally_weighted(X, y, q, tau), exact) >= 11
        assert digits(LocallyWeightedRegression(tau).fit(X, y).predict([q]), exact) >= 11


@pytest.mark.parametrize(
    ("frac", "iterations", "decimals"), [(0.4, 0, 9), (2 / 3, 3, 9), (0.1, 2, 0)]
)
def test_the_reference_lowess(frac, iterations, decimals):
    X, y = wavy(0, 30, 1)
    x, y[4] = [round(a, decimals) for (a,) in X], 40.0
    found = reference.lowess(x, y, frac, iterations)
    assert distance(Lowess(frac, iterations=iterations).fit(x, y).predict(x), found) < 1e-13
    if decimals:
        assert distance(found, cleveland(x, y, frac, iterations, x)) < 1e-13


def test_the_reference_refuses_what_it_cannot_do():
    X, y = [[0], [1], [2], [3]], [0, 1, 4, 9]
    for query, tau, message in (([300], 0.5, "singular"), ([1, 2], 1, "each"), ([1], 0, "above 0")):
        with pytest.raises(ValueError, match=message):
            reference.locally_weighted(X, y, query, tau)
    with pytest.raises(ValueError, match="frac"):
        reference.lowess(y, y, 1.5)


SPREADS = {
    "even": lambda rng: rng.uniform(0, 10),
    "skewed": lambda rng: rng.lognormvariate(0, 2),
    "two clusters": lambda rng: rng.random() + rng.choice([0, 1000]),
    "mostly zero": lambda rng: rng.random() * (rng.random() < 0.6),
    "timestamps": lambda rng: 1.75e12 + rng.randrange(10**7),
}


def spread_out(kind, n):
    """Rows, and queries both at them and evenly from the least x to the greatest."""
    rng = random.Random(kind)
    x = sorted(SPREADS[kind](rng) for _ in range(n))
    y = [math.sin(6 * i / n) + rng.gauss(0, 0.3) for i in range(n)]
    return x, y, x + [x[0] + (x[-1] - x[0]) * k / n for k in range(n)]


@pytest.mark.parametrize("kind", SPREADS)
def test_shared_sums_are_the_direct_sums(kind):
    """A query that comes alone gets the direct sum."""
    x, y, queries = spread_out(kind, 300)
    tau = statistics.pstdev(x) / 2
    for model in (Lowess(iterations=0), LocallyWeightedRegression(tau, degree=len(kind) % 3)):
        together = model.fit(x, y, weights(0, 300)).predict(queries)[::23]
        assert distance(together, [model.predict([q]) for q in queries[::23]]) < 1e-10


@pytest.mark.parametrize("kind", SPREADS)
def test_few_queries_need_a_pass_over_the_rows(kind, monkeypatch):
    """That is what makes the time linear. The loops in C follow the same rules."""
    monkeypatch.setenv("PUREFIT_BACKEND", "python")
    (x, y, queries), passes = spread_out(kind, 500), []
    for module, name in ((lowess, "direct_line"), (gauss_transform, "direct_fit")):
        direct = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, f=direct: passes.append(1) or f(*a))
    Lowess(iterations=0).fit(x, y).predict(queries)
    LocallyWeightedRegression(x[-1] - x[0]).fit(x, y).predict(queries)
    assert len(passes) < 50


def test_a_parabola_through_tied_rows_of_very_different_weight():
    """At 1.44, the rows at 1, 2 and 0 have weights of 1e-23, 1e-38 and 1e-250."""
    x, rng = [float(i % 5) for i in range(400)], random.Random(0)
    y = [a + rng.gauss(0, 1) for a in x]
    means = [statistics.fmean(y[k::5]) for k in range(3)]
    exact = oracles.ridge(powers([-1.44, -0.44, 0.56], 2), means)[0]
    model = LocallyWeightedRegression(0.0424, degree=2).fit(x, y, [1.0] * 400)
    assert digits(model.predict([1.44]), exact) >= 12


def test_dependent_features_change_nothing_where_the_queries_share_their_relation():
    rng = random.Random(0)
    X = [[rng.gauss(0, 1), float(i % 3 == 0), float(i % 3 == 1)] for i in range(30)]
    y, full = [math.sin(row[0]) + row[1] for row in X], [[*row, 1 - row[1] - row[2]] for row in X]
    for degree in (1, 2):
        model = LocallyWeightedRegression([1, 1, 1, 1e9], degree=degree).fit(full, y)
        together = model.predict([*full[:3], [0.1, 1.0, 1.0, 1.0]])  # The last one does not.
        assert distance(model.predict(full[:3]), together[:3]) < 1e-12
    plane = LocallyWeightedRegression(1).fit(X, y).predict(X[:3])
    assert distance(model.set_params(degree=1).fit(full, y).predict(full[:3]), plane) < 1e-12


@pytest.mark.parametrize("gap", [1e-4, 1e-7])
def test_nearly_dependent_features_have_the_digits_that_they_fix(gap):
    """Such as a total that was rounded to single precision."""
    (X, y), rng = wavy(0, 40, 2), random.Random(0)
    X = [[a, b, a + b + rng.gauss(0, gap)] for a, b in X]
    model = LocallyWeightedRegression(2.0).fit(X, y)
    exact = [oracles.local(X, y, None, [2.0] * 3, 1, q, 80) for q in X[:4]]
    assert distance(model.predict(X[:4]), exact) < 1e-15 / gap
    plain = LocallyWeightedRegression(1e9).fit(X, y)
    assert plain.summary().effective_df == pytest.approx(4, rel=1e-9)


def exact_lowess(x, y, k):
    """Three iterations in rationals, where a median residual of 0 is exactly 0. No x are tied."""
    x, y, r = list(map(Fraction, x)), list(map(Fraction, y)), [1] * len(x)
    for _ in range(4):
        fitted = []
        for q, own in zip(x, y):
            h = sorted(abs(a - q) for a in x)[k - 1]
            rows = [i for i, a in enumerate(x) if abs(a - q) < h and r[i]]
            w = [r[i] * (1 - (abs(x[i] - q) / h) ** 3) ** 3 for i in rows]
            U, v = [[x[i] - q] for i in rows], [y[i] for i in rows]
            fitted.append(oracles.ridge(U, v, w)[0] if len(rows) > 1 else own)
        sizes = [abs(a - f) for a, f in zip(y, fitted)]
        limit = 6 * statistics.median(sizes)
        r = [Fraction(float(max(1 - (e / limit) ** 2, 0) ** 2 if limit else not e)) for e in sizes]
    return fitted


@pytest.mark.parametrize("seed", range(3))
def test_lowess_where_most_rows_fit_perfectly(seed):
    """With 4 neighbours, and on 0/1 targets. The weights must not come of rounding errors."""
    rng = random.Random(seed)
    x = [float(a) for a in sorted(rng.sample(range(1000), 20))]
    noisy = [math.sin(a / 100) + rng.gauss(0, 0.3) for a in x]
    labels = [float(a + rng.gauss(0, 100) > 500) for a in x]
    for y, k in ((noisy, 4), (labels, 6)):
        exact = exact_lowess(x, y, k)
        assert distance(Lowess(k / 20).fit(x, y).predict(x), exact) < 1e-13
        assert distance(reference.lowess(x, y, k / 20), exact) < 1e-13


@pytest.mark.parametrize("frac", [0.3, 2 / 3])
@pytest.mark.parametrize("kind", ["a fill value", "a remote row", "exponential"])
def test_lowess_stays_robust_beside_vast_values(kind, frac):
    """Their size must not make the other rows' residuals pass for rounding."""
    X, y = wavy(0, 20, 1)
    x, y[5] = [a for (a,) in X], 4.0
    if kind == "exponential":
        y = [math.exp(8 * a + b) for a, b in zip(x, y)]
    else:
        x[0], y[0] = 1e15 if kind == "a remote row" else x[0], -9.97e36
    exact = exact_lowess(x, y, int(20 * frac))
    assert digits(Lowess(frac).fit(x, y).predict(x), exact) >= 9
    assert digits(reference.lowess(x, y, frac), exact) >= 9


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize("fill", [999999999.0, -9.97e36, 1e100, -1e300])
@pytest.mark.parametrize(("m", "filled", "rows"), [(1, 1, 1), (2, 1, 1), (2, 2, 1), (3, 2, 25)])
def test_a_fill_value_changes_no_fit_among_the_other_rows(m, filled, rows, fill, degree):
    X, y = wavy(m, 16 + rows, m)
    for row in X[16:]:
        row[-filled:] = [fill] * filled
    queries, tau = [[3.0] * m, [-1.0] * m, [-20.0] * m], [1.0] * m
    model = LocallyWeightedRegression(tau, degree=degree).fit(X, y)
    exact = [oracles.local(X[:16], y[:16], None, tau, degree, q, 200) for q in queries]
    assert digits(model.predict(queries), exact) >= 9
    if rows == 1:
        assert model.predict(X[16:]) == y[16:]


def test_a_fill_value_sends_no_other_query_to_the_lu_method(monkeypatch):
    X, y = wavy(0, 40, 1)
    monkeypatch.setattr(local, "lu_fits", None)
    model = LocallyWeightedRegression(0.5)
    expected = model.fit(X, y).predict(X)
    assert distance(model.fit([*X, [9.97e36]], [*y, 0]).predict(X), expected) < 1e-12


@pytest.mark.parametrize("gap", [1e-6, 1e-8, 1e-12])
def test_a_parabola_in_a_near_copy_is_refused(gap):
    """Both ways out give the exact fit, to the digits that the data fix."""
    (X, y), rng = wavy(0, 30, 2), random.Random(0)
    both = [[a, b, a + b + rng.gauss(0, gap)] for a, b in X]
    with pytest.raises(DataError, match=r"'x3' is a combination.*leave it out, or use degree=1"):
        LocallyWeightedRegression(2.0, degree=2).fit(both, y)
    for rows, degree, error in ((X, 2, 1e-11), (both, 1, 1e-15 / gap)):
        found = LocallyWeightedRegression(2.0, degree=degree).fit(rows, y).predict(rows[:2])
        tau = [2.0] * len(rows[0])
        exact = [oracles.local(rows, y, None, tau, degree, q, 80) for q in rows[:2]]
        assert distance(found, exact) < error


@pytest.mark.parametrize("k", [4, 8, 12])
def test_a_narrow_cluster_has_the_digits_that_its_values_fix(k):
    rng = random.Random(k)
    X, y = [[1 + rng.gauss(0, 10**-k)] for _ in range(10)], [rng.gauss(0, 1) for _ in range(10)]
    found = LocallyWeightedRegression(1.0).fit(X, y).predict([2.0])
    assert digits(found, oracles.local(X, y, None, [1.0], 1, [2.0], 80)) >= 15 - k


def test_a_fill_value_in_a_row_of_tiny_weight_still_counts():
    """Its weight is 1e-70, but its square is 1e74."""
    X, y = wavy(0, 12, 2)
    X, y, tau = [*X, [21.0, 9.97e36]], [*y, 0.0], [1.0, 1e37]
    model = LocallyWeightedRegression(tau).fit(X, y)
    assert digits(model.predict(X[:4]), [oracles.local(X, y, None, tau, 1, q) for q in X[:4]]) >= 9
    assert audit(model, X, y).passed


def test_a_product_of_two_tails_is_a_term_however_small():
    """Three narrow peaks, far apart. At the query all three are below 1e-30."""
    rng = random.Random(0)
    X = [
        [math.exp(-(((i / 39 - m) / 0.03) ** 2) / 2) for m in (0.35, 0.9, 0.85)] for i in range(40)
    ]
    y, w = [rng.gauss(0, 1) for _ in X], [0.1] + [rng.random() for _ in X[1:]]
    model = LocallyWeightedRegression(0.1, degree=2).fit(X, y, w)
    assert audit(model, X, y, w).passed
    assert digits(model.predict(X[:1]), oracles.local(X, y, w, [0.1] * 3, 2, X[0], 1200)) >= 9


def test_distances_that_overflow_are_refused():
    model = LocallyWeightedRegression(1e-200).fit([0, 1, 2, 3], [0, 1, 4, 9])
    for q in (0.2, 2.4):
        with pytest.raises(DataError, match=r"overflows.*use a larger tau"):
            model.predict([q])
    assert model.set_params(tau=1e-100).fit([0, 1, 2, 3], [0, 1, 4, 9]).predict([2.5]) == [6.5]


def test_lowess_takes_no_distinct_values_for_ties_beside_far_greater_ones():
    """The two nearest rows to each of the small values leave one row with weight: its own."""
    x, y = [-1.0, 1e-20, 1e-18, 1.0], [1.0, 2.0, 3.0, 4.0]
    assert Lowess(0.5, iterations=0).fit(x, y).predict(x) == y == reference.lowess(x, y, 0.5, 0)


def test_the_manual_names_functions_and_tests_that_exist():
    tests, package = Path(__file__).parent, Path(reference.__file__).parents[1]
    page = (tests.parent / "docs" / "smoothers.md").read_text(encoding="utf-8")
    source = "".join(path.read_text(encoding="utf-8") for path in tests.glob("test_*.py"))
    rows = re.findall(r"`(\w+)\.(\w+)` \| `(test_\w+)`", page)
    assert len(rows) > 10
    for module, name, test in rows:
        homes = [path.read_text(encoding="utf-8") for path in package.rglob(f"{module}.py")]
        assert any(f"def {name}(" in home for home in homes) and f"def {test}(" in source


def test_a_rare_feature_that_the_query_lacks_is_not_waited_for(backend):
    """Only the farthest row has the second feature, and the fit stops long before it."""
    X, y = [[i + i * i % 5 / 7, float(i == 13)] for i in range(14)], [i * i % 11 for i in range(14)]
    model = LocallyWeightedRegression([0.3, 1.0]).fit(X, y)
    for q in ([-9.0, 0.0], [-9.0, 1e-3]):
        exact = oracles.local(X, y, None, [0.3, 1.0], 1, q, precision=2000)
        assert digits(model.predict([q]), [exact]) >= 11
