"""The smoothers' C kernels against their Python loops, on each instruction set."""

import contextlib
import math
import random

import pytest
from oracles import flat, weights
from test_kernels import in_c, variant  # noqa: F401  The fixture applies here too.

from purefit.numerics.core.columns import sort_order, take
from purefit.numerics.core.records import Data
from purefit.numerics.smoothing import lowess
from purefit.numerics.smoothing.gauss_transform import series_fits
from purefit.numerics.smoothing.local import pose, prepare
from purefit.numerics.smoothing.normal_equation import plain_fits
from purefit.numerics.smoothing.polynomials import PRECISE, polynomial_terms
from purefit.numerics.smoothing.ties import is_sorted, number_rows, pooled_columns
from purefit.numerics.smoothing.weighted_lu import independent_terms, lu_fits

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


def local_problem(n, m, degree, tau, dependent=False):
    rng = random.Random(n + m)
    X, Y = columns(rng, n, m), columns(rng, n, 1 + n % 2)
    if dependent:
        X[-1] = [2 * x + 1 for x in X[0]]
    smoother = prepare(Data(X, Y, weights(0, n) if m % 2 else None, n), degree)
    return rng, *pose(smoother, polynomial_terms(m, degree), [tau] * m, PRECISE)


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
def test_plain_fits(n, m, degree):
    rng, problem, limits = local_problem(n, m, degree, 1.5)
    rows = [0, 17, n - 1]
    agree(1e-12, plain_fits, problem, columns(rng, 3, m), [-1] * 3, limits, True)
    agree(1e-12, plain_fits, problem, take(problem.points.X, rows), [-1, 17, -1], limits, True)


def test_plain_fits_skip_the_same_rows_and_fail_at_the_same_queries():
    _, problem, limits = local_problem(601, 3, 1, 0.12)
    queries = [[0.0, 0.3, 900.0], [0.1, 0.0, 0.0], [0.0, -0.2, 0.0]]
    agree(1e-12, plain_fits, problem, queries, [-1] * 3, limits, True)
    assert math.isnan(plain_fits(problem, queries, [-1] * 3, limits, True)[0][2])


@pytest.mark.parametrize(("n", "degree", "tau"), [(90, 0, 0.3), (301, 1, 0.5), (300, 2, 2.0)])
def test_series_fits(n, degree, tau):
    _, problem, limits = local_problem(n, 1, degree, tau)
    for variances in (False, True):
        agree(1e-12, series_fits, problem, problem.points.X[0], limits, variances)


@pytest.mark.parametrize(("m", "dependent"), [(1, False), (2, False), (2, True), (3, True)])
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_lu_fits(m, dependent, degree):
    _, problem, limits = local_problem(41, m, degree, 0.2, dependent)
    problem = problem.replace(unit=[5.0] * m)
    queries = [[4.0, x[9], x[20]] for x in problem.points.X]
    agree(3e-13, lu_fits, problem, queries, [-1, 9, -1], limits)
    assert in_c(independent_terms, problem, limits) == independent_terms(problem, limits)


@pytest.mark.parametrize(
    ("n", "k", "decimals"), [(1, 1, 1), (5, 2, 1), (40, 9, 1), (77, 77, 1), (400, 270, 9)]
)
def test_line_fits(n, k, decimals):
    points, queries, radii = lowess_problem(n, k, decimals)
    agree(5e-13, lowess.line_fits, points, queries, radii, lowess.RULES, True)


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
        assert in_c(lowess.quantile, *arguments) == lowess.quantile(*arguments)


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


def test_mismatched_arguments_never_reach_outside_their_memory():
    """Each call is refused or returns. Under the sanitizers, a stray read or write would abort."""
    rng, problem, limits = local_problem(21, 2, 2, 1.0)
    _, line, _ = local_problem(21, 1, 2, 1.0)
    points, queries, radii = lowess_problem(30, 20, 9)
    X, v = problem.points.X, problem.points.Y[0]
    calls = [
        (plain_fits, problem, X, list(range(21)), limits, True),
        (lu_fits, problem, X, list(range(21)), limits),
        (series_fits, line, line.points.X[0], limits, True),
        (independent_terms, problem, limits),
        (number_rows, X, list(range(21))),
        (is_sorted, X),
        (pooled_columns, problem.points),
        (lowess.absolute_residuals, v, v),
        (lowess.quantile, v, weights(0, 21), 0.5),
        (lowess.neighbour_distances, X[0], 5, X[0]),
        (lowess.line_fits, points, queries, radii, lowess.RULES.replace(fewest_points=3), True),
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
