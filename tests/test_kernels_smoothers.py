"""The C kernels of the smoothers and the resistant fits against their Python loops."""

import contextlib
import math
import random

import pytest
from oracles import flat, weights
from test_kernels import fast, in_c, variant  # noqa: F401  The fixture applies here too.

from purefit.numerics.core.columns import bends, sort_order, take
from purefit.numerics.core.order_statistics import quantile
from purefit.numerics.core.records import Data
from purefit.numerics.resistant.quantiles import lowest_vertex
from purefit.numerics.resistant.robust import psi_sums, settled
from purefit.numerics.smoothing import lowess
from purefit.numerics.smoothing.gauss_transform import gauss_transform_fits
from purefit.numerics.smoothing.local import at_bandwidth, prepare
from purefit.numerics.smoothing.normal_equation import direct_fits
from purefit.numerics.smoothing.polynomials import polynomial_terms
from purefit.numerics.smoothing.thresholds import PRECISE
from purefit.numerics.smoothing.ties import is_sorted, number_rows, pooled_columns
from purefit.numerics.smoothing.weighted_lu import independent_terms, lu_fits
from purefit.reference.quantiles import orthonormal

pytestmark = pytest.mark.kernel
expected = {}  # Python's results, which are the same for every instruction set.


def agree(tolerance, function, *arguments):
    """In each column of the result, relative to its greatest entry. NaN must be where it is."""
    key = function.__name__, repr(arguments)
    if key not in expected:
        expected[key] = function(*arguments)
    result = in_c(function, *arguments)
    assert len(result) == len(expected[key])
    for found, wanted in zip(result, expected[key]):
        found, wanted = flat(found), flat(wanted)
        assert list(map(math.isnan, found)) == list(map(math.isnan, wanted))
        pairs = [(a, b) for a, b in zip(found, wanted) if not math.isnan(b)]
        size = max((abs(b) for _, b in pairs), default=0)
        assert max((abs(a - b) for a, b in pairs), default=0) <= tolerance * size


def columns(rng, n, m):
    return [[rng.gauss(0, 1) for _ in range(n)] for _ in range(m)]


def local_polynomial(n, m, degree, tau, dependent=False):
    rng = random.Random(n + m)
    X, Y = columns(rng, n, m), columns(rng, n, 1 + n % 2)
    if dependent:
        X[-1] = [2 * x + 1 for x in X[0]]
    smoother = prepare(Data(X, Y, weights(0, n) if m % 2 else None, n), degree)
    return rng, *at_bandwidth(smoother, polynomial_terms(m, degree), [tau] * m, PRECISE)


def lowess_problem(n, k, decimals):
    rng = random.Random(n)
    x = sorted(round(rng.gauss(0, 1), decimals) for _ in range(n))
    r = [rng.choice([0.0, 0.1, 1.0, 1.0]) for _ in x]
    curve = lowess.curve_of(Data([x], columns(rng, n, 1), weights(0, n), n), r, k)
    queries = sorted({*x, -4.0, 0.05, 4.0})
    return curve.points, queries, lowess.neighbour_distances(x, k, queries)


@pytest.mark.parametrize("m", [1, 2, 3, 4])
@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("n", [60, 291])
def test_direct_fits(n, m, degree):
    rng, polynomial, thresholds = local_polynomial(n, m, degree, 1.5)
    rows = [0, 17, n - 1]
    agree(1e-12, direct_fits, polynomial, columns(rng, 3, m), [-1] * 3, thresholds, True)
    agree(
        1e-12,
        direct_fits,
        polynomial,
        take(polynomial.points.X, rows),
        [-1, 17, -1],
        thresholds,
        True,
    )


@pytest.mark.parametrize(("m", "degree"), [(1, 0), (1, 2), (2, 1), (3, 1), (3, 2), (9, 1)])
@pytest.mark.parametrize(("n", "tau"), [(31, 2.0), (2600, 1.5), (2601, 0.15)])
def test_the_tuned_loops_give_what_the_plain_ones_do(n, tau, m, degree):
    """local_tuned.c against local.c: within and beyond a chunk, and where few rows have weight."""
    _, polynomial, thresholds = local_polynomial(n, m, degree, tau * m**0.5)
    middle = [n // 2, n // 2 + 1]
    arguments = polynomial, take(polynomial.points.X, middle), [-1, middle[1]], thresholds, True
    tuned = in_c(direct_fits, *arguments)
    fast("library").c.use("plain")  # The fixture restores the usual variant.
    for found, wanted in zip(tuned, in_c(direct_fits, *arguments)):
        assert list(found) == pytest.approx(list(wanted), rel=1e-10, abs=1e-12)


def test_direct_fits_skip_the_same_rows_and_fail_at_the_same_queries():
    _, polynomial, thresholds = local_polynomial(601, 3, 1, 0.12)
    queries = [[0.0, 0.3, 900.0], [0.1, 0.0, 0.0], [0.0, -0.2, 0.0]]
    agree(1e-12, direct_fits, polynomial, queries, [-1] * 3, thresholds, True)
    assert math.isnan(direct_fits(polynomial, queries, [-1] * 3, thresholds, True)[0][2])


@pytest.mark.parametrize(("n", "degree", "tau"), [(90, 0, 0.3), (301, 1, 0.5), (300, 2, 2.0)])
def test_gauss_transform_fits(n, degree, tau):
    _, polynomial, thresholds = local_polynomial(n, 1, degree, tau)
    for variances in (False, True):
        agree(
            1e-12, gauss_transform_fits, polynomial, polynomial.points.X[0], thresholds, variances
        )


@pytest.mark.parametrize(("m", "dependent"), [(1, False), (2, False), (2, True), (3, True)])
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_lu_fits(m, dependent, degree):
    _, polynomial, thresholds = local_polynomial(41, m, degree, 0.2, dependent)
    polynomial = polynomial.replace(unit=[5.0] * m)
    queries = [[4.0, x[9], x[20]] for x in polynomial.points.X]
    agree(3e-13, lu_fits, polynomial, queries, [-1, 9, -1], thresholds)
    assert in_c(independent_terms, polynomial, thresholds) == independent_terms(
        polynomial, thresholds
    )


@pytest.mark.parametrize(
    ("n", "k", "decimals"), [(1, 1, 1), (5, 2, 1), (40, 9, 1), (77, 77, 1), (400, 270, 9)]
)
def test_line_fits(n, k, decimals):
    points, queries, radii = lowess_problem(n, k, decimals)
    agree(5e-13, lowess.line_fits, points, queries, radii, lowess.THRESHOLDS, True)


@pytest.mark.parametrize("n", [1, 2, 7, 100])
def test_ties_and_robustness(n):
    rng = random.Random(n)
    X = [[float(round(x)) for x in column] for column in columns(rng, n, 2)]
    order, (y, f) = sort_order(X), columns(rng, n, 2)
    for rows in (X, take(X, order), [take(X, order)[0], y]):
        assert in_c(is_sorted, rows) == is_sorted(rows) == (sort_order(rows) == list(range(n)))
    agree(0, number_rows, X, order)
    agree(0, number_rows, take(X, order), None)
    # From Python 3.12 on, `sum` is compensated. These sums are exact either way.
    exact = [[round(x * 2**30) / 2**30 for x in column] for column in (y, f)]
    for w in (None, [rng.choice([0.0, 0.5, 3.0]) for _ in y]):
        agree(0, pooled_columns, Data(take(X, order), exact, w, n))
    agree(0, lowess.absolute_residuals, y, f)
    agree(0, lowess.neighbour_distances, sorted(y), (n + 1) // 2, sorted(f))
    for limit in (0.0, 1.5):
        agree(2e-16, lowess.robustness_weights, list(map(abs, X[0] + y)), limit, 1e-12)
    for arguments in ((v, weights(1, n), s) for v in (y, X[0]) for s in (0.01, 0.5, 1.0)):
        assert in_c(quantile, *arguments) == quantile(*arguments)


def spoiled(rng, value):
    """The value, with one of its parts of another length, number or index."""
    if isinstance(value, (list, tuple)) and value and rng.random() < 0.75:
        parts, k = list(value), rng.randrange(len(value))
        parts[k] = spoiled(rng, parts[k])
        return type(value)(*parts) if hasattr(value, "fields") else type(value)(parts)
    if isinstance(value, list):
        return rng.choice([[], value[:1], value[:-1], value * 2, value[::-1]])
    if isinstance(value, int):
        return rng.choice([-2, -1, 0, value + 1, 10**6])
    if isinstance(value, float):
        return rng.choice([0.0, -1.0, 1e300, math.inf, math.nan])
    return value


@pytest.mark.parametrize("n", [5, 21, 300])
def test_the_loops_of_robust_and_quantile_fits(n):
    rng, w = random.Random(n), weights(0, n)
    *Z, y = [[1.0] * n, *columns(rng, n, 3)]
    for loss, k in ("huber", 1.0), ("bisquare", 4.0):
        agree(1e-9, lambda *given: settled(*given)[:1], Z, y, w, [0.0] * 3, loss, k, 1.0)
        assert in_c(psi_sums, y, w, loss, k) == pytest.approx(psi_sums(y, w, loss, k))
    given = orthonormal(Z, w), y, w, 0.3, 1.0
    assert list(map(list, in_c(lowest_vertex, *given))) == list(lowest_vertex(*given))
    assert list(in_c(bends, y, -1.0, 0.25, 0.5)) == bends(y, -1.0, 0.25, 0.5)


def test_mismatched_arguments_never_reach_outside_their_memory():
    """Each call is refused or returns. Under the sanitizers, a stray read or write would abort."""
    rng, polynomial, thresholds = local_polynomial(21, 2, 2, 1.0)
    _, line, _ = local_polynomial(21, 1, 2, 1.0)
    points, queries, radii = lowess_problem(30, 20, 9)
    X, v = polynomial.points.X, polynomial.points.Y[0]
    calls = [
        (direct_fits, polynomial, X, list(range(21)), thresholds, True),
        (lu_fits, polynomial, X, list(range(21)), thresholds),
        (gauss_transform_fits, line, line.points.X[0], thresholds, True),
        (independent_terms, polynomial, thresholds),
        (number_rows, X, list(range(21))),
        (is_sorted, X),
        (pooled_columns, polynomial.points),
        (lowess.absolute_residuals, v, v),
        (quantile, v, weights(0, 21), 0.5),
        (settled, X, v, weights(0, 21), [0.0, 0.0], "huber", 1.5, 1.0),
        (psi_sums, v, weights(0, 21), "bisquare", 1.5),
        (lowest_vertex, X, v, weights(0, 21), 0.3, 1.0),
        (lowess.neighbour_distances, X[0], 5, X[0]),
        (
            lowess.line_fits,
            points,
            queries,
            radii,
            lowess.THRESHOLDS.replace(fewest_points=3),
            True,
        ),
    ]
    for function, *arguments in calls:
        returned = 0
        for _ in range(150):
            given, k = list(arguments), rng.randrange(len(arguments))
            given[k] = spoiled(rng, given[k])
            with contextlib.suppress(ValueError):
                in_c(function, *given)
                returned += 1
        assert 0 < returned < 150, function.__name__
