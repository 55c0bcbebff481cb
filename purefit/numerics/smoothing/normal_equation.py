"""A local fit by the normal equation A·b = c, with A = ZᵀWZ and c = ZᵀWy, where that is accurate.

With z for the terms at the query and g = A⁻¹z, the value is z·b, and the equivalent kernel is
lᵢ = wᵢ·zᵢ·g. In a gap, outside the data, or among many features, one row can outweigh the next by
10¹⁰⁰, and the sums lose the light rows that fix the slopes. Such a fit is given as NaN.

>>> from .polynomials import PRECISE
>>> solve_at([[2.0, 1.0], [1.0, 1.0]], [[4.0, 3.0]], [1.0, 2.0], PRECISE)
([5.0], [-1.0, 3.0])
"""

from __future__ import annotations

import math

from ...reference.arithmetic import multiply
from ...reference.bands import kernel_variance
from ...reference.local import gaussian_weights, scaled_offsets
from ...reference.matrices import cross_products, eliminate, norm, times, transposed_times
from ..kernels import kernel, watched
from ..records import Matrix, Vector
from .polynomials import Problem, Tolerances, design, rows_in_reach, squared_distances, terms_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


@kernel
def plain_fits(
    problem: Problem, queries: Matrix, left_out: Sequence[int], limits: Tolerances, variances: bool
) -> Matrix:
    """The table of fits. Query i does without the row `left_out[i]`, which is -1 for none."""
    cases = watched(list(zip(zip(*queries), left_out)))
    fits = [plain_fit(problem, q, out, limits, variances) for q, out in cases]
    return [list(column) for column in zip(*fits)]


def plain_fit(
    problem: Problem, q: Vector, left_out: int, limits: Tolerances, variances: bool
) -> list[float]:
    points, failed = problem.points, [math.nan] * (len(problem.points.Y) + 2)
    span = rows_in_reach(problem, q, left_out, limits.reach)
    squares = squared_distances([x[span.start : span.stop] for x in points.X], q, problem.tau)
    if left_out in span:
        squares[left_out - span.start] = math.inf
    least = min(squares)
    if not least <= limits.farthest:  # Differences of such squares would be mostly rounding.
        return failed
    nearest = span[squares.index(least)]
    rows = [i for i, square in zip(span, squares) if square < least + limits.reach]

    own_weights = list(map(points.weights().__getitem__, rows))
    w = multiply(own_weights, gaussian_weights([squares[i - span.start] for i in rows]))
    X, origin = [[x[i] for i in rows] for x in points.X], [x[nearest] for x in points.X]
    Z = design(scaled_offsets(X, origin, problem.unit), problem.terms)
    levels = [y[nearest] for y in points.Y]
    Y = [[y[i] - level for i in rows] for y, level in zip(points.Y, levels)]
    sides = [transposed_times(Z, multiply(w, y)) for y in Y]
    solved = solve_at(cross_products(Z, w), sides, terms_at(q, origin, problem), limits)
    if solved is None:
        return failed
    values, g = solved
    leverage = points.weights()[nearest] * g[0] if origin == list(q) else 0.0
    variance = kernel_variance(multiply(w, times(Z, g)), own_weights) if variances else 0.0
    return [level + value for level, value in zip(levels, values)] + [leverage, variance]


def solve_at(
    A: Matrix, sides: Matrix, z: Vector, limits: Tolerances
) -> tuple[list[float], list[float]] | None:
    """z·A⁻¹c for each side c, and g = A⁻¹z; or None if they may lack their digits.

    Gauss-Jordan on [[A, z, c], [zᵀ, 0, 0]] leaves g in place of the column z, and -z·A⁻¹c below c.
    """
    p = len(z)
    M = [[*row, *border] for row, border in zip(A, zip(z, *sides))]
    M.append([*z, 0.0] + [0.0] * len(sides))
    inflation = 0.0
    for j in range(p):
        if A[j][j] or A[0][j] or z[j]:  # A term that is 0 in all rows and at the query is idle.
            if not M[j][j] > 0:
                return None
            inflation += A[j][j] / M[j][j]
            eliminate(M, j)
    g, total = [row[p] for row in M[:p]], A[0][0]
    mean_square = -M[p][p] * total  # That of zᵢ·g·Σw. It is near 1 inside the data, and never less.
    if not (inflation <= limits.inflation and 0 < mean_square < math.inf):
        return None

    # Rounding in A moves the value by about ε·√(amplification·mean_square) times y's spread.
    amplification = inflation * total * sum(g[j] * g[j] * A[j][j] for j in range(p)) / mean_square
    # If l is steep in x, the rows that were skipped could matter, and so could rounding in x.
    steepness = norm([total * g_j for g_j in g]) / math.sqrt(mean_square)
    if amplification <= limits.amplification and steepness <= limits.steepness:
        return [-value for value in M[p][p + 1 :]], g
    return None
