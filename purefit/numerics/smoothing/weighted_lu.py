"""A local fit where the normal equation fails: the LU method of Peters and Wilkinson (1970).

A fit depends only on the span of its terms. So Gaussian elimination may first replace the terms Z
by better ones, L. Each step takes a term, and as its pivot the row where √w·|z| is greatest:

    l = z / z[pivot],    and from each remaining term z′ it subtracts z′[pivot]·l.

No row of √w·l is greater than its pivot row, so the normal equation of L is well conditioned,
however the weights differ and however alike the terms are. The query is carried along as a last
row, but is never a pivot.

Each entry carries an estimate of its rounding error, and becomes 0 when it falls below that. So
what heavy rows leave open is decided by light rows, and not by rounding in the heavy ones. What
all the rows leave open is decided by further rows that say that each slope is 0. That gives the
least slopes, as ridge regression does when its penalty goes to 0.

A function marked `@kernel` has a twin in C.

A `LocalPolynomial` has each feature's bandwidth, `tau`, and the `unit` that its offsets are divided
by, lest their powers overflow. Its terms are pairs (j, k), for uⱼ·uₖ with u₀ = 1. Distances are in
units of tau, and a point is out of `reach` if its squared distance exceeds the least by that much.
Values of x within the relative distance `tie` differ only by rounding.

>>> from ..core.records import Data
>>> from .thresholds import PRECISE
>>> points = Data([[0.0, 0.2, 0.3, 0.1 + 0.2]], [[0.0, 2.0, 3.0, 3.2]], None, 4)
>>> polynomial = LocalPolynomial(points=points, terms=[(0, 0), (0, 1)], tau=[0.05], unit=[0.05])
>>> round(lu_fits(polynomial, [[2.0]], [-1], PRECISE)[0][0], 9)
21.8
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ...reference.bands import fitted_variance
from ...reference.matrices import add_multiple, eliminate, times
from ..core.kernels import kernel, with_progress
from ..core.records import Matrix, Record, Vector
from .polynomials import LocalPolynomial, rows_in_reach, squared_distances
from .thresholds import LocalThresholds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class TermColumn(Record):
    """A term's value in each row, and the error that rounding may have left in each value."""

    values: list[float]
    errors: list[float]


class LowerFactor:
    """The columns l of the factor L that are found so far. Their last entry is the query's."""

    def __init__(self) -> None:
        self.columns: list[list[float]] = []
        #: Each l in the other rows, times w / w[pivot]. Those ratios underflow only if negligible.
        self.weighted: list[list[float]] = []
        #: The least size of a pivot. A row's entries in L can be its terms divided by that.
        self.least_pivot = 1.0
        #: log w of the query, were it a row: the greatest at which it would have been no pivot.
        self.query_log_weight = 0.0


@kernel
def lu_fits(
    polynomial: LocalPolynomial,
    queries: Matrix,
    left_out: Sequence[int],
    thresholds: LocalThresholds,
) -> Matrix:
    """The values, leverages and variances. Query i omits the point `left_out[i]`, or -1: none."""
    cases = with_progress(list(zip(zip(*queries), left_out)))
    fits = [lu_fit(polynomial, q, omitted, thresholds) for q, omitted in cases]
    return [list(column) for column in zip(*fits)]


def lu_fit(
    polynomial: LocalPolynomial, q: Vector, left_out: int, thresholds: LocalThresholds
) -> list[float]:
    """Each target's value at q, the leverage and the variance; or NaN if the distances overflow.

    It takes the points whose squared distance is within `reach` of the least. The reach grows until
    they fix the value, and all other points are too light to move it.
    """
    points, reach = polynomial.points, 2 * thresholds.reach
    available = points.n if left_out < 0 else points.n - 1
    while True:
        rows, log_weights, nearest = weighted_rows(polynomial, q, left_out, reach, thresholds)
        if not rows:
            return [math.nan] * (len(points.Y) + 2)
        origin, L = [x[nearest] for x in points.X], LowerFactor()
        X = [[*(x[i] for i in rows), a] for x, a in zip(points.X, q)]
        if extend_factor(
            term_columns(polynomial, X, origin, thresholds), log_weights, L, thresholds
        ):
            # A further point adds w·l² to the normal equation, with l up to 1 / least_pivot. That
            # must be negligible beside the query's weight. Each -2·log w is a squared distance.
            needed = thresholds.reach - 2 * L.query_log_weight - 4 * math.log(L.least_pivot)
            if needed <= reach or len(rows) == available:
                break
            reach = needed + thresholds.reach  # With room to spare, since new rows move the pivots.
        elif len(rows) == available:
            L = least_slopes_factor(polynomial, X, origin, log_weights, thresholds)
            break
        elif reach < math.inf:
            reach *= math.sqrt(reach)  # Few such rounds span all distances.
        else:
            return [math.nan] * (len(points.Y) + 2)

    g, _ = solve_normal_equation(L)
    shares = times(L.weighted, g)[: len(rows)]  # Those of each point's y in the value: W·L·g.
    heaviest = rows[log_weights.index(0.0)]
    values = [y[heaviest] + dot(shares, [y[i] - y[heaviest] for i in rows]) for y in points.Y]
    leverage = sum(s for i, s in zip(rows, shares) if [x[i] for x in points.X] == list(q))
    sample_weights = points.weights()
    return [*values, leverage, fitted_variance(shares, [sample_weights[i] for i in rows])]


def weighted_rows(
    polynomial: LocalPolynomial, q: Vector, left_out: int, reach: float, thresholds: LocalThresholds
) -> tuple[list[int], list[float], int]:
    """The points near q, the logarithms of their weights, and which of the points is nearest.

    The greatest logarithm is 0. There are no points if the distances overflow.
    """
    rows = [i for i in rows_in_reach(polynomial, q, left_out, reach) if i != left_out]
    X = [[x[i] for i in rows] for x in polynomial.points.X]
    squares = squared_distances(X, q, polynomial.tau)
    near = squares.index(min(squares))
    # Far from the data the squares are alike. Their excess over one is a² - b² = (a - b)·(a + b).
    excess = [0.0] * len(rows)
    for x, a, tau in zip(X, q, polynomial.tau):
        products = [(x_i - x[near]) / tau * ((x_i - a) / tau + (x[near] - a) / tau) for x_i in x]
        excess = add_multiple(excess, 1.0, products)
    if not all(e > -math.inf for e in excess):
        return [], [], -1
    for k in range(1, len(rows)):  # Sorted neighbours that are ties are equally far.
        if all(abs(x[k] - x[k - 1]) <= thresholds.tie * abs(x[k]) for x in X):
            excess[k] = excess[k - 1]
    least, sample_weights = min(excess), polynomial.points.weights()
    logs = {
        i: math.log(sample_weights[i]) - (e - least) / 2
        for i, e in zip(rows, excess)
        if e - least < reach
    }
    top = max(logs.values(), default=0.0)
    return list(logs), [log - top for log in logs.values()], rows[excess.index(least)]


def term_columns(
    polynomial: LocalPolynomial, X: Matrix, origin: Vector, thresholds: LocalThresholds
) -> list[TermColumn]:
    """The terms at the rows X, with the errors that come of rounding in x and in the origin."""
    factors = [TermColumn([1.0] * len(X[0]), [0.0] * len(X[0]))]
    for x, a, unit in zip(X, origin, polynomial.unit):
        u, tie = [(x_i - a) / unit for x_i in x], thresholds.tie * abs(a) / unit
        errors = [tie + thresholds.precision * abs(u_i) if u_i else 0.0 for u_i in u]
        factors.append(TermColumn(u, errors))
    columns = []
    for j, k in polynomial.terms:
        (u, u_errors), (v, v_errors) = factors[j], factors[k]
        errors = [abs(a) * f + abs(b) * e for a, e, b, f in zip(u, u_errors, v, v_errors)]
        columns.append(TermColumn(multiply(u, v), errors))
    return columns


def least_slopes_factor(
    polynomial: LocalPolynomial,
    X: Matrix,
    origin: Vector,
    log_weights: Vector,
    thresholds: LocalThresholds,
) -> LowerFactor:
    """L for the rows X, of which the last is the query, and infinitely light rows for the slopes.

    The slopes are the coefficients of the polynomial about the query, but for its constant. That of
    uₖ is the derivative in uₖ at the query. That of uⱼ·uₖ is the same about every origin.
    """
    at_query = [1.0, *((x[-1] - a) / unit for x, a, unit in zip(X, origin, polynomial.unit))]

    def slope_of(term: tuple[int, int], slope: tuple[int, int]) -> float:
        (a, b), (j, k) = term, slope
        if j > 0:
            return 1.0 if term == slope else 0.0
        return (at_query[b] if a == k else 0.0) + (at_query[a] if b == k else 0.0)

    columns = term_columns(polynomial, X, origin, thresholds)
    for term, column in zip(polynomial.terms, columns):
        slopes = [slope_of(term, slope) for slope in polynomial.terms[1:]]
        column.values[-1:-1] = slopes
        column.errors[-1:-1] = [thresholds.precision * abs(slope) for slope in slopes]

    # With these weights the slopes count alike in units of tau.
    logs = [
        0.0,
        *(math.log(tau) - math.log(unit) for tau, unit in zip(polynomial.tau, polynomial.unit)),
    ]
    slope_log_weights = [2 * (logs[j] + logs[k]) for j, k in polynomial.terms[1:]]
    L = LowerFactor()
    extend_factor(columns, [*log_weights, *[-math.inf] * len(slope_log_weights)], L, thresholds)
    extend_factor(columns, [*[-math.inf] * len(log_weights), *slope_log_weights], L, thresholds)
    return L


def extend_factor(
    remaining: list[TermColumn], log_weights: Vector, L: LowerFactor, thresholds: LocalThresholds
) -> bool:
    """Move terms from `remaining` to L. Returns whether these rows fix the value at the query.

    They do when the remaining terms are no more than rounding, both in the rows and at the query.
    The term that stands highest above its rounding goes first, which reveals the rank.
    """
    L.query_log_weight = heaviest = max(log_weights)
    roots = [math.exp((log - heaviest) / 2) for log in log_weights]
    first_roundings = [math.hypot(*multiply(roots, column.errors)) for column in remaining]
    while remaining:
        # The roots of the weights, relative to the heaviest row that is not yet all 0.
        rows = zip(log_weights, zip(*(column.values for column in remaining)))
        top = max((log for log, row in rows if any(row)), default=-math.inf)
        exhausted = top == -math.inf
        if exhausted:
            top = L.query_log_weight
        # Those of far heavier rows are capped, lest they overflow.
        *roots, query_root = (
            math.exp(min((log - top) / 2, thresholds.greatest_log_root))
            for log in [*log_weights, L.query_log_weight]
        )
        # Rounding in a heavier row than the query cannot hide what a light row says about it.
        error_roots = [*(min(root, query_root) for root in roots), query_root]
        sizes = [math.hypot(*multiply(roots, column.values)) for column in remaining]
        near_rounding = all(
            math.hypot(size, query_root * column.values[-1])
            <= thresholds.elimination_margin * math.hypot(*multiply(error_roots, column.errors))
            for size, column in zip(sizes, remaining)
        )
        if exhausted:
            return near_rounding

        chosen = greatest_at(
            [a / (b + thresholds.least_entry) for a, b in zip(sizes, first_roundings)]
        )
        column, first_rounding = remaining.pop(chosen), first_roundings.pop(chosen)
        pivot = greatest_at(multiply(roots, column.values))
        lower = eliminate_row(remaining, column, pivot, thresholds)
        ratios = [root / roots[pivot] for root in roots]
        L.columns.append(lower)
        L.weighted.append(multiply(ratios, multiply(ratios, lower)))
        if near_rounding:
            # What elimination leaves of a term is too rough a guide. Least squares decides.
            scale = abs(column.values[pivot]) * math.exp((log_weights[pivot] - heaviest) / 2)
            _, square = solve_normal_equation(L)
            if scale * math.sqrt(square) <= thresholds.rank_margin * first_rounding:
                del L.columns[-1], L.weighted[-1]
                return True
        L.least_pivot = min(L.least_pivot, abs(column.values[pivot]))
        if lower[-1]:
            as_heavy = log_weights[pivot] - 2 * math.log(abs(lower[-1]))
            L.query_log_weight = min(L.query_log_weight, as_heavy)
    return True


def greatest_at(z: Vector) -> int:
    """The first place where |z| is greatest."""
    sizes = list(map(abs, z))
    return sizes.index(max(sizes))


def eliminate_row(
    remaining: list[TermColumn], column: TermColumn, pivot: int, thresholds: LocalThresholds
) -> list[float]:
    """Clear the pivot row of the remaining terms, by multiples of the column. Returns its l.

    An entry's error is taken as the greatest of those that flow into it. Their sum would double at
    each step, which true errors do not.
    """
    lower = [z / column.values[pivot] for z in column.values]
    for values, errors in remaining:
        multiple = abs(values[pivot] / column.values[pivot])
        pivot_error = max(errors[pivot], multiple * column.errors[pivot])
        errors[:] = [
            max(own, multiple * inherited, pivot_error * abs(l_i))
            for own, inherited, l_i in zip(errors, column.errors, lower)
        ]
        values[:] = [
            0.0 if abs(z) <= error + thresholds.least_entry else z
            for z, error in zip(add_multiple(values, -values[pivot], lower), errors)
        ]
    return lower


def solve_normal_equation(L: LowerFactor) -> tuple[list[float], float]:
    """The g for which LᵀWL·g is the query's row of L; and the RSS of the last l on the others.

    The weights of each column are relative to that of its pivot, which only rescales g.
    """
    p = len(L.columns)
    M = [[*(dot(column, weighted) for weighted in L.weighted), column[-1]] for column in L.columns]
    for j in range(p):
        last_pivot = M[j][j]
        eliminate(M, j)
    return [row[p] for row in M], last_pivot


@kernel
def independent_terms(polynomial: LocalPolynomial, thresholds: LocalThresholds) -> list[int]:
    """The pivot row of as many terms as are independent in the points, and -1 for the others.

    Products come after all the features, since only such a choice is a basis about every origin.
    """
    X, pivots = polynomial.points.X, [-1] * len(polynomial.terms)
    remaining = dict(enumerate(term_columns(polynomial, X, [x[0] for x in X], thresholds)))
    while candidates := [k for k in remaining if any(remaining[k].values)]:
        candidates = [k for k in candidates if polynomial.terms[k][0] == 0] or candidates
        heights = [
            math.hypot(*remaining[k].values)
            / (math.hypot(*remaining[k].errors) + thresholds.least_entry)
            for k in candidates
        ]
        chosen = candidates[greatest_at(heights)]
        column = remaining.pop(chosen)
        pivots[chosen] = greatest_at(column.values)
        eliminate_row(list(remaining.values()), column, pivots[chosen], thresholds)
    return pivots
