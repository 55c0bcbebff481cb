"""A local fit by the normal equation A·b = c, with A = ZᵀWZ and c = ZᵀWy, where that is accurate.

Z has the terms at the points, which are the rows with their ties pooled. With z for the terms at
the query and g = A⁻¹z, the value is z·b, and the share of point i in it is lᵢ = wᵢ·zᵢ·g.

In a gap, outside the data, or among many features, one point can outweigh the next by 10¹⁰⁰, and
the sums lose the light points that fix the slopes. Such a fit is given as NaN.

A function marked `@kernel` has a twin in C.

A `LocalPolynomial` has each feature's bandwidth, `tau`, and the `unit` that its offsets are divided
by, lest their powers overflow. Its terms are pairs (j, k), for uⱼ·uₖ with u₀ = 1. Distances are in
units of tau, and a point is out of `reach` if its squared distance exceeds the least by that much.
Values of x within the relative distance `tie` differ only by rounding.

>>> from .thresholds import PRECISE
>>> solve_at([[2.0, 1.0], [1.0, 1.0]], [[4.0, 3.0]], [1.0, 2.0], PRECISE)
([5.0], [-1.0, 3.0])
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ...reference.bands import fitted_variance
from ...reference.local import gaussian_weights, scaled_offsets
from ...reference.matrices import add_multiple, cross_products, norm, times, transposed_times
from ..core.kernels import kernel, with_progress
from ..core.records import Floats, Matrix, Vector
from .polynomials import LocalPolynomial, design, rows_in_reach, squared_distances, terms_at
from .thresholds import LocalThresholds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


@kernel
def direct_fits(
    polynomial: LocalPolynomial,
    queries: Matrix,
    left_out: Sequence[int],
    thresholds: LocalThresholds,
    variances: bool,
) -> Matrix:
    """Columns of values, leverages and variances, by a pass over the points for each query.

    Query i does without the point `left_out[i]`, which is -1 for none.
    """
    cases = with_progress(list(zip(zip(*queries), left_out)))
    fits = [direct_fit(polynomial, q, omitted, thresholds, variances) for q, omitted in cases]
    return [list(column) for column in zip(*fits)]


def direct_fit(
    polynomial: LocalPolynomial,
    q: Vector,
    left_out: int,
    thresholds: LocalThresholds,
    variances: bool,
) -> list[float]:
    """Each target's value at q, the leverage and the variance; or NaN if they may lack digits."""
    points, failed = polynomial.points, [math.nan] * (len(polynomial.points.Y) + 2)
    span = rows_in_reach(polynomial, q, left_out, thresholds.reach)
    squares = squared_distances([x[span.start : span.stop] for x in points.X], q, polynomial.tau)
    if left_out in span:
        squares[left_out - span.start] = math.inf
    least = min(squares)
    if not least <= thresholds.farthest:  # Differences of such squares would be mostly rounding.
        return failed
    nearest = span[squares.index(least)]
    rows = [i for i, square in zip(span, squares) if square < least + thresholds.reach]

    sample_weights = list(map(points.weights().__getitem__, rows))
    w = multiply(sample_weights, gaussian_weights([squares[i - span.start] for i in rows]))
    # x and y are measured from the nearest point, so that their offsets cost no digits.
    origin, levels = [x[nearest] for x in points.X], [y[nearest] for y in points.Y]
    X = [[x[i] for i in rows] for x in points.X]
    Y = [[y[i] - level for i in rows] for y, level in zip(points.Y, levels)]
    Z = design(scaled_offsets(X, origin, polynomial.unit), polynomial.terms)
    A, sides = cross_products(Z, w), [transposed_times(Z, multiply(w, y)) for y in Y]
    z = terms_at(q, origin, polynomial)
    solved = solve_at(A, sides, z, about_origin(thresholds, origin, polynomial.unit))
    if solved is None:
        return failed

    values, g = solved
    # Only a query that is one of the points has a leverage.
    leverage = points.weights()[nearest] * g[0] if origin == list(q) else 0.0
    variance = fitted_variance(multiply(w, times(Z, g)), sample_weights) if variances else 0.0
    return [level + value for level, value in zip(levels, values)] + [leverage, variance]


def about_origin(thresholds: LocalThresholds, origin: Vector, unit: Vector) -> LocalThresholds:
    """The thresholds for points near this origin, whose x are rounded about as much as it is.

    Between two points that differ only by that rounding, the shares have a slope of 1 / rounding.
    """
    rounding = thresholds.tie * max(abs(a) / u for a, u in zip(origin, unit))
    if thresholds.steepness_margin * rounding * thresholds.steepness <= 1:
        return thresholds
    return thresholds.replace(steepness=1 / (thresholds.steepness_margin * rounding))


def solve_at(
    A: Matrix, sides: Matrix, z: Vector, thresholds: LocalThresholds
) -> tuple[list[float], list[float]] | None:
    """z·A⁻¹c for each right-hand side c, and g = A⁻¹z; or None if they may lack their digits."""
    p, total_weight = len(z), A[0][0]
    lengths = [math.sqrt(abs(A[j][j])) for j in range(p)]  # Those of the weighted terms.
    M = [[*row, *border] for row, border in zip(A, zip(*sides, z))]
    eliminate_below_pivots(M, lengths, thresholds.inflation)
    # The rows of M are now uncorrelated, so each adds its own part to z·A⁻¹c, and to z·A⁻¹z.
    parts = [0.0] * (len(sides) + 1)
    for j, row in enumerate(M):
        if row[j]:
            parts = add_multiple(parts, row[-1] / row[j], row[p:])
    *values, z_g = parts
    mean_square = z_g * total_weight  # Of the lᵢ / (wᵢ / Σw): 1 at the centre, and else more.
    if not 0 < mean_square < math.inf:
        return None
    g = substitute_back(M, -1)

    # A term without a pivot is a combination of the others, in the points that carry the weight.
    # It cannot matter if it is the same combination at the query.
    for j, row in enumerate(M):
        if not row[j]:
            error = abs(row[-1] - dot(row[j + 1 : p], g[j + 1 :]))
            if not error * lengths[0] <= thresholds.relation_error * lengths[j]:
                return None
    # If the shares are steep in x, the points that were skipped could matter, as could rounding.
    if not norm([total_weight * g_j for g_j in g]) <= thresholds.steepness * math.sqrt(mean_square):
        return None
    # Rounding changes Aⱼₖ by about ε·√(Aⱼⱼ·Aₖₖ), which moves the value by g·δA·b. That is to be
    # small beside the value, or y's spread, for which each cⱼ / √(Aⱼⱼ·Σw) is a lower bound.
    g_size = dot(list(map(abs, g)), lengths)
    for k, (value, c) in enumerate(zip(values, sides)):
        b_size = dot(list(map(abs, substitute_back(M, p + k))), lengths)
        spread = max(abs(c_j) / length for c_j, length in zip(c, lengths) if length) / lengths[0]
        if not g_size * b_size <= thresholds.amplification * max(abs(value), spread):
            return None
    return values, g


def eliminate_below_pivots(M: Floats, lengths: Vector, inflation: float) -> None:
    """Gaussian elimination on the upper triangle of a symmetric matrix, and the columns after it.

    A pivot is the squared length of a term's residual. It is set to 0 if it could be the rounding
    of the term, or of the multiples of earlier terms that were subtracted from it.
    """
    longest = list(lengths)
    for j, row in enumerate(M):
        if not row[j] > longest[j] * longest[j] / inflation:
            row[j] = 0.0
            continue
        for k in range(j + 1, len(M)):
            multiple = row[k] / row[j]
            M[k][k:] = add_multiple(M[k][k:], -multiple, row[k:])
            longest[k] = max(longest[k], abs(multiple) * longest[j])


def substitute_back(M: Matrix, column: int) -> list[float]:
    """The solution of the triangular system with this column of M, and 0 where a pivot is 0."""
    p = len(M)
    b = [0.0] * p
    for j in reversed(range(p)):
        if M[j][j]:
            b[j] = (M[j][column] - dot(M[j][j + 1 : p], b[j + 1 :])) / M[j][j]
    return b
